/* The jobs in the cache, and their segments. A rank's own job stays until Finalize. The others make
 * room for each other, and only what this process has stored for them outlasts that. */
#include "client/data/cache.h"

#include "base/limits.h"
#include "base/readers.h"
#include "runtime/self.h"

#include <assert.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

static struct readers readers = READERS_INITIALIZER;
static struct map jobs;
static struct cached_job *own_job; /* a rank's: found without hashing */
static struct list others;         /* least lately updated first */
static size_t other_count;

static void stored_rank_free(void *value)
{
    struct stored_rank *stored = value;

    kv_table_free(&stored->table);
    free(stored);
}

static void drop_segments(struct cached_job *job)
{
    segment_unref(job->data);
    job->data = NULL;
    kv_stack_free(&job->stack);
    job->is_whole = false;
    job->generation = 0;
    if (!list_empty(&job->node)) {
        assert(other_count > 0);
        other_count--;
        list_remove(&job->node);
    }
}

static void cached_job_free(void *value)
{
    struct cached_job *job = value;

    if (job == own_job)
        own_job = NULL;
    drop_segments(job);
    map_free(&job->stored, stored_rank_free);
    free(job);
}

static void clear(void)
{
    readers_exclude(&readers);
    map_free(&jobs, cached_job_free);
    readers_admit(&readers);
}

static struct cached_job *find_job(const char *name)
{
    if (own_job && strcmp(name, own_job->name) == 0)
        return own_job;
    return map_get(&jobs, name, strlen(name));
}

/* NULL if memory is short. */
static struct cached_job *find_or_add_job(const char *name)
{
    static struct cleanup cleanup = {.after_thread = clear};
    struct cached_job *job = find_job(name);

    if (job)
        return job;
    self_add_cleanup(&cleanup);
    job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    PMIx_Load_nspace(job->name, name);
    if (!map_put(&jobs, job->name, strlen(job->name), job)) {
        free(job);
        return NULL;
    }
    if (!self_ready() && !own_job) /* it comes first, with Init */
        own_job = job;
    return job;
}

static void trim_others_to(size_t most)
{
    while (other_count > most) {
        struct cached_job *job = LIST_FIRST_ITEM(&others, struct cached_job, node);

        drop_segments(job);
        if (job->stored.count == 0)
            cached_job_free(map_remove(&jobs, job->name, strlen(job->name)));
    }
}

static void trim(void)
{
    /* The host may end and register jobs at any time, so it keeps none of their segments. */
    if (self.role == ROLE_HOST)
        trim_others_to(0);
    else
        trim_others_to(LIMIT_CACHED_JOBS);
}

pmix_status_t cache_lookup(const struct cache_query *lookup, pmix_value_t *value, bool *job_known)
{
    struct stripe *stripe = readers_enter(&readers);
    const struct cached_job *job = find_job(lookup->nspace);
    pmix_status_t status = lookup_value(job, lookup, value);

    *job_known = job && job->data;
    readers_leave(stripe);
    return status;
}

bool cache_has_committed(const struct cache_query *lookup)
{
    struct stripe *stripe = readers_enter(&readers);
    bool found = lookup_is_committed(find_job(lookup->nspace), lookup);

    readers_leave(stripe);
    return found;
}

pmix_status_t cache_lookup_current(const struct cache_query *lookup, uint64_t generation,
                                   pmix_value_t *value)
{
    struct stripe *stripe = readers_enter(&readers);
    const struct cached_job *job = find_job(lookup->nspace);
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    if (job && job->generation != 0 && job->generation == generation)
        status = lookup_value(job, lookup, value);
    else if (job && lookup->query.key)
        status = lookup_stored(job, lookup, value);
    readers_leave(stripe);
    return status;
}

/* If memory runs short the list is, and the server merely sends more. */
static void list_segments_of(const struct cached_job *job, struct buf *ids)
{
    if (job->data)
        buf_append(ids, &job->data->id, sizeof(uint64_t));
    for (size_t level = 0; level < job->stack.depth; level++)
        buf_append(ids, &job->stack.segments[level]->id, sizeof(uint64_t));
}

struct segment_ids cache_list_segments(struct procs procs, struct buf *memory)
{
    if (!self_ready()) /* in a forked child the lock may be held for ever */
        return (struct segment_ids){0};
    if (!procs.items || procs.count == 0)
        procs = (struct procs){&self.proc, 1};

    struct stripe *stripe = readers_enter(&readers);
    for (size_t i = 0; i < procs.count; i++) {
        const char *nspace = procs.items[i].nspace;

        if (i > 0 && strcmp(nspace, procs.items[i - 1].nspace) == 0)
            continue;

        const struct cached_job *job = find_job(nspace);
        if (job)
            list_segments_of(job, memory);
    }
    readers_leave(stripe);
    return (struct segment_ids){(const void *)memory->bytes, memory->size / sizeof(uint64_t)};
}

