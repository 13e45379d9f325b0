/* why --all-nodes. */
#ifndef PMIXCTL_WHY_NODES_H
#define PMIXCTL_WHY_NODES_H

#include "common/why.h"

/* Asks every node of the allocation, and adds each call that waits once. */
void why_add_all_nodes(struct why *report);

#endif
