/* How PMI takes over a socket of the native transport. */
#ifndef SERVER_TRANSPORT_NATIVE_H
#define SERVER_TRANSPORT_NATIVE_H

#include "server/core/peer.h"

/* Closes a native peer but for its socket, which it returns, with the bytes that were read past the
 * last frame. -1 if memory is short. */
int socket_peer_detach(struct peer *peer, struct buf *unread);

#endif
