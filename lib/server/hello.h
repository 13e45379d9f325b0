/* Admitting a peer. */
#ifndef SERVER_HELLO_H
#define SERVER_HELLO_H

#include "server/request.h"

/* Gives the peer its role and, with the name in peer->proc, writes the reply to its hello. Returns
 * what a handler returns for success. */
pmix_status_t hello_accept(struct request *req, enum role role);

#endif
