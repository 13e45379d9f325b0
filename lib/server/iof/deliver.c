/* PMIx_server_IOF_deliver. Output goes to the pulls that fit, or else to the cache. The call
 * completes only when its readers have caught up. A host that awaits that thus goes at their pace,
 * and loses nothing by exiting. */
#include "base/limits.h"
#include "base/section.h"
#include "server/core/job.h"
#include "server/iof/pull.h"
#include "server/modules.h"
#include "types/info_array.h"
#include "types/support.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum {
    DRAIN_POLL_MS = 2
};

/* One call, with copies of its arguments. */
struct iof_delivery {
    struct task task;
    struct list node; /* in `draining` */
    pmix_proc_t source;
    struct iof_output output;
    struct info_array infos;
    pmix_status_t status;
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
    uint64_t deadline;
    char bytes[];
};

/* The caller of one that has no callback. */
struct blocked_deliverer {
    sem_t done;
    pmix_status_t status;
};

static struct list draining; /* deliveries whose callbacks wait for readers to catch up */
static struct timer drain_timer;

static void delivery_free(struct iof_delivery *delivery)
{
    info_array_free(&delivery->infos);
    free(delivery);
}

static bool must_wait(const struct iof_delivery *delivery)
{
    return now_ms() < delivery->deadline && pulls_are_behind(&delivery->output);
}

/* Calls back in order, up to the first delivery that must wait. */
static void complete_drained(struct timer *timer)
{
    struct iof_delivery *delivery;

    while ((delivery = LIST_FIRST_ITEM(&draining, struct iof_delivery, node))) {
        if (must_wait(delivery) &&
            timer_start(timer, DRAIN_POLL_MS, complete_drained) == PMIX_SUCCESS)
            return;
        list_remove(&delivery->node);
        delivery->cbfunc(delivery->status, delivery->cbdata);
        delivery_free(delivery);
    }
    timer_stop(timer);
}

static pmix_status_t distribute(void *argument)
{
    const struct iof_delivery *delivery = argument;

    if (!server.running)
        return PMIX_ERR_INIT;
    if (pulls_offer(&delivery->output, infos_even_if_none(info_array_view(&delivery->infos))))
        return PMIX_SUCCESS;
    return iof_cache_add(&delivery->output);
}

static void distribute_and_drain(struct task *task)
{
    struct iof_delivery *delivery = CONTAINER_OF(task, struct iof_delivery, task);

    delivery->status = distribute(delivery);
    delivery->deadline = now_ms() + (uint64_t)LIMIT_STALL_SECONDS * 1000;
    list_append(&draining, &delivery->node);
    complete_drained(&drain_timer);
}

/* Consumes the delivery. */
static pmix_status_t post_delivery(struct iof_delivery *delivery, pmix_op_cbfunc_t cbfunc,
                                   void *cbdata)
{
    delivery->cbfunc = cbfunc;
    delivery->cbdata = cbdata;

    pmix_status_t status = progress_post(&delivery->task, distribute_and_drain);
    if (status != PMIX_SUCCESS)
        delivery_free(delivery);
    return status;
}

static void wake_deliverer(pmix_status_t status, void *cbdata)
{
    struct blocked_deliverer *caller = cbdata;

    caller->status = status;
    sem_post(&caller->done);
}

/* Consumes the delivery. The caller goes at its readers' pace, unless it is their very thread. */
static pmix_status_t deliver_and_wait(struct iof_delivery *delivery)
{
    struct blocked_deliverer caller;
    pmix_status_t status;

    if (progress_is_current()) {
        status = progress_call(distribute, delivery);
        delivery_free(delivery);
        return status;
    }
    sem_init(&caller.done, 0, 0);

    struct section section = section_begin_blocking();
    status = post_delivery(delivery, wake_deliverer, &caller);
    if (status == PMIX_SUCCESS) {
        while (!progress_await(&caller.done, -1))
            continue;
        status = caller.status;
    }
    section_end(section);
    sem_destroy(&caller.done);
    return status;
}

static pmix_status_t delivery_create(const struct iof_output *output, struct infos infos,
                                     struct iof_delivery **created)
{
    struct iof_delivery *delivery = malloc(sizeof *delivery + output->size);

    if (!delivery)
        return PMIX_ERR_NOMEM;
    *delivery = (struct iof_delivery){.output = *output};
    PMIx_Load_procid(&delivery->source, output->source->nspace, output->source->rank);
    if (output->size > 0)
        memcpy(delivery->bytes, output->bytes, output->size);
    delivery->output.source = &delivery->source;
    delivery->output.bytes = delivery->bytes;
    info_array_copy(&delivery->infos, infos);

    pmix_status_t status = delivery->infos.error;
    if (status != PMIX_SUCCESS) {
        delivery_free(delivery);
        return status;
    }
    *created = delivery;
    return PMIX_SUCCESS;
}

static pmix_status_t check_output(const struct iof_output *output)
{
    if (!output->source || !output->source->nspace[0] || !output->channel)
        return PMIX_ERR_BAD_PARAM;
    if (output->size > 0 && !output->bytes)
        return PMIX_ERR_BAD_PARAM;
    if (output->size > LIMIT_VALUE_BYTES)
        return PMIX_ERR_OUT_OF_RESOURCE;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_server_IOF_deliver(const pmix_proc_t *source, pmix_iof_channel_t channel,
                                      const pmix_byte_object_t *payload, const pmix_info_t info[],
                                      size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {info, ninfo};
    struct iof_output output = {.source = source, .channel = channel};
    struct iof_delivery *delivery;

    if (!server_ready())
        return PMIX_ERR_INIT;

    pmix_status_t status = support_check("PMIx_server_IOF_deliver", infos);
    if (status != PMIX_SUCCESS)
        return status;
    if (payload) {
        output.bytes = payload->bytes;
        output.size = payload->size;
    }
    output.complete = infos_flag(infos, PMIX_IOF_COMPLETE);
    status = check_output(&output);
    if (status == PMIX_SUCCESS)
        status = delivery_create(&output, infos, &delivery);
    if (status != PMIX_SUCCESS)
        return status;

    if (cbfunc)
        return post_delivery(delivery, cbfunc, cbdata);
    status = deliver_and_wait(delivery);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIX_OPERATION_SUCCEEDED;
}

static void job_removed(struct job *job)
{
    iof_cache_drop(job->name);
}

static void stop(void)
{
    complete_drained(&drain_timer);
    iof_cache_clear();
}

const struct module iof_deliver_module = {
    .stop = stop,
    .job_removed = job_removed,
};
