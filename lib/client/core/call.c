#include "client/core/call.h"

#include "client/data/cache.h"
#include "progress/progress.h"

#include <pthread.h>
#include <stdlib.h>

static struct link *link_for(struct msg *request)
{
    if (self_ready())
        return self_link();
    request->out.error = PMIX_ERR_INIT;
    return NULL;
}

bool client_is_singleton(void)
{
    struct link *link = self_ready() ? self_link() : NULL;

    link_unref(link);
    return !link && self.role == ROLE_CLIENT && !self.is_tool;
}

pmix_value_t *client_own_value(pmix_rank_t rank, const char *key)
{
    pmix_info_t optional = {PMIX_OPTIONAL, .value = {PMIX_BOOL, .data.flag = true}};
    pmix_value_t *value = NULL;

    if (self.role == ROLE_CLIENT)
        PMIx_Get(&(pmix_proc_t){.rank = rank}, key, &optional, 1, &value);
    return value;
}

static void drop_link(void *link)
{
    link_unref(link);
}

pmix_status_t client_wait(struct msg *request, struct msg *reply)
{
    struct link *volatile link = link_for(request); /* volatile, for the setjmp in the macro */
    pmix_status_t status;

    pthread_cleanup_push(drop_link, link);
    status = link_wait(link, request, reply);
    pthread_cleanup_pop(true);
    return status;
}

pmix_status_t client_send(struct msg *request, struct completion completion)
{
    struct link *link = link_for(request);
    pmix_status_t status = link_send(link, request, completion);

    link_unref(link);
    return status;
}

pmix_status_t client_wait_op(struct msg *request)
{
    struct msg reply;
    pmix_status_t status = client_wait(request, &reply);

    msg_free(&reply);
    return status;
}

static void finish_op(const struct completion *completion, struct msg *reply)
{
    completion->callback.op(reply->status, completion->data);
}

pmix_status_t client_send_op(struct msg *request, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    return client_send(request, (struct completion){cbfunc ? finish_op : NULL,
                                                    .callback.op = cbfunc, .data = cbdata});
}

static pmix_status_t take_jobs(const struct msg *reply)
{
    struct reader in = msg_reader(reply);

    /* The bell's reply has no fields. */
    return reply->status == PMIX_SUCCESS && reader_more(&in) ? cache_update(&in, reply)
                                                             : reply->status;
}

pmix_status_t client_wait_jobs(struct msg *request)
{
    struct msg reply;

    client_wait(request, &reply);
    pmix_status_t status = take_jobs(&reply);
    msg_free(&reply);
    return status;
}

static void finish_jobs(const struct completion *completion, struct msg *reply)
{
    pmix_status_t status = take_jobs(reply);

    if (completion->callback.op)
        completion->callback.op(status, completion->data);
}

pmix_status_t client_send_jobs(struct msg *request, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    return client_send(request,
                       (struct completion){finish_jobs, .callback.op = cbfunc, .data = cbdata});
}

pmix_status_t reply_take_infos(struct reader *in, pmix_status_t status, pmix_info_t **results,
                               size_t *count)
{
    size_t found = 0;
    pmix_info_t *infos = reader_more(in) ? get_items(in, PMIX_INFO, &found) : NULL;

    if (results && count) {
        *results = infos;
        *count = found;
    } else {
        items_free(PMIX_INFO, infos, found);
    }
    return status == PMIX_SUCCESS ? in->error : status;
}

pmix_status_t client_wait_infos(struct msg *request, pmix_info_t **results, size_t *count)
{
    struct msg reply;
    pmix_status_t status = client_wait(request, &reply);
    struct reader in = msg_reader(&reply);

    status = reply_take_infos(&in, status, results, count);
    msg_free(&reply);
    return status;
}

static void release_results(void *results)
{
    PMIx_Data_array_free(results);
}

void client_call_infos(pmix_status_t status, pmix_info_t *infos, size_t count,
                       pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    pmix_data_array_t *results = malloc(sizeof *results);

    if (!results) {
        items_free(PMIX_INFO, infos, count);
        cbfunc(PMIX_ERR_NOMEM, NULL, 0, cbdata, release_results, NULL);
        return;
    }
    *results = (pmix_data_array_t){PMIX_INFO, count, infos};
    cbfunc(status, infos, count, cbdata, release_results, results);
}

void reply_call_infos(struct reader *in, pmix_status_t status, pmix_info_cbfunc_t cbfunc,
                      void *cbdata)
{
    pmix_info_t *infos;
    size_t count;

    status = reply_take_infos(in, status, &infos, &count);
    client_call_infos(status, infos, count, cbfunc, cbdata);
}

static void finish_infos(const struct completion *completion, struct msg *reply)
{
    struct reader in = msg_reader(reply);

    reply_call_infos(&in, reply->status, completion->callback.infos, completion->data);
}

pmix_status_t client_send_infos(struct msg *request, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    return client_send(request, (struct completion){cbfunc ? finish_infos : NULL,
                                                    .callback.infos = cbfunc, .data = cbdata});
}

struct deferred_op {
    struct task task;
    pmix_status_t status;
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
};

static void run_deferred(struct task *task)
{
    struct deferred_op *op = CONTAINER_OF(task, struct deferred_op, task);

    op->cbfunc(op->status, op->cbdata);
    free(op);
}

pmix_status_t client_defer_op(pmix_status_t status, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!cbfunc)
        return status;

    struct deferred_op *op = malloc(sizeof *op);
    if (!op)
        return PMIX_ERR_NOMEM;
    *op = (struct deferred_op){.status = status, .cbfunc = cbfunc, .cbdata = cbdata};
    status = progress_post(&op->task, run_deferred);
    if (status != PMIX_SUCCESS)
        free(op);
    return status;
}
