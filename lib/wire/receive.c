/* The receiving half of a connection. */
#include "wire/conn.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SMALL_INPUT = 4096,
    KEPT_INPUT = 65536
};

static size_t frame_length(const char *prefix)
{
    uint32_t length;

    memcpy(&length, prefix, sizeof length);
    return le32toh(length);
}

static void free_input(struct conn *conn)
{
    budget_refund(conn->budget, conn->input.capacity);
    buf_free(&conn->input);
    conn->parsed = 0;
}

/* The buffer grows with the bytes that have come, not with the length that a frame claims. */
static pmix_status_t make_room(struct conn *conn)
{
    struct buf *input = &conn->input;

    buf_consume(input, conn->parsed);
    conn->parsed = 0;
    if (input->size < input->capacity)
        return PMIX_SUCCESS;

    size_t extra = input->capacity;
    if (extra == 0)
        extra = SMALL_INPUT;
    if (!budget_charge(conn->budget, extra))
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (!buf_reserve(input, extra)) {
        budget_refund(conn->budget, extra);
        return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}

/* A write carries one descriptor at most, and a read never goes past such a write. */
static pmix_status_t keep_descriptor(struct conn *conn, struct msghdr *header)
{
    struct cmsghdr *control = CMSG_FIRSTHDR(header);
    int fd = -1;

    if (control && control->cmsg_type == SCM_RIGHTS && control->cmsg_len == CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(control), sizeof fd);
    else if (!(header->msg_flags & MSG_CTRUNC))
        return PMIX_SUCCESS;
    if (buf_append(&conn->descriptors, &fd, sizeof fd))
        return PMIX_SUCCESS;
    if (fd >= 0)
        close(fd);
    return PMIX_ERR_NOMEM;
}

pmix_status_t conn_fill(struct conn *conn)
{
    conn->shortage = make_room(conn);
    if (conn->shortage != PMIX_SUCCESS && conn->input.size > 0)
        return PMIX_SUCCESS; /* conn_next gives up on the frame that fills the buffer */
    if (conn->shortage != PMIX_SUCCESS)
        return conn->shortage;

    _Alignas(struct cmsghdr) char control[CMSG_LEN(sizeof(int))];
    struct buf *input = &conn->input;
    struct iovec room = {input->bytes + input->size, input->capacity - input->size};
    struct msghdr header = {.msg_iov = &room, .msg_iovlen = 1};
    if (conn->takes_segments) {
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }

    ssize_t size = recvmsg(conn->fd, &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return PMIX_ERR_WOULD_BLOCK;
    if (size <= 0)
        return PMIX_ERR_LOST_CONNECTION;
    input->size += (size_t)size;
    if (!conn->takes_segments)
        return PMIX_SUCCESS;
    return keep_descriptor(conn, &header);
}

static int take_descriptor(struct conn *conn)
{
    int fd = -1;

    if (conn->descriptors.size) {
        memcpy(&fd, conn->descriptors.bytes, sizeof fd);
        buf_consume(&conn->descriptors, sizeof fd);
    }
    return fd;
}

static struct segment *map_segment(struct conn *conn, uint64_t id, size_t size, bool shared)
{
    int fd = take_descriptor(conn);

    if (fd < 0)
        return NULL;
    if (shared)
        return segment_map_shared(id, fd, size);
    return segment_map(id, fd, size);
}

static void read_segment(struct conn *conn, struct reader *in)
{
    uint64_t id = get_uint(in);
    size_t mapped_size = get_bounded(in, SIZE_MAX);
    size_t size;
    const char *bytes = get_bytes(in, &size);
    bool shared = reader_more(in) && get_bool(in);
    struct segment *segment = NULL;

    if (in->error != PMIX_SUCCESS)
        return;
    if (mapped_size > 0)
        segment = map_segment(conn, id, mapped_size, shared);
    else
        segment = segment_copy(id, bytes, size);
    if (segment)
        msg_attach(&conn->next, segment);
    else
        writer_fail(&conn->next.out, PMIX_ERR_OUT_OF_RESOURCE);
    segment_unref(segment);
}

static void finish_message(struct msg *msg, const char *reason, const struct reader *fields)
{
    put_raw(&msg->out, fields->at, (size_t)(fields->end - fields->at));
    if (msg->out.error != PMIX_SUCCESS) {
        msg->status = msg->out.error;
        reason = "cannot take in a message: this process is out of descriptors or memory";
    }
    if (reason)
        msg->reason = strdup(reason);
}

static void skip_unwanted(struct conn *conn)
{
    size_t skipped = MIN(conn->input.size - conn->parsed, conn->unwanted);

    conn->unwanted -= skipped;
    conn->parsed += skipped;
}

/* Of a frame that there is no room for, it gives the start, and passes over the rest. */
static pmix_status_t next_frame(struct conn *conn, struct reader *in)
{
    skip_unwanted(conn);

    size_t left = conn->input.size - conn->parsed;
    if (left == 0 && conn->input.capacity > KEPT_INPUT)
        free_input(conn);
    if (left < FRAME_PREFIX)
        return PMIX_ERR_WOULD_BLOCK;

    const char *frame = conn->input.bytes + conn->parsed;
    size_t length = frame_length(frame);
    if (length > conn->frame_limit)
        return PMIX_ERR_OUT_OF_RESOURCE;
    if (length > left - FRAME_PREFIX) {
        if (conn->shortage == PMIX_SUCCESS)
            return PMIX_ERR_WOULD_BLOCK;
        writer_fail(&conn->next.out, conn->shortage);
        conn->unwanted = length - (left - FRAME_PREFIX);
        length -= conn->unwanted;
    }
    conn->parsed += FRAME_PREFIX + length;
    *in = reader_of(frame + FRAME_PREFIX, length);
    return PMIX_SUCCESS;
}

/* A segment's frame adds to the coming message, and any other frame completes it. */
static pmix_status_t read_frame(struct conn *conn, struct reader *in)
{
    struct msg *next = &conn->next;

    next->command = (enum command)get_bounded(in, UINT16_MAX);
    next->id = get_uint(in);
    next->status = get_status(in);

    const char *reason = get_str(in);
    if (in->error != PMIX_SUCCESS)
        return PMIX_ERR_UNPACK_FAILURE;
    if (next->command != CMD_SEGMENT) {
        finish_message(next, reason, in);
        return PMIX_SUCCESS;
    }
    if (!conn->takes_segments)
        return PMIX_ERR_UNPACK_FAILURE;
    if (conn->unwanted == 0)
        read_segment(conn, in);
    if (in->error != PMIX_SUCCESS)
        return PMIX_ERR_UNPACK_FAILURE;
    return PMIX_SUCCESS;
}

pmix_status_t conn_next(struct conn *conn, struct msg *msg)
{
    do {
        struct reader in;
        pmix_status_t status = next_frame(conn, &in);

        if (status == PMIX_SUCCESS)
            status = read_frame(conn, &in);
        if (status != PMIX_SUCCESS)
            return status;
    } while (conn->next.command == CMD_SEGMENT);

    *msg = msg_take(&conn->next);
    return PMIX_SUCCESS;
}

void conn_free(struct conn *conn)
{
    while (conn->descriptors.size) {
        int fd = take_descriptor(conn);

        if (fd >= 0)
            close(fd);
    }
    buf_free(&conn->descriptors);
    msg_free(&conn->next);
    free_input(conn);
    conn_drop_output(conn);
    if (conn->fd >= 0)
        close(conn->fd);
    conn->fd = -1;
}
