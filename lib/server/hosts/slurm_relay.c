/* Slurm's direct modex carries a rank's number to that rank's node, and any bytes back. The request
 * tells neither who asks nor why. So from a node's first relayed fence on, it answers each request
 * for its leader, its lowest rank, at once, with a message that serves both a Get and a fence
 * (docs/formats-wire.md). Whoever asked too early asks again after a pause, as a Get does anyway.
 *
 * Node 0 is the hub. It polls the others for their blobs, and they poll it for the result.
 *
 *   State       Of          Its messages have     Ends when
 *   IDLE        any node    no blob               the node enters a fence
 *   OFFERING    the others  the node's blob       the hub's message has this round's result
 *   GATHERING   the hub     no blob               every other node has given this round's blob
 *   RELEASING   the hub     the result            it holds a request from every other node
 *
 * The hub must not go on, and perhaps exit, before all have the result. A node has at most one
 * request out for each leader, Gets included, so the hub only has to count them. */
#include "server/hosts/slurm_relay.h"

#include "server/core/quirks.h"
#include "server/modex/blob.h"
#include "server/modex/dmodex.h"
#include "server/modex/node_data.h"

#include <stdlib.h>

enum {
    MESSAGE_MARK = 0, /* where a blob has its version, which is never 0 */
    HUB = 0,
    /* A pause is this fraction of the time waited so far, within these bounds. */
    PAUSE_DIVISOR = 8,
    SHORTEST_PAUSE_MS = 1,
    LONGEST_PAUSE_MS = 500,
};

struct relay_message {
    uint64_t round; /* of `fence`, or 0 */
    const char *fence;
    size_t fence_size;
    pmix_status_t status; /* the answer to a Get, with `record` */
    const char *record;
    size_t record_size;
};

/* Our requests for another node's leader. */
struct relay_channel {
    pmix_rank_t rank; /* first, as its key */
    pmix_proc_t leader;
    bool fence_waits;
    struct list gets;       /* that wait for the next request */
    struct list gets_asked; /* that wait for the one that is out */
    uint64_t waiting_since_ms;
    struct upcall upcall;
    struct timer pause;
    struct task task;
};

struct relay_get {
    struct list node;
    pmix_modex_cbfunc_t cbfunc;
    void *cbdata;
};

/* Another node's request for our leader. */
struct relay_reply {
    struct list node; /* in relay.held */
    pmix_proc_t leader;
    pmix_dmodex_response_fn_t cbfunc;
    void *cbdata;
    struct writer message;
    struct task task;
};

static struct relay {
    enum {
        IDLE,
        OFFERING,
        GATHERING,
        RELEASING,
    } state;
    uint64_t round;        /* counts fences from 1 */
    pmix_status_t failure; /* after which the nodes are out of step for good */
    void *ticket;
    struct writer blobs; /* ours, and on the hub those that have come */
    size_t other_nodes;
    size_t missing; /* on the hub: nodes whose blob, and then whose request, has yet to come */
    struct list held;
    struct map channels; /* by rank */
} relay;

static bool is_leader(const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (!job || !job->data || proc->rank >= job_rank_count(job))
        return false;

    uint32_t node = job_node_of(job->data, proc->rank);
    return node != JOB_NONE && job_node_rank(job->data, node, 0) == proc->rank;
}

static void put_record(struct writer *out, const pmix_proc_t *leader)
{
    const struct local_client *client = local_client_find(leader);
    struct writer blob = {0};
    pmix_status_t status = PMIX_SUCCESS;

    if (!client || (client->version == 0 && local_client_gone(client))) {
        status = PMIX_ERR_NOT_FOUND;
    } else {
        blob_begin(&blob, (struct blob_header){.node = server.id});
        modex_begin_job(&blob, client->job);
        modex_put_client(&blob, client);
        blob_end(&blob);
        status = blob.error;
    }
    put_int(out, status);
    put_bytes(out, blob.buf.bytes, blob.buf.size);
    buf_free(&blob.buf);
}

static void call_back(struct task *task)
{
    struct relay_reply *reply = CONTAINER_OF(task, struct relay_reply, task);
    struct writer *message = &reply->message;

    reply->cbfunc(message->error, message->buf.bytes, message->buf.size, reply->cbdata);
    buf_free(&message->buf);
    free(reply);
}

