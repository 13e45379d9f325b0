/* The few shapes of reply that most calls share, each in a blocking and a non-blocking form. */
#include "client/core/call.h"

#include "client/data/cache.h"
#include "types/table.h"

#include <pthread.h>
#include <stdlib.h>

static struct link *link_for(struct link_request *request)
{
    if (self_ready())
        return self_link();
    request->error = PMIX_ERR_INIT;
    return NULL;
}

static void drop_link(void *link)
{
    link_unref(link);
}

pmix_status_t client_wait(struct link_request *request, struct link_reply *reply)
{
    struct link *volatile link = link_for(request); /* volatile, for the setjmp in the macro */
    pmix_status_t status;

    pthread_cleanup_push(drop_link, link);
    status = link_wait(link, request, reply);
    pthread_cleanup_pop(true);
    return status;
}

pmix_status_t client_send(struct link_request *request, struct completion completion)
{
    struct link *link = link_for(request);
    pmix_status_t status = link_send(link, request, completion);

    link_unref(link);
    return status;
}

pmix_status_t client_wait_op(struct link_request *request)
{
    struct link_reply reply;
    pmix_status_t status = client_wait(request, &reply);

    link_reply_free(&reply);
    return status;
}

static void finish_op(const struct completion *completion, const struct link_reply *reply)
{
    if (completion->callback.op)
        completion->callback.op(reply->status, completion->data);
}

pmix_status_t client_send_op(struct link_request *request, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct completion completion = {finish_op, .callback.op = cbfunc, .data = cbdata};

    return client_send(request, completion);
}

static pmix_status_t take_jobs(const struct link_reply *reply)
{
    if (reply->status != PMIX_SUCCESS)
        return reply->status;
    return cache_update(reply->results.jobs);
}

pmix_status_t client_wait_jobs(struct link_request *request)
{
    struct link_reply reply;

    client_wait(request, &reply);
    pmix_status_t status = take_jobs(&reply);
    link_reply_free(&reply);
    return status;
}

static void finish_jobs(const struct completion *completion, const struct link_reply *reply)
{
    pmix_status_t status = take_jobs(reply);

    if (completion->callback.op)
        completion->callback.op(status, completion->data);
}

pmix_status_t client_send_jobs(struct link_request *request, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct completion completion = {finish_jobs, .callback.op = cbfunc, .data = cbdata};

    return client_send(request, completion);
}

pmix_status_t client_return_infos(pmix_status_t status, struct infos infos, pmix_info_t **results,
                                  size_t *count)
{
    void *copy = NULL;

    if (!results || !count)
        return status;
    *results = NULL;
    *count = 0;

    pmix_status_t copied = items_copy(type_of(PMIX_INFO), &copy, infos.items, infos.count);
    if (copied != PMIX_SUCCESS)
        return copied;
    *results = copy;
    *count = infos.count;
    return status;
}

pmix_status_t client_wait_infos(struct link_request *request, pmix_info_t **results, size_t *count)
{
    struct link_reply reply;
    pmix_status_t status = client_wait(request, &reply);

    status = client_return_infos(status, reply.results.results, results, count);
    link_reply_free(&reply);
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

static void finish_infos(const struct completion *completion, const struct link_reply *reply)
{
    pmix_info_t *infos;
    size_t count;

    if (!completion->callback.infos)
        return;

    pmix_status_t status =
        client_return_infos(reply->status, reply->results.results, &infos, &count);
    client_call_infos(status, infos, count, completion->callback.infos, completion->data);
}

pmix_status_t client_send_infos(struct link_request *request, pmix_info_cbfunc_t cbfunc,
                                void *cbdata)
{
    struct completion completion = {finish_infos, .callback.infos = cbfunc, .data = cbdata};

    return client_send(request, completion);
}
