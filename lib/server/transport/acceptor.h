/* Taking connections from a listening socket, for any transport.
 *
 * The server keeps one descriptor in reserve. When the process has run out of them, it gives that
 * one up for a moment, so that a peer is told why it is refused and does not hang. */
#ifndef SERVER_TRANSPORT_ACCEPTOR_H
#define SERVER_TRANSPORT_ACCEPTOR_H

#include "progress/progress.h"

/* Writes a refusal to a new socket, in the words of its wire, without waiting. It leaves the socket
 * open. */
typedef void refuse_fn(int fd, pmix_status_t status, const char *reason);

/* Its owner sets the first two members. The others start as zeros. */
struct acceptor {
    /* Consumes a new socket, which is close-on-exec. It must not stop the acceptor. */
    void (*accepted)(struct acceptor *acceptor, int fd);
    refuse_fn *refuse; /* NULL if the wire has no way to say it */

    int fd;
    struct watch watch;
    struct timer pause;
};

/* Consumes the listening socket, even if it fails. */
pmix_status_t acceptor_start(struct acceptor *acceptor, int fd);
/* Closes the listening socket. Harmless for an acceptor that is not running. */
void acceptor_stop(struct acceptor *acceptor);

/* Refuses a new socket and closes it. Only the server's first refusal is logged: some peers cannot
 * show the reason, but anyone can connect, and must not flood the log. `refuse` may be NULL. */
void refuse_connection(int fd, refuse_fn *refuse, pmix_status_t status, const char *reason);

#endif
