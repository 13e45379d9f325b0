/* One stock client of OpenPMIx, as a peer. connection.c moves its frames, handshake.c finds out
 * whose it is, and calls.c turns frames into requests, and replies and pushes into frames. */
#ifndef SERVER_TRANSPORT_OPENPMIX_CONNECTION_H
#define SERVER_TRANSPORT_OPENPMIX_CONNECTION_H

#include "server/transport/openpmix/client_store.h"
#include "server/transport/openpmix/stream.h"
#include "server/transport/socket_peer.h"

/* The largest body that we send. Clients are told to take that much. */
#define LARGEST_BODY_MIB 1024

struct port_connection {
    struct socket_peer socket;
    struct stream stream;
    struct openpmix_dialect dialect;
    bool is_refused;
    ino_t inode;       /* of its end of the socket */
    struct buf groups; /* its process's supplementary ones, of gid_t */

    struct map calls;  /* those that await a reply, by tag */
    bool holds_pushes; /* while a handler is being registered */
    unsigned complaints;
    struct client_store store;
};

/* Consumes a socket that was accepted, and serves it. */
void connection_open(int fd);
/* A refuse_fn. */
void connection_refuse(int fd, pmix_status_t status, const char *reason);

/* Consumes the bytes. A client for whose frame there is no room is dropped. */
void connection_send(struct port_connection *connection, struct buf *frame);
/* The same, but while `holds_pushes` is set the frame waits for stream_release. */
void connection_push(struct port_connection *connection, struct buf *frame);

#endif
