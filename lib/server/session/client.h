/* Admitting a rank. It must have the uid that the host has registered for it, and the host is told.
 *
 * A hello may come early: before the host has registered the job or the rank, or while the server
 * has yet to read the end of the rank's last connection. It then waits, and is judged again
 * whenever its job changes. */
#ifndef SERVER_SESSION_CLIENT_H
#define SERVER_SESSION_CLIENT_H

#include "server/core/request.h"

/* For a hello whose claimed name is in peer->proc. */
handler_fn client_admit;

#endif
