/* The bytes of one connection that wait to be parsed, and the frames that wait to be written. */
#ifndef SERVER_TRANSPORT_OPENPMIX_STREAM_H
#define SERVER_TRANSPORT_OPENPMIX_STREAM_H

#include "base/budget.h"
#include "base/buf.h"
#include "base/list.h"

#include <pmix_common.h>

/* All zeros but for the budget, which is charged for both directions. */
struct stream {
    struct budget *budget;
    struct buf input;
    size_t parsed;
    struct list output;
    struct list held; /* frames that are to follow those in `output`, and any queued meanwhile */
    size_t backlog;   /* the bytes of both lists */
    uint64_t written; /* bytes, ever */
};

/* Reads what is there. PMIX_ERR_WOULD_BLOCK for nothing, PMIX_ERR_LOST_CONNECTION at the end. */
pmix_status_t stream_fill(struct stream *stream, int fd);
/* The next bytes, or NULL if fewer have come. They last until the next stream_skip. */
const char *stream_peek(const struct stream *stream, size_t size);
void stream_skip(struct stream *stream, size_t size);

/* Both empty the buffer, whatever the result. */
pmix_status_t stream_queue(struct stream *stream, struct buf *frame);
pmix_status_t stream_hold(struct stream *stream, struct buf *frame);
/* Queues the frames that are held. False if there were none. */
bool stream_release(struct stream *stream);
/* PMIX_ERR_WOULD_BLOCK if some is left. After another failure the queue is empty. */
pmix_status_t stream_flush(struct stream *stream, int fd);

void stream_free(struct stream *stream);

#endif
