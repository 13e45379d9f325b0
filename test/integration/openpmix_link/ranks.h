/* What a rank of ours does under a server on OpenPMIx, whoever its host is. The tests in
 * test/consumers run these too. Each needs two ranks or more. */
#ifndef OPENPMIX_LINK_RANKS_H
#define OPENPMIX_LINK_RANKS_H

#include "support/scenario.h"

extern const struct rank_scenarios {
    scenario_fn *exchange; /* rank 0 prints "nodes:" and each rank's */
    scenario_fn *abort;    /* the last rank, with 7 and "enough" */
    scenario_fn *put_again;
    scenario_fn *barriers; /* the nodes must share a clock */
    scenario_fn *names;
    scenario_fn *events; /* of the range that its argument names: "local" or "job" */
    scenario_fn *refused_events;
    scenario_fn *groups;
    scenario_fn *spawn;
} ranks;

#endif
