/* A native peer may send one small frame, its hello, until it is admitted. Two things never reach
 * the core: a hello that makes the socket a PMI channel, and the futex barrier, which stands in for
 * the replies to plain fences. A peer that reads other jobs is sent the generations. */
#include "server/transport/native/native.h"

#include "base/limits.h"
#include "server/core/dispatch.h"
#include "server/core/generations.h"
#include "server/transport/native/codec.h"
#include "server/transport/native/futex_barrier.h"
#include "server/transport/native/pmi_hello.h"
#include "server/transport/socket_peer.h"
#include "wire/conn.h"
#include "wire/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A client's hello is its first request, so a refusal can answer it unread. */
enum {
    HELLO_ID = 1
};

/* Of a peer's Gets of other jobs, the one that earns it the generations. Many make just one. */
enum {
    FIRST_WORTHY_GET = 2
};

struct native_peer {
    struct socket_peer socket;
    struct conn conn; /* it borrows the socket's descriptor */
    struct futex_slot barrier;
    uint64_t gets_of_others;
    bool has_generations;
};

static struct native_peer *native_of(const struct peer *peer)
{
    return CONTAINER_OF(peer, struct native_peer, socket.peer);
}

static void free_buffers(struct conn *conn)
{
    conn->fd = -1;
    conn_free(conn);
}

/* If there is no room for a message that somebody waits for, a failure goes in its place. */
static pmix_status_t queue(struct conn *conn, struct msg *msg)
{
    struct msg failure = {.command = msg->command, .id = msg->id};
    bool is_offer = msg->command == CMD_FUTEX_BARRIER || msg->command == CMD_GENERATIONS;
    bool is_awaited = msg->id != 0 || is_offer;
    pmix_status_t status = conn_queue(conn, msg);

    if (status == PMIX_SUCCESS || !is_awaited)
        return status;
    native_fail(&failure, status);
    return conn_queue(conn, &failure);
}

/* Consumes the message. */
static void deliver(struct native_peer *native, struct msg *msg)
{
    struct peer *peer = &native->socket.peer;

    if (barrier_delivers(&native->barrier, msg)) {
        msg_free(msg);
        return;
    }
    if (peer->role != ROLE_NONE)
        native->conn.frame_limit = LIMIT_REQUEST_BYTES + LIMIT_HELLO_BYTES;

    if (native->conn.pinned_segments > LIMIT_QUEUED_SEGMENTS)
        peer_drop(peer, "it does not read what is sent to it");
    if (peer->closed || !socket_peer_may_queue(&native->socket)) {
        msg_free(msg);
        return;
    }

    if (queue(&native->conn, msg) == PMIX_SUCCESS)
        socket_peer_send(&native->socket);
    else
        peer_drop(peer, "there is no memory for what is sent to it");
}

static void send_reply(struct peer *peer, const struct reply *reply)
{
    struct msg msg = native_encode_reply(peer, reply);

    deliver(native_of(peer), &msg);
}

static void send_push(struct peer *peer, enum command command, const union results *results)
{
    struct msg msg = native_encode_push(peer, command, results);

    deliver(native_of(peer), &msg);
}

static pmix_status_t flush(struct socket_peer *socket, bool *wrote_some)
{
    struct conn *conn = &native_of(&socket->peer)->conn;
    uint64_t written_before = conn->written;
    pmix_status_t status = conn_flush(conn);

    *wrote_some = conn->written != written_before;
    if (status != PMIX_SUCCESS && status != PMIX_ERR_WOULD_BLOCK)
        conn_drop_output(conn);
    return status;
}

int native_peer_detach(struct peer *peer, struct buf *unread)
{
    struct native_peer *native = native_of(peer);
    const struct conn *conn = &native->conn;

    peer_close(peer);
    if (!buf_append(unread, conn->input.bytes + conn->parsed, conn->input.size - conn->parsed))
        return -1;
    return socket_peer_take_fd(&native->socket);
}

static bool is_pmi_hello(const struct request *req)
{
    if (req->command != CMD_HELLO || req->arena.error != PMIX_SUCCESS)
        return false;
    return req->args.hello.role == ROLE_PMI;
}

