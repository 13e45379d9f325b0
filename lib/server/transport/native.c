/* The transport of peers that come through a listening socket. Until one is admitted it is a
 * stranger: it may send one small frame, within a deadline, and the oldest gives way when there are
 * many. */
#include "server/transport/native.h"
#include "base/diag.h"
#include "base/limits.h"
#include "server/core/dispatch.h"
#include "server/core/flow.h"
#include "server/modules.h"
#include "server/transport/futex_barrier.h"
#include "server/transport/native_codec.h"
#include "wire/conn.h"
#include "wire/trace.h"

#include <errno.h>
#include <pmix.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A client's hello is its first request, so a refusal can answer it unread. */
enum {
    HELLO_ID = 1
};

struct socket_peer {
    struct peer peer;
    struct conn conn;
    struct watch watch;
    struct barrier_place barrier;
    struct list stranger;
    uint64_t deadline;
    uint64_t last_read; /* when it last made room for its queue; 0 if that is empty */
    struct hold hold;   /* while it waits, the peer is not read */
};

static struct list strangers; /* oldest first */
static size_t stranger_count;
static struct timer stranger_timer;
static bool has_refused;

static void end_strangeness(struct socket_peer *socket)
{
    if (!list_empty(&socket->stranger))
        stranger_count--;
    list_remove(&socket->stranger);
}

static void drop(struct socket_peer *socket, const char *why)
{
    struct peer *peer = &socket->peer;

    if (peer->role != ROLE_NONE && !peer->closed)
        diag("dropped %s:%u (pid %d): %s", peer->proc.nspace, peer->proc.rank, peer->pid, why);
    end_strangeness(socket);
    peer_close(peer);
}

static void turn_away_oldest(pmix_status_t status)
{
    struct socket_peer *oldest = CONTAINER_OF(list_first(&strangers), struct socket_peer, stranger);
    struct list *hello = list_first(&oldest->peer.requests);

    if (hello) {
        struct request *req = CONTAINER_OF(hello, struct request, node);

        request_reply(req, request_refuse(req, status, "the host has not admitted this process"));
    }
    drop(oldest, "it was not admitted");
}

static void expire_strangers(struct timer *timer)
{
    uint64_t now = now_ms();

    for (struct list *node; (node = list_first(&strangers));) {
        uint64_t deadline = CONTAINER_OF(node, struct socket_peer, stranger)->deadline;

        if (deadline > now) {
            timer_start(timer, deadline - now, expire_strangers);
            return;
        }
        turn_away_oldest(PMIX_ERR_TIMEOUT);
    }
}

static void choose_events(struct socket_peer *socket)
{
    int events = 0;

    if (!hold_is_waiting(&socket->hold))
        events |= UV_READABLE;
    if (!list_empty(&socket->conn.output))
        events |= UV_WRITABLE;
    watch_set(&socket->watch, events);
}

static void flush(struct socket_peer *socket)
{
    uint64_t written = socket->conn.written;
    pmix_status_t status = conn_flush(&socket->conn);

    /* After a failed write, read on: the peer's last request may be its Finalize or its Abort. */
    if (status != PMIX_SUCCESS && status != PMIX_ERR_WOULD_BLOCK) {
        conn_drop_output(&socket->conn);
        shutdown(socket->conn.fd, SHUT_RDWR);
    }
    if (status == PMIX_ERR_WOULD_BLOCK && (socket->conn.written != written || !socket->last_read))
        socket->last_read = now_ms();
    else if (status != PMIX_ERR_WOULD_BLOCK)
        socket->last_read = 0;
    choose_events(socket);
}

static bool is_overdue(const struct socket_peer *socket)
{
    return socket->last_read &&
           now_ms() - socket->last_read >= (uint64_t)LIMIT_STALL_SECONDS * 1000;
}

static bool has_stalled(struct socket_peer *socket)
{
    /* The kernel reports room only when most of its buffer is free, but takes a write sooner. */
    if (is_overdue(socket))
        flush(socket);
    return is_overdue(socket);
}

