/* PMIx_server_dmodex_request: another node's inquiry about a local rank. It waits until the rank
 * has committed, even if its job is not registered yet. The wildcard asks for the job's data. */
#include "server/blob.h"
#include "server/handlers.h"
#include "server/modex.h"

#include <stdlib.h>
#include <string.h>

struct inquiry {
    struct task task;
    struct list node; /* in job->inquiries */
    pmix_proc_t proc;
    pmix_dmodex_response_fn_t cbfunc;
    void *cbdata;
    struct writer blob; /* its error is the answer's status */
};

static void call_back(struct task *task)
{
    struct inquiry *inquiry = CONTAINER_OF(task, struct inquiry, task);
    const struct writer *blob = &inquiry->blob;

    if (blob->error == PMIX_SUCCESS)
        inquiry->cbfunc(PMIX_SUCCESS, blob->buf.bytes, blob->buf.size, inquiry->cbdata);
    else
        inquiry->cbfunc(blob->error, NULL, 0, inquiry->cbdata);
    buf_free(&inquiry->blob.buf);
    free(inquiry);
}

static void settle(struct inquiry *inquiry, pmix_status_t status)
{
    if (status != PMIX_SUCCESS)
        writer_fail(&inquiry->blob, status);
    list_remove(&inquiry->node);
    progress_post(&inquiry->task, call_back);
}

static void answer(struct inquiry *inquiry, const struct job *job, const struct member *member)
{
    blob_begin(&inquiry->blob, (struct blob_header){.node = server.id});
    modex_begin_job(&inquiry->blob, job);
    if (member)
        modex_put_member(&inquiry->blob, member);
    else
        blob_put_job(&inquiry->blob, job->data);
    blob_end(&inquiry->blob);
    settle(inquiry, PMIX_SUCCESS);
}

static void review(struct inquiry *inquiry, const struct job *job)
{
    pmix_rank_t rank = inquiry->proc.rank;
    const struct member *member = job_member(job, rank);

    if (member ? member->version > 0 : job->registered && rank == PMIX_RANK_WILDCARD)
        answer(inquiry, job, member);
    else if (member ? member_gone(member)
                    : job->registered && job_place(job, rank) >= PLACE_ELSEWHERE)
        settle(inquiry, PMIX_ERR_NOT_FOUND);
}

void inquiries_wake(struct job *job)
{
    for (struct list *node = list_first(&job->inquiries), *next; node; node = next) {
        next = list_next(&job->inquiries, node);
        review(CONTAINER_OF(node, struct inquiry, node), job);
    }
}

static void enter(struct task *task)
{
    struct inquiry *inquiry = CONTAINER_OF(task, struct inquiry, task);

    if (!server.running || jobs_departed(inquiry->proc.nspace)) {
        settle(inquiry, PMIX_ERR_NOT_FOUND);
        return;
    }

    struct job *job = jobs_obtain(inquiry->proc.nspace);
    if (!job) {
        settle(inquiry, PMIX_ERR_NOMEM);
        return;
    }
    list_append(&job->inquiries, &inquiry->node);
    review(inquiry, job);
}

pmix_status_t PMIx_server_dmodex_request(const pmix_proc_t *proc, pmix_dmodex_response_fn_t cbfunc,
                                         void *cbdata)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!proc || !proc->nspace[0] || !cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct inquiry *inquiry = calloc(1, sizeof *inquiry);
    if (!inquiry)
        return PMIX_ERR_NOMEM;
    PMIx_Load_procid(&inquiry->proc, proc->nspace,
                     proc->rank < PMIX_RANK_VALID ? proc->rank : PMIX_RANK_WILDCARD);
    inquiry->cbfunc = cbfunc;
    inquiry->cbdata = cbdata;

    pmix_status_t status = progress_post(&inquiry->task, enter);
    if (status != PMIX_SUCCESS)
        free(inquiry);
    return status;
}

struct collection {
    struct procset set;
    struct writer blob;
    bool found;
};

static pmix_status_t collect(void *argument)
{
    struct collection *collection = argument;
    const struct procset *set = &collection->set;

    blob_begin(&collection->blob, (struct blob_header){.node = server.id});
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const struct job *job = jobs_find(set->procs[i].nspace);

        if (job && job->data) {
            blob_put_nspace(&collection->blob, job->name);
            blob_put_job(&collection->blob, job->data);
            collection->found = true;
        }
    }
    blob_end(&collection->blob);
    return collection->found ? collection->blob.error : PMIX_ERR_NOT_FOUND;
}

/* The host hands the buffer's bytes to other nodes' servers as PMIX_GROUP_JOB_INFO. */
pmix_status_t PMIx_server_collect_job_info(pmix_proc_t *procs, size_t nprocs,
                                           pmix_data_buffer_t *buffer)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!procs || nprocs == 0 || !buffer)
        return PMIX_ERR_BAD_PARAM;

    struct collection collection = {.set = {calloc(nprocs, sizeof *procs), nprocs}};
    if (!collection.set.procs)
        return PMIX_ERR_NOMEM;
    memcpy(collection.set.procs, procs, nprocs * sizeof *procs);
    procs_sort(collection.set.procs, nprocs);

    pmix_status_t status = progress_call(collect, &collection);
    pmix_byte_object_t blob = {collection.blob.buf.bytes, collection.blob.buf.size};
    if (status == PMIX_SUCCESS)
        status = PMIx_Data_pack(NULL, buffer, &blob, 1, PMIX_BYTE_OBJECT);
    buf_free(&collection.blob.buf);
    free(collection.set.procs);
    return status;
}

static void on_member_gone(struct member *member)
{
    inquiries_wake(member->job);
}

static void on_job_removed(struct job *job)
{
    for (struct list *node; (node = list_pop(&job->inquiries));)
        settle(CONTAINER_OF(node, struct inquiry, node), PMIX_ERR_NOT_FOUND);
}

const struct chapter dmodex_chapter = {
    .member_gone = on_member_gone,
    .job_changed = inquiries_wake,
    .job_removed = on_job_removed,
};
