/* A call that is under way. It may take any number of round trips, and goes in steps: each either
 * asks the server and names the next, or ends the call with the status that it returns. */
#ifndef LINK_OPENPMIX_PENDING_H
#define LINK_OPENPMIX_PENDING_H

#include "link/openpmix/state.h"

struct pending_call;

typedef pmix_status_t step_fn(struct pending_call *call);
/* A step that reads a reply. If the reader has failed, the call ends with that error. */
typedef pmix_status_t reply_fn(struct pending_call *call, struct openpmix_reader *in);

struct pending_call {
    uint32_t tag;
    reply_fn *take; /* NULL unless it awaits a reply */
    struct openpmix_link *link;
    uint64_t id;             /* 0 if nobody waits for it */
    union args args;         /* borrowed during the first step, unless they have been kept */
    struct link_reply reply; /* its arena also owns `state`, and the arguments that were kept */
    void *state;             /* the command's own */

    /* While it waits for a job's data. */
    pmix_nspace_t job;
    step_fn *resume;
};

/* NULL if memory is short. */
struct pending_call *pending_create(struct openpmix_link *link, enum command command, uint64_t id);
/* Consumes the call, and answers it, unless the step that gave this status has asked the server. */
void pending_settle(struct pending_call *call, pmix_status_t status);
/* Takes NULL. */
void pending_free(void *call);

/* Queues a request. A step returns what this does. */
pmix_status_t pending_ask(struct pending_call *call, enum command command, const union args *args,
                          reply_fn *take);
/* Sends the call as it is, and ends it with the reply. */
pmix_status_t pending_forward(struct pending_call *call);
/* Queues a request of the link's own, whose reply goes to `take` and no further. */
pmix_status_t pending_ask_aside(struct openpmix_link *link, enum command command,
                                const union args *args, reply_fn *take);
/* Queues a request that has no reply. */
pmix_status_t pending_tell(struct pending_call *call);

/* Hands a reply to the call with that tag, which must be in the link's map. */
void pending_take_reply(struct openpmix_link *link, uint32_t tag, struct openpmix_reader *in);
/* The status that a reply starts with. */
pmix_status_t reply_status(struct openpmix_reader *in);
/* The same, and the results of the call's own command. */
pmix_status_t pending_read_results(struct pending_call *call, struct openpmix_reader *in);

#endif
