/* PMIx_server_dmodex_request: another node asks for a local rank's keys or, with the wildcard, for
 * a job's data. The request names no key and no asker. It waits, even for a job that is not
 * registered yet, until one of these holds:
 *
 *   The rank                                     The answer
 *   has committed                                its keys
 *   is gone, or turns out not to be here         PMIX_ERR_NOT_FOUND
 *   has been through a fence, and stays silent   no keys: the asker's node decides whether to go on
 */
#include "server/modex/dmodex.h"

#include "base/limits.h"
#include "server/core/quirks.h"
#include "server/modex/blob.h"
#include "server/modex/fence_history.h"
#include "server/modex/node_data.h"
#include "server/modules.h"

#include <stdlib.h>

/* The requests for one rank, in job->dmodex_queues. */
struct dmodex_queue {
    pmix_rank_t rank; /* first, as its key */
    struct job *job;
    struct list requests;
    struct timer silence;
};

struct dmodex_request {
    struct task task;
    struct list node;
    pmix_proc_t proc;
    pmix_dmodex_response_fn_t cbfunc;
    void *cbdata;
    struct writer blob; /* its error is the answer's status */
};

static void call_back(struct task *task)
{
    struct dmodex_request *request = CONTAINER_OF(task, struct dmodex_request, task);
    const struct writer *blob = &request->blob;

    if (blob->error == PMIX_SUCCESS)
        request->cbfunc(PMIX_SUCCESS, blob->buf.bytes, blob->buf.size, request->cbdata);
    else
        request->cbfunc(blob->error, NULL, 0, request->cbdata);
    buf_free(&request->blob.buf);
    free(request);
}

static void fail(struct dmodex_request *request, pmix_status_t status)
{
    writer_fail(&request->blob, status);
    progress_post(&request->task, call_back);
}

static void answer(struct dmodex_request *request, const struct job *job)
{
    const struct local_client *client = job_client(job, request->proc.rank);

    blob_begin(&request->blob, (struct blob_header){.node = server.id});
    modex_begin_job(&request->blob, job);
    if (client)
        modex_put_client(&request->blob, client);
    else
        blob_put_job(&request->blob, job->data);
    blob_end(&request->blob);
    progress_post(&request->task, call_back);
}

/* Answers or fails every request, and leaves the queue empty in its job. */
static void serve(struct dmodex_queue *queue, pmix_status_t status)
{
    timer_stop(&queue->silence);
    while (!list_empty(&queue->requests)) {
        struct dmodex_request *request =
            LIST_POP_ITEM(&queue->requests, struct dmodex_request, node);

        if (status == PMIX_SUCCESS)
            answer(request, queue->job);
        else
            fail(request, status);
    }
}

/* PMIX_ERR_WOULD_BLOCK while requests for the rank must wait. */
static pmix_status_t judge(const struct job *job, pmix_rank_t rank)
{
    const struct local_client *client = job_client(job, rank);

    if (client && client->version > 0)
        return PMIX_SUCCESS;
    if (client && local_client_gone(client))
        return PMIX_ERR_NOT_FOUND;
    if (client || !job->registered)
        return PMIX_ERR_WOULD_BLOCK;
    if (rank == PMIX_RANK_WILDCARD)
        return PMIX_SUCCESS;
    if (job_place(job, rank) >= PLACE_ELSEWHERE)
        return PMIX_ERR_NOT_FOUND;
    return PMIX_ERR_WOULD_BLOCK;
}

/* Frees the request if a work-around for the host has taken it over. */
static bool offer_to_quirks(struct dmodex_request *request)
{
    if (!quirks()->take_dmodex_request ||
        !quirks()->take_dmodex_request(&request->proc, request->cbfunc, request->cbdata))
        return false;
    list_remove(&request->node);
    free(request);
    return true;
}

