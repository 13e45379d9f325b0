#include "server/pmi/commands.h"

#include "server/pmi/hold.h"
#include "server/pmi/job.h"
#include "server/pmi/job_data.h"
#include "server/pmi/keys.h"
#include "server/pmi/linger.h"
#include "server/pmi/names.h"
#include "server/pmi/node_attributes.h"
#include "server/pmi/peer.h"
#include "server/pmi/spawn.h"

#include <pmix.h>
#include <stdio.h>
#include <string.h>

static void on_greeted(struct pmi_call *call, const struct reply *reply)
{
    if (reply->status != PMIX_SUCCESS) {
        call->channel->peer->finalized = true; /* it was never a client that could be lost */
        pmi_peer_close(call->channel);
    } else if (pmi_must_hold(call->channel)) {
        pmi_resume(call, pmi_hold);
        return;
    }
    pmi_finish_status(call, reply->status);
}

static void greet(struct pmi_call *call)
{
    struct pmi_channel *channel = call->channel;
    union args args = {
        .hello.protocol = PROTOCOL_VERSION, /* this server reads the stack for it */
        .hello.role = ROLE_CLIENT,
        .hello.nspace = channel->proc.nspace,
        .hello.rank = channel->proc.rank,
    };

    /* MPICH 5 says it again for each MPI session. */
    if (channel->peer) {
        pmi_finish_status(call, PMIX_SUCCESS);
        return;
    }
    pmix_status_t status = pmi_peer_open(channel);
    if (status != PMIX_SUCCESS) {
        pmi_diag(channel, "refused \"init\": the server has no room for another client");
        pmi_finish_status(call, status);
        return;
    }
    pmi_send(call, CMD_HELLO, &args, on_greeted);
}

static void init(struct pmi_call *call)
{
    pmi_linger_and_init(call, greet);
}

static void on_finalized(struct pmi_call *call, const struct reply *reply)
{
    pmi_peer_close(call->channel);
    pmi_finish_status(call, reply->status);
}

static void finalize(struct pmi_call *call)
{
    pmi_send(call, CMD_FINALIZE, &(union args){0}, on_finalized);
}

/* No reply can tell the rank that the host has refused, so it is lost instead. */
static void on_aborted(struct pmi_call *call, const struct reply *reply)
{
    if (reply->status != PMIX_SUCCESS) {
        pmi_diag(call->channel, "the host did not act on its abort: %s",
                 PMIx_Error_string(reply->status));
        pmi_channel_close(call->channel);
    }
    pmi_finish_status(call, reply->status);
}

static void abort_job(struct pmi_call *call)
{
    const struct pmi_request *request = call->request;
    union args args = {.abort = {request->number, .message = ""}};

    if (request->value)
        args.abort.message = request->value;
    if (!request->flag) /* it is not the whole job's */
        args.abort.procs = (struct procs){&call->channel->proc, 1};
    pmi_send(call, CMD_ABORT, &args, on_aborted);
}

static void describe_rank(struct pmi_call *call)
{
    const struct pmi_channel *channel = call->channel;
    pmix_nspace_t parent;
    struct pmi_reply reply = {
        .rank = (int)channel->proc.rank,
        .size = (int)job_rank_count(channel->job->job),
        .appnum = pmi_job_number(channel, PMIX_APPNUM, 0),
    };

    if (call->request->op == PMI_FULLINIT && pmi_job_parent(channel, parent))
        reply.value = parent;
    pmi_finish(call, reply);
}

static void universe(struct pmi_call *call)
{
    pmi_finish(call, (struct pmi_reply){.size = pmi_job_universe(call->channel)});
}

static void job_id(struct pmi_call *call)
{
    pmi_finish(call, (struct pmi_reply){.value = call->channel->proc.nspace});
}

static void job_attribute(struct pmi_call *call)
{
    char size[sizeof "-2147483648"];
    const char *value = pmi_job_attribute(call->channel, call->request->key);

    if (strcmp(call->request->key, "universeSize") == 0) {
        snprintf(size, sizeof size, "%d", pmi_job_universe(call->channel));
        value = size;
    }
    pmi_finish(call, (struct pmi_reply){.value = value});
}

static void succeed(struct pmi_call *call)
{
    pmi_finish_status(call, PMIX_SUCCESS);
}

/* clang-format off */
static pmi_handler_fn *const handlers[PMI_OP_COUNT] = {
    [PMI_INITACK] = describe_rank,
    [PMI_INIT] = init,
    [PMI_FULLINIT] = describe_rank,
    [PMI_FINALIZE] = finalize,
    [PMI_ABORT] = abort_job,
    [PMI_MAXES] = succeed,
    [PMI_APPNUM] = describe_rank,
    [PMI_UNIVERSE] = universe,
    [PMI_JOB_ID] = job_id,
    [PMI_CONNECT] = pmi_connect,
    [PMI_DISCONNECT] = succeed, /* connecting leaves nothing to undo */
    [PMI_RING] = pmi_ring,
    [PMI_PUT] = pmi_put,
    [PMI_FENCE] = pmi_linger_and_fence,
    [PMI_GET] = pmi_get,
    [PMI_PUT_NODE] = pmi_put_node,
    [PMI_GET_NODE] = pmi_get_node,
    [PMI_GET_JOB] = job_attribute,
    [PMI_PUBLISH] = pmi_publish,
    [PMI_UNPUBLISH] = pmi_unpublish,
    [PMI_LOOKUP] = pmi_lookup,
    [PMI_SPAWN] = pmi_spawn,
};
/* clang-format on */

void pmi_handle(struct pmi_call *call)
{
    handlers[call->request->op](call);
}