static bool must_be_dropped(struct socket_peer *socket)
{
    if (socket->conn.pinned_segments > LIMIT_QUEUED_SEGMENTS)
        return true;
    return socket->conn.backlog > LIMIT_QUEUED_BYTES && has_stalled(socket);
}

static void deliver(struct peer *peer, struct msg *msg)
{
    struct socket_peer *socket = CONTAINER_OF(peer, struct socket_peer, peer);
    bool backed_up = !list_empty(&socket->conn.output);

    if (barrier_tells(&socket->barrier, msg)) {
        msg_free(msg);
        return;
    }
    if (peer->role != ROLE_NONE) {
        end_strangeness(socket);
        socket->conn.frame_limit = LIMIT_REQUEST_BYTES + LIMIT_HELLO_BYTES;
    }
    if (must_be_dropped(socket)) {
        msg_free(msg);
        drop(socket, "it does not read what is sent to it");
        return;
    }

    struct msg excuse = {.command = msg->command, .id = msg->id};
    pmix_status_t status = conn_queue(&socket->conn, msg);
    if (status != PMIX_SUCCESS && (excuse.id != 0 || excuse.command == CMD_BELL)) {
        native_fail(&excuse, status);
        status = conn_queue(&socket->conn, &excuse);
    }
    if (status != PMIX_SUCCESS)
        drop(socket, "there is no memory for what is sent to it");
    else if (!backed_up)
        flush(socket);
    if (socket->conn.backlog > LIMIT_BACKLOG_BYTES && !has_stalled(socket))
        flow_note_congestion(peer);
}

static void send_reply(struct peer *peer, const struct reply *reply)
{
    struct msg msg = native_encode_reply(peer, reply);

    deliver(peer, &msg);
}

static void send_push(struct peer *peer, enum command command, const union results *results)
{
    struct msg msg = native_encode_push(peer, command, results);

    deliver(peer, &msg);
}

static void take_request(struct socket_peer *socket, struct msg *msg)
{
    struct peer *peer = &socket->peer;
    struct request *req = native_decode(peer, msg);
    struct msg offer;

    if (!req)
        return;
    if (req->command == CMD_FENCE && req->args.collective.wants_futex && peer->client &&
        barrier_admit(&socket->barrier, peer, &offer)) {
        trace_msg(TO_PEER, &peer->proc, &offer);
        deliver(peer, &offer);
    }
    dispatch_run(req);
}

static void resume_reading(struct hold *hold)
{
    choose_events(CONTAINER_OF(hold, struct socket_peer, hold));
}

static void receive(struct socket_peer *socket)
{
    pmix_status_t status = conn_fill(&socket->conn);
    struct msg msg;

    flow_begin();
    while (status == PMIX_SUCCESS && !socket->peer.closed &&
           (status = conn_next(&socket->conn, &msg)) == PMIX_SUCCESS)
        take_request(socket, &msg);
    if (flow_hold(&socket->hold, resume_reading))
        choose_events(socket);

    if (status == PMIX_ERR_LOST_CONNECTION)
        peer_close(&socket->peer);
    else if (status == PMIX_ERR_UNPACK_FAILURE)
        drop(socket, "it sent a malformed frame");
    else if (status != PMIX_SUCCESS && status != PMIX_ERR_WOULD_BLOCK)
        drop(socket, "there is no room for its frame");
}

static void on_ready(struct watch *watch, int events)
{
    struct socket_peer *socket = CONTAINER_OF(watch, struct socket_peer, watch);

    if (events & UV_WRITABLE)
        flush(socket);
    if (events & UV_READABLE && !socket->peer.closed)
        receive(socket);
}

static void close_socket(struct peer *peer)
{
    struct socket_peer *socket = CONTAINER_OF(peer, struct socket_peer, peer);

    end_strangeness(socket);
    hold_cancel(&socket->hold);
    barrier_leave(&socket->barrier);
    watch_stop(&socket->watch);
    /* A child that the host has forked may still hold the descriptor. */
    shutdown(socket->conn.fd, SHUT_RDWR);
    conn_free(&socket->conn);
}

