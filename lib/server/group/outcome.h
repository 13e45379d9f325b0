/* The outcome of a round of a construct: who is in the group, and under which context id. Every
 * node works it out from the host's answer, and comes to the same. */
#ifndef SERVER_GROUP_OUTCOME_H
#define SERVER_GROUP_OUTCOME_H

#include "server/core/proc_list.h"
#include "server/group/contribution.h"

/* The states of a proposed member. */
enum {
    PROPOSED_ABSENT = 1 << 0,
    PROPOSED_PRESENT = 1 << 1,
};

struct construct_outcome {
    struct contributions sum;
    bool is_shared;            /* all nodes have the same sum; not so if the host drops them */
    struct infos host_results; /* borrowed */
    struct proc_list proposed;
    struct procs members; /* those of them that are present */
    bool has_id;
    size_t context_id;
};

/* Also stores the data that has come from other nodes. `own` is this node's contribution. The
 * outcome is the caller's even after a failure. */
pmix_status_t outcome_read(struct construct_outcome *outcome, const struct collective *round,
                           const struct buf *own, const struct exchange_answer *answer);
/* Settles `has_id` and `context_id`, for a group that is to be made. */
void outcome_choose_id(struct construct_outcome *outcome, const struct collective *round);
/* What the members' calls return. The caller frees it. */
struct info_array outcome_results(const struct construct_outcome *outcome, const char *name);
void outcome_free(struct construct_outcome *outcome);

#endif
