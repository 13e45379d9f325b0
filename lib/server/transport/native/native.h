/* The transport of our own clients and tools: frames (wire/conn.h) on a Unix socket. */
#ifndef SERVER_TRANSPORT_NATIVE_NATIVE_H
#define SERVER_TRANSPORT_NATIVE_NATIVE_H

#include "server/core/peer.h"
#include "server/transport/acceptor.h"

/* Consumes a socket that was accepted, and serves it. */
void native_peer_open(int fd);
/* Closes a native peer but for its socket, which it returns, with the bytes that were read past the
 * last frame. -1 if memory is short. */
int native_peer_detach(struct peer *peer, struct buf *unread);
refuse_fn native_refuse;

#endif
