/* Between an admitted client's frames and the core's requests, replies and pushes. */
#ifndef SERVER_TRANSPORT_OPENPMIX_CALLS_H
#define SERVER_TRANSPORT_OPENPMIX_CALLS_H

#include "server/transport/openpmix/connection.h"

/* A malformed body gets an error as its reply. A tag that no reply could follow gives
 * PMIX_ERR_UNPACK_FAILURE. */
pmix_status_t calls_take(struct port_connection *connection, struct openpmix_header header,
                         const char *body);
void calls_reply(struct port_connection *connection, const struct reply *reply);
void calls_push(struct port_connection *connection, enum command command,
                const union results *results);

#endif