static void send_reply(struct relay_reply *reply)
{
    struct writer *out = &reply->message;

    put_uint(out, MESSAGE_MARK);
    if (relay.state == OFFERING || relay.state == RELEASING) {
        put_uint(out, relay.round);
        put_bytes(out, relay.blobs.buf.bytes, relay.blobs.buf.size);
    } else {
        put_uint(out, 0);
        put_bytes(out, NULL, 0);
    }
    put_record(out, &reply->leader);
    if (relay.failure != PMIX_SUCCESS)
        writer_fail(out, relay.failure);
    progress_post(&reply->task, call_back);
}

/* A plain blob or an error comes from a node that has not been in a relayed fence yet. */
static struct relay_message read_message(const struct upcall *answer, pmix_status_t *error)
{
    struct reader in = reader_of(answer->data, answer->size);
    struct relay_message message = {
        .status = answer->status,
        .record = answer->data,
        .record_size = answer->size,
    };

    *error = answer->status;
    if (answer->status != PMIX_SUCCESS || !reader_more(&in) || get_uint(&in) != MESSAGE_MARK)
        return message;
    message.round = get_uint(&in);
    message.fence = get_bytes(&in, &message.fence_size);
    message.status = get_status(&in);
    message.record = get_bytes(&in, &message.record_size);
    *error = in.error;
    if (in.error != PMIX_SUCCESS)
        message.status = in.error;
    return message;
}

static void finish_fence(pmix_status_t status, const char *blobs, size_t size)
{
    size_t cursor = 0;

    relay.failure = status;
    while (!list_empty(&relay.held))
        send_reply(LIST_POP_ITEM(&relay.held, struct relay_reply, node));
    for (struct relay_channel *channel; (channel = map_next(&relay.channels, &cursor));)
        channel->fence_waits = false;
    upcall_modex(status, blobs, size, relay.ticket, NULL, NULL);
    buf_free(&relay.blobs.buf);
    relay.state = IDLE;
}

static void take_fence_data(struct relay_channel *channel, const struct relay_message *message)
{
    channel->fence_waits = false;
    if (relay.state == OFFERING) {
        finish_fence(PMIX_SUCCESS, message->fence, message->fence_size);
        return;
    }
    put_raw(&relay.blobs, message->fence, message->fence_size);
    relay.missing--;
    if (relay.blobs.error != PMIX_SUCCESS) {
        finish_fence(relay.blobs.error, NULL, 0);
    } else if (relay.missing == 0) {
        relay.state = RELEASING;
        relay.missing = relay.other_nodes;
    }
}

static void answer_gets(struct list *gets, pmix_status_t status, const char *record, size_t size)
{
    for (struct relay_get *get; (get = LIST_POP_ITEM(gets, struct relay_get, node));) {
        get->cbfunc(status, record, size, get->cbdata, NULL, NULL);
        free(get);
    }
}

static void on_answer(struct upcall *answer);

static void ask(struct task *task)
{
    struct relay_channel *channel = CONTAINER_OF(task, struct relay_channel, task);
    bool wanted = channel->fence_waits || !list_empty(&channel->gets);

    if (!wanted || channel->upcall.ticket)
        return;
    timer_stop(&channel->pause);
    list_move(&channel->gets_asked, &channel->gets);

    void *ticket = upcall_begin(&channel->upcall, on_answer);
    upcall_returned(ticket,
                    host_upcalls.direct_modex(&channel->leader, NULL, 0, upcall_modex, ticket));
}

static void end_pause(struct timer *timer)
{
    progress_post(&CONTAINER_OF(timer, struct relay_channel, pause)->task, ask);
}

static void ask_later(struct relay_channel *channel)
{
    uint64_t ms = (now_ms() - channel->waiting_since_ms) / PAUSE_DIVISOR;

    if (ms < SHORTEST_PAUSE_MS)
        ms = SHORTEST_PAUSE_MS;
    if (ms > LONGEST_PAUSE_MS)
        ms = LONGEST_PAUSE_MS;
    if (timer_start(&channel->pause, ms, end_pause) != PMIX_SUCCESS)
        progress_post(&channel->task, ask);
}