static size_t backlog(const struct peer *peer)
{
    return CONTAINER_OF(peer, struct socket_peer, peer)->conn.backlog;
}

static bool peer_is_stalled(struct peer *peer)
{
    return has_stalled(CONTAINER_OF(peer, struct socket_peer, peer));
}

static bool has_hung_up(const struct peer *peer)
{
    struct pollfd end = {CONTAINER_OF(peer, struct socket_peer, peer)->conn.fd, POLLRDHUP, 0};

    return poll(&end, 1, 0) > 0;
}

static gid_t *list_groups(const struct peer *peer, size_t *count)
{
    int fd = CONTAINER_OF(peer, struct socket_peer, peer)->conn.fd;
    socklen_t size = 0;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
        return NULL;

    gid_t *groups = malloc(size);
    if (groups && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        *count = size / sizeof *groups;
    return groups;
}

static const struct transport socket_transport = {
    .reply = send_reply,
    .push = send_push,
    .close = close_socket,
    .backlog = backlog,
    .has_stalled = peer_is_stalled,
    .has_hung_up = has_hung_up,
    .list_groups = list_groups,
};

int socket_peer_detach(struct peer *peer, struct buf *unread)
{
    struct socket_peer *socket = CONTAINER_OF(peer, struct socket_peer, peer);
    struct conn *conn = &socket->conn;
    int fd = conn->fd;

    peer_close(peer);
    if (!buf_append(unread, conn->input.bytes + conn->parsed, conn->input.size - conn->parsed))
        return -1;
    end_strangeness(socket);
    watch_stop(&socket->watch);
    conn->fd = -1;
    return fd;
}

void socket_peer_vouch(struct peer *peer)
{
    if (peer->transport == &socket_transport)
        end_strangeness(CONTAINER_OF(peer, struct socket_peer, peer));
}

void socket_refuse(int fd, pmix_status_t status, const char *reason)
{
    struct msg refusal = {CMD_HELLO, HELLO_ID, status, .reason = strdup(reason)};
    struct conn conn = {.fd = fd};

    /* A PMI rank cannot read the refusal. But anyone can connect, and must not flood the log. */
    if (!has_refused)
        diag("refusing connections: %s", reason);
    has_refused = true;
    if (conn_queue(&conn, &refusal) == PMIX_SUCCESS)
        conn_flush(&conn);
    conn_free(&conn);
}

void socket_peer_open(int fd)
{
    struct ucred kernel;
    socklen_t size = sizeof kernel;

    if (server.peer_count >= LIMIT_CLIENTS) {
        socket_refuse(fd, PMIX_ERR_OUT_OF_RESOURCE, "the server has its limit of connections");
        return;
    }
    struct peer *peer = NULL;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &kernel, &size) == 0)
        peer = peer_create(&socket_transport, sizeof(struct socket_peer));
    if (!peer) {
        socket_refuse(fd, PMIX_ERR_NOMEM, "the server is out of memory");
        return;
    }
    peer->uid = kernel.uid;
    peer->gid = kernel.gid;
    peer->pid = kernel.pid;

    struct socket_peer *socket = CONTAINER_OF(peer, struct socket_peer, peer);
    socket->conn = (struct conn){fd, &peer->budget, .frame_limit = LIMIT_HELLO_BYTES};
    socket->deadline = now_ms() + (uint64_t)LIMIT_HELLO_SECONDS * 1000;
    if (stranger_count == LIMIT_STRANGERS)
        turn_away_oldest(PMIX_ERR_OUT_OF_RESOURCE);
    list_append(&strangers, &socket->stranger);
    stranger_count++;
    if (!stranger_timer.handle)
        expire_strangers(&stranger_timer);

    receive(socket); /* the hello is usually there, and its answer need not wait for the watch */
    if (!peer->closed && watch_start(&socket->watch, fd, on_ready) != PMIX_SUCCESS)
        drop(socket, "the server is out of memory");
    else if (!list_empty(&socket->conn.output))
        flush(socket);
}

static void stop(void)
{
    flow_stop();
    timer_stop(&stranger_timer);
    has_refused = false;
}

const struct module socket_module = {.stop = stop};
