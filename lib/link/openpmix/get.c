/* A fence brings no values, so each peer's are fetched when they are first wanted, all at once, and
 * kept until the next fence. A server waits two seconds for a key, and for a rank that has yet to
 * commit, and then says only that time is up. Our rule for a missing key (docs/clients.md) needs to
 * know which of the two it was, so there are two questions:
 *
 *   Asked for     Reply                                        Next
 *   either        has the key                                  found
 *   the record    lacks it, and the Get is not one to wait     not found
 *   the record    lacks it, or there is none                   the key
 *   the key       none, and the Get has time left              the key
 *   the key       time is up, and the rank has not committed   the record
 *   the key       none                                         not found */
#include "link/openpmix/get.h"

#include "link/openpmix/ahead.h"
#include "link/openpmix/commit.h"
#include "link/openpmix/facts.h"
#include "link/openpmix/group.h"
#include "link/openpmix/job_data.h"
#include "openpmix/values.h"
#include "store/job.h"
#include "store/qualified.h"

#include <pmix.h>
#include <string.h>

enum {
    SHORTEST_TIMEOUT_MS = 900, /* a second, by a coarse timer */
    LATER_COMMIT_MS = LIMIT_LATER_COMMIT_SECONDS * 1000,
    /* A server says "not found" to a waiting Get when the rank commits without the key. But where
     * the key can never come it says so at once, and asking on would spin. */
    PROMPT_MS = 10,
    MOST_PROMPT_MISSES = 3,
};

struct get_state {
    uint64_t until;    /* by now_ms(), or 0 */
    uint64_t asked_at; /* likewise */
    uint64_t fences;   /* the job's count at that time */
    unsigned prompt_misses;
    bool tries_each_rank; /* the Get names none, and its `proc` is the one at hand */
    bool refreshes;       /* the question has the server fetch the values anew */
    bool has_refreshed;   /* that has been tried */
};

static pmix_status_t ask_for_record(struct pending_call *call);
static pmix_status_t ask_for_key(struct pending_call *call);
static pmix_status_t take_key(struct pending_call *call, struct openpmix_reader *in);

bool get_read_record(struct openpmix_reader *in, const char *nspace, pmix_rank_t rank,
                     struct writer *record)
{
    bool is_there = false;

    while (openpmix_more(in)) {
        struct openpmix_reader blob = openpmix_open_blob(in);
        pmix_proc_t owner = {0};

        openpmix_get_one(&blob, PMIX_PROC, &owner);
        if (owner.rank == rank && strcmp(owner.nspace, nspace) == 0) {
            openpmix_get_record(&blob, PMIX_GLOBAL, record);
            is_there = true;
        }
        openpmix_close(in, &blob);
    }
    return is_there && in->error == PMIX_SUCCESS;
}

pmix_status_t get_give_entry(struct pending_call *call, const struct kv_entry *entry)
{
    struct arena *arena = &call->reply.arena;
    pmix_value_t *value = arena_own(arena, PMIX_VALUE, PMIx_Value_create(1), 1);
    struct reader in = reader_of(entry->value, entry->size);

    if (!value)
        return PMIX_ERR_NOMEM;
    get_value(&in, value);
    call->reply.results.get.value = value;
    return in.error;
}

/* The caller looks in the job. It also gets the value itself, if that is a rank's: another thread's
 * fence may empty the cache before it looks. */
static pmix_status_t conclude(struct pending_call *call, const struct known_job *job)
{
    const struct get_args *get = &call->args.get;
    struct kv_entry entry;

    known_job_attach(call, job, &call->reply.results.get.jobs, 1);
    if (get->key && kv_stack_find(&job->values, get->proc.rank, get->key, &entry))
        return get_give_entry(call, &entry);
    return PMIX_SUCCESS;
}

static bool has_key(const struct known_job *job, const struct get_args *get)
{
    struct kv_entry entry;

    return get->key && kv_stack_find(&job->values, get->proc.rank, get->key, &entry);
}

/* Open MPI asks for these to learn which transports a peer lacks. */
static bool names_a_transport(const char *key)
{
    return strncmp(key, "btl.", 4) == 0 || strncmp(key, "mtl.", 4) == 0 ||
           strncmp(key, "pml.", 4) == 0;
}

static bool wants_what_is_there(const struct get_args *get)
{
    return get->flags & GET_IMMEDIATE || (get->key && PMIx_Check_reserved_key(get->key));
}

/* Once the rank has committed. */
static bool waits_for_later_commit(const struct get_args *get)
{
    /* No server can be asked for a qualified key. */
    if (!get->key || key_is_qualified(get->key) || wants_what_is_there(get))
        return false;
    if (get->flags & GET_PATIENT)
        return true;
    return !(get->flags & GET_REFRESH) && !names_a_transport(get->key);
}

static bool is_on_this_node(const struct known_job *job, pmix_rank_t rank)
{
    return job->data && job_node_of(job->data, rank) == job_this_node(job->data);
}

