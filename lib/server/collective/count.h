/* How many local members a collective waits for, and whether it has others elsewhere. */
#ifndef SERVER_COLLECTIVE_COUNT_H
#define SERVER_COLLECTIVE_COUNT_H

#include "server/collective/collective.h"

/* Works out `expected`, `absent`, `counted` and `crosses_nodes` from the jobs as they are now. */
void collective_count_members(struct collective *collective);

#endif
