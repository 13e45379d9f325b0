/* The work-arounds for Open MPI 4's mpirun and orted. */
#ifndef SERVER_ORTE_H
#define SERVER_ORTE_H

#include "server/quirks.h"

extern const struct quirks orte_quirks;

/* Whether this is how they name a server. */
bool orte_names_server(const char *nspace);

/* The names that fence.c and connect.c still use. */
#define orte_is_host() (quirks()->no_custom_range)
static inline void fence_upcall(const struct procset *set, struct infos directives, struct buf blob,
                                void *ticket)
{
    upcall_returned(ticket,
                    server.host.fence_nb(set->procs, set->count, directives.items, directives.count,
                                         blob.bytes, blob.size, upcall_modex, ticket));
}

#endif
