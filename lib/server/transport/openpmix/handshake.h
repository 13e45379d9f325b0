/* A connection's hello and its answer. Who the client is comes from the kernel: of its hello only
 * the rank that it claims and its dialect are used. The answer has no room for a reason, so the
 * server prints why it has refused a client. */
#ifndef SERVER_TRANSPORT_OPENPMIX_HANDSHAKE_H
#define SERVER_TRANSPORT_OPENPMIX_HANDSHAKE_H

#include "server/transport/openpmix/connection.h"

#define UNKNOWN_GROUP ((gid_t)-1)

/* Before the first connection. With `is_private`, only root and the server's own user get in. */
void handshake_setup(bool is_private);
/* Takes the bytes that follow a hello's header. */
void handshake_begin(struct port_connection *connection, const char *bytes, size_t size);
void handshake_answer(struct port_connection *connection, const struct reply *reply);

#endif
