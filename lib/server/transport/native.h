/* The transport of our own clients and tools: frames on a Unix socket. */
#ifndef SERVER_TRANSPORT_NATIVE_H
#define SERVER_TRANSPORT_NATIVE_H

#include "server/core/peer.h"

/* Takes a socket that was accepted, and serves it. */
void socket_peer_open(int fd);
/* Closes a peer of socket_peer_open but for its socket, which it returns, with the bytes that were
 * read past the last frame. -1 if memory is short. */
int socket_peer_detach(struct peer *peer, struct buf *unread);
/* Its uid is that of the rank that it claims, so it may wait for the host as long as that takes. */
void socket_peer_vouch(struct peer *peer);
/* Tells the other end of a socket why it is not served, and closes it. The first is logged. */
void socket_refuse(int fd, pmix_status_t status, const char *reason);

#endif
