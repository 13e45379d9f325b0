/* A Get that the client could not answer itself. The reply holds no value: it brings the client's
 * copy of the job up to date once that is worth looking at again. Until then the request waits with
 * the others for the same rank, and they share one direct modex. */
#include "server/get.h"

#include "server/access.h"
#include "server/group.h"
#include "server/handlers.h"
#include "server/modex.h"
#include "server/slurm.h"

#include <stdlib.h>
#include <string.h>

/* A request's flags, above those of the wire. */
enum {
    GET_ASKED = 1 << 8,   /* a direct modex has begun since it came */
    GET_FETCHED = 1 << 9, /* and has been answered */
};

/* A direct modex names no key, so waiting for a remote key means asking again. */
enum {
    FIRST_RETRY_MS = 20,
    LAST_RETRY_MS = 1000
};

enum verdict {
    ANSWER,
    WAIT,
    ASK,
    ASK_LATER
};

static void review(struct task *task);

static void schedule(struct wanted *wanted)
{
    progress_post(&wanted->task, review);
}

static bool job_data_has(const struct job *job, pmix_rank_t rank, const char *key)
{
    pmix_value_t value;

    if (job_datum(job, rank, key, &value) != PMIX_SUCCESS)
        return false;
    PMIx_Value_destruct(&value);
    return true;
}

/* Whether anybody but the asker could still put a key that names no rank. */
static bool others_alive(const struct job *job, const struct request *req)
{
    return job_rank_count(job) != job->local_count || job_has_other(job, req->peer->member);
}

/* Open MPI asks, with no timeout, for keys that a rank will never put. So unless the caller has
 * said how long it will wait, a rank's first commit settles the matter. */
static enum verdict judge_local(const struct request *req, const struct member *member)
{
    if (!member)
        return WAIT;
    if (member_gone(member) || (member->version && kv_table_find(&member->table, req->key)))
        return ANSWER;
    if (req->flags & GET_PATIENT)
        return WAIT;
    return member->version || member == req->peer->member ? ANSWER : WAIT;
}

static enum verdict judge_remote(const struct request *req, const pmix_proc_t *proc, bool have)
{
    bool fetched = req->flags & GET_FETCHED;

    if (have && (fetched || !(req->flags & GET_REFRESH)))
        return ANSWER;
    if (!server.host.direct_modex || slurm_forbids_modex(proc))
        return req->flags & GET_PATIENT && !have ? WAIT : ANSWER;
    if (!fetched)
        return ASK;
    return req->flags & GET_PATIENT ? ASK_LATER : ANSWER;
}

static enum verdict judge(const struct request *req, struct job *job, const pmix_proc_t *proc)
{
    pmix_rank_t rank = proc->rank;
    struct kv_entry entry;

    if (req->flags & GET_IMMEDIATE)
        return ANSWER;
    if (!job->registered && job->members.count)
        return WAIT;
    if (rank == PMIX_RANK_WILDCARD)
        return job->registered ? ANSWER : judge_remote(req, proc, job->data);
    if (req->key && job_data_has(job, rank, req->key))
        return ANSWER;
    if (rank == PMIX_RANK_UNDEF) {
        bool have = modex_publish(job) != PMIX_SUCCESS || !req->key ||
                    kv_stack_find(&job->stack, rank, req->key, &entry);
        return have || (!(req->flags & GET_PATIENT) &&
                        (!job->registered || !others_alive(job, req)))
                   ? ANSWER
                   : WAIT;
    }

    switch (job_place(job, rank)) {
    case PLACE_HERE:
        return req->key ? judge_local(req, job_member(job, rank)) : ANSWER;
    case PLACE_ELSEWHERE:
        return judge_remote(req, proc,
                            req->key ? kv_stack_find(&job->stack, rank, req->key, &entry)
                                     : kv_stack_record(&job->stack, rank, &(struct kv_record){0}));
    case PLACE_UNKNOWN:
        return WAIT;
    default:
        return ANSWER;
    }
}

static void on_settled(struct request *req);

/* True if the request wanted no reply, and has gone on its way. */
static bool hand_back(struct request *req)
{
    if (!req->after_get)
        return false;
    list_remove(&req->waiting);
    if (req->on_settled == on_settled)
        on_settled(req);
    req->on_settled = NULL;
    request_resume(req, req->after_get);
    return true;
}

static void answer(struct request *req, struct job *job)
{
    if (hand_back(req))
        return;

    pmix_status_t status = modex_publish(job);

    reply_put_job(req, job);
    reply_end_jobs(req);
    request_reply(req, status);
}

