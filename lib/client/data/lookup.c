/* A key may be in three places. What this process has stored comes first. Then a reserved key is
 * sought in the job's data and among the ranks' values, and any other key the other way round. */
#include "client/data/lookup.h"

#include "runtime/self.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

static pmix_status_t decode(const struct kv_entry *entry, bool own_pointers, pmix_value_t *value)
{
    struct reader in = reader_of(entry->value, entry->size);

    if (entry->size == 0)
        return PMIX_ERR_EXISTS_OUTSIDE_SCOPE;
    in.own_pointers = own_pointers;
    get_value(&in, value);
    if (in.error != PMIX_SUCCESS)
        PMIx_Value_destruct(value);
    return in.error;
}

/* PMIX_GLOBAL is PMIX_LOCAL | PMIX_REMOTE, and PMIX_INTERNAL is a bit of its own. */
static bool in_scope(const struct cache_query *lookup, const struct kv_entry *entry)
{
    return lookup->scope == PMIX_SCOPE_UNDEF || lookup->scope & entry->scope;
}

static const struct kv_table *stored_for(const struct cached_job *job, pmix_rank_t rank)
{
    const struct stored_rank *stored = map_get(&job->stored, &rank, sizeof rank);

    if (!stored)
        return NULL;
    return &stored->table;
}

static pmix_status_t find_in_job_data(const struct cached_job *job,
                                      const struct cache_query *lookup, pmix_value_t *value)
{
    if (!job->data)
        return PMIX_ERR_NOT_FOUND;
    return job_get(job->data, &lookup->query, value);
}

pmix_status_t lookup_stored(const struct cached_job *job, const struct cache_query *lookup,
                            pmix_value_t *value)
{
    const struct job_query *query = &lookup->query;
    const struct kv_table *table = stored_for(job, query->rank);

    if (!table && query->rank == PMIX_RANK_UNDEF)
        table = stored_for(job, query->self);
    if (!table)
        return PMIX_ERR_NOT_FOUND;

    const struct kv_entry *entry = kv_table_find(table, query->key);
    if (!entry || !in_scope(lookup, entry))
        return PMIX_ERR_NOT_FOUND;
    return decode(entry, true, value);
}

static bool find_committed(const struct cached_job *job, const struct cache_query *lookup,
                           struct kv_entry *entry)
{
    const struct job_query *query = &lookup->query;

    return kv_stack_find(&job->stack, query->rank, query->key, entry) && in_scope(lookup, entry);
}

bool lookup_is_committed(const struct cached_job *job, const struct cache_query *lookup)
{
    struct kv_entry entry;

    return job && find_committed(job, lookup, &entry);
}

static pmix_status_t find_key(const struct cached_job *job, const struct cache_query *lookup,
                              pmix_value_t *value)
{
    const struct job_query *query = &lookup->query;
    bool is_reserved = strncmp(query->key, "pmix", 4) == 0;
    pmix_status_t status = PMIX_ERR_NOT_FOUND;
    struct kv_entry entry;

    if (job->stored.count > 0)
        status = lookup_stored(job, lookup, value);
    if (status == PMIX_ERR_NOT_FOUND && is_reserved)
        status = find_in_job_data(job, lookup, value);
    if (status != PMIX_ERR_NOT_FOUND)
        return status;

    if (find_committed(job, lookup, &entry))
        return decode(&entry, false, value);
    if (is_reserved)
        return PMIX_ERR_NOT_FOUND;
    return find_in_job_data(job, lookup, value);
}

/* All that is known of a rank, as it is gathered. */
struct key_listing {
    const struct cache_query *lookup;
    const struct kv_table *stored; /* or NULL; its keys hide those from the server */
    struct buf infos;
    pmix_status_t error;
};

static bool is_hidden(const struct key_listing *listing, const char *key)
{
    return listing->stored && kv_table_find(listing->stored, key);
}

