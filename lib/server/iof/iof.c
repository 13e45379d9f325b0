/* Forwarding input and output. The host decides who may pull what, and hears with PMIX_IOF_STOP
 * when a pull ends. What it delivers goes to the pulls that fit, or else to the cache. */
#include "base/limits.h"
#include "base/section.h"
#include "event/event.h"
#include "server/core/access.h"
#include "server/core/job.h"
#include "server/core/procset.h"
#include "server/iof/cache.h"
#include "server/modules.h"
#include "types/support.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum {
    DRAIN_POLL_MS = 2
};

struct pull {
    struct list node;
    struct request *req; /* held, for the peer and the lists */
    uint64_t id;         /* the peer's choice */
    const pmix_proc_t *procs;
    size_t count; /* 0 for every process */
    pmix_iof_channel_t channels;
    bool granted;
    struct upcall upcall;
    struct task stopping;
};

/* One call of PMIx_server_IOF_deliver. */
struct delivery {
    struct task task;
    struct list node;
    pmix_proc_t source;
    struct output output;
    struct info_array infos;
    pmix_status_t status;
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
    uint64_t deadline;
    char bytes[];
};

static struct list pulls;
static struct list unsettled; /* deliveries whose callbacks wait for readers to catch up */
static struct timer drain_timer;

static struct pull *pull_after(const struct pull *pull)
{
    struct list *node = list_next(&pulls, pull ? &pull->node : &pulls);

    return node ? CONTAINER_OF(node, struct pull, node) : NULL;
}

static void pull_free(struct upcall *upcall)
{
    struct pull *pull = CONTAINER_OF(upcall, struct pull, upcall);

    request_release(pull->req);
    free(pull);
}

static void ask_host(struct pull *pull, struct infos directives, void (*done)(struct upcall *))
{
    void *ticket = upcall_begin(&pull->upcall, done);

    upcall_returned(ticket,
                    server.host.iof_pull(pull->procs, pull->count, directives.items,
                                         directives.count, pull->channels, upcall_op, ticket));
}

static void tell_host_of_end(struct task *task)
{
    static const pmix_info_t stop = {PMIX_IOF_STOP, .value = {PMIX_BOOL, .data.flag = true}};
    struct pull *pull = CONTAINER_OF(task, struct pull, stopping);

    if (server.running)
        ask_host(pull, (struct infos){&stop, 1}, pull_free);
    else
        pull_free(&pull->upcall);
}

static void pull_end(struct pull *pull)
{
    list_remove(&pull->node);
    progress_post(&pull->stopping, tell_host_of_end);
}

static bool is_pulled(const struct pull *pull, const struct output *output)
{
    const struct peer *peer = pull->req->peer;

    if (!pull->granted || peer->closed || !(pull->channels & output->channel))
        return false;
    if (pull->count == 0)
        return peer_may_see_nspace(peer, output->source->nspace);
    /* The host has granted these by name, which settles a job whose owner we do not know. */
    return procs_overlap(pull->procs, pull->count, output->source, 1) &&
           peer_may_name(peer, output->source->nspace);
}

static bool offer(const struct pull *pull, const struct output *output, struct infos infos)
{
    if (!is_pulled(pull, output))
        return false;

    union results push = {.output = {pull->id,
                                     *output->source,
                                     output->channel,
                                     {output->bytes, output->size},
                                     output->complete,
                                     infos}};
    peer_push(pull->req->peer, CMD_IOF_OUTPUT, &push);
    return true;
}

static bool offer_kept(const struct output *output, void *pull)
{
    return offer(pull, output, (struct infos){0});
}

static void on_verdict(struct upcall *upcall)
{
    struct pull *pull = CONTAINER_OF(upcall, struct pull, upcall);
    struct request *req = pull->req;
    bool abandoned = req->settled;

    request_reply(req, upcall->status);
    if (upcall->status != PMIX_SUCCESS) {
        list_remove(&pull->node);
        pull_free(upcall);
    } else if (abandoned) {
        pull_end(pull);
    } else {
        pull->granted = true;
        for (size_t i = 0; i < pull->count; i++)
            iof_cache_configure(pull->procs[i].nspace, req->directives);
        iof_cache_offer(offer_kept, pull);
    }
}

