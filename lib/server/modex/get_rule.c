/* A rank *owes* its first commit until it has committed, or has been through a fence with the
 * asker. The rule is the same for ranks of this node and of others:
 *
 *   The key is missing, and                  The Get
 *   the rank is gone, or is the asker        is answered
 *   the caller has said how long it waits    waits that long
 *   the rank owes its first commit           waits for that
 *   otherwise                                waits a short time, its *grace*, for a later commit
 *
 * PMIX_RANK_UNDEF stands for all other ranks of the job. A Get of a remote rank is never answered
 * without the key before the host has been asked, however long that takes. */
#include "server/modex/get_rule.h"

#include "server/core/access.h"
#include "server/core/quirks.h"
#include "server/modex/commit.h"
#include "server/modex/fence_history.h"

#include <string.h>

static const struct get_verdict ANSWER = {.answer = true};
static const struct get_verdict WAIT = {0};

/* PMI has one space of keys, so its Get looks through ranks that need not have the key. */
static bool is_search(const struct get_question *get)
{
    return get->timeout_ms && !(get->flags & GET_PATIENT);
}

/* Open MPI learns which transports a peer lacks by asking for their keys, with no directive. It
 * commits them all at once, so a grace would only hold up its start, for each such peer. */
static bool is_open_mpi_key(const char *key)
{
    static const char *const frameworks[] = {"btl.", "mtl.", "pml."};

    for (size_t i = 0; i < COUNT_OF(frameworks); i++) {
        if (strncmp(key, frameworks[i], strlen(frameworks[i])) == 0)
            return true;
    }
    return false;
}

bool get_requires_key(const struct get_question *get)
{
    if (!get->key || get->proc.rank == PMIX_RANK_WILDCARD || is_search(get))
        return false;
    return get->flags & GET_PATIENT || !is_open_mpi_key(get->key);
}

/* The Standard ends a refresh with what it has fetched. */
static bool first_commit_decides(const struct get_question *get)
{
    return !get_requires_key(get) || get->flags & GET_REFRESH;
}

static bool has_committed(const struct job *job, pmix_rank_t rank)
{
    const struct local_client *client = job_client(job, rank);
    struct kv_record record;

    if (client)
        return client->version > 0;
    return kv_stack_record(&job->stack, rank, &record);
}

static bool owes_commit(const struct get_question *get, const struct job *job, pmix_rank_t rank)
{
    pmix_proc_t proc;

    if (has_committed(job, rank))
        return false;
    PMIx_Load_procid(&proc, job->name, rank);
    return !fence_history_has(&get->asker->proc, &proc);
}

static struct get_verdict judge_grace(const struct get_question *get)
{
    if (get->grace_over)
        return ANSWER;
    return (struct get_verdict){.grace = true};
}

/* For a rank that lives, and of which we have seen no such key. */
static struct get_verdict judge_missing(const struct get_question *get, const struct job *job)
{
    if (get->flags & GET_PATIENT || owes_commit(get, job, get->proc.rank))
        return WAIT;
    if (has_committed(job, get->proc.rank) && first_commit_decides(get))
        return ANSWER;
    return judge_grace(get);
}

static struct get_verdict judge_local(const struct get_question *get, const struct job *job)
{
    const struct local_client *client = job_client(job, get->proc.rank);

    if (!get->key)
        return ANSWER;
    if (!client)
        return WAIT;
    if (local_client_gone(client))
        return ANSWER;
    if (client->version > 0 && kv_table_find(&client->table, get->key)) {
        /* A commit is seen whole or not at all. */
        if (client->mid_commit)
            return WAIT;
        return ANSWER;
    }
    if (client == get->asker->client && !(get->flags & GET_PATIENT))
        return ANSWER;
    return judge_missing(get, job);
}

static bool is_at_hand(const struct get_question *get, const struct job *job)
{
    struct kv_entry entry;

    if (get->proc.rank == PMIX_RANK_WILDCARD)
        return job->data;
    if (!get->key)
        return has_committed(job, get->proc.rank);
    return kv_stack_find(&job->stack, get->proc.rank, get->key, &entry);
}

static struct get_verdict judge_remote(const struct get_question *get, const struct job *job)
{
    bool at_hand = is_at_hand(get, job);
    bool patient = get->flags & GET_PATIENT;