static void list_entry(struct key_listing *listing, const struct kv_entry *entry)
{
    pmix_info_t info = {0};

    if (listing->error != PMIX_SUCCESS || entry->size == 0 || !in_scope(listing->lookup, entry))
        return;
    if (!buf_reserve(&listing->infos, sizeof info)) {
        listing->error = PMIX_ERR_NOMEM;
        return;
    }
    PMIx_Load_key(info.key, entry->key);
    listing->error = decode(entry, entry->scope == PMIX_INTERNAL, &info.value);
    if (listing->error == PMIX_SUCCESS)
        buf_append(&listing->infos, &info, sizeof info);
}

static void list_job_data(struct key_listing *listing, const struct cached_job *job)
{
    pmix_value_t all;
    pmix_status_t status = find_in_job_data(job, listing->lookup, &all);

    if (status == PMIX_ERR_NOT_FOUND)
        return;
    if (status != PMIX_SUCCESS) {
        listing->error = status;
        return;
    }
    for (size_t i = 0; i < value_infos(&all).count; i++) {
        pmix_info_t *info = (pmix_info_t *)all.data.darray->array + i;

        if (is_hidden(listing, info->key))
            continue;
        if (!buf_append(&listing->infos, info, sizeof *info)) {
            listing->error = PMIX_ERR_NOMEM;
            break;
        }
        info->value.type = PMIX_UNDEF; /* it has moved */
    }
    PMIx_Value_destruct(&all);
}

/* False if an amendment has replaced it. */
static bool is_current(const struct cached_job *job, pmix_rank_t rank, const struct kv_entry *entry)
{
    struct kv_entry found;

    return kv_stack_find(&job->stack, rank, entry->key, &found) && found.key == entry->key;
}

static void list_committed(struct key_listing *listing, const struct cached_job *job)
{
    pmix_rank_t rank = listing->lookup->query.rank;
    struct kv_record records[KV_STACK_DEPTH];
    size_t count = kv_stack_records(&job->stack, rank, records);

    for (size_t i = 0; i < count; i++) {
        struct reader in = reader_of(records[i].bytes, records[i].size);

        for (struct kv_entry entry; get_entry(&in, &entry);) {
            if (!is_hidden(listing, entry.key) && is_current(job, rank, &entry))
                list_entry(listing, &entry);
        }
    }
}

static void list_stored(struct key_listing *listing)
{
    size_t cursor = 0;

    for (const struct kv_entry *entry; (entry = map_next(&listing->stored->entries, &cursor));)
        list_entry(listing, entry);
}

static pmix_status_t find_all(const struct cached_job *job, const struct cache_query *lookup,
                              pmix_value_t *value)
{
    struct key_listing listing = {lookup, .stored = stored_for(job, lookup->query.rank)};
    /* A host that has stored values for a rank asks for those alone. */
    bool wants_job_data = !listing.stored || self.role != ROLE_HOST;

    if (lookup->scope == PMIX_SCOPE_UNDEF && wants_job_data)
        list_job_data(&listing, job);
    list_committed(&listing, job);
    if (listing.stored)
        list_stored(&listing);

    size_t count = listing.infos.size / sizeof(pmix_info_t);
    if (listing.error == PMIX_SUCCESS && count == 0)
        listing.error = PMIX_ERR_NOT_FOUND;
    if (listing.error != PMIX_SUCCESS) {
        items_free(PMIX_INFO, listing.infos.bytes, count);
        return listing.error;
    }

    pmix_data_array_t *array = malloc(sizeof *array);
    if (!array) {
        items_free(PMIX_INFO, listing.infos.bytes, count);
        return PMIX_ERR_NOMEM;
    }
    *array = (pmix_data_array_t){PMIX_INFO, count, listing.infos.bytes};
    *value = (pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array};
    return PMIX_SUCCESS;
}

pmix_status_t lookup_value(const struct cached_job *job, const struct cache_query *lookup,
                           pmix_value_t *value)
{
    if (!job)
        return PMIX_ERR_NOT_FOUND;
    if (!lookup->query.key)
        return find_all(job, lookup, value);
    return find_key(job, lookup, value);
}