static bool must_refresh(const struct pending_call *call, const struct known_job *job)
{
    const struct get_args *get = &call->args.get;
    const struct get_state *state = call->state;

    if (state->has_refreshed || is_on_this_node(job, get->proc.rank))
        return false;
    if (get->key && PMIx_Check_reserved_key(get->key))
        return false;
    if (get->flags & GET_REFRESH)
        return true;
    return job->fences > 0 && call->link->host.keeps_old_far_values &&
           !known_job_has_record(job, get->proc.rank);
}

static pmix_status_t ask(struct pending_call *call, const char *key, reply_fn *take)
{
    const struct get_args *get = &call->args.get;
    const struct known_job *job = known_job_ensure(call->link, get->proc.nspace);
    struct get_state *state = call->state;
    union args args = {.get = {.proc = get->proc, .key = key}};

    if (!job)
        return PMIX_ERR_NOMEM;
    state->asked_at = now_ms();
    state->fences = job->fences;
    state->refreshes = must_refresh(call, job);
    if (state->refreshes)
        args.get.flags = GET_REFRESH;
    else if (wants_what_is_there(get))
        args.get.flags = GET_IMMEDIATE;
    if (state->until && state->asked_at >= state->until)
        return PMIX_ERR_TIMEOUT;
    if (state->until)
        args.get.timeout_ms = state->until - state->asked_at;
    else if (take == take_key) /* a host would wait for ever */
        args.get.timeout_ms = LATER_COMMIT_MS;
    return pending_ask(call, CMD_GET, &args, take);
}

/* The record without the mark that commit.c adds. */
static pmix_status_t keep_record(struct pending_call *call, struct known_job *job,
                                 const struct writer *record)
{
    struct reader in = reader_of(record->buf.bytes, record->buf.size);
    struct writer kept = {0};
    struct kv_entry entry;

    while (get_entry(&in, &entry)) {
        if (strcmp(entry.key, KEY_COMMITTED) != 0)
            put_entry(&kept, &entry);
    }

    pmix_status_t status = kept.error;
    if (status == PMIX_SUCCESS)
        status = known_job_add_record(call->link, job, call->args.get.proc.rank, &kept.buf);
    buf_free(&kept.buf);
    return status;
}

pmix_status_t get_read_values(struct pending_call *call, struct known_job *job,
                              struct openpmix_reader *in)
{
    const pmix_proc_t *proc = &call->args.get.proc;
    struct writer record = {0};
    pmix_status_t status = reply_status(in);

    if (status != PMIX_SUCCESS)
        return status;
    status = PMIX_ERR_NOT_FOUND;
    if (get_read_record(in, proc->nspace, proc->rank, &record))
        status = keep_record(call, job, &record);
    buf_free(&record.buf);
    if (in->error != PMIX_SUCCESS)
        return in->error;
    return status;
}

static bool is_a_miss(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_ERR_NOT_FOUND || status == PMIX_ERR_TIMEOUT;
}

static bool is_self(const struct openpmix_link *link, const pmix_proc_t *proc)
{
    return proc->rank == link->self.rank && strcmp(proc->nspace, link->self.nspace) == 0;
}

/* Not every release can be asked for the key of any rank. */
static pmix_status_t try_ranks_from(struct pending_call *call, const struct known_job *job,
                                    pmix_rank_t first)
{
    struct get_args *get = &call->args.get;
    struct get_state *state = call->state;
    uint32_t size = known_job_size(call->link, job);

    state->tries_each_rank = true;
    state->has_refreshed = false;
    get->flags |= GET_IMMEDIATE;
    for (get->proc.rank = first; get->proc.rank < size; get->proc.rank++) {
        if (!is_self(call->link, &get->proc))
            return ask_for_record(call);
    }
    return conclude(call, job);
}

static pmix_status_t after_record(struct pending_call *call, const struct known_job *job,
                                  pmix_status_t status)
{
    const struct get_args *get = &call->args.get;
    const struct get_state *state = call->state;

    if (state->tries_each_rank)
        return try_ranks_from(call, job, get->proc.rank + 1);
    if (wants_what_is_there(get))
        return conclude(call, job);
    if (status == PMIX_SUCCESS && !waits_for_later_commit(get))
        return conclude(call, job);
    if (get->key && !key_is_qualified(get->key))
        return ask_for_key(call);
    if (status == PMIX_ERR_TIMEOUT && job->fences == 0)
        return ask_for_record(call);
    return conclude(call, job);
}

static pmix_status_t after_key(struct pending_call *call, const struct known_job *job,
                               pmix_status_t status)
{
    const struct get_args *get = &call->args.get;
    struct get_state *state = call->state;

    if (now_ms() - state->asked_at < PROMPT_MS)
        state->prompt_misses++;
    else
        state->prompt_misses = 0;
    if (state->prompt_misses == MOST_PROMPT_MISSES)
        return conclude(call, job);
    if (get->flags & GET_PATIENT)
        return ask_for_key(call);
    if (status == PMIX_ERR_TIMEOUT && job->fences == 0 &&
        !known_job_has_record(job, get->proc.rank))
        return ask_for_record(call);
    return conclude(call, job);
}

typedef pmix_status_t miss_fn(struct pending_call *call, const struct known_job *job,
                              pmix_status_t status);

