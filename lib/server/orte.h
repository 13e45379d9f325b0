/* Every work-around that only Open MPI 4's mpirun and orted get. Their namespaces are numbers. */
#ifndef SERVER_ORTE_H
#define SERVER_ORTE_H

#include "server/procset.h"

bool orte_is_host(void);

/* Makes the host's fence_nb upcall, which consumes the blob. If a fence starts with a wildcard,
 * orted waits only for the nodes of that one job, and a later node hangs. So it gets the ranks of
 * several jobs one by one. */
void fence_upcall(const struct procset *set, struct infos directives, struct buf blob,
                  void *ticket);

#endif
