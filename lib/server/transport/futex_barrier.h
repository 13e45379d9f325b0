/* Each job's bell (wire/bell.h), which is made when a rank first asks for a seat. */
#ifndef SERVER_TRANSPORT_FUTEX_BARRIER_H
#define SERVER_TRANSPORT_FUTEX_BARRIER_H

#include "server/core/peer.h"

/* Sends the rank a seat, if one can be had. Without it, its barriers go by the socket. */
void bell_seat(struct peer *peer);
/* For every message to a peer. True if the bell has told it, so that it need not be sent. */
bool bell_tells(struct peer *peer, const struct msg *msg);

#endif
