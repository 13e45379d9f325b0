/* A peer's first request. It says who the peer claims to be; client.h or tool.h judges that. */
#ifndef SERVER_SESSION_HELLO_H
#define SERVER_SESSION_HELLO_H

#include "server/core/request.h"

/* Gives the peer its role and, with the name in peer->proc, writes the reply to its hello. Returns
 * what a handler returns for success. */
pmix_status_t hello_accept(struct request *req, enum role role);

#endif
