/* When the library first asks about another pmixrun's job, that job is registered as running on a
 * node with the name of its session. A call that stays open then tells of its end, or of the death
 * of its pmixrun. Its ranks' data comes by direct modex. */
#include "join/remote_jobs.h"

#include "cli/spec.h"
#include "host/registration.h"
#include "host/upcall.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/session.h"
#include "job/supervisor.h"
#include "join/rounds.h"
#include "join/rpc.h"

#include <stdlib.h>
#include <string.h>

#define MODEX_DATA "pmix.pmixrun.modex"

enum {
    REMEMBERED_ENDED_JOBS = 32,
};

struct remote_job {
    TAILQ_ENTRY(remote_job) link;
    pmix_nspace_t nspace;
    bool ended;
};

/* Another pmixrun that waits for the end of one of our jobs. */
struct job_watcher {
    TAILQ_ENTRY(job_watcher) link;
    struct rpc_request *request;
    const struct job *job;
};

/* The library's answer, on its way to the main thread. */
struct dmodex_answer {
    struct rpc_request *request;
    pmix_status_t status;
    struct infos results;
};

static TAILQ_HEAD(, remote_job) remote_jobs = TAILQ_HEAD_INITIALIZER(remote_jobs);
static size_t ended_count;
static TAILQ_HEAD(, job_watcher) watchers = TAILQ_HEAD_INITIALIZER(watchers);

enum remote_state remote_job_state(const char *nspace)
{
    const struct remote_job *job = TAILQ_FIRST(&remote_jobs);

    while (job && strcmp(job->nspace, nspace) != 0)
        job = TAILQ_NEXT(job, link);
    if (!job)
        return REMOTE_UNKNOWN;
    return job->ended ? REMOTE_ENDED : REMOTE_RUNNING;
}

char *session_of_job(const char *nspace)
{
    return text_format("%.*s", (int)strcspn(nspace, "@"), nspace);
}

static void call_owner(const pmix_proc_t *proc, enum rpc_method method, rpc_reply_fn *done,
                       void *context)
{
    char *owner = session_of_job(proc->nspace);
    struct infos args = {0};

    infos_add(&args, PMIX_PROCID, proc, PMIX_PROC);
    rpc_call(owner, method, &args, 0, done, context);
    free(owner);
}

static void forget_oldest_ended(void)
{
    struct remote_job *job = TAILQ_FIRST(&remote_jobs);

    while (!job->ended)
        job = TAILQ_NEXT(job, link);
    PMIx_server_deregister_nspace(job->nspace, ignore_result, NULL);
    TAILQ_REMOVE(&remote_jobs, job, link);
    free(job);
    ended_count--;
}

/* Ours go on: they may have disconnected from it long ago, which Open MPI does not tell. */
static void on_job_ended(pmix_status_t status, const struct infos *results, void *context)
{
    struct remote_job *job = context;

    (void)results;
    if (status != PMIX_SUCCESS && !supervisor_ending())
        say_at(VERBOSITY_NORMAL, "job %s, of another pmixrun, has failed", job->nspace);
    job->ended = true;
    ended_count++;
    rounds_review();
    if (ended_count > REMEMBERED_ENDED_JOBS)
        forget_oldest_ended();
}

static pmix_status_t import_job(const pmix_proc_t *all, const struct infos *description)
{
    int64_t size;

    if (remote_job_state(all->nspace) != REMOTE_UNKNOWN)
        return PMIX_SUCCESS;
    if (!info_number(infos_find(description, PMIX_JOB_SIZE), &size) || size < 1 || size > MAX_RANKS)
        return PMIX_ERR_UNPACK_FAILURE;

    char *node = session_of_job(all->nspace);
    pmix_status_t status = remote_job_register(all->nspace, (uint32_t)size, node);

    free(node);
    if (status != PMIX_SUCCESS)
        return status;

    struct remote_job *job = allocate(1, sizeof(*job));

    PMIx_Load_nspace(job->nspace, all->nspace);
    TAILQ_INSERT_TAIL(&remote_jobs, job, link);
    call_owner(all, RPC_WATCH_JOB, on_job_ended, job);
    return PMIX_SUCCESS;
}

