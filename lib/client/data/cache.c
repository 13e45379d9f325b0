#include "client/data/cache.h"

#include "base/limits.h"
#include "base/readers.h"
#include "runtime/self.h"

#include <stdlib.h>
#include <string.h>

struct stored {
    pmix_rank_t rank;
    struct kv_table table;
};

struct cached_job {
    pmix_nspace_t name;
    struct segment *data; /* or NULL */
    struct kv_stack stack;
    struct map stored; /* by rank */
    struct list node;  /* in `others`, while it has segments */
};

static struct readers readers = READERS_INITIALIZER;
static struct map jobs;
static struct cached_job *first_job; /* in a client, its own: found without hashing */
static struct list others;           /* least lately updated first */
static size_t other_count;

static void stored_free(void *value)
{
    kv_table_free(&((struct stored *)value)->table);
    free(value);
}

static void drop_segments(struct cached_job *job)
{
    segment_unref(job->data);
    job->data = NULL;
    kv_stack_free(&job->stack);
    other_count -= !list_empty(&job->node);
    list_remove(&job->node);
}

static void job_free(void *value)
{
    struct cached_job *job = value;

    if (job == first_job)
        first_job = NULL;
    drop_segments(job);
    map_free(&job->stored, stored_free);
    free(job);
}

static void clear(void)
{
    readers_exclude(&readers);
    map_free(&jobs, job_free);
    readers_admit(&readers);
}

static struct cached_job *find(const char *name)
{
    if (first_job && strcmp(name, first_job->name) == 0)
        return first_job;
    return map_get(&jobs, name, strlen(name));
}

static struct cached_job *obtain(const char *name)
{
    static struct cleanup cleanup = {.after_thread = clear};
    struct cached_job *job = find(name);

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
    if (!self_ready() && !first_job) /* it comes first, with Init */
        first_job = job;
    return job;
}

static void trim_others(size_t most)
{
    while (other_count > most) {
        struct cached_job *job = CONTAINER_OF(list_first(&others), struct cached_job, node);

        drop_segments(job);
        if (!job->stored.count)
            job_free(map_remove(&jobs, job->name, strlen(job->name)));
    }
}

/* The host may end and register jobs at any time, so it keeps none of their segments. */
static void trim(void)
{
    trim_others(self.role == ROLE_HOST ? 0 : LIMIT_CACHED_JOBS);
}

static pmix_status_t decode(const struct kv_entry *entry, bool own, pmix_value_t *value)
{
    struct reader in = reader_of(entry->value, entry->size);

    if (entry->size == 0)
        return PMIX_ERR_EXISTS_OUTSIDE_SCOPE;
    in.own_pointers = own;
    get_value(&in, value);
    if (in.error != PMIX_SUCCESS)
        PMIx_Value_destruct(value);
    return in.error;
}

/* PMIX_GLOBAL is PMIX_LOCAL | PMIX_REMOTE, and PMIX_INTERNAL is a bit of its own. */
static bool in_scope(const struct lookup *lookup, const struct kv_entry *entry)
{
    return lookup->scope == PMIX_SCOPE_UNDEF || lookup->scope & entry->scope;
}

static const struct kv_table *stored_for(const struct cached_job *job, pmix_rank_t rank)
{
    const struct stored *stored = map_get(&job->stored, &rank, sizeof rank);

    return stored ? &stored->table : NULL;
}

static pmix_status_t find_in_data(const struct cached_job *job, const struct lookup *lookup,
                                  pmix_value_t *value)
{
    return job->data ? job_get(job->data, &lookup->query, value) : PMIX_ERR_NOT_FOUND;
}

static pmix_status_t find_stored(const struct cached_job *job, const struct lookup *lookup,
                                 pmix_value_t *value)
{
    const struct job_query *query = &lookup->query;
    const struct kv_table *table = stored_for(job, query->rank);

    if (!table && query->rank == PMIX_RANK_UNDEF)
        table = stored_for(job, query->self);

    const struct kv_entry *entry = table ? kv_table_find(table, query->key) : NULL;
    if (!entry || !in_scope(lookup, entry))
        return PMIX_ERR_NOT_FOUND;
    return decode(entry, true, value);
}

static pmix_status_t find_key(const struct cached_job *job, const struct lookup *lookup,
                              pmix_value_t *value)
{
    const struct job_query *query = &lookup->query;
    bool reserved = strncmp(query->key, "pmix", 4) == 0;
    pmix_status_t status;
    struct kv_entry entry;

    if (job->stored.count && (status = find_stored(job, lookup, value)) != PMIX_ERR_NOT_FOUND)
        return status;
    if (reserved && (status = find_in_data(job, lookup, value)) != PMIX_ERR_NOT_FOUND)
        return status;
    if (kv_stack_find(&job->stack, query->rank, query->key, &entry) && in_scope(lookup, &entry))
        return decode(&entry, false, value);
    return reserved ? PMIX_ERR_NOT_FOUND : find_in_data(job, lookup, value);
}

