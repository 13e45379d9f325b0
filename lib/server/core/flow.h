/* Flow control: whoever sends faster than a receiver reads is held back.
 *
 * A receiver is congested while more than LIMIT_BACKLOG_BYTES wait for it and it still reads. What
 * made the server send to it then waits: a socket is not read, and the host's call is not answered.
 * A receiver that has stopped reading holds nobody, and is dropped once its queue is full. No hold
 * lasts longer than LIMIT_STALL_SECONDS, so peers that hold each other cannot deadlock. */
#ifndef SERVER_CORE_FLOW_H
#define SERVER_CORE_FLOW_H

#include "server/core/peer.h"

/* A sender's wait. All zeros is one that does not wait. */
struct hold {
    struct list node;
    struct peer *receiver;
    uint64_t deadline;
    void (*release)(struct hold *hold);
};

/* Begins the work of one sender. */
void flow_begin(void);
/* A transport has queued a message for a peer that has too much waiting. */
void flow_note_congestion(struct peer *receiver);
/* Ends that work. True if it has fed a congested receiver: `release` is then called once, later. */
bool flow_hold(struct hold *hold, void (*release)(struct hold *));

bool hold_is_waiting(const struct hold *hold);
/* Ends the wait, if there is one, without calling `release`. */
void hold_cancel(struct hold *hold);
/* Releases every sender, for PMIx_server_finalize. */
void flow_stop(void);

#endif
