#include "server/transport/socket_peer.h"

#include "base/limits.h"
#include "server/core/admission.h"

#include <poll.h>
#include <unistd.h>

static const struct socket_transport *transport_of(const struct socket_peer *socket)
{
    return CONTAINER_OF(socket->peer.transport, const struct socket_transport, transport);
}

static bool is_blocked(const struct socket_peer *socket)
{
    return socket->blocked_since != 0;
}

static void choose_events(struct socket_peer *socket)
{
    int events = 0;

    if (!hold_is_waiting(&socket->hold))
        events |= UV_READABLE;
    if (is_blocked(socket))
        events |= UV_WRITABLE;
    watch_set(&socket->watch, events);
}

static void flush(struct socket_peer *socket)
{
    bool wrote_some = false;
    pmix_status_t status = transport_of(socket)->flush(socket, &wrote_some);

    if (status != PMIX_ERR_WOULD_BLOCK)
        socket->blocked_since = 0;
    else if (wrote_some || !is_blocked(socket))
        socket->blocked_since = now_ms();

    /* After a failed write, read on: the peer's last request may be its Finalize or its Abort. */
    if (status != PMIX_SUCCESS && status != PMIX_ERR_WOULD_BLOCK)
        shutdown(socket->fd, SHUT_RDWR);
    choose_events(socket);
}

static bool is_overdue(const struct socket_peer *socket)
{
    if (!is_blocked(socket))
        return false;
    return now_ms() - socket->blocked_since >= (uint64_t)LIMIT_STALL_SECONDS * 1000;
}

bool socket_peer_has_stalled(struct peer *peer)
{
    struct socket_peer *socket = CONTAINER_OF(peer, struct socket_peer, peer);

    /* The kernel reports room only when most of its buffer is free, but takes a write sooner. */
    if (is_overdue(socket))
        flush(socket);
    return is_overdue(socket);
}

bool socket_peer_has_hung_up(const struct peer *peer)
{
    const struct socket_peer *socket = CONTAINER_OF(peer, const struct socket_peer, peer);
    struct pollfd end = {.fd = socket->fd, .events = POLLRDHUP};

    return poll(&end, 1, 0) > 0;
}

static bool has_backlog_over(const struct socket_peer *socket, size_t limit)
{
    return is_blocked(socket) && peer_backlog(&socket->peer) > limit;
}

bool socket_peer_may_queue(struct socket_peer *socket)
{
    if (has_backlog_over(socket, LIMIT_QUEUED_BYTES) && socket_peer_has_stalled(&socket->peer)) {
        peer_drop(&socket->peer, "it does not read what is sent to it");
        return false;
    }
    return true;
}

void socket_peer_send(struct socket_peer *socket)
{
    if (!is_blocked(socket))
        flush(socket);
    if (has_backlog_over(socket, LIMIT_BACKLOG_BYTES) && !socket_peer_has_stalled(&socket->peer))
        flow_note_congestion(&socket->peer);
}

static void resume_reading(struct hold *hold)
{
    choose_events(CONTAINER_OF(hold, struct socket_peer, hold));
}

static void receive(struct socket_peer *socket)
{
    flow_begin();
    pmix_status_t status = transport_of(socket)->receive(socket);
    if (flow_hold(&socket->hold, resume_reading))
        choose_events(socket);

    switch (status) {
    case PMIX_SUCCESS:
    case PMIX_ERR_WOULD_BLOCK:
        break;
    case PMIX_ERR_LOST_CONNECTION:
        peer_close(&socket->peer);
        break;
    case PMIX_ERR_UNPACK_FAILURE:
        peer_drop(&socket->peer, "it sent a malformed frame");
        break;
    default:
        peer_drop(&socket->peer, "there is no room for its frame");
    }
}

static void on_ready(struct watch *watch, int events)
{
    struct socket_peer *socket = CONTAINER_OF(watch, struct socket_peer, watch);

    if (events & UV_WRITABLE)
        flush(socket);
    if ((events & UV_READABLE) && !socket->peer.closed)
        receive(socket);
}

struct socket_peer *socket_peer_create(const struct socket_transport *transport, int fd,
                                       struct ucred credentials)
{
    if (peers_are_full()) {
        refuse_connection(fd, transport->refuse, PMIX_ERR_OUT_OF_RESOURCE,
                          "the server has its limit of connections");
        return NULL;
    }

    struct peer *peer = peer_create(&transport->transport, transport->peer_size);
    if (!peer) {
        refuse_connection(fd, transport->refuse, PMIX_ERR_NOMEM, "the server is out of memory");
        return NULL;
    }
    peer->uid = credentials.uid;
    peer->gid = credentials.gid;
    peer->pid = credentials.pid;

    struct socket_peer *socket = CONTAINER_OF(peer, struct socket_peer, peer);
    socket->fd = fd;
    return socket;
}

void socket_peer_start(struct socket_peer *socket)
{
    admission_begin(&socket->peer);

    /* The hello is usually there, and its answer need not wait for the watch. */
    receive(socket);
    if (socket->peer.closed)
        return;
    if (watch_start(&socket->watch, socket->fd, on_ready) != PMIX_SUCCESS)
        peer_drop(&socket->peer, "the server is out of memory");
    else if (is_blocked(socket))
        flush(socket);
}

int socket_peer_take_fd(struct socket_peer *socket)
{
    int fd = socket->fd;

    peer_close(&socket->peer);
    watch_stop(&socket->watch);
    socket->fd = -1;
    return fd;
}

void socket_peer_close(struct socket_peer *socket)
{
    hold_cancel(&socket->hold);
    watch_stop(&socket->watch);
    if (socket->fd < 0)
        return;
    /* A child that the host has forked may still hold the descriptor. */
    shutdown(socket->fd, SHUT_RDWR);
    close(socket->fd);
}
