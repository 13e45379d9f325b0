#include "server/pmi/call.h"

#include "server/core/dispatch.h"
#include "wire/trace.h"

#include <assert.h>
#include <pmix.h>
#include <stdlib.h>

struct pmi_call *pmi_call_create(struct pmi_channel *channel, struct pmi_request *request)
{
    struct pmi_call *call = calloc(1, sizeof *call);

    if (!call)
        return NULL;
    call->channel = channel;
    call->request = request;
    list_append(&channel->calls, &call->node);
    channel->call_count++;
    return call;
}

static void call_free(struct pmi_call *call)
{
    list_remove(&call->node);
    call->channel->call_count--;
    pmi_request_free(call->request);
    free(call);
}

void pmi_calls_free(struct pmi_channel *channel)
{
    for (struct pmi_call *call; (call = LIST_POP_ITEM(&channel->calls, struct pmi_call, node));)
        call_free(call);
    assert(channel->call_count == 0);
}

/* PMI clients do not show the reason for an error, so the host does. */
static void explain_refusal(const struct pmi_call *call, const struct pmi_reply *reply)
{
    const struct pmi_request *request = call->request;

    if (request->problem[0])
        pmi_diag(call->channel, "refused \"%s\": %s", request->name, request->problem);
    else if (reply->value && request->op != PMI_SPAWN && !pmi_can_carry(request, reply->value))
        pmi_diag(call->channel, "refused \"%s\": PMI-%d cannot carry the value \"%.64s\"",
                 request->name, request->version, reply->value);
}

void pmi_finish(struct pmi_call *call, struct pmi_reply reply)
{
    explain_refusal(call, &reply);
    pmi_channel_reply(call->channel, call->request, &reply);
    call_free(call);
}

void pmi_finish_status(struct pmi_call *call, pmix_status_t status)
{
    struct pmi_reply reply = {0};

    if (status != PMIX_SUCCESS)
        reply.error = PMIx_Error_string(status);
    pmi_finish(call, reply);
}

void pmi_relay_status(struct pmi_call *call, const struct reply *reply)
{
    pmi_finish_status(call, reply->status);
}

void pmi_send(struct pmi_call *call, enum command command, const union args *args,
              pmi_reply_fn *on_reply)
{
    struct peer *peer = call->channel->peer;

    call->id = ++call->channel->last_id;
    call->on_reply = on_reply;
    trace_typed(FROM_PEER, &peer->proc, &(struct trace_head){command, .id = call->id}, args);
    dispatch_copy(peer, command, call->id, args);
}

void pmi_calls_take_reply(struct pmi_channel *channel, const struct reply *reply)
{
    struct list_walk walk = LIST_WALK(&channel->calls, struct pmi_call, node);

    for (struct pmi_call *call; (call = list_walk_next(&walk));) {
        if (call->id != reply->id)
            continue;
        if (reply->reason)
            pmi_diag(channel, "refused \"%s\": %s", call->request->name, reply->reason);
        call->on_reply(call, reply);
        return;
    }
}

void pmi_resume(struct pmi_call *call, pmi_handler_fn *handler)
{
    assert(!call->resume);
    call->resume = handler;
    pmi_channel_wake(call->channel);
}

bool pmi_calls_resume_one(struct pmi_channel *channel)
{
    struct list_walk walk = LIST_WALK(&channel->calls, struct pmi_call, node);

    for (struct pmi_call *call; (call = list_walk_next(&walk));) {
        pmi_handler_fn *handler = call->resume;

        if (handler) {
            call->resume = NULL;
            handler(call);
            return true;
        }
    }
    return false;
}
