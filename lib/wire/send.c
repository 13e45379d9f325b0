/* The sending half of a connection. */
#include "wire/conn.h"

#include "base/limits.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    PIECES_PER_WRITE = 32,
    FRAME_COST = 256, /* with its head */
    LARGE_REPLY = 1 << 20,
};

/* A frame that waits to be sent: its head, then either a message's fields or a segment. */
struct queued_frame {
    struct list node;
    struct writer head;
    struct buf fields;
    struct segment *segment;
    bool by_descriptor;
    bool pins_segment;
    size_t sent;
    size_t charged; /* to the budget */
    size_t backlog; /* its share of the connection's */
};

static struct iovec frame_tail(const struct queued_frame *frame)
{
    if (frame->segment && !frame->by_descriptor)
        return (struct iovec){(void *)frame->segment->bytes, frame->segment->size};
    return (struct iovec){frame->fields.bytes, frame->fields.size};
}

/* Its id, the size to map or 0, and the bytes of one that is not mapped. */
static void put_segment_fields(struct writer *head, const struct queued_frame *frame)
{
    const struct segment *segment = frame->segment;

    put_uint(head, segment->id);
    if (!frame->by_descriptor) {
        put_uint(head, 0);
        put_bytes_header(head, segment->size);
        return;
    }
    put_uint(head, segment->size);
    put_bytes_header(head, 0);
    if (segment->shared)
        put_bool(head, true);
}

static pmix_status_t write_head(struct queued_frame *frame, const struct msg *msg)
{
    struct writer *head = &frame->head;
    uint32_t prefix = 0;

    head->buf.size = 0;
    put_raw(head, &prefix, sizeof prefix);
    put_uint(head, msg->command);
    put_uint(head, msg->id);
    put_int(head, msg->status);
    put_str(head, msg->reason);
    if (frame->segment)
        put_segment_fields(head, frame);
    if (head->error != PMIX_SUCCESS)
        return head->error;

    size_t length = head->buf.size - FRAME_PREFIX + frame_tail(frame).iov_len;
    if (length > UINT32_MAX)
        return PMIX_ERR_OUT_OF_RESOURCE;
    prefix = htole32((uint32_t)length);
    memcpy(head->buf.bytes, &prefix, sizeof prefix);
    return PMIX_SUCCESS;
}

static pmix_status_t write_segment_head(struct queued_frame *frame)
{
    return write_head(frame, &(struct msg){.command = CMD_SEGMENT});
}

static void frame_free(struct conn *conn, struct queued_frame *frame)
{
    budget_refund(conn->budget, frame->charged);
    conn->backlog -= frame->backlog;
    if (frame->pins_segment)
        conn->pinned_segments--;
    segment_unref(frame->segment);
    buf_free(&frame->head.buf);
    buf_free(&frame->fields);
    free(frame);
}

static void frames_free(struct conn *conn, struct list *frames)
{
    for (struct queued_frame *frame; (frame = LIST_POP_ITEM(frames, struct queued_frame, node));)
        frame_free(conn, frame);
}

/* Makes a frame of the segment or, without one, takes the message's fields. */
static pmix_status_t add_frame(struct conn *conn, struct list *frames, struct msg *msg,
                               struct segment *segment)
{
    struct queued_frame *frame = calloc(1, sizeof *frame);
    if (!frame)
        return PMIX_ERR_NOMEM;
    list_append(frames, &frame->node);

    frame->segment = segment_ref(segment);
    frame->by_descriptor = segment && segment->fd >= 0;
    if (!segment) {
        frame->fields = msg->out.buf;
        msg->out.buf = (struct buf){0};
    }
    size_t cost = FRAME_COST + frame->fields.capacity;
    if (!budget_charge(conn->budget, cost))
        return PMIX_ERR_OUT_OF_RESOURCE;
    frame->charged = cost;
    frame->backlog = cost;
    if (msg->id != 0 &&
        cost > LARGE_REPLY) /* it was asked for, so it is no sign of a slow reader */
        frame->backlog = FRAME_COST;
    if (frame->by_descriptor && segment->id > conn->newest_segment) {
        conn->newest_segment = segment->id; /* the frame may come to be its last holder */
        frame->pins_segment = true;
        conn->pinned_segments++;
        frame->backlog = LIMIT_QUEUED_BYTES / LIMIT_QUEUED_SEGMENTS;
    }
    conn->backlog += frame->backlog;
    if (segment)
        return write_segment_head(frame);
    return write_head(frame, msg);
}