/* The library finds the job among those that are registered, and needs no data. */
static void on_described(pmix_status_t status, const struct infos *results, void *context)
{
    struct upcall *call = context;

    if (status == PMIX_SUCCESS)
        status = import_job(&call->caller, results);
    if (status == PMIX_ERR_UNREACH)
        status = PMIX_ERR_NOT_FOUND;
    upcall_answer_modex(call, status, NULL);
    free(call);
}

static void on_fetched(pmix_status_t status, const struct infos *results, void *context)
{
    struct upcall *call = context;

    if (status == PMIX_ERR_UNREACH)
        status = PMIX_ERR_NOT_FOUND;
    upcall_answer_modex(call, status, info_bytes(infos_find(results, MODEX_DATA)));
    free(call);
}

void serve_dmodex(const struct upcall *call)
{
    const pmix_proc_t *proc = &call->caller;

    if (strncmp(proc->nspace, session.name, strlen(session.name)) == 0)
        upcall_answer_modex(call, PMIX_ERR_NOT_FOUND, NULL);
    else if (proc->rank == PMIX_RANK_WILDCARD)
        call_owner(proc, RPC_DESCRIBE_JOB, on_described, upcall_copy(call));
    else
        call_owner(proc, RPC_DMODEX, on_fetched, upcall_copy(call));
}

/* NULL, after a reply, if the request names none of ours. */
static const struct job *job_of_request(struct rpc_request *request)
{
    const pmix_proc_t *proc = info_proc(infos_find(&request->args, PMIX_PROCID));
    const struct job *job = proc ? job_find(proc->nspace) : NULL;

    if (!job)
        rpc_reply(request, PMIX_ERR_NOT_FOUND, NULL);
    return job;
}

void on_describe_job(struct rpc_request *request)
{
    const struct job *job = job_of_request(request);
    struct infos results = {0};

    if (!job)
        return;
    infos_add(&results, PMIX_JOB_SIZE, &job->size, PMIX_UINT32);
    rpc_reply(request, PMIX_SUCCESS, &results);
}

static void watcher_finish(struct job_watcher *watcher)
{
    rpc_reply(watcher->request, watcher->job->status, NULL);
    TAILQ_REMOVE(&watchers, watcher, link);
    free(watcher);
}

static void on_watcher_gone(struct rpc_request *request)
{
    struct job_watcher *watcher = TAILQ_FIRST(&watchers);

    while (watcher->request != request)
        watcher = TAILQ_NEXT(watcher, link);
    watcher_finish(watcher);
}

void on_watch_job(struct rpc_request *request)
{
    const struct job *job = job_of_request(request);

    if (!job)
        return;
    if (job->alive == 0) {
        rpc_reply(request, job->status, NULL);
        return;
    }

    struct job_watcher *watcher = allocate(1, sizeof(*watcher));

    watcher->request = request;
    watcher->job = job;
    request->on_hangup = on_watcher_gone;
    TAILQ_INSERT_TAIL(&watchers, watcher, link);
}

void remote_jobs_tell_watchers(const struct job *job)
{
    struct job_watcher *next;

    for (struct job_watcher *watcher = TAILQ_FIRST(&watchers); watcher; watcher = next) {
        next = TAILQ_NEXT(watcher, link);
        if (watcher->job == job)
            watcher_finish(watcher);
    }
}

static void serve_dmodex_answer(const struct upcall *call)
{
    struct dmodex_answer *answer = call->cbdata;

    rpc_reply(answer->request, answer->status, &answer->results);
    free(answer);
}

/* On the library's thread. */
static void on_own_data(pmix_status_t status, char *data, size_t size, void *request)
{
    struct dmodex_answer *answer = allocate(1, sizeof(*answer));

    answer->request = request;
    answer->status = status;
    infos_add(&answer->results, MODEX_DATA, &(pmix_byte_object_t){data, size}, PMIX_BYTE_OBJECT);
    if (upcall_post(&(struct upcall){.serve = serve_dmodex_answer, .cbdata = answer}) ==
        PMIX_SUCCESS)
        return;
    infos_free(&answer->results);
    free(answer);
}

void on_dmodex(struct rpc_request *request)
{
    if (!job_of_request(request))
        return;

    const pmix_proc_t *proc = info_proc(infos_find(&request->args, PMIX_PROCID));
    pmix_status_t status = PMIx_server_dmodex_request(proc, on_own_data, request);

    if (status != PMIX_SUCCESS)
        rpc_reply(request, status, NULL);
}
