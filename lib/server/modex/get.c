/* The module of Gets: a Get that the client could not answer itself, and the events that may end
 * its wait. The reply holds no value. It brings the client's copy of the job up to date once that
 * is worth looking at again, which get_rule.c decides. Until then the Get is pending: pending_get.c
 * has its states and transitions. */
#include "server/modex/get.h"

#include "server/core/generations.h"
#include "server/core/job_refs.h"
#include "server/group/names.h"
#include "server/modex/commit.h"
#include "server/modex/fence_history.h"
#include "server/modex/pending_get.h"
#include "server/modules.h"
#include "server/query/answer.h"
#include "wire/msg.h"

#include <stdlib.h>

enum {
    KEYS_PER_MS_OF_DELAY = 256 /* see review_commit */
};

/* It frees itself when its request is settled. */
struct get_wait {
    struct wait wait;
    struct pending_get pending;
};

static void cancel(struct wait *wait, pmix_status_t status)
{
    struct get_wait *get = CONTAINER_OF(wait, struct get_wait, wait);

    (void)status;
    pending_get_cancel(&get->pending);
    free(get);
}

static void describe(const struct wait *wait, struct wait_description *description)
{
    pending_get_describe(&CONTAINER_OF(wait, struct get_wait, wait)->pending, description);
}

static const struct wait_ops get_ops = {cancel, describe};

static void reply_with_job(struct request *req, struct job *job)
{
    pmix_status_t status = modex_publish(job);

    request_results(req)->get.jobs = job_refs_of(req, (const struct job *[]){job}, 1);
    request_reply(req, status);
}

static void on_done(struct pending_get *get, struct job *job, pmix_status_t status)
{
    if (job)
        reply_with_job(get->req, job);
    else
        request_reply(get->req, status);
}

static pmix_status_t begin_wait(struct request *req, const struct get_question *question,
                                struct job *job)
{
    struct get_wait *get = calloc(1, sizeof *get);

    if (!get)
        return PMIX_ERR_NOMEM;
    get->pending = (struct pending_get){.req = req, .question = *question, .done = on_done};
    wait_begin(&get->wait, &get_ops, req);
    return pending_get_begin(&get->pending, job);
}

static pmix_status_t answer_or_wait(struct request *req, struct get_question *question)
{
    struct job *job;
    pmix_status_t status = get_open_job(question, &job);

    if (status != PMIX_SUCCESS)
        return status;
    if (get_judge(question, job).answer)
        reply_with_job(req, job);
    else
        status = begin_wait(req, question, job);
    job_tidy(job);
    return status;
}

static pmix_status_t on_get(struct request *req)
{
    const struct get_args *args = &req->args.get;
    struct get_question question = {
        .proc = args->proc,
        .key = args->key,
        .flags = args->flags & (GET_IMMEDIATE | GET_REFRESH | GET_PATIENT),
        .timeout_ms = args->timeout_ms,
        .asker = req->peer,
    };

    if (args->timeout_ms > LONGEST_TIMEOUT_MS)
        return PMIX_ERR_UNPACK_FAILURE;
    req->directives = args->infos;
    request_set_timeout(req, question.timeout_ms);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;

    /* A host waits only if it asks to: mpirun probes with a blocking Get, on the very thread that
     * would have to serve the direct modex. */
    if (req->peer == server.host_peer && !question.flags)
        question.flags = GET_IMMEDIATE;
    if (group_resolve(req->peer, &question.proc))
        request_results(req)->get.member = question.proc;
    if (reply_live_value(req, &question.proc))
        return PMIX_OPERATION_SUCCEEDED;
    return answer_or_wait(req, &question);
}

/* The data of one job or of all, for PMIx_Resolve_peers and PMIx_Resolve_nodes. */
static pmix_status_t on_jobs(struct request *req)
{
    request_results(req)->jobs = job_refs_named(req, req->args.jobs.nspace);
    return PMIX_OPERATION_SUCCEEDED;
}

/* What a rank does concerns the gets of that rank, and those of PMIX_RANK_UNDEF: of any rank. */

static void make_key_due(const struct job *job, pmix_rank_t number, const char *name)
{
    const struct awaited_rank *rank = awaited_rank_find(job, number);

    if (!rank)
        return;

    struct awaited_key *key = awaited_key_find(rank, name);
    if (key)
        pending_gets_make_due(key);
}

void gets_key_committed(const struct local_client *client, const char *key)
{
    if (client->job->awaited.count == 0)
        return;
    make_key_due(client->job, client->rank, key);
    make_key_due(client->job, PMIX_RANK_UNDEF, key);
}

static void wake_gets_of(struct local_client *client)
{
    pending_gets_wake(awaited_rank_find(client->job, client->rank));
    pending_gets_wake(awaited_rank_find(client->job, PMIX_RANK_UNDEF));
}

static void on_delay_over(struct timer *timer)
{
    pending_gets_schedule(CONTAINER_OF(timer, struct awaited_rank, review_delay));
}

/* An answer publishes all of the rank's keys anew. So while a rank with many keys has yet to commit
 * more that are awaited, its commits are answered in batches. */
static void review_commit(struct awaited_rank *rank, const struct local_client *client)
{
    uint64_t delay_ms = client->table.entries.count / KEYS_PER_MS_OF_DELAY;

    if (!rank || list_empty(&rank->due))
        return;
    if (delay_ms == 0 || list_empty(&rank->waiting)) {
        pending_gets_schedule(rank);
        return;
    }
    if (rank->review_delay.handle)
        return;
    if (timer_start(&rank->review_delay, delay_ms, on_delay_over) != PMIX_SUCCESS)
        pending_gets_schedule(rank);
}

void gets_commit_ended(struct local_client *client)
{
    /* Gets may have been reviewed between the parts of a commit, and found it unfinished. */
    if (client->version == 1 || client->mid_commit) {
        wake_gets_of(client);
        return;
    }
    review_commit(awaited_rank_find(client->job, client->rank), client);
    review_commit(awaited_rank_find(client->job, PMIX_RANK_UNDEF), client);
}

void gets_job_changed(struct job *job)
{
    size_t cursor = 0;

    for (struct awaited_rank *rank; (rank = map_next(&job->awaited, &cursor));)
        pending_gets_wake(rank);
}

void gets_fence_succeeded(const struct procset *set)
{
    if (!fence_history_add(set))
        return;
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (job)
            gets_job_changed(job);
    }
}

static void on_job_changed(struct job *job)
{
    generations_advance(job->name);
    gets_job_changed(job);
}

static void on_job_removed(struct job *job)
{
    generations_advance(job->name);
    pending_gets_abandon(job);
    fence_history_forget(job);
}

const struct module get_module = {
    .routes = ROUTES({CMD_GET, on_get}, {CMD_JOBS, on_jobs}),
    .stop = fence_history_free,
    .client_gone = wake_gets_of,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
};
