/* The server's end of the futex barrier (wire/bell.h), for the native transport alone. */
#ifndef SERVER_TRANSPORT_NATIVE_FUTEX_BARRIER_H
#define SERVER_TRANSPORT_NATIVE_FUTEX_BARRIER_H

#include "server/core/peer.h"
#include "wire/bell.h"

/* A peer's place in its job's barrier. All zeros is none. */
struct barrier_place {
    struct bell bell;
    struct job_bell *job_bell;
};

/* Gives the rank a place if it may have one, and then the push that tells it so. */
bool barrier_admit(struct barrier_place *place, const struct peer *peer, struct msg *push);
/* For every message to the peer. True if the barrier has told it all, so it need not be sent. */
bool barrier_tells(struct barrier_place *place, const struct msg *msg);
void barrier_leave(struct barrier_place *place);

#endif
