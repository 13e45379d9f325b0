#include "server/transport/openpmix/connection.h"

#include "base/limits.h"
#include "openpmix/hello.h"
#include "server/core/job.h"
#include "server/transport/openpmix/calls.h"
#include "server/transport/openpmix/handshake.h"
#include "server/transport/openpmix/linger.h"
#include "server/transport/openpmix/process.h"
#include "wire/loopback.h"

#include <stdlib.h>
#include <string.h>

static struct port_connection *connection_of(const struct peer *peer)
{
    return CONTAINER_OF(peer, struct port_connection, socket.peer);
}

static void queue(struct port_connection *connection, struct buf *frame, bool is_held)
{
    pmix_status_t status;

    if (!socket_peer_may_queue(&connection->socket)) {
        buf_free(frame);
        return;
    }
    if (is_held)
        status = stream_hold(&connection->stream, frame);
    else
        status = stream_queue(&connection->stream, frame);

    if (status == PMIX_SUCCESS)
        socket_peer_send(&connection->socket);
    else
        peer_drop(&connection->socket.peer, "there is no memory for what is sent to it");
}

void connection_send(struct port_connection *connection, struct buf *frame)
{
    queue(connection, frame, false);
}

void connection_push(struct port_connection *connection, struct buf *frame)
{
    queue(connection, frame, connection->holds_pushes);
}

static pmix_status_t take_hello(struct port_connection *connection, const char *header)
{
    size_t size;

    if (!openpmix_hello_size(header, &size))
        return PMIX_ERR_UNPACK_FAILURE;

    const char *hello = stream_peek(&connection->stream, OPENPMIX_HEADER_SIZE + size);
    if (!hello)
        return PMIX_ERR_WOULD_BLOCK;
    handshake_begin(connection, hello + OPENPMIX_HEADER_SIZE, size);
    stream_skip(&connection->stream, OPENPMIX_HEADER_SIZE + size);
    return PMIX_SUCCESS;
}

static pmix_status_t take_frame(struct port_connection *connection, struct openpmix_header header)
{
    size_t size = OPENPMIX_HEADER_SIZE + (size_t)header.size;

    if (header.size > LIMIT_REQUEST_BYTES)
        return PMIX_ERR_OUT_OF_RESOURCE;

    const char *frame = stream_peek(&connection->stream, size);
    if (!frame)
        return PMIX_ERR_WOULD_BLOCK;

    pmix_status_t status = calls_take(connection, header, frame + OPENPMIX_HEADER_SIZE);
    stream_skip(&connection->stream, size);
    return status;
}

static pmix_status_t take_next(struct port_connection *connection)
{
    const struct peer *peer = &connection->socket.peer;
    const char *header = stream_peek(&connection->stream, OPENPMIX_HEADER_SIZE);

    if (!header)
        return PMIX_ERR_WOULD_BLOCK;
    if (!peer->greeted)
        return take_hello(connection, header);
    if (peer->role == ROLE_NONE) /* a client waits for the answer to its hello */
        return PMIX_ERR_UNPACK_FAILURE;
    return take_frame(connection, openpmix_header_read(header));
}

static pmix_status_t receive(struct socket_peer *socket)
{
    struct port_connection *connection = connection_of(&socket->peer);
    uint64_t written = connection->stream.written;
    pmix_status_t status = stream_fill(&connection->stream, socket->fd);

    if (status != PMIX_SUCCESS)
        return status;
    while (status == PMIX_SUCCESS && !socket->peer.closed)
        status = take_next(connection);
    if (connection->stream.written == written)
        loopback_acknowledge(socket->fd);
    return status;
}

static pmix_status_t flush(struct socket_peer *socket, bool *wrote_some)
{
    struct stream *stream = &connection_of(&socket->peer)->stream;
    uint64_t written = stream->written;
    pmix_status_t status = stream_flush(stream, socket->fd);

    *wrote_some = stream->written != written;
    return status;
}

static void send_reply(struct peer *peer, const struct reply *reply)
{
    if (reply->command == CMD_HELLO)
        handshake_answer(connection_of(peer), reply);
    else
        calls_reply(connection_of(peer), reply);
}

static void send_push(struct peer *peer, enum command command, const union results *results)
{
    calls_push(connection_of(peer), command, results);
}

static void close_connection(struct peer *peer)
{
    struct port_connection *connection = connection_of(peer);

    if (connection->is_refused)
        linger_begin(socket_peer_take_fd(&connection->socket));
    socket_peer_close(&connection->socket);
    stream_free(&connection->stream);
    buf_free(&connection->groups);
    map_free(&connection->calls, NULL);
    client_store_free(&connection->store);
}

static size_t backlog(const struct peer *peer)
{
    return connection_of(peer)->stream.backlog;
}

static void find_process(struct peer *peer)
{
    struct port_connection *connection = connection_of(peer);
    struct socket_holder holder;

    if (!socket_holder_find(connection->inode, peer->uid, &holder))
        return;
    peer->pid = holder.pid;
    peer->gid = holder.gid;
    connection->groups = holder.groups;
}

static gid_t *list_groups(const struct peer *peer, size_t *count)
{
    const struct buf *groups = &connection_of(peer)->groups;
    gid_t *copy = groups->size > 0 ? malloc(groups->size) : NULL;

    if (!copy)
        return NULL;
    memcpy(copy, groups->bytes, groups->size);
    *count = groups->size / sizeof *copy;
    return copy;
}

void connection_refuse(int fd, pmix_status_t status, const char *reason)
{
    char answer[OPENPMIX_ANSWER_SIZE];

    (void)reason;
    send(fd, answer, openpmix_answer_write(answer, status, 0), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static const struct socket_transport openpmix_transport = {
    .transport.reply = send_reply,
    .transport.push = send_push,
    .transport.close = close_connection,
    .transport.backlog = backlog,
    .transport.has_stalled = socket_peer_has_stalled,
    .transport.has_hung_up = socket_peer_has_hung_up,
    .transport.find_process = find_process,
    .transport.list_groups = list_groups,
    .peer_size = sizeof(struct port_connection),
    .refuse = connection_refuse,
    .receive = receive,
    .flush = flush,
};

void connection_open(int fd)
{
    /* The kernel is asked when the hello has come. A refusal before that would reach the client as
     * a reset, which Open MPI takes for having no server, and each rank would run alone. */
    const struct ucred unknown = {.uid = UNKNOWN_USER, .gid = UNKNOWN_GROUP};
    struct socket_peer *socket = socket_peer_create(&openpmix_transport, fd, unknown);

    if (!socket)
        return;
    connection_of(&socket->peer)->stream.budget = &socket->peer.budget;
    socket_peer_start(socket);
}
