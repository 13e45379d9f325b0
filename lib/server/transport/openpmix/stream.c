#include "server/transport/openpmix/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    SMALL_INPUT = 4096,
    KEPT_INPUT = 65536,
};

struct frame {
    struct list node;
    struct buf bytes;
    size_t sent;
};

static void free_input(struct stream *stream)
{
    budget_refund(stream->budget, stream->input.capacity);
    buf_free(&stream->input);
    stream->parsed = 0;
}

/* The buffer grows with the bytes that have come, not with the length that a frame claims. */
static pmix_status_t make_room(struct stream *stream)
{
    struct buf *input = &stream->input;

    buf_consume(input, stream->parsed);
    stream->parsed = 0;
    if (input->size < input->capacity)
        return PMIX_SUCCESS;

    size_t extra = input->capacity ? input->capacity : SMALL_INPUT;
    if (!budget_charge(stream->budget, extra))
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (!buf_reserve(input, extra)) {
        budget_refund(stream->budget, extra);
        return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}

pmix_status_t stream_fill(struct stream *stream, int fd)
{
    struct buf *input = &stream->input;
    pmix_status_t status = make_room(stream);

    if (status != PMIX_SUCCESS)
        return status;

    ssize_t size =
        recv(fd, input->bytes + input->size, input->capacity - input->size, MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return PMIX_ERR_WOULD_BLOCK;
    if (size <= 0)
        return PMIX_ERR_LOST_CONNECTION;
    input->size += (size_t)size;
    return PMIX_SUCCESS;
}

const char *stream_peek(const struct stream *stream, size_t size)
{
    if (stream->input.size - stream->parsed < size)
        return NULL;
    return stream->input.bytes + stream->parsed;
}

void stream_skip(struct stream *stream, size_t size)
{
    stream->parsed += size;
    if (stream->parsed == stream->input.size && stream->input.capacity > KEPT_INPUT)
        free_input(stream);
}

static size_t cost_of(const struct buf *bytes)
{
    return sizeof(struct frame) + bytes->capacity;
}

static pmix_status_t add_frame(struct stream *stream, struct list *frames, struct buf *bytes)
{
    if (!budget_charge(stream->budget, cost_of(bytes))) {
        buf_free(bytes);
        return PMIX_ERR_OUT_OF_RESOURCE;
    }

    struct frame *frame = calloc(1, sizeof *frame);
    if (!frame) {
        budget_refund(stream->budget, cost_of(bytes));
        buf_free(bytes);
        return PMIX_ERR_NOMEM;
    }
    frame->bytes = *bytes;
    *bytes = (struct buf){0};
    stream->backlog += cost_of(&frame->bytes);
    list_append(frames, &frame->node);
    return PMIX_SUCCESS;
}

pmix_status_t stream_queue(struct stream *stream, struct buf *frame)
{
    return add_frame(stream, &stream->output, frame);
}

pmix_status_t stream_hold(struct stream *stream, struct buf *frame)
{
    return add_frame(stream, &stream->held, frame);
}

bool stream_release(struct stream *stream)
{
    if (list_empty(&stream->held))
        return false;
    list_move(&stream->output, &stream->held);
    return true;
}

static void drop_first(struct stream *stream)
{
    struct frame *frame = LIST_POP_ITEM(&stream->output, struct frame, node);

    budget_refund(stream->budget, cost_of(&frame->bytes));
    stream->backlog -= cost_of(&frame->bytes);
    buf_free(&frame->bytes);
    free(frame);
}

static void drop_output(struct stream *stream)
{
    while (!list_empty(&stream->output))
        drop_first(stream);
}

/* A client loses its place if a read ends inside a header. So each frame has its own write, and
 * MSG_EOR keeps the kernel from adding the next one's first bytes to its last packet. */
pmix_status_t stream_flush(struct stream *stream, int fd)
{
    for (struct frame *frame; (frame = LIST_FIRST_ITEM(&stream->output, struct frame, node));) {
        ssize_t size = send(fd, frame->bytes.bytes + frame->sent, frame->bytes.size - frame->sent,
                            MSG_NOSIGNAL | MSG_DONTWAIT | MSG_EOR);

        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            return PMIX_ERR_WOULD_BLOCK;
        if (size < 0) {
            drop_output(stream);
            return PMIX_ERR_LOST_CONNECTION;
        }
        stream->written += (size_t)size;
        frame->sent += (size_t)size;
        if (frame->sent == frame->bytes.size)
            drop_first(stream);
    }
    return PMIX_SUCCESS;
}

void stream_free(struct stream *stream)
{
    stream_release(stream);
    drop_output(stream);
    free_input(stream);
}