static void on_answer(struct upcall *answer)
{
    struct relay_channel *channel = CONTAINER_OF(answer, struct relay_channel, upcall);
    pmix_status_t error;
    struct relay_message message = read_message(answer, &error);

    answer_gets(&channel->gets_asked, message.status, message.record, message.record_size);

    if (channel->fence_waits && error != PMIX_SUCCESS)
        finish_fence(error, NULL, 0);
    else if (channel->fence_waits && message.round == relay.round)
        take_fence_data(channel, &message);

    if (!list_empty(&channel->gets))
        progress_post(&channel->task, ask);
    else if (channel->fence_waits)
        ask_later(channel);
}

/* NULL if memory is short. */
static struct relay_channel *obtain_channel(const char *nspace, pmix_rank_t rank)
{
    struct relay_channel *channel =
        map_ensure(&relay.channels, &rank, sizeof rank, sizeof *channel);

    if (channel)
        PMIx_Load_procid(&channel->leader, nspace, rank);
    return channel;
}

static bool await_node(const struct job *step, uint32_t node)
{
    struct relay_channel *channel = obtain_channel(step->name, job_node_rank(step->data, node, 0));

    if (!channel)
        return false;
    channel->fence_waits = true;
    channel->waiting_since_ms = now_ms();
    progress_post(&channel->task, ask);
    return true;
}

pmix_status_t slurm_relay_fence(const char *nspace, const char *blob, size_t size, void *ticket)
{
    struct job *step = jobs_find(nspace);

    if (!step || !step->data || !host_upcalls.direct_modex || relay.state != IDLE)
        return PMIX_ERR_COMM_FAILURE;
    if (relay.failure != PMIX_SUCCESS)
        return relay.failure;

    uint32_t nodes = job_node_count(step->data);
    relay.round++;
    relay.ticket = ticket;
    relay.other_nodes = nodes - 1;
    relay.missing = nodes - 1;
    put_raw(&relay.blobs, blob, size);

    bool ready = relay.blobs.error == PMIX_SUCCESS;
    if (job_this_node(step->data) == HUB) {
        relay.state = GATHERING;
        for (uint32_t node = HUB + 1; ready && node < nodes; node++)
            ready = await_node(step, node);
    } else {
        relay.state = OFFERING;
        ready = ready && await_node(step, HUB);
    }
    if (!ready)
        finish_fence(PMIX_ERR_NOMEM, NULL, 0);
    dmodex_job_changed(step); /* some of those that wait for the leader's commit may be polls */
    return PMIX_SUCCESS;
}

pmix_status_t slurm_relay_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                       size_t ninfo, pmix_modex_cbfunc_t cbfunc, void *cbdata)
{
    if (!is_leader(proc))
        return host_upcalls.direct_modex(proc, info, ninfo, cbfunc, cbdata);

    struct relay_channel *channel = obtain_channel(proc->nspace, proc->rank);
    struct relay_get *get = malloc(sizeof *get);
    if (!channel || !get) {
        free(get);
        return PMIX_ERR_NOMEM;
    }
    *get = (struct relay_get){.cbfunc = cbfunc, .cbdata = cbdata};
    list_append(&channel->gets, &get->node);
    progress_post(&channel->task, ask);
    return PMIX_SUCCESS;
}

bool slurm_relay_take_request(const pmix_proc_t *proc, pmix_dmodex_response_fn_t cbfunc,
                              void *cbdata)
{
    if (relay.round == 0 || !is_leader(proc))
        return false;

    struct relay_reply *reply = malloc(sizeof *reply);
    if (!reply)
        return false;
    *reply = (struct relay_reply){.leader = *proc, .cbfunc = cbfunc, .cbdata = cbdata};
    if (relay.state != RELEASING) {
        send_reply(reply);
        return true;
    }
    list_append(&relay.held, &reply->node);
    relay.missing--;
    if (relay.missing == 0)
        finish_fence(PMIX_SUCCESS, relay.blobs.buf.bytes, relay.blobs.buf.size);
    return true;
}

static void channel_free(void *value)
{
    struct relay_channel *channel = value;

    answer_gets(&channel->gets, PMIX_ERR_UNREACH, NULL, 0);
    timer_stop(&channel->pause);
    progress_cancel(&channel->task);
    free(channel);
}

void slurm_relay_stop(void)
{
    if (relay.state != IDLE)
        finish_fence(PMIX_ERR_UNREACH, NULL, 0);
    map_free(&relay.channels, channel_free);
    relay = (struct relay){0};
}
