/* Each call has a connection of its own, so a hang-up cancels it and no ids are needed. A message
 * is its size in 4 bytes, and then a packed buffer of a code (the method or the status), a count
 * and that many infos. Each pmixrun listens on an abstract socket, which leaves no file. Anyone may
 * connect to one or take its name, so both ends ask the kernel for the other's user. */
#include "join/rpc.h"

#include "job/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

/* The version, the user and the session. */
#define SOCKET_NAME "pmixrun-1.%u.%s"

enum {
    READ_BYTES = 64 << 10,
    MESSAGE_MAX_BYTES = 1 << 30,
};

struct rpc_connection {
    struct rpc_request request; /* first; only the called side uses it */
    uv_pipe_t pipe;
    uv_timer_t timer;
    uv_write_t write;
    int open_handles;
    struct buffer received;
    struct buffer sent;
    bool owes_reply;
    bool hung_up;
    rpc_reply_fn *done; /* on the calling side, until it is called */
    void *context;
};

static uv_pipe_t listener;
static rpc_handler_fn *const *handlers;
static size_t replies_in_flight;

static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
    char *path = address->sun_path + 1;

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(path, sizeof(address->sun_path) - 1, SOCKET_NAME, (unsigned)geteuid(), name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(path));
}

static bool is_own_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* Consumes the infos. */
static struct buffer encode(int32_t code, struct infos *infos)
{
    pmix_data_buffer_t packed = {0};
    pmix_byte_object_t bytes;
    int32_t count = (int32_t)infos->count;
    struct buffer message = {0};

    must_succeed(PMIx_Data_pack(NULL, &packed, &code, 1, PMIX_INT32));
    must_succeed(PMIx_Data_pack(NULL, &packed, &count, 1, PMIX_INT32));
    if (count > 0)
        must_succeed(PMIx_Data_pack(NULL, &packed, infos->items, count, PMIX_INFO));
    must_succeed(PMIx_Data_unload(&packed, &bytes));
    buffer_append(&message, &(uint32_t){(uint32_t)bytes.size}, sizeof(uint32_t));
    buffer_append(&message, bytes.bytes, bytes.size);
    free(bytes.bytes);
    infos_free(infos);
    return message;
}

static bool unpack(pmix_data_buffer_t *packed, void *items, int32_t count, pmix_data_type_t type)
{
    int32_t unpacked = count;

    return PMIx_Data_unpack(NULL, packed, items, &unpacked, type) == PMIX_SUCCESS &&
           unpacked == count;
}

/* The caller frees the infos, even after a failure. */
static bool decode(const struct buffer *message, int32_t *code, struct infos *infos)
{
    pmix_byte_object_t bytes = {message->bytes + sizeof(uint32_t),
                                message->size - sizeof(uint32_t)};
    pmix_data_buffer_t packed = {0};
    int32_t count = 0;
    bool whole = PMIx_Data_embed(&packed, &bytes) == PMIX_SUCCESS &&
                 unpack(&packed, code, 1, PMIX_INT32) && unpack(&packed, &count, 1, PMIX_INT32) &&
                 count >= 0 && (size_t)count <= bytes.size;

    if (whole && count > 0) {
        infos->items = allocate((size_t)count, sizeof(*infos->items));
        infos->count = (size_t)count;
        whole = unpack(&packed, infos->items, count, PMIX_INFO);
    }
    PMIx_Data_buffer_destruct(&packed);
    return whole;
}

static struct rpc_connection *connection_create(void)
{
    struct rpc_connection *connection = allocate(1, sizeof(*connection));

    uv_pipe_init(uv_default_loop(), &connection->pipe, 0);
    uv_timer_init(uv_default_loop(), &connection->timer);
    connection->pipe.data = connection;
    connection->timer.data = connection;
    connection->open_handles = 2;
    return connection;
}

static void on_closed(uv_handle_t *handle)
{
    struct rpc_connection *connection = handle->data;

    if (--connection->open_handles > 0)
        return;
    infos_free(&connection->request.args);
    buffer_free(&connection->received);
    buffer_free(&connection->sent);
    free(connection);
}

static void connection_close(struct rpc_connection *connection)
{
    uv_close((uv_handle_t *)&connection->pipe, on_closed);
    uv_close((uv_handle_t *)&connection->timer, on_closed);
}

static int connection_send(struct rpc_connection *connection, uv_write_cb written)
{
    uv_buf_t bytes = {.base = connection->sent.bytes, .len = connection->sent.size};

    return uv_write(&connection->write, (uv_stream_t *)&connection->pipe, &bytes, 1, written);
}

static void finish_call(struct rpc_connection *connection, pmix_status_t status,
                        const struct infos *results)
{
    connection_close(connection);
    connection->done(status, results, connection->context);
}

static void on_hangup(struct rpc_connection *connection)
{
    uv_read_stop((uv_stream_t *)&connection->pipe);
    connection->hung_up = true;
    if (connection->done)
        finish_call(connection, PMIX_ERR_UNREACH, &(struct infos){0});
    else if (!connection->owes_reply)
        connection_close(connection);
    else if (connection->request.on_hangup)
        connection->request.on_hangup(&connection->request);
}