pmix_status_t conn_queue(struct conn *conn, struct msg *msg)
{
    struct list frames = {0};
    pmix_status_t status = msg->out.error;

    for (size_t i = 0; i < msg->segment_count && status == PMIX_SUCCESS; i++)
        status = add_frame(conn, &frames, msg, msg->segments[i]);
    if (status == PMIX_SUCCESS)
        status = add_frame(conn, &frames, msg, NULL);
    if (status == PMIX_SUCCESS)
        list_move(&conn->output, &frames);
    frames_free(conn, &frames);
    msg_free(msg);
    return status;
}

/* Fills up to two pieces, and returns how many. */
static size_t unsent_pieces(const struct queued_frame *frame, struct iovec *pieces)
{
    struct iovec parts[] = {{frame->head.buf.bytes, frame->head.buf.size}, frame_tail(frame)};
    size_t skip = frame->sent;
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (skip >= parts[i].iov_len) {
            skip -= parts[i].iov_len;
            continue;
        }
        pieces[count++] = (struct iovec){(char *)parts[i].iov_base + skip, parts[i].iov_len - skip};
        skip = 0;
    }
    return count;
}

/* What is left of the first frames, up to the next one that brings a descriptor. */
static size_t gather(const struct conn *conn, struct iovec pieces[PIECES_PER_WRITE])
{
    struct list_walk walk = LIST_WALK(&conn->output, struct queued_frame, node);
    size_t count = 0;

    for (const struct queued_frame *frame; (frame = list_walk_next(&walk));) {
        if (count + 2 > PIECES_PER_WRITE || (count > 0 && frame->by_descriptor))
            break;
        count += unsent_pieces(frame, pieces + count);
    }
    return count;
}

static ssize_t write_some(const struct conn *conn, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct iovec pieces[PIECES_PER_WRITE];
    struct msghdr header = {.msg_iov = pieces, .msg_iovlen = gather(conn, pieces)};

    if (descriptor >= 0) {
        header.msg_control = control;
        header.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof descriptor);
        memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    }
    return sendmsg(conn->fd, &header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void advance(struct conn *conn, size_t written)
{
    conn->written += written;
    while (written > 0) {
        struct queued_frame *frame = LIST_FIRST_ITEM(&conn->output, struct queued_frame, node);
        size_t left = frame->head.buf.size + frame_tail(frame).iov_len - frame->sent;

        if (written < left) {
            frame->sent += written;
            return;
        }
        written -= left;
        list_pop(&conn->output);
        frame_free(conn, frame);
    }
}

pmix_status_t conn_flush(struct conn *conn)
{
    pmix_status_t status = PMIX_SUCCESS;

    while (status == PMIX_SUCCESS && !list_empty(&conn->output)) {
        struct queued_frame *first = LIST_FIRST_ITEM(&conn->output, struct queued_frame, node);
        int descriptor = -1;

        if (first->by_descriptor && first->sent == 0)
            descriptor = first->segment->fd;

        ssize_t written = write_some(conn, descriptor);
        if (written >= 0) {
            advance(conn, (size_t)written);
        } else if (errno == ETOOMANYREFS && descriptor >= 0) {
            first->by_descriptor = false; /* too many are in flight, so send the bytes */
            status = write_segment_head(first);
        } else if (errno == EAGAIN) {
            status = PMIX_ERR_WOULD_BLOCK;
        } else if (errno != EINTR) {
            status = PMIX_ERR_LOST_CONNECTION;
        }
    }
    return status;
}

void conn_drop_output(struct conn *conn)
{
    frames_free(conn, &conn->output);
}
