/* A process's call on a group: a construct, a destruct, an invitation or a join. It lies in its
 * request's arena, and waits in one of three ways at a time:
 *
 *   fetch       for the data of its members' jobs
 *   collective  for the other members
 *   wait        in an invitation, for its process's event handlers, or for a task to resume it
 */
#ifndef SERVER_GROUP_CALL_H
#define SERVER_GROUP_CALL_H

#include "server/group/notify.h"
#include "server/group/options.h"
#include "server/modex/job_fetch.h"

struct group_call;

/* A step of a call. It returns what a handler does. */
typedef pmix_status_t group_step_fn(struct group_call *call);

/* What happens to a call during one kind of its own wait. Both are optional. */
struct group_stage {
    /* The request has been settled. */
    void (*cancel)(struct group_call *call);
    /* Its process's handlers have finished with every question. What they said is in `options`. */
    void (*on_verdict)(struct group_call *call);
};

struct group_call {
    struct request *req;
    const char *name;
    struct procs members; /* in the caller's order */
    unsigned options;
    unsigned questions;            /* events that its process's handlers have yet to finish with */
    struct invitation *invitation; /* while it waits in one */

    struct job_fetch fetch;
    struct collective_call collective;
    struct wait wait;
    const struct group_stage *stage; /* of `wait`, or NULL */
    group_step_fn *next_step;
};

/* NULL if the request's arena has failed. */
struct group_call *group_call_create(struct request *req);
/* The same for a call that is to make a group. It reads and checks the members and directives. */
pmix_status_t group_call_read(struct request *req, struct group_call **created);
/* Replaces the call's members by a copy of these. A failure goes to the request's arena. */
void group_call_set_members(struct group_call *call, struct procs members);

/* A step's last call: fetches the members' jobs, and goes on with `then`, which finds the members
 * in canonical form as the fetch's set. */
pmix_status_t group_call_fetch_jobs(struct group_call *call, group_step_fn *then);
/* Begins the call's own wait, and so ends any earlier one and its questions. */
void group_call_wait(struct group_call *call, const struct group_stage *stage);
/* Goes on with `then` in a task of its own, unless the request is settled first. */
void group_call_resume(struct group_call *call, group_step_fn *then);
/* Gives the event to the handlers of the call's process, if that can run them while it waits. */
void group_call_ask(struct group_call *call, const struct group_event *event);

/* The call whose own wait the request is in, or NULL. */
struct group_call *group_call_of(const struct request *req);
/* For a call in a group's collective. */
struct group_call *group_call_in(const struct collective_call *collective);

#endif