static void on_message(struct rpc_connection *connection)
{
    struct infos *infos = &connection->request.args;
    int32_t code;

    if (!decode(&connection->received, &code, infos)) {
        on_hangup(connection);
        return;
    }
    if (connection->done) {
        finish_call(connection, code, infos);
        return;
    }
    connection->owes_reply = true;
    if (code > 0 && code < RPC_METHOD_COUNT)
        handlers[code](&connection->request);
    else
        rpc_reply(&connection->request, PMIX_ERR_NOT_SUPPORTED, NULL);
}

static void lend_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    static char bytes[READ_BYTES];

    (void)handle, (void)suggested;
    *space = uv_buf_init(bytes, sizeof(bytes));
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *space)
{
    struct rpc_connection *connection = stream->data;
    struct buffer *received = &connection->received;
    uint32_t expected;

    if (size == 0)
        return;
    /* Nothing follows a request but its caller's end. */
    if (size < 0 || connection->owes_reply) {
        on_hangup(connection);
        return;
    }
    buffer_append(received, space->base, (size_t)size);
    if (received->size < sizeof(expected))
        return;
    memcpy(&expected, received->bytes, sizeof(expected));
    if (expected > MESSAGE_MAX_BYTES)
        on_hangup(connection);
    else if (received->size - sizeof(expected) >= expected)
        on_message(connection);
}

static void on_reply_written(uv_write_t *write, int status)
{
    (void)status;
    replies_in_flight--;
    connection_close(write->handle->data);
}

void rpc_reply(struct rpc_request *request, pmix_status_t status, struct infos *results)
{
    struct rpc_connection *connection = (struct rpc_connection *)request;

    uv_read_stop((uv_stream_t *)&connection->pipe);
    connection->sent = encode(status, results ? results : &(struct infos){0});
    if (!connection->hung_up && connection_send(connection, on_reply_written) == 0)
        replies_in_flight++;
    else
        connection_close(connection);
}

bool rpc_idle(void)
{
    return replies_in_flight == 0;
}

static void on_connection(uv_stream_t *server, int status)
{
    if (status < 0)
        return;

    struct rpc_connection *connection = connection_create();
    uv_stream_t *stream = (uv_stream_t *)&connection->pipe;
    int fd;

    if (uv_accept(server, stream) < 0 || uv_fileno((uv_handle_t *)stream, &fd) < 0 ||
        !is_own_user(fd) || uv_read_start(stream, lend_space, on_read) < 0)
        connection_close(connection);
}

void rpc_listen(rpc_handler_fn *const *table)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, session.name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    handlers = table;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0) {
        close_if_open(fd);
        return;
    }
    uv_pipe_init(uv_default_loop(), &listener, 0);
    uv_pipe_open(&listener, fd);
    uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection);
}

/* A line of the file ends with the socket's name. Connections to it have the name too. */
char **rpc_sessions(void)
{
    FILE *sockets = fopen("/proc/net/unix", "re");

    if (!sockets)
        return NULL;

    char *prefix = text_format(" @" SOCKET_NAME, (unsigned)geteuid(), "");
    char **sessions = NULL;
    char line[512];

    while (fgets(line, sizeof(line), sockets)) {
        char *name = strstr(line, prefix);

        if (!name)
            continue;
        name += strlen(prefix);
        name[strcspn(name, "\n")] = '\0';
        if (*name && strcmp(name, session.name) != 0)
            must_succeed(PMIx_Argv_append_unique_nosize(&sessions, name));
    }
    fclose(sockets);
    free(prefix);
    return sessions;
}

/* On a Unix socket a connect never waits. */
static bool connect_to(struct rpc_connection *connection, const char *peer)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, peer);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 && is_own_user(fd) &&
        uv_pipe_open(&connection->pipe, fd) == 0)
        return true;
    close_if_open(fd);
    return false;
}

/* A failure shows when the reply is read. */
static void on_request_written(uv_write_t *write, int status)
{
    (void)write, (void)status;
}

static void on_no_reply(uv_timer_t *timer)
{
    on_hangup(timer->data);
}

void rpc_call(const char *peer, enum rpc_method method, struct infos *args,
              uint64_t timeout_milliseconds, rpc_reply_fn *done, void *context)
{
    struct rpc_connection *connection = connection_create();

    connection->done = done;
    connection->context = context;
    connection->sent = encode((int32_t)method, args);
    if (!connect_to(connection, peer) || connection_send(connection, on_request_written) < 0 ||
        uv_read_start((uv_stream_t *)&connection->pipe, lend_space, on_read) < 0)
        uv_timer_start(&connection->timer, on_no_reply, 0, 0);
    else if (timeout_milliseconds > 0)
        uv_timer_start(&connection->timer, on_no_reply, timeout_milliseconds, 0);
}