static void review(struct dmodex_queue *queue)
{
    struct list_walk walk = LIST_WALK(&queue->requests, struct dmodex_request, node);

    for (struct dmodex_request *request; (request = list_walk_next(&walk));) {
        if (!offer_to_quirks(request))
            break;
    }

    pmix_status_t status = judge(queue->job, queue->rank);
    if (status != PMIX_ERR_WOULD_BLOCK)
        serve(queue, status);
}

static void on_silence(struct timer *timer);

static void time_silence(struct dmodex_queue *queue)
{
    uint64_t ms = (uint64_t)LIMIT_LATER_COMMIT_SECONDS * 1000;

    if (!queue->silence.handle && timer_start(&queue->silence, ms, on_silence) != PMIX_SUCCESS)
        serve(queue, PMIX_ERR_NOMEM);
}

static void on_silence(struct timer *timer)
{
    struct dmodex_queue *queue = CONTAINER_OF(timer, struct dmodex_queue, silence);
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, queue->job->name, queue->rank);
    if (job_client(queue->job, queue->rank) && fence_history_has(&proc, &proc))
        serve(queue, PMIX_SUCCESS);
    else
        time_silence(queue);
}

static void enqueue(struct dmodex_request *request, struct job *job)
{
    const pmix_rank_t *rank = &request->proc.rank;
    struct dmodex_queue *queue = map_ensure(&job->dmodex_queues, rank, sizeof *rank, sizeof *queue);

    if (!queue) {
        fail(request, PMIX_ERR_NOMEM);
        return;
    }
    queue->job = job;
    list_append(&queue->requests, &request->node);
    time_silence(queue);
}

static void enter(struct task *task)
{
    struct dmodex_request *request = CONTAINER_OF(task, struct dmodex_request, task);

    if (!server.running || jobs_departed(request->proc.nspace)) {
        fail(request, PMIX_ERR_NOT_FOUND);
        return;
    }
    if (offer_to_quirks(request))
        return;

    struct job *job = jobs_obtain(request->proc.nspace);
    if (!job) {
        fail(request, PMIX_ERR_NOMEM);
        return;
    }

    pmix_status_t status = judge(job, request->proc.rank);
    if (status == PMIX_ERR_WOULD_BLOCK)
        enqueue(request, job);
    else if (status == PMIX_SUCCESS)
        answer(request, job);
    else
        fail(request, status);
    job_tidy(job);
}

pmix_status_t PMIx_server_dmodex_request(const pmix_proc_t *proc, pmix_dmodex_response_fn_t cbfunc,
                                         void *cbdata)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!proc || !proc->nspace[0] || !cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct dmodex_request *request = calloc(1, sizeof *request);
    if (!request)
        return PMIX_ERR_NOMEM;
    PMIx_Load_procid(&request->proc, proc->nspace, proc->rank);
    if (proc->rank >= PMIX_RANK_VALID)
        request->proc.rank = PMIX_RANK_WILDCARD;
    request->cbfunc = cbfunc;
    request->cbdata = cbdata;

    pmix_status_t status = progress_post(&request->task, enter);
    if (status != PMIX_SUCCESS)
        free(request);
    return status;
}

void dmodex_rank_changed(struct local_client *client)
{
    struct dmodex_queue *queue =
        map_get(&client->job->dmodex_queues, &client->rank, sizeof client->rank);

    if (queue)
        review(queue);
}

void dmodex_job_changed(struct job *job)
{
    size_t cursor = 0;

    for (struct dmodex_queue *queue; (queue = map_next(&job->dmodex_queues, &cursor));)
        review(queue);
}

static void free_queue(void *queue)
{
    serve(queue, PMIX_ERR_NOT_FOUND);
    free(queue);
}

static void on_job_removed(struct job *job)
{
    map_free(&job->dmodex_queues, free_queue);
}

const struct module dmodex_module = {
    .client_gone = dmodex_rank_changed,
    .job_changed = dmodex_job_changed,
    .job_removed = on_job_removed,
};