static void fail_all(struct wanted *wanted, unsigned with_flags, pmix_status_t status)
{
    for (struct list *node = list_first(&wanted->requests), *next; node; node = next) {
        struct request *req = CONTAINER_OF(node, struct request, waiting);

        next = list_next(&wanted->requests, node);
        if ((req->flags & with_flags) == with_flags && !hand_back(req))
            request_reply(req, status);
    }
}

/* Each waiting request that has all of `having` gains one set of flags and loses another. */
static void mark(struct wanted *wanted, unsigned having, unsigned gain, unsigned lose)
{
    for (struct list *node = list_first(&wanted->requests); node;
         node = list_next(&wanted->requests, node)) {
        struct request *req = CONTAINER_OF(node, struct request, waiting);

        if ((req->flags & having) == having)
            req->flags = (req->flags | gain) & ~lose;
    }
}

static void wanted_free(struct wanted *wanted)
{
    progress_cancel(&wanted->task);
    timer_stop(&wanted->retry);
    free(wanted);
}

static void on_fetched(struct upcall *fetch)
{
    struct wanted *wanted = CONTAINER_OF(fetch, struct wanted, upcall);
    pmix_status_t status = fetch->status;
    size_t nodes;

    if (!wanted->job) {
        wanted_free(wanted);
        return;
    }
    if (status == PMIX_SUCCESS)
        status = modex_take_blobs(&(struct procset){&wanted->proc, 1}, 0, fetch->data, fetch->size,
                                  &nodes);
    /* Slurm reports a rank that has nothing as PMIX_ERROR. */
    if (status == PMIX_ERROR || status == PMIX_ERR_NOT_SUPPORTED)
        status = PMIX_ERR_NOT_FOUND;
    if (status != PMIX_SUCCESS)
        fail_all(wanted, GET_ASKED, status);
    mark(wanted, GET_ASKED, GET_FETCHED, 0);
    schedule(wanted);
}

static void on_retry(struct timer *timer)
{
    struct wanted *wanted = CONTAINER_OF(timer, struct wanted, retry);

    mark(wanted, GET_FETCHED, 0, GET_ASKED | GET_FETCHED);
    schedule(wanted);
}

static void retry_later(struct wanted *wanted)
{
    wanted->retry_ms = wanted->retry_ms ? wanted->retry_ms * 2 : FIRST_RETRY_MS;
    if (wanted->retry_ms > LAST_RETRY_MS)
        wanted->retry_ms = LAST_RETRY_MS;
    if (timer_start(&wanted->retry, wanted->retry_ms, on_retry) != PMIX_SUCCESS)
        fail_all(wanted, GET_FETCHED, PMIX_ERR_NOMEM);
}

static void review(struct task *task)
{
    struct wanted *wanted = CONTAINER_OF(task, struct wanted, task);
    struct job *job = wanted->job;
    bool seen[ASK_LATER + 1] = {false};

    for (struct list *node = list_first(&wanted->requests), *next; node; node = next) {
        struct request *req = CONTAINER_OF(node, struct request, waiting);
        enum verdict verdict = judge(req, job, &wanted->proc);

        next = list_next(&wanted->requests, node);
        seen[verdict] = true;
        if (verdict == ANSWER)
            answer(req, job);
    }
    if (wanted->upcall.ticket)
        return;

    if (list_empty(&wanted->requests)) {
        map_remove(&job->wanted, &wanted->proc.rank, sizeof wanted->proc.rank);
        wanted_free(wanted);
        job_tidy(job);
    } else if (seen[ASK]) {
        void *ticket = upcall_begin(&wanted->upcall, on_fetched);

        mark(wanted, 0, GET_ASKED, 0);
        upcall_returned(ticket,
                        server.host.direct_modex(&wanted->proc, NULL, 0, upcall_modex, ticket));
    } else if (seen[ASK_LATER] && !wanted->retry.handle) {
        retry_later(wanted);
    }
}

static void on_settled(struct request *req)
{
    struct wanted *wanted = req->context;

    if (wanted->job && list_empty(&wanted->requests))
        schedule(wanted);
}

const struct wanted *get_wanted(const struct request *req)
{
    return req->on_settled == on_settled ? req->context : NULL;
}

static pmix_status_t enqueue(struct request *req, struct job *job, const pmix_proc_t *proc)
{
    struct wanted *wanted = map_get(&job->wanted, &proc->rank, sizeof proc->rank);

    if (!wanted) {
        wanted = calloc(1, sizeof *wanted);
        if (!wanted)
            return PMIX_ERR_NOMEM;
        wanted->job = job;
        wanted->proc = *proc;
        if (!map_put(&job->wanted, &wanted->proc.rank, sizeof proc->rank, wanted)) {
            free(wanted);
            return PMIX_ERR_NOMEM;
        }
    }
    list_append(&wanted->requests, &req->waiting);
    req->context = wanted;
    req->on_settled = on_settled;
    schedule(wanted);
    return PMIX_SUCCESS;
}

