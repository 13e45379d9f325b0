/* A peer at the other end of a stream socket: all that such transports have in common.
 *
 * This file decides when the socket is read and written. It applies the cap on peers, the limits
 * for unauthenticated ones (core/admission.h) and flow control (core/flow.h), and drops a peer that
 * has stopped reading. The transport keeps the bytes and knows the wire:
 *
 *   a new socket      socket_peer_create, set up the rest of the block, socket_peer_start
 *   reply and push    if socket_peer_may_queue, queue the bytes, socket_peer_send
 *   close             socket_peer_close, free the queues */
#ifndef SERVER_TRANSPORT_SOCKET_PEER_H
#define SERVER_TRANSPORT_SOCKET_PEER_H

#include "server/core/flow.h"
#include "server/core/peer.h"
#include "server/transport/acceptor.h"

#include <sys/socket.h>

struct socket_peer;

struct socket_transport {
    /* `backlog` is required. `has_stalled` and `has_hung_up` are the functions below. */
    struct transport transport;
    size_t peer_size; /* of the transport's struct, which starts with a struct socket_peer */
    refuse_fn *refuse;

    /* Reads once, without blocking, and dispatches each whole request while the peer is not closed.
     * PMIX_SUCCESS and PMIX_ERR_WOULD_BLOCK keep the peer. PMIX_ERR_LOST_CONNECTION closes it.
     * PMIX_ERR_UNPACK_FAILURE drops it for malformed bytes, and any other status for lack of room.
     */
    pmix_status_t (*receive)(struct socket_peer *socket);
    /* Writes what the socket takes of the queue, and says whether that was anything.
     * PMIX_ERR_WOULD_BLOCK if some is left. After another failure it must have emptied the queue.
     */
    pmix_status_t (*flush)(struct socket_peer *socket, bool *wrote_some);
};

struct socket_peer {
    struct peer peer;
    int fd;

    /* The rest is socket_peer.c's. */
    struct watch watch;
    uint64_t blocked_since; /* when the peer last made room for its queue; 0 if that is empty */
    struct hold hold;       /* while this waits, the peer is not read */
};

/* Consumes the socket. The credentials must be the kernel's word. Gives a zeroed block, or NULL if
 * it has refused the connection. */
struct socket_peer *socket_peer_create(const struct socket_transport *transport, int fd,
                                       struct ucred credentials);
/* Begins to serve it. Its first requests may be dispatched before this returns. */
void socket_peer_start(struct socket_peer *socket);

/* False if it has dropped the peer, for having too much waiting and reading none of it. */
bool socket_peer_may_queue(struct socket_peer *socket);
/* Writes what has been queued: now, or as the peer makes room. */
void socket_peer_send(struct socket_peer *socket);

/* Closes the peer but not its socket, which becomes the caller's. */
int socket_peer_take_fd(struct socket_peer *socket);
/* For the transport's `close`. It closes the socket. */
void socket_peer_close(struct socket_peer *socket);

/* For struct transport. */
bool socket_peer_has_stalled(struct peer *peer);
bool socket_peer_has_hung_up(const struct peer *peer);

#endif
