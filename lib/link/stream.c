/* Bytes in and out of a link's socket, which may or may not be in blocking mode. Senders share one
 * queue, so their messages never interleave, and none holds a lock while it waits for room. */
#include "link/ops.h"
#include "link/reader.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    READ_BYTES = 16 << 10,
    ROOM_POLL_MS = 10, /* how soon a sender sees its deadline, or that another has sent its bytes */
};

pmix_status_t link_receive(struct link *link, struct buf *input)
{
    if (!buf_reserve(input, READ_BYTES))
        return PMIX_ERR_NOMEM;

    size_t room = input->capacity - input->size;
    ssize_t size = recv(link->fd, input->bytes + input->size, room, MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return PMIX_ERR_WOULD_BLOCK;
    if (size <= 0)
        return PMIX_ERR_LOST_CONNECTION;
    input->size += (size_t)size;
    return PMIX_SUCCESS;
}

static pmix_status_t flush_output(struct link *link)
{
    struct buf *output = &link->output;

    if (output->size == 0)
        return PMIX_SUCCESS;

    ssize_t size = send(link->fd, output->bytes, output->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        return PMIX_ERR_LOST_CONNECTION;
    if (size > 0)
        buf_consume(output, (size_t)size);
    if (output->size > 0)
        return PMIX_ERR_WOULD_BLOCK;
    buf_free(output);
    return PMIX_SUCCESS;
}

static pmix_status_t flush_once(struct link *link)
{
    pmix_status_t status;

    pthread_mutex_lock(&link->send_lock);
    if (link->ops->flush)
        status = link->ops->flush(link);
    else
        status = flush_output(link);
    pthread_mutex_unlock(&link->send_lock);
    return status;
}

/* The server stops reading a sender that outruns its receivers, and this process may be one of
 * them. So the progress thread reads meanwhile, or the two would wait for each other. Other senders
 * leave the reading to it, if there is one, which keeps that to the pace of the handlers. */
static void await_room(struct link *link)
{
    struct pollfd socket = {.fd = link->fd, .events = POLLOUT};

    if (progress_is_current() || progress_is_external())
        socket.events |= POLLIN;
    poll(&socket, 1, ROOM_POLL_MS);
    if (!(socket.revents & POLLIN))
        return;

    pthread_mutex_lock(&link->lock);
    if (!link->token_taken && link_is_up_locked(link))
        reader_read_once_locked(link);
    pthread_mutex_unlock(&link->lock);
}

pmix_status_t link_flush(struct link *link, uint64_t deadline)
{
    pmix_status_t status = flush_once(link);

    while (status == PMIX_ERR_WOULD_BLOCK) {
        await_room(link);
        if (deadline && now_ms() >= deadline)
            return PMIX_ERR_TIMEOUT;
        status = flush_once(link);
    }
    if (status != PMIX_SUCCESS)
        shutdown(link->fd, SHUT_WR);
    return PMIX_SUCCESS;
}

pmix_status_t link_write(struct link *link, const void *bytes, size_t size, uint64_t deadline)
{
    assert(!link->ops->flush);

    pthread_mutex_lock(&link->send_lock);
    bool queued = buf_append(&link->output, bytes, size);
    pthread_mutex_unlock(&link->send_lock);
    if (!queued)
        return PMIX_ERR_NOMEM;
    return link_flush(link, deadline);
}