pmix_status_t get_await(struct request *req, pmix_proc_t proc)
{
    /* Reserved keys are the host's, and come with the job's data or not at all. */
    if ((req->key && PMIx_Check_reserved_key(req->key) && !(req->flags & GET_REFRESH)) ||
        (proc.rank >= PMIX_RANK_VALID && proc.rank != PMIX_RANK_UNDEF))
        proc.rank = PMIX_RANK_WILDCARD;
    /* A guest only looks. The host's own ranks are daemons, which commit nothing. */
    if (req->peer->guest || strcmp(proc.nspace, server.proc.nspace) == 0)
        req->flags |= GET_IMMEDIATE;
    if (!proc.nspace[0] || jobs_departed(proc.nspace))
        return PMIX_ERR_NOT_FOUND;

    struct job *job = jobs_obtain(proc.nspace);
    pmix_status_t status = PMIX_SUCCESS;
    if (!job)
        return PMIX_ERR_NOMEM;
    if (!peer_may_name(req->peer, job->name))
        status = PMIX_ERR_NOT_FOUND;
    else if (judge(req, job, &proc) == ANSWER)
        answer(req, job);
    else
        status = enqueue(req, job, &proc);
    job_tidy(job);
    return status;
}

pmix_status_t get_missing_jobs(struct request *req)
{
    struct job_fetch *fetch = req->state;

    req->key = NULL;
    req->after_get = get_missing_jobs;
    while (server.host.direct_modex && fetch->next < fetch->set.count) {
        pmix_proc_t proc = fetch->set.procs[fetch->next];
        const struct job *job = jobs_find(proc.nspace);

        fetch->next = procset_next_nspace(&fetch->set, fetch->next);
        proc.rank = PMIX_RANK_WILDCARD;
        req->flags = 0;
        if (!(job && job->data) && get_await(req, proc) == PMIX_SUCCESS)
            return PMIX_SUCCESS;
    }
    req->flags = 0;
    return fetch->then(req);
}

pmix_status_t on_get(struct request *req)
{
    pmix_proc_t proc = {0};

    request_get_holdings(req);
    get_item(&req->in, PMIX_PROC, &proc);
    req->key = get_str(&req->in);
    req->flags = get_uint(&req->in) & (GET_IMMEDIATE | GET_REFRESH | GET_PATIENT);
    /* A host waits only if it asks to: mpirun probes with a blocking Get, on the very thread that
     * would have to serve the direct modex. */
    if (req->peer == server.host_peer && !req->flags)
        req->flags = GET_IMMEDIATE;
    request_set_timeout(req, get_bounded(&req->in, (uint64_t)INT32_MAX * 1000));
    if (req->in.error != PMIX_SUCCESS)
        return req->in.error;
    if (group_resolve(req->peer, &proc)) { /* an empty name, and whom the client should look up */
        put_str(&req->reply.out, "");
        put_item(&req->reply.out, PMIX_PROC, &proc);
    }
    return reply_live_value(req, &proc) ? PMIX_OPERATION_SUCCEEDED : get_await(req, proc);
}

static void wake_all(struct job *job)
{
    size_t cursor = 0;

    for (struct wanted *wanted; (wanted = map_next(&job->wanted, &cursor));)
        schedule(wanted);
}

void gets_wake(struct job *job, pmix_rank_t rank)
{
    const pmix_rank_t ranks[] = {rank, PMIX_RANK_UNDEF};

    if (rank == PMIX_RANK_UNDEF)
        wake_all(job);
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        struct wanted *wanted = map_get(&job->wanted, &ranks[i], sizeof rank);

        if (wanted)
            schedule(wanted);
    }
}

static void on_member_gone(struct member *member)
{
    gets_wake(member->job, member->rank);
}

static void orphan(void *value)
{
    struct wanted *wanted = value;

    wanted->job = NULL;
    fail_all(wanted, 0, PMIX_ERR_NOT_FOUND);
    progress_cancel(&wanted->task);
    timer_stop(&wanted->retry);
    if (!wanted->upcall.ticket)
        free(wanted);
}

static void on_job_removed(struct job *job)
{
    map_free(&job->wanted, orphan);
}

const struct chapter get_chapter = {
    .member_gone = on_member_gone,
    .job_changed = wake_all,
    .job_removed = on_job_removed,
};
