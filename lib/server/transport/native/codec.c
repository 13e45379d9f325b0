#include "server/transport/native/codec.h"

#include "server/core/dispatch.h"
#include "wire/native.h"
#include "wire/trace.h"

#include <inttypes.h>
#include <string.h>

static pmix_status_t check_hello(struct request *req)
{
    const struct hello_args *hello = &req->args.hello;
    bool is_short_of_room =
        req->arena.error == PMIX_ERR_NOMEM || req->arena.error == PMIX_ERR_OUT_OF_RESOURCE;
    bool has_known_role =
        hello->role == ROLE_CLIENT || hello->role == ROLE_TOOL || hello->role == ROLE_PMI;

    if (is_short_of_room)
        return req->arena.error;
    if (!hello->role || strcmp(hello->magic, PROTOCOL_MAGIC) != 0)
        return request_refuse(req, PMIX_ERR_UNPACK_FAILURE, "the first frame is not uvpmix's");
    if (hello->oldest > PROTOCOL_VERSION || hello->protocol < PROTOCOL_OLDEST || !has_known_role)
        return request_refuse(req, PMIX_ERR_NOT_SUPPORTED,
                              "this process has uvpmix %s (protocol %" PRIu64 " to %" PRIu64
                              "), and the server has uvpmix %s (protocol %d to %d)",
                              hello->release, hello->oldest, hello->protocol, UVPMIX_VERSION,
                              PROTOCOL_OLDEST, PROTOCOL_VERSION);
    if (req->arena.error != PMIX_SUCCESS)
        return request_refuse(req, PMIX_ERR_UNPACK_FAILURE, "the first frame is not uvpmix's");
    return PMIX_SUCCESS;
}

/* The arguments point into the message's bytes, so the request takes those. */
static void read_args(struct request *req, struct msg *msg)
{
    struct buf *bytes = &msg->out.buf;

    arena_fail(&req->arena, msg->out.error);
    if (!budget_charge(&req->budget, bytes->capacity))
        arena_fail(&req->arena, PMIX_ERR_OUT_OF_RESOURCE);
    if (req->arena.error != PMIX_SUCCESS)
        return;
    msg_get_args(msg, &req->args, &req->arena, req->peer->role == ROLE_HOST);
    if (req->command == CMD_HELLO)
        req->arena.error = check_hello(req);
    arena_own(&req->arena, PMIX_BYTE, bytes->bytes, 0);
    *bytes = (struct buf){0};
}

struct request *native_decode(struct peer *peer, struct msg *msg)
{
    trace_msg(FROM_PEER, &peer->proc, msg);

    struct request *req = dispatch_begin(peer, msg->command, msg->id);
    if (req) {
        req->cannot_wait = msg->cannot_wait;
        read_args(req, msg);
    }
    msg_free(msg);
    return req;
}

void native_fail(struct msg *msg, pmix_status_t status)
{
    struct msg failure = {msg->command, msg->id, .status = status};

    if (status == PMIX_ERR_NOMEM || status == PMIX_ERR_OUT_OF_RESOURCE)
        failure.reason = strdup(shortage_reason(status));
    msg_free(msg);
    *msg = failure;
}

struct msg native_encode_reply(const struct peer *peer, const struct reply *reply)
{
    struct msg msg = {reply->command, reply->id, .status = reply->status};

    if (reply->reason)
        msg.reason = strdup(reply->reason);
    if (reply->results)
        msg_put_results(&msg, reply->results, args_cached(reply->command, reply->args));
    if (msg.out.error != PMIX_SUCCESS)
        native_fail(&msg, msg.out.error);
    trace_msg(TO_PEER, &peer->proc, &msg);
    return msg;
}

struct msg native_encode_push(const struct peer *peer, enum command command,
                              const union results *results)
{
    struct msg msg = {.command = command};

    msg_put_results(&msg, results, (struct segment_ids){0});
    trace_msg(TO_PEER, &peer->proc, &msg);
    return msg;
}
