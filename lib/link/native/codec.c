/* Between a link's structs and wire/native.h. */
#include "link/native/codec.h"

#include "base/diag.h"
#include "base/limits.h"
#include "wire/native.h"

pmix_status_t native_encode(const struct link_outgoing *call, struct msg *request)
{
    *request = (struct msg){.command = call->request->command, .id = call->id};
    msg_put_args(request, &call->request->args);
    if (request->out.buf.size > LIMIT_REQUEST_BYTES)
        writer_fail(&request->out, PMIX_ERR_OUT_OF_RESOURCE);

    pmix_status_t status = request->out.error;
    if (status != PMIX_SUCCESS)
        msg_free(request);
    return status;
}

/* Consumes the message. */
static void decode(struct msg *msg, bool own_pointers, struct link_reply *reply)
{
    reply->command = msg->command;
    reply->status = msg->status;
    reply->reason = msg->reason;
    msg->reason = NULL;
    reply->storage = msg_take(msg);
    reply->arena = (struct arena){0};
    msg_get_results(&reply->storage, &reply->results, &reply->arena, own_pointers);

    bool has_succeeded = reply->status == PMIX_SUCCESS || reply->status == PMIX_ERR_PARTIAL_SUCCESS;
    if (has_succeeded && reply->arena.error != PMIX_SUCCESS)
        reply->status = reply->arena.error;
}

static void route_push(struct link *link, struct msg *msg, bool own_pointers)
{
    struct link_reply push;

    if (msg->status != PMIX_SUCCESS) { /* there was no room for its fields */
        if (msg->reason)
            diag("%s", msg->reason);
    } else if (msg->out.buf.size > 0 && link_push_is_wanted(msg->command)) {
        decode(msg, own_pointers, &push);
        link_push(link, &push);
    }
    msg_free(msg);
}

void native_route(struct link *link, struct msg *msg, bool own_pointers)
{
    uint64_t id = msg->id;
    struct link_reply reply;

    if (id == 0) {
        route_push(link, msg, own_pointers);
        return;
    }
    decode(msg, own_pointers, &reply);
    link_answer(link, id, &reply);
}
