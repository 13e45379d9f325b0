/* The work-around for Flux, whose job shell hosts a server through the flux-pmix plugin. */
#ifndef SERVER_HOSTS_FLUX_H
#define SERVER_HOSTS_FLUX_H

#include "server/core/quirks.h"

extern const struct quirks flux_quirks;

/* Whether this process is that shell. */
bool flux_is_host(void);

#endif