static pmix_status_t take_values(struct pending_call *call, struct openpmix_reader *in,
                                 miss_fn *after_miss)
{
    struct known_job *job = known_job_ensure(call->link, call->args.get.proc.nspace);
    struct get_state *state = call->state;

    if (!job)
        return PMIX_ERR_NOMEM;
    /* They may be from before a fence that has ended meanwhile. */
    if (job->fences != state->fences) {
        state->has_refreshed = false;
        return ask_for_record(call);
    }

    pmix_status_t status = get_read_values(call, job, in);
    if (in->error != PMIX_SUCCESS)
        return in->error;
    state->has_refreshed |= state->refreshes;
    /* A rank of this node cannot be refreshed, and the host may be unable to. */
    if (status != PMIX_SUCCESS && state->refreshes)
        return ask_for_record(call);
    if (status == PMIX_SUCCESS && has_key(job, &call->args.get))
        return conclude(call, job);
    /* PRRTE's word for it. */
    if (status == PMIX_ERROR && now_ms() - state->asked_at >= SHORTEST_TIMEOUT_MS)
        status = PMIX_ERR_TIMEOUT;
    /* Flux cannot fetch from another node, so asking again would not help. */
    if (status == PMIX_ERR_NOT_IMPLEMENTED)
        return PMIX_ERR_NOT_FOUND;
    if (!is_a_miss(status))
        return status;
    return after_miss(call, job, status);
}

static pmix_status_t take_record(struct pending_call *call, struct openpmix_reader *in)
{
    return take_values(call, in, after_record);
}

static pmix_status_t take_key(struct pending_call *call, struct openpmix_reader *in)
{
    return take_values(call, in, after_key);
}

static pmix_status_t ask_for_key(struct pending_call *call)
{
    return ask(call, call->args.get.key, take_key);
}

/* Any key that the rank has brings all its values. So does none, except from 3.2. */
static pmix_status_t ask_for_record(struct pending_call *call)
{
    const struct get_args *get = &call->args.get;
    bool is_own_job = strcmp(get->proc.nspace, call->link->self.nspace) == 0;

    if (!release_is_before(call->link, 4))
        return ask(call, NULL, take_record);
    if (is_own_job || !get->key)
        return ask(call, KEY_COMMITTED, take_record);
    return ask(call, get->key, take_record);
}

static bool is_in_job_data(const struct known_job *job, const struct get_args *get)
{
    struct job_query query = job_query_of(get->key, get->proc.rank, PMIX_RANK_UNDEF);
    pmix_value_t value;

    if (!job->data || job_get(job->data, &query, &value) != PMIX_SUCCESS)
        return false;
    PMIx_Value_destruct(&value);
    return true;
}

/* Whether a rank that is not the caller could have put the key. */
static bool concerns_a_peer(struct openpmix_link *link, const struct known_job *job,
                            const struct get_args *get)
{
    pmix_rank_t rank = get->proc.rank;
    uint32_t size = known_job_size(link, job);

    if (rank >= LIMIT_RANKS || (size > 0 && rank >= size))
        return false;
    if (is_self(link, &get->proc))
        return false;
    if (!get->key || !PMIx_Check_reserved_key(get->key))
        return true;
    /* Open MPI puts reserved keys, and looks for many that nobody has. */
    return job->fences > 0 && !known_job_has_record(job, rank) && !is_in_job_data(job, get);
}

static pmix_status_t look_among_values(struct pending_call *call)
{
    struct openpmix_link *link = call->link;
    const struct get_args *get = &call->args.get;
    struct known_job *job = known_job_ensure(link, get->proc.nspace);

    if (!job)
        return PMIX_ERR_NOMEM;
    if (has_key(job, get) && !(get->flags & GET_REFRESH))
        return conclude(call, job);
    if (get->proc.rank == PMIX_RANK_UNDEF && get->key && !PMIx_Check_reserved_key(get->key) &&
        !is_in_job_data(job, get))
        return try_ranks_from(call, job, 0);
    if (!concerns_a_peer(link, job, get))
        return conclude(call, job);
    ahead_of(link, job, get->proc.rank);
    return ask_for_record(call);
}

static bool asks_for_job_data(const struct get_args *get)
{
    return !get->key || PMIx_Check_reserved_key(get->key) || get->proc.rank == PMIX_RANK_WILDCARD;
}

pmix_status_t get_begin(struct pending_call *call)
{
    struct openpmix_link *link = call->link;
    const struct get_args *get = &call->args.get;
    const struct known_job *job = known_job_find(link, get->proc.nspace);
    struct get_state *state = arena_alloc(&call->reply.arena, 1, sizeof *state);

    if (!state)
        return call->reply.arena.error;
    call->state = state;
    if (get->timeout_ms > 0)
        state->until = now_ms() + get->timeout_ms;

    if (group_has_answer(call))
        return group_answer_get(call);
    if (job && job->data)
        return look_among_values(call);
    if (strcmp(get->proc.nspace, link->self.nspace) != 0)
        return job_data_fetch(call, get->proc.nspace, get->flags, look_among_values);
    if (asks_for_job_data(get))
        return facts_get(call, look_among_values);
    return look_among_values(call);
}
