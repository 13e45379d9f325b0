/* A server loses its place if a read ends inside a header. So each frame starts with a write of its
 * own, which the kernel is told not to join to the one before. */
#include "link/openpmix/frames.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

struct openpmix_output {
    struct list node;
    struct buf bytes;
    size_t written;
};

pmix_status_t frames_queue(struct openpmix_link *link, struct openpmix_writer *out)
{
    struct openpmix_output *frame = calloc(1, sizeof *frame);

    if (!frame)
        openpmix_writer_fail(out, PMIX_ERR_NOMEM);
    if (!frame || out->error != PMIX_SUCCESS) {
        free(frame);
        buf_free(&out->buf);
        return out->error;
    }
    frame->bytes = out->buf;
    out->buf = (struct buf){0};

    pthread_mutex_lock(&link->link.send_lock);
    list_append(&link->frames, &frame->node);
    pthread_mutex_unlock(&link->link.send_lock);
    return PMIX_SUCCESS;
}

static void frame_free(struct openpmix_output *frame)
{
    list_remove(&frame->node);
    buf_free(&frame->bytes);
    free(frame);
}

pmix_status_t frames_flush(struct link *generic)
{
    struct openpmix_link *link = CONTAINER_OF(generic, struct openpmix_link, link);
    struct list_walk walk = LIST_WALK(&link->frames, struct openpmix_output, node);

    for (struct openpmix_output *frame; (frame = list_walk_next(&walk));) {
        const char *rest = frame->bytes.bytes + frame->written;
        size_t left = frame->bytes.size - frame->written;
        ssize_t size = send(generic->fd, rest, left, MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR);

        if (size < 0 && errno != EAGAIN && errno != EINTR)
            return PMIX_ERR_LOST_CONNECTION;
        if (size > 0)
            frame->written += (size_t)size;
        if (frame->written < frame->bytes.size)
            return PMIX_ERR_WOULD_BLOCK;
        frame_free(frame);
    }
    return PMIX_SUCCESS;
}

void frames_free(struct openpmix_link *link)
{
    struct list_walk walk = LIST_WALK(&link->frames, struct openpmix_output, node);

    for (struct openpmix_output *frame; (frame = list_walk_next(&walk));)
        frame_free(frame);
}
