/* The server's end of the futex barrier, which wire/futex_page.h describes. Only the native
 * transport knows of it: the core replies to a fence as to any request. */
#ifndef SERVER_TRANSPORT_NATIVE_FUTEX_BARRIER_H
#define SERVER_TRANSPORT_NATIVE_FUTEX_BARRIER_H

#include "server/core/peer.h"
#include "wire/msg.h"

/* A peer's share of its job's barrier. All zeros is a new connection, which has no slot. */
struct futex_slot {
    struct futex_barrier *barrier;
    uint32_t index;
    uint32_t messages; /* sent on the connection, ever: the futex must not overtake one */
};

/* Gives the rank a slot if it may have one, and then the push that tells it so. */
bool barrier_join(struct futex_slot *slot, const struct peer *peer, struct msg *push);
/* For every message to the peer. True if its slot now says it all, so it need not be sent. */
bool barrier_delivers(struct futex_slot *slot, const struct msg *msg);
void barrier_leave(struct futex_slot *slot);

#endif
