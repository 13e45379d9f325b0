/* What the files of the PMI-1 link share.
 *
 * PMI has no request ids, so calls queue up, and the first has the connection. A call takes any
 * number of steps. Each step is given the reply to the call's last request, and either asks again
 * or ends the call.
 *
 * Only a barrier keeps the connection for long. Calls that need no launcher overtake it, and it
 * gives way to the rest once its caller has given up. */
#ifndef LINK_PMI_STATE_H
#define LINK_PMI_STATE_H

#include "link/ops.h"
#include "link/pmi/line.h"

struct pmi_link {
    struct link link;
    pmix_proc_t name; /* its namespace is the server's name for the job's keys */
    uint32_t size;

    pthread_mutex_t lock; /* guards the rest */
    struct buf input;
    struct list calls;
    const char *awaited; /* the command of the reply that is due, or NULL */
    bool broken;         /* by a reply that makes no sense, which has been said */

    struct segment *data;
    uint64_t commits;
    struct writer commit;  /* the parts so far of one that comes in several */
    uint64_t barriers;     /* that have ended */
    uint64_t unclaimed;    /* of those, after their callers had given up */
    bool in_barrier;       /* whose caller has given up, and whose reply may come at any time */
    struct map peers;      /* what has been fetched, by rank */
    struct kv_stack stack; /* what of that is known to be current */
    uint64_t records;      /* that have gone into stacks, which numbers them */
    char **published;      /* the keys of this process's names */
};

struct pmi_link_call {
    struct list node;
    uint64_t id;
    uint64_t deadline;
    union args args;         /* kept in the reply's arena */
    struct link_reply reply; /* its status is the last step's */
    struct buf *output;      /* where its next request goes */

    /* For its steps, and zero at first. */
    size_t index;
    struct buf bytes;
};

/* What a step returns when it has asked the server, and so is not the last. */
#define PMI_ASKED PMIX_OPERATION_IN_PROGRESS

/* `reply` is NULL for the first step. It runs with the link's lock held. */
typedef pmix_status_t pmi_step_fn(struct pmi_link *pmi, struct pmi_link_call *call,
                                  const struct pmi_line *reply);

/* Ends the request that the step has written, and names its reply. PMIX_ERR_NOMEM unless `written`,
 * and otherwise PMI_ASKED. */
pmix_status_t pmi_link_ask(struct pmi_link *pmi, struct pmi_link_call *call, bool written,
                           const char *reply_command);

/* Takes the socket. NULL if memory is short. */
struct pmi_link *pmi_link_create(int fd);

#endif