/* Adds the entry to an array of infos, unless it is hidden or `above` has its key. */
static pmix_status_t list_entry(struct buf *infos, const struct lookup *lookup,
                                const struct kv_entry *entry, const struct kv_table *above)
{
    pmix_info_t info = {0};

    if (!entry->size || !in_scope(lookup, entry) || (above && kv_table_find(above, entry->key)))
        return PMIX_SUCCESS;
    if (!buf_reserve(infos, sizeof info))
        return PMIX_ERR_NOMEM;
    PMIx_Load_key(info.key, entry->key);

    pmix_status_t status = decode(entry, entry->scope == PMIX_INTERNAL, &info.value);
    if (status == PMIX_SUCCESS)
        buf_append(infos, &info, sizeof info);
    return status;
}

static pmix_status_t list_job_data(struct buf *infos, const struct cached_job *job,
                                   const struct lookup *lookup, const struct kv_table *above)
{
    pmix_value_t all;
    pmix_status_t status = find_in_data(job, lookup, &all);

    if (status != PMIX_SUCCESS)
        return status == PMIX_ERR_NOT_FOUND ? PMIX_SUCCESS : status;
    for (size_t i = 0; i < value_infos(&all).count && status == PMIX_SUCCESS; i++) {
        pmix_info_t *info = (pmix_info_t *)all.data.darray->array + i;

        if (above && kv_table_find(above, info->key))
            continue;
        if (buf_append(infos, info, sizeof *info))
            info->value.type = PMIX_UNDEF;
        else
            status = PMIX_ERR_NOMEM;
    }
    PMIx_Value_destruct(&all);
    return status;
}

/* No key asks for all that is known of the rank. */
static pmix_status_t find_all(const struct cached_job *job, const struct lookup *lookup,
                              pmix_value_t *value)
{
    const struct kv_table *table = stored_for(job, lookup->query.rank);
    struct kv_record record = {0};
    struct kv_entry entry;
    struct buf infos = {0};
    size_t cursor = 0;
    pmix_status_t status = PMIX_SUCCESS;

    if (lookup->scope == PMIX_SCOPE_UNDEF && (!table || self.role != ROLE_HOST))
        status = list_job_data(&infos, job, lookup, table);
    kv_stack_record(&job->stack, lookup->query.rank, &record);
    struct reader in = reader_of(record.bytes, record.size);
    while (status == PMIX_SUCCESS && get_entry(&in, &entry))
        status = list_entry(&infos, lookup, &entry, table);
    for (const struct kv_entry *own;
         table && status == PMIX_SUCCESS && (own = map_next(&table->entries, &cursor));)
        status = list_entry(&infos, lookup, own, NULL);

    size_t count = infos.size / sizeof(pmix_info_t);
    pmix_data_array_t *array = status == PMIX_SUCCESS && count ? malloc(sizeof *array) : NULL;
    if (!array) {
        items_free(PMIX_INFO, infos.bytes, count);
        return status != PMIX_SUCCESS ? status : count ? PMIX_ERR_NOMEM : PMIX_ERR_NOT_FOUND;
    }
    *array = (pmix_data_array_t){PMIX_INFO, count, infos.bytes};
    *value = (pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array};
    return PMIX_SUCCESS;
}

static pmix_status_t find_value(const struct cached_job *job, const struct lookup *lookup,
                                pmix_value_t *value)
{
    if (!job)
        return PMIX_ERR_NOT_FOUND;
    return lookup->query.key ? find_key(job, lookup, value) : find_all(job, lookup, value);
}

pmix_status_t cache_lookup(const struct lookup *lookup, pmix_value_t *value, bool *job_known)
{
    struct stripe *stripe = readers_enter(&readers);
    const struct cached_job *job = find(lookup->nspace);
    pmix_status_t status = find_value(job, lookup, value);
    *job_known = job && job->data;
    readers_leave(stripe);
    return status;
}

pmix_status_t cache_lookup_stored(const struct lookup *lookup, pmix_value_t *value)
{
    struct stripe *stripe = readers_enter(&readers);
    const struct cached_job *job = find(lookup->nspace);
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    if (job && lookup->query.key)
        status = find_stored(job, lookup, value);
    readers_leave(stripe);
    return status;
}

static void add_id(struct writer *ids, const struct segment *segment)
{
    if (segment)
        put_raw(ids, &segment->id, sizeof segment->id);
}

