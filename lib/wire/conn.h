/* Messages as frames on a Unix stream socket: the same code in servers and clients. Its receiving
 * half and its sending half share only the descriptor, so two threads may each use one. */
#ifndef WIRE_CONN_H
#define WIRE_CONN_H

#include "base/list.h"
#include "wire/msg.h"

enum {
    FRAME_PREFIX = 4
}; /* the body's length, least significant byte first */

struct conn {
    int fd;
    struct budget *budget; /* charged for both halves, if not NULL */

    size_t frame_limit;
    bool takes_segments; /* only clients do: a server accepts no descriptor */
    struct buf input;
    size_t parsed;
    pmix_status_t shortage; /* why `input` cannot grow to hold the frame that fills it */
    size_t unwanted;        /* what is yet to come of such a frame */
    struct buf descriptors; /* received, and waiting for their frames; -1 for one that was lost */
    struct msg next;        /* gathers the segments of the coming message */

    struct list output;
    size_t backlog;          /* what `output` takes, but for the fields of large replies */
    uint64_t written;        /* bytes, ever */
    size_t pinned_segments;  /* descriptors that `output` may be the last to hold open */
    uint64_t newest_segment; /* of those that were queued */
};

/* Reads what is there. PMIX_ERR_WOULD_BLOCK for nothing, PMIX_ERR_LOST_CONNECTION at the end. */
pmix_status_t conn_fill(struct conn *conn);
/* The next whole message that was read, or PMIX_ERR_WOULD_BLOCK. After any other error the
 * connection is of no more use. A message for which there was no room has a failed status and no
 * fields. So has one whose segment could not be mapped. */
pmix_status_t conn_next(struct conn *conn, struct msg *msg);

/* Queues the message, whole or not at all. */
pmix_status_t conn_queue(struct conn *conn, struct msg *msg);
/* Never blocks. PMIX_ERR_WOULD_BLOCK if some is left for when the socket has room. */
pmix_status_t conn_flush(struct conn *conn);
void conn_drop_output(struct conn *conn);

/* Closes the descriptor too. */
void conn_free(struct conn *conn);

#endif