    if (at_hand && (get->fetched || !(get->flags & GET_REFRESH)))
        return ANSWER;
    if (!server.host.direct_modex || quirks_forbid_modex(&get->proc)) {
        /* Only a collecting fence could bring it. */
        if (patient && !at_hand)
            return WAIT;
        return ANSWER;
    }

    struct get_verdict verdict = {.answer = !patient};
    if (get->proc.rank != PMIX_RANK_WILDCARD)
        verdict = judge_missing(get, job);
    verdict.brief = get_requires_key(get) && (verdict.answer || verdict.grace);
    if (!get->fetched)
        verdict.answer = false;
    verdict.fetch = !verdict.answer;
    return verdict;
}

/* No rank comes to owe again, so each call goes on where the last one stopped. */
static bool any_rank_owes(struct get_question *get, const struct job *job)
{
    uint32_t size = job_rank_count(job);

    if (job->fenced && strcmp(job->name, get->asker->proc.nspace) == 0)
        return false;
    if (size == 0)
        size = job->local_count;
    for (; get->first_owing < size; get->first_owing++) {
        const struct local_client *client = job_client(job, get->first_owing);

        if (client && (client == get->asker->client || local_client_gone(client)))
            continue;
        if (owes_commit(get, job, get->first_owing))
            return true;
    }
    return false;
}

static struct get_verdict judge_any_rank(struct get_question *get, struct job *job)
{
    /* If publishing fails, so does the answer. */
    if (modex_publish(job) != PMIX_SUCCESS || !get->key || is_at_hand(get, job))
        return ANSWER;
    if (get->flags & GET_PATIENT)
        return WAIT;

    bool all_local = job_rank_count(job) == job->local_count;
    if (!job->registered || (all_local && !job_has_other(job, get->asker->client)))
        return ANSWER;
    if (any_rank_owes(get, job))
        return WAIT;
    return judge_grace(get);
}

static bool is_in_job_data(const struct get_question *get, const struct job *job)
{
    pmix_value_t value;

    if (!get->key || job_datum(job, get->proc.rank, get->key, &value) != PMIX_SUCCESS)
        return false;
    PMIx_Value_destruct(&value);
    return true;
}

pmix_status_t get_open_job(struct get_question *get, struct job **job)
{
    pmix_proc_t *proc = &get->proc;

    /* Reserved keys are the host's, and come with the job's data or not at all. */
    if (get->key && PMIx_Check_reserved_key(get->key) && !(get->flags & GET_REFRESH))
        proc->rank = PMIX_RANK_WILDCARD;
    if (proc->rank >= PMIX_RANK_VALID && proc->rank != PMIX_RANK_UNDEF)
        proc->rank = PMIX_RANK_WILDCARD;
    /* A read-only tool only looks. The host's own ranks are daemons, which commit nothing. */
    if (get->asker->read_only || strcmp(proc->nspace, server.proc.nspace) == 0)
        get->flags |= GET_IMMEDIATE;
    if (!proc->nspace[0] || jobs_departed(proc->nspace))
        return PMIX_ERR_NOT_FOUND;

    *job = jobs_obtain(proc->nspace);
    if (!*job)
        return PMIX_ERR_NOMEM;
    if (!peer_may_name(get->asker, proc->nspace)) {
        job_tidy(*job);
        return PMIX_ERR_NOT_FOUND;
    }
    return PMIX_SUCCESS;
}

struct get_verdict get_judge(struct get_question *get, struct job *job)
{
    if (get->flags & GET_IMMEDIATE)
        return ANSWER;
    if (!job->registered && job->clients.count)
        return WAIT;
    if (get->proc.rank == PMIX_RANK_WILDCARD) {
        if (job->registered)
            return ANSWER;
        return judge_remote(get, job);
    }
    if (is_in_job_data(get, job))
        return ANSWER;
    if (get->proc.rank == PMIX_RANK_UNDEF)
        return judge_any_rank(get, job);

    switch (job_place(job, get->proc.rank)) {
    case PLACE_HERE:
        return judge_local(get, job);
    case PLACE_ELSEWHERE:
        return judge_remote(get, job);
    case PLACE_UNKNOWN:
        return WAIT;
    default:
        return ANSWER;
    }
}
