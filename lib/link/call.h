/* The calls that await their replies on a link. */
#ifndef LINK_CALL_H
#define LINK_CALL_H

#include "link/ops.h"

/* A blocking call is on its caller's stack. Any other frees itself when its completion has run. */
struct link_call {
    uint64_t id;
    enum command command;
    uint64_t deadline;
    bool blocking;
    bool answered;
    struct link_reply *reply; /* where the answer goes */

    struct completion completion;
    struct task task;

    /* A blocking call's. A condition variable would not do: a signal handler that interrupts a wait
     * for one cannot wake the other waiters. */
    struct list sleeper;
    sem_t woken;
};

/* Enters and sends a call. After success it is, or will be, answered, and a non-blocking one may be
 * freed already. */
pmix_status_t call_start(struct link *link, struct link_call *call, struct link_outgoing *outgoing);

/* For a call that has run past its deadline. A server that was stalled must not count it later. */
void call_give_up_locked(struct link *link, const struct link_call *call);

void calls_fail_all_locked(struct link *link);
/* Fails the non-blocking calls whose deadlines have passed. True if others still have one. */
bool calls_expire_locked(struct link *link);

#endif