static struct segment *find_segment(const struct cached_job *job, uint64_t id)
{
    if (job->data && job->data->id == id)
        return job->data;
    for (size_t level = 0; level < job->stack.depth; level++) {
        if (job->stack.segments[level]->id == id)
            return job->stack.segments[level];
    }
    return NULL;
}

/* A reference to the segment that a reply brings, or to the job's own with that id. NULL if there
 * is neither. */
static struct segment *resolve_segment(const struct cached_job *job, struct segment_ref ref,
                                       bool (*is_valid)(const struct segment *))
{
    if (ref.segment)
        return segment_ref(ref.segment);

    struct segment *segment = find_segment(job, ref.id);
    if (!segment || !is_valid(segment)) /* the id may be that of the other kind of segment */
        return NULL;
    return segment_ref(segment);
}

static bool update_is_valid(const struct job_ref *update)
{
    if (update->data.segment && !job_segment_valid(update->data.segment))
        return false;
    for (size_t level = 0; level < update->depth; level++) {
        const struct segment *segment = update->stack[level].segment;

        if (segment && !kv_segment_valid(segment))
            return false;
    }
    return true;
}

static uint64_t newest_id(const struct segment *data, const struct kv_stack *stack)
{
    uint64_t newest = 0;

    if (stack->depth > 0)
        newest = stack->segments[stack->depth - 1]->id;
    if (data && data->id > newest)
        newest = data->id;
    return newest;
}

static void replace_segments(struct cached_job *job, const struct job_ref *update)
{
    struct segment *data = resolve_segment(job, update->data, job_segment_valid);
    struct kv_stack stack = {0};

    while (stack.depth < update->depth) {
        struct segment *segment =
            resolve_segment(job, update->stack[stack.depth], kv_segment_valid);

        /* It was dropped here since the request. Keep those below: the next miss gets the rest. */
        if (!segment)
            break;
        stack.segments[stack.depth++] = segment;
    }

    /* Two threads may take their replies out of order. */
    if (newest_id(data, &stack) < newest_id(job->data, &job->stack)) {
        segment_unref(data);
        kv_stack_free(&stack);
        return;
    }
    drop_segments(job);
    job->data = data;
    job->stack = stack;
    job->is_whole = stack.depth == update->depth && (data || update->data.id == 0);
}

static pmix_status_t update_locked(struct job_refs updates)
{
    for (size_t i = 0; i < updates.count; i++) {
        const struct job_ref *update = &updates.items[i];

        if (!update_is_valid(update))
            return PMIX_ERR_UNPACK_FAILURE;

        struct cached_job *job = find_or_add_job(update->nspace);
        if (!job)
            return PMIX_ERR_NOMEM;
        replace_segments(job, update);
        if (job != own_job && list_empty(&job->node)) {
            list_append(&others, &job->node);
            other_count++;
        }
    }
    return PMIX_SUCCESS;
}

pmix_status_t cache_update(struct job_refs updates)
{
    if (updates.count == 0) /* as after most barriers, so no reader need wait */
        return PMIX_SUCCESS;

    readers_exclude(&readers);
    pmix_status_t status = update_locked(updates);
    trim();
    readers_admit(&readers);
    return status;
}

pmix_status_t cache_update_and_lookup(struct job_refs updates, uint64_t generation,
                                      const struct cache_query *lookup, pmix_value_t *value)
{
    readers_exclude(&readers);
    pmix_status_t status = update_locked(updates);
    struct cached_job *job = find_job(lookup->nspace);

    if (status == PMIX_SUCCESS && job && job->is_whole)
        job->generation = generation;
    if (status == PMIX_SUCCESS)
        status = lookup_value(job, lookup, value);
    trim();
    readers_admit(&readers);
    return status;
}

struct segment *cache_job_data(const char *nspace)
{
    struct stripe *stripe = readers_enter(&readers);
    const struct cached_job *job = find_job(nspace);
    struct segment *data = NULL;

    if (job)
        data = segment_ref(job->data);
    readers_leave(stripe);
    return data;
}

static pmix_status_t store_locked(const pmix_proc_t *proc, const struct kv_entry *entry)
{
    struct cached_job *job = find_or_add_job(proc->nspace);

    if (!job)
        return PMIX_ERR_NOMEM;

    struct stored_rank *stored =
        map_ensure(&job->stored, &proc->rank, sizeof proc->rank, sizeof *stored);
    if (!stored)
        return PMIX_ERR_NOMEM;
    return kv_table_set(&stored->table, entry);
}

pmix_status_t cache_store(const pmix_proc_t *proc, const struct kv_entry *entry)
{
    readers_exclude(&readers);
    pmix_status_t status = store_locked(proc, entry);
    readers_admit(&readers);
    return status;
}

void cache_forget_others(void)
{
    readers_exclude(&readers);
    trim_others_to(0);
    readers_admit(&readers);
}
