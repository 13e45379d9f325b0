/* The PMIx server inside pmixrun. */
#ifndef PMIXRUN_HOST_SERVER_H
#define PMIXRUN_HOST_SERVER_H

#include "cli/options.h"

void server_start(const struct options *options);
void server_stop(void);

#endif
