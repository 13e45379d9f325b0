/* The work-arounds for Open MPI 4's mpirun and orted. */
#ifndef SERVER_HOSTS_ORTE_H
#define SERVER_HOSTS_ORTE_H

#include "server/core/quirks.h"

extern const struct quirks orte_quirks;

/* Whether this is how they name a server. */
bool orte_names_server(const char *nspace);

#endif
