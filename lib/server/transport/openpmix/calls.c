/* A request's id is its tag. Several of their commands become one of ours, so a *call* remembers
 * which it was until the reply. A request without a call, such as a heartbeat, gets no reply. */
#include "server/transport/openpmix/calls.h"

#include "base/diag.h"
#include "base/limits.h"
#include "server/core/dispatch.h"
#include "wire/trace.h"

#include <pmix.h>
#include <string.h>

#define LARGEST_BODY ((size_t)LARGEST_BODY_MIB << 20)

/* In its request's arena. */
struct call {
    uint64_t tag; /* its key */
    enum openpmix_command number;
    const char *node;
};

/* Our own clients print a reply's reason, for which this wire has no room. */
static void complain(struct port_connection *connection, enum command command, const char *reason)
{
    const pmix_proc_t *proc = &connection->socket.peer.proc;

    if (connection->complaints == LIMIT_OPENPMIX_COMPLAINTS)
        return;
    connection->complaints++;
    diag("%s of %s:%u: %s", command_spec(command)->name, proc->nspace, proc->rank, reason);
}

static void send_failure(struct port_connection *connection, const struct call *call,
                         pmix_status_t status)
{
    /* That reply has no status, so only the end of the connection can fail the client's Init. */
    if (call->number == OPENPMIX_JOB_DATA) {
        peer_drop(&connection->socket.peer, "its job's data cannot be sent to it");
        return;
    }

    struct openpmix_writer out = openpmix_frame_start(connection->dialect);
    openpmix_put_status(&out, status);
    openpmix_frame_finish(&out, 0, (uint32_t)call->tag, LARGEST_BODY);
    if (out.error == PMIX_SUCCESS)
        connection_send(connection, &out.buf);
    else
        peer_drop(&connection->socket.peer, "there is no memory for what is sent to it");
    buf_free(&out.buf);
}

static void send_results(struct port_connection *connection, const struct call *call,
                         const struct reply *reply)
{
    static const union results none;
    const union results *results = reply->results ? reply->results : &none;
    const struct openpmix_request request = {call->number, reply->command, *reply->args,
                                             call->node};
    struct openpmix_writer out = openpmix_frame_start(connection->dialect);

    openpmix_put_reply(&out, &request, reply->status, results);
    client_store_put(&connection->store, &out, &connection->socket.peer, &request, results);
    openpmix_frame_finish(&out, 0, (uint32_t)call->tag, LARGEST_BODY);
    if (out.error == PMIX_SUCCESS)
        connection_send(connection, &out.buf);
    else
        send_failure(connection, call, out.error);
    buf_free(&out.buf);
}

void calls_reply(struct port_connection *connection, const struct reply *reply)
{
    const struct trace_head head = {reply->command, reply->id, reply->status, reply->reason};
    const struct call *call = map_remove(&connection->calls, &reply->id, sizeof reply->id);

    if (!call)
        return;
    trace_typed(TO_PEER, &connection->socket.peer.proc, &head, reply->results);
    /* A client that gets no answer to a command that we lack finds its own. */
    if (reply->reason && reply->command != CMD_COUNT)
        complain(connection, reply->command, reply->reason);

    if (reply->status == PMIX_SUCCESS || reply->status == PMIX_ERR_PARTIAL_SUCCESS)
        send_results(connection, call, reply);
    else
        send_failure(connection, call, reply->status);
}

/* A client runs its own handlers for what it notifies. */
static bool is_echo(const struct peer *peer, const struct event *event)
{
    return !(event->flags & EVENT_FROM_HOST) && event->source.rank == peer->proc.rank &&
           strcmp(event->source.nspace, peer->proc.nspace) == 0;
}

void calls_push(struct port_connection *connection, enum command command,
                const union results *results)
{
    struct peer *peer = &connection->socket.peer;
    bool is_event = command == CMD_EVENT && !is_echo(peer, &results->event);

    if (!is_event && command != CMD_IOF_OUTPUT)
        return;
    trace_typed(TO_PEER, &peer->proc, &(struct trace_head){.command = command}, results);

    struct openpmix_writer out = openpmix_frame_start(connection->dialect);
    if (is_event)
        openpmix_put_event(&out, &results->event);
    else
        openpmix_put_output(&out, &results->output);
    openpmix_frame_finish(&out, 0, is_event ? OPENPMIX_TAG_EVENT : OPENPMIX_TAG_OUTPUT,
                          LARGEST_BODY);

    if (out.error == PMIX_SUCCESS)
        connection_push(connection, &out.buf);
    else if (out.error == PMIX_ERR_NOMEM)
        peer_drop(peer, "there is no memory for what is sent to it");
    else
        complain(connection, command, "it holds a value that this client cannot be sent");
    buf_free(&out.buf);
}