static void offer_barrier(struct native_peer *native)
{
    struct peer *peer = &native->socket.peer;
    struct msg offer;

    if (!peer->client || !barrier_join(&native->barrier, peer, &offer))
        return;
    trace_msg(TO_PEER, &peer->proc, &offer);
    deliver(native, &offer);
}

static void offer_generations(struct native_peer *native, const struct get_args *get)
{
    struct peer *peer = &native->socket.peer;
    struct msg offer = {.command = CMD_GENERATIONS};

    if (peer->role == ROLE_NONE || peer->protocol < PROTOCOL_GENERATIONS)
        return;
    if (native->has_generations || strcmp(get->proc.nspace, peer->proc.nspace) == 0)
        return;
    if (++native->gets_of_others != FIRST_WORTHY_GET)
        return;

    struct segment *page = generations_join();
    if (!page)
        return;
    native->has_generations = true;
    msg_attach(&offer, page);
    trace_msg(TO_PEER, &peer->proc, &offer);
    deliver(native, &offer);
}

/* Consumes the message. */
static void take_request(struct native_peer *native, struct msg *msg)
{
    struct request *req = native_decode(&native->socket.peer, msg);

    if (!req)
        return;
    if (is_pmi_hello(req)) {
        request_run(req, pmi_hello_take);
        return;
    }
    if (req->command == CMD_FENCE && req->args.collective.wants_futex)
        offer_barrier(native);
    if (req->command == CMD_GET && req->arena.error == PMIX_SUCCESS)
        offer_generations(native, &req->args.get);
    dispatch_run(req);
}

static pmix_status_t receive(struct socket_peer *socket)
{
    struct native_peer *native = native_of(&socket->peer);
    pmix_status_t status = conn_fill(&native->conn);

    while (status == PMIX_SUCCESS && !socket->peer.closed) {
        struct msg msg;

        status = conn_next(&native->conn, &msg);
        if (status == PMIX_SUCCESS)
            take_request(native, &msg);
    }
    return status;
}

static void close_peer(struct peer *peer)
{
    struct native_peer *native = native_of(peer);

    barrier_leave(&native->barrier);
    if (native->has_generations)
        generations_leave();
    socket_peer_close(&native->socket);
    free_buffers(&native->conn);
}

static size_t backlog(const struct peer *peer)
{
    return native_of(peer)->conn.backlog;
}

static gid_t *list_groups(const struct peer *peer, size_t *count)
{
    int fd = native_of(peer)->socket.fd;
    socklen_t size = 0;

    /* With no room given, the kernel says how much it needs, unless the list is empty. */
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
        return NULL;

    gid_t *groups = malloc(size);
    if (groups && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
        *count = size / sizeof *groups;
    return groups;
}

void native_refuse(int fd, pmix_status_t status, const char *reason)
{
    struct msg refusal = {CMD_HELLO, HELLO_ID, status, .reason = strdup(reason)};
    struct conn conn = {.fd = fd};

    if (conn_queue(&conn, &refusal) == PMIX_SUCCESS)
        conn_flush(&conn);
    free_buffers(&conn);
}

static const struct socket_transport native_transport = {
    .transport.reply = send_reply,
    .transport.push = send_push,
    .transport.close = close_peer,
    .transport.backlog = backlog,
    .transport.has_stalled = socket_peer_has_stalled,
    .transport.has_hung_up = socket_peer_has_hung_up,
    .transport.list_groups = list_groups,
    .peer_size = sizeof(struct native_peer),
    .refuse = native_refuse,
    .receive = receive,
    .flush = flush,
};

void native_peer_open(int fd)
{
    struct ucred credentials;
    socklen_t size = sizeof credentials;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
        refuse_connection(fd, native_refuse, PMIX_ERR_NOMEM, "the server is out of memory");
        return;
    }

    struct socket_peer *socket = socket_peer_create(&native_transport, fd, credentials);
    if (!socket)
        return;

    struct conn *conn = &native_of(&socket->peer)->conn;
    conn->fd = fd;
    conn->budget = &socket->peer.budget;
    conn->frame_limit = LIMIT_HELLO_BYTES;
    socket_peer_start(socket);
}