void put_cached_segments(struct writer *out, const pmix_proc_t *procs, size_t count)
{
    struct writer ids = {0};

    if (!self_ready()) /* in a forked child the lock may be held for ever */
        writer_fail(out, PMIX_ERR_INIT);
    if (out->error != PMIX_SUCCESS)
        return;
    if (!procs || !count) {
        procs = &self.proc;
        count = 1;
    }
    struct stripe *stripe = readers_enter(&readers);
    for (size_t i = 0; i < count; i++) {
        bool repeated = i > 0 && strcmp(procs[i].nspace, procs[i - 1].nspace) == 0;
        const struct cached_job *job = repeated ? NULL : find(procs[i].nspace);

        add_id(&ids, job ? job->data : NULL);
        for (size_t level = 0; job && level < job->stack.depth; level++)
            add_id(&ids, job->stack.segments[level]);
    }
    readers_leave(stripe);
    /* If memory ran short the list is, and the server merely sends more. */
    put_items(out, PMIX_UINT64, ids.buf.bytes, ids.error ? 0 : ids.buf.size / sizeof(uint64_t));
    buf_free(&ids.buf);
}

/* The segment that the next id names: a new one from the reply, or one that the job has. */
static struct segment *get_segment(struct reader *in, const struct msg *reply,
                                   const struct cached_job *job,
                                   bool (*valid)(const struct segment *))
{
    uint64_t id = get_uint(in);
    struct segment *segment = msg_segment(reply, id);

    if (segment && !valid(segment)) {
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
        return NULL;
    }
    if (!segment && job->data && job->data->id == id)
        segment = job->data;
    for (size_t i = 0; !segment && i < job->stack.depth; i++) {
        if (job->stack.segments[i]->id == id)
            segment = job->stack.segments[i];
    }
    return segment && valid(segment) ? segment_ref(segment) : NULL;
}

static uint64_t newest_id(const struct segment *data, const struct kv_stack *stack)
{
    uint64_t top = stack->depth ? stack->segments[stack->depth - 1]->id : 0;

    return data && data->id > top ? data->id : top;
}

static void update_job(struct reader *in, const struct msg *reply, struct cached_job *job)
{
    struct segment *data = get_segment(in, reply, job, job_segment_valid);
    size_t depth = get_bounded(in, KV_STACK_DEPTH);
    struct kv_stack stack = {0};

    /* If one was dropped here since the request, keep those below it: the next miss gets the rest.
     */
    for (size_t i = 0; i < depth; i++) {
        struct segment *segment = get_segment(in, reply, job, kv_segment_valid);

        if (segment && stack.depth == i)
            stack.segments[stack.depth++] = segment;
        else
            segment_unref(segment);
    }

    /* Two threads may take their replies out of order. */
    if (in->error == PMIX_SUCCESS && newest_id(data, &stack) >= newest_id(job->data, &job->stack)) {
        drop_segments(job);
        job->data = data;
        job->stack = stack;
    } else {
        segment_unref(data);
        kv_stack_free(&stack);
    }
    if (job != first_job && list_empty(&job->node)) {
        list_append(&others, &job->node);
        other_count++;
    }
}

static void update(struct reader *in, const struct msg *reply)
{
    for (const char *name; (name = get_str(in));) {
        struct cached_job *job = strlen(name) <= PMIX_MAX_NSLEN ? obtain(name) : NULL;

        if (job)
            update_job(in, reply, job);
        else
            reader_fail(in, PMIX_ERR_NOMEM);
    }
}

pmix_status_t cache_update(struct reader *in, const struct msg *reply)
{
    struct reader ahead = *in;

    if (!get_str(&ahead)) { /* as after most barriers: nothing is new, so no reader need wait */
        *in = ahead;
        return in->error;
    }
    readers_exclude(&readers);
    update(in, reply);
    trim();
    readers_admit(&readers);
    return in->error;
}

pmix_status_t cache_update_and_lookup(struct reader *in, const struct msg *reply,
                                      const struct lookup *lookup, pmix_value_t *value)
{
    readers_exclude(&readers);
    update(in, reply);
    pmix_status_t status = in->error;
    if (status == PMIX_SUCCESS)
        status = find_value(find(lookup->nspace), lookup, value);
    trim();
    readers_admit(&readers);
    return status;
}

pmix_status_t cache_set_job(const char *nspace, struct segment *data)
{
    readers_exclude(&readers);
    struct cached_job *job = data ? obtain(nspace) : NULL;
    segment_unref(job ? job->data : data);
    if (job)
        job->data = data;
    readers_admit(&readers);
    return job ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

struct segment *cache_job_data(const char *nspace)
{
    struct stripe *stripe = readers_enter(&readers);
    const struct cached_job *job = find(nspace);
    struct segment *data = job ? segment_ref(job->data) : NULL;
    readers_leave(stripe);
    return data;
}

pmix_status_t cache_store(const pmix_proc_t *proc, const struct kv_entry *entry)
{
    readers_exclude(&readers);
    struct cached_job *job = obtain(proc->nspace);
    struct stored *stored =
        job ? map_ensure(&job->stored, &proc->rank, sizeof proc->rank, sizeof *stored) : NULL;
    pmix_status_t status = stored ? kv_table_set(&stored->table, entry) : PMIX_ERR_NOMEM;
    readers_admit(&readers);
    return status;
}

void cache_forget_others(void)
{
    readers_exclude(&readers);
    trim_others(0);
    readers_admit(&readers);
}