static pmix_status_t on_iof_pull(struct request *req)
{
    struct pull wanted = {.req = req, .id = req->args.pull.id};
    size_t has = 0;

    wanted.procs = req->args.pull.procs.items;
    wanted.count = req->args.pull.procs.count;
    wanted.channels = req->args.pull.channels;
    if (infos_find(req->directives, PMIX_IOF_STOP)) /* it would end somebody else's */
        return PMIX_ERR_BAD_PARAM;
    if (!server.host.iof_pull)
        return PMIX_ERR_NOT_SUPPORTED;
    for (const struct pull *pull = NULL; (pull = pull_after(pull));)
        has += pull->req->peer == req->peer;
    if (has >= LIMIT_IOF_PULLS)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct pull *pull = malloc(sizeof *pull);
    if (!pull)
        return PMIX_ERR_NOMEM;
    *pull = wanted;
    request_hold(req);
    list_append(&pulls, &pull->node);
    ask_host(pull, req->directives, on_verdict);
    return PMIX_SUCCESS;
}

static pmix_status_t on_iof_deregister(struct request *req)
{
    uint64_t id = req->args.pull.id;

    for (struct pull *pull = NULL; (pull = pull_after(pull));) {
        if (pull->granted && pull->req->peer == req->peer && pull->id == id) {
            pull_end(pull);
            return PMIX_OPERATION_SUCCEEDED;
        }
    }
    return PMIX_ERR_BAD_PARAM;
}

static pmix_status_t on_iof_push(struct request *req)
{
    const struct input_args *args = &req->args.input;
    const pmix_proc_t *targets = args->targets.items;
    size_t count = args->targets.count;
    struct infos infos = req->directives;
    pmix_byte_object_t *payload = arena_alloc(&req->arena, 1, sizeof *payload);

    if (!payload)
        return req->arena.error;
    *payload = (pmix_byte_object_t){(char *)args->bytes.items, args->bytes.count};
    if (!server.host.push_stdin)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.push_stdin(&req->peer->proc, targets, count, infos.items, infos.count,
                                  payload, upcall_op, request_ticket(req));
}

static void delivery_free(struct delivery *delivery)
{
    info_array_free(&delivery->infos);
    free(delivery);
}

/* Whether a reader of that output is behind, and still reads. */
static bool readers_lag(const struct output *output)
{
    for (const struct pull *pull = NULL; (pull = pull_after(pull));) {
        struct peer *reader = pull->req->peer;

        if (peer_backlog(reader) > 0 && is_pulled(pull, output) && !peer_has_stalled(reader))
            return true;
    }
    return false;
}

/* A host that awaits its callbacks thus goes at its readers' pace, and loses nothing by exiting. */
static void settle(struct timer *timer)
{
    for (struct list *node; (node = list_first(&unsettled));) {
        struct delivery *delivery = CONTAINER_OF(node, struct delivery, node);

        if (now_ms() < delivery->deadline && readers_lag(&delivery->output) &&
            timer_start(timer, DRAIN_POLL_MS, settle) == PMIX_SUCCESS)
            return;
        list_remove(node);
        delivery->cbfunc(delivery->status, delivery->cbdata);
        delivery_free(delivery);
    }
    timer_stop(timer);
}

static pmix_status_t distribute(void *argument)
{
    const struct delivery *delivery = argument;
    bool taken = false;

    if (!server.running)
        return PMIX_ERR_INIT;
    for (const struct pull *pull = NULL; (pull = pull_after(pull));)
        taken |=
            offer(pull, &delivery->output, infos_even_if_none(info_array_view(&delivery->infos)));
    return taken ? PMIX_SUCCESS : iof_cache_add(&delivery->output);
}