static void take_heartbeat(struct peer *peer)
{
    static const pmix_info_t beat = {.key = PMIX_SEND_HEARTBEAT};
    const union args args = {.monitor.monitor = {&beat, 1}};

    trace_typed(FROM_PEER, &peer->proc,
                &(struct trace_head){CMD_MONITOR, .id = OPENPMIX_TAG_HEARTBEAT}, &args);
    dispatch_copy(peer, CMD_MONITOR, OPENPMIX_TAG_HEARTBEAT, &args);
}

/* The arguments point into the body, so the request gets a copy of that. */
static void read_args(const struct port_connection *connection, struct request *req,
                      struct call *call, struct bytes body)
{
    struct openpmix_request decoded;
    char *copy = arena_alloc(&req->arena, body.count, 1);

    if (!copy)
        return;
    memcpy(copy, body.items, body.count);

    struct openpmix_reader in = openpmix_reader_of(connection->dialect, copy, body.count);
    in.budget = &req->budget;
    openpmix_get_request(&in, &req->arena, &req->peer->proc, &decoded);
    arena_fail(&req->arena, in.error);
    req->args = decoded.args;
    call->node = decoded.node;
}

static void run(struct port_connection *connection, struct request *req)
{
    const struct trace_head head = {req->command, req->id, .status = req->arena.error};
    bool is_whole = req->arena.error == PMIX_SUCCESS;

    /* No rank is going to commit what it has shared with a group. */
    if (is_whole && req->command == CMD_GET &&
        shares_answer(&connection->store.shares, &req->args.get))
        req->args.get.flags |= GET_IMMEDIATE;
    trace_typed(FROM_PEER, &req->peer->proc, &head, is_whole ? &req->args : NULL);

    /* A new handler gets the events that were kept for it, but only once it has its reply. */
    connection->holds_pushes = req->command == CMD_EVENT_REGISTER;
    dispatch_run(req);
    connection->holds_pushes = false;
    if (stream_release(&connection->stream))
        socket_peer_send(&connection->socket);
}

/* False if there is no room for the request. */
static bool take_request(struct port_connection *connection, struct call head, struct bytes body)
{
    struct peer *peer = &connection->socket.peer;
    struct request *req = dispatch_begin(peer, openpmix_our_command(head.number), head.tag);

    if (!req)
        return false;

    struct call *call = arena_alloc(&req->arena, 1, sizeof *call);
    bool has_room = call != NULL;
    if (has_room) {
        *call = head;
        if (openpmix_has_reply(call->number))
            has_room = map_put(&connection->calls, &call->tag, sizeof call->tag, call);
    }
    if (!has_room) {
        request_reply(req, PMIX_ERR_OUT_OF_RESOURCE);
        return false;
    }
    read_args(connection, req, call, body);
    run(connection, req);
    return true;
}

pmix_status_t calls_take(struct port_connection *connection, struct openpmix_header header,
                         const char *body)
{
    if (header.tag == OPENPMIX_TAG_HEARTBEAT) {
        take_heartbeat(&connection->socket.peer);
        return PMIX_SUCCESS;
    }

    struct openpmix_reader in = openpmix_reader_of(connection->dialect, body, header.size);
    struct call call = {.tag = header.tag, .number = openpmix_get_command(&in)};
    if (in.error != PMIX_SUCCESS || header.tag < OPENPMIX_FIRST_TAG)
        return PMIX_ERR_UNPACK_FAILURE;
    if (map_get(&connection->calls, &call.tag, sizeof call.tag))
        return PMIX_ERR_UNPACK_FAILURE;

    bool is_taken = take_request(connection, call, (struct bytes){body, header.size});
    if (!is_taken && openpmix_has_reply(call.number))
        send_failure(connection, &call, PMIX_ERR_OUT_OF_RESOURCE);
    return PMIX_SUCCESS;
}