static void distribute_and_settle(struct task *task)
{
    struct delivery *delivery = CONTAINER_OF(task, struct delivery, task);

    delivery->status = distribute(delivery);
    delivery->deadline = now_ms() + (uint64_t)LIMIT_STALL_SECONDS * 1000;
    list_append(&unsettled, &delivery->node);
    settle(&drain_timer);
}

struct waiter {
    sem_t done;
    pmix_status_t status;
};

static void wake_waiter(pmix_status_t status, void *context)
{
    struct waiter *waiter = context;

    waiter->status = status;
    sem_post(&waiter->done);
}

/* Consumes the delivery. */
static pmix_status_t post_delivery(struct delivery *delivery)
{
    pmix_status_t status = progress_post(&delivery->task, distribute_and_settle);

    if (status != PMIX_SUCCESS)
        delivery_free(delivery);
    return status;
}

/* Consumes the delivery. The caller goes at its readers' pace, unless it is their very thread. */
static pmix_status_t deliver_and_wait(struct delivery *delivery)
{
    struct waiter waiter;
    pmix_status_t status;

    if (progress_is_current()) {
        status = progress_call(distribute, delivery);
        delivery_free(delivery);
        return status;
    }
    sem_init(&waiter.done, 0, 0);
    delivery->cbfunc = wake_waiter;
    delivery->cbdata = &waiter;

    struct section section = section_begin_blocking();
    status = post_delivery(delivery);
    if (status == PMIX_SUCCESS) {
        while (sem_wait(&waiter.done) != 0)
            continue; /* a signal came */
        status = waiter.status;
    }
    section_end(section);
    sem_destroy(&waiter.done);
    return status;
}

pmix_status_t PMIx_server_IOF_deliver(const pmix_proc_t *source, pmix_iof_channel_t channel,
                                      const pmix_byte_object_t *payload, const pmix_info_t info[],
                                      size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {info, ninfo};
    size_t size = payload ? payload->size : 0;
    pmix_status_t status =
        server_ready() ? support_check("PMIx_server_IOF_deliver", infos) : PMIX_ERR_INIT;

    if (status != PMIX_SUCCESS)
        return status;
    if (!source || !source->nspace[0] || !channel || (size && !payload->bytes))
        return PMIX_ERR_BAD_PARAM;
    if (size > LIMIT_VALUE_BYTES)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct delivery *delivery = malloc(sizeof *delivery + size);
    if (!delivery)
        return PMIX_ERR_NOMEM;
    *delivery = (struct delivery){.cbfunc = cbfunc, .cbdata = cbdata};
    PMIx_Load_procid(&delivery->source, source->nspace, source->rank);
    delivery->output = (struct output){&delivery->source, channel, delivery->bytes, size,
                                       infos_flag(infos, PMIX_IOF_COMPLETE)};
    if (size)
        memcpy(delivery->bytes, payload->bytes, size);
    info_array_copy(&delivery->infos, infos);
    status = delivery->infos.error;
    if (status != PMIX_SUCCESS) {
        delivery_free(delivery);
        return status;
    }
    if (cbfunc)
        return post_delivery(delivery);
    status = deliver_and_wait(delivery);
    return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
}

static void peer_closed(struct peer *peer)
{
    for (struct pull *pull = pull_after(NULL), *next; pull; pull = next) {
        next = pull_after(pull);
        if (pull->granted && pull->req->peer == peer)
            pull_end(pull);
    }
}

static void job_removed(struct job *job)
{
    iof_cache_drop(job->name);
}

static void stop(void)
{
    settle(&drain_timer);
    iof_cache_drop(NULL);
}

const struct module iof_module = {
    .routes = ROUTES({CMD_IOF_PULL, on_iof_pull}, {CMD_IOF_DEREGISTER, on_iof_deregister},
                     {CMD_IOF_PUSH, on_iof_push}),
    .stop = stop,
    .peer_closed = peer_closed,
    .job_removed = job_removed,
};
