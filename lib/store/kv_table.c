/* The encoding of an entry, and one rank's entries while they change. */
#include "store/kv.h"

#include <stdlib.h>
#include <string.h>

void put_entry(struct writer *out, const struct kv_entry *entry)
{
    put_uint(out, entry->scope);
    put_str(out, entry->key);
    put_bytes(out, entry->value, entry->size);
}

bool get_entry(struct reader *in, struct kv_entry *entry)
{
    if (!reader_more(in))
        return false;
    entry->scope = (pmix_scope_t)get_bounded(in, UINT8_MAX);
    entry->key = get_name(in, PMIX_MAX_KEYLEN);
    entry->value = get_bytes(in, &entry->size);
    return in->error == PMIX_SUCCESS;
}

struct kv_name get_entry_name(struct reader *in)
{
    struct kv_name name = {.bytes = in->at};

    name.scope = (pmix_scope_t)get_bounded(in, UINT8_MAX);
    name.key = get_name(in, PMIX_MAX_KEYLEN);
    name.size = (size_t)(in->at - name.bytes);
    return name;
}

/* NULL at the end, and after an error. */
static const struct kv_name *get_numbered_name(struct reader *in, const struct kv_names *names)
{
    if (!reader_more(in))
        return NULL;

    uint64_t number = get_uint(in);
    if (number >= names->count)
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    if (in->error != PMIX_SUCCESS)
        return NULL;
    return &names->items[number];
}

struct kv_walk kv_walk_of(const struct kv_record *record)
{
    return (struct kv_walk){reader_of(record->bytes, record->size), .names = record->names};
}

bool kv_walk_next(struct kv_walk *walk, struct kv_entry *entry)
{
    struct reader *in = &walk->in;
    const char *start = in->at;

    if (walk->names) {
        const struct kv_name *name = get_numbered_name(in, walk->names);

        if (!name)
            return false;
        walk->plain_size += name->size;
        start = in->at;
        *entry = (struct kv_entry){name->scope, .key = name->key};
        entry->value = get_bytes(in, &entry->size);
    } else if (!get_entry(in, entry)) {
        return false;
    }
    walk->plain_size += (size_t)(in->at - start);
    return in->error == PMIX_SUCCESS;
}

void kv_record_write(const struct kv_record *record, struct writer *out)
{
    struct reader in = reader_of(record->bytes, record->size);

    if (!record->names) {
        put_raw(out, record->bytes, record->size);
        return;
    }
    for (const struct kv_name *name; (name = get_numbered_name(&in, record->names));) {
        const char *value = in.at;
        size_t size;

        get_bytes(&in, &size);
        put_raw(out, name->bytes, name->size);
        put_raw(out, value, (size_t)(in.at - value));
    }
}

/* The entry's one allocation, and its share of a map that is a quarter full. */
static size_t cost_of(const struct kv_entry *entry)
{
    return sizeof *entry + strlen(entry->key) + 1 + entry->size + 4 * sizeof(struct map_slot);
}

static struct kv_entry *copy_entry(const struct kv_entry *entry, size_t key_size)
{
    struct kv_entry *copy = malloc(sizeof *copy + key_size + 1 + entry->size);
    if (!copy)
        return NULL;

    char *key = memcpy(copy + 1, entry->key, key_size + 1);
    char *value = key + key_size + 1;
    if (entry->size)
        memcpy(value, entry->value, entry->size);
    *copy = (struct kv_entry){entry->scope, key, value, entry->size};
    return copy;
}

/* Takes NULL. */
static void free_entry(struct kv_table *table, struct kv_entry *entry)
{
    if (!entry)
        return;
    budget_refund(table->budget, cost_of(entry));
    table->weight -= cost_of(entry);
    free(entry);
}

/* Takes the entry, unless memory is short. */
static bool place_entry(struct kv_table *table, struct kv_entry *entry, size_t key_size)
{
    struct kv_entry *old = map_get(&table->entries, entry->key, key_size);
    struct map *map = &table->entries;

    if (old && old->scope == PMIX_REMOTE && entry->scope == PMIX_LOCAL) {
        if (!map_put(&table->twins, old->key, key_size, old))
            return false;
        old = NULL;
    } else if (old && old->scope == PMIX_LOCAL && entry->scope == PMIX_REMOTE) {
        map = &table->twins;
        old = map_get(map, entry->key, key_size);
    } else if (entry->scope != PMIX_LOCAL && table->twins.count) {
        free_entry(table, map_remove(&table->twins, entry->key, key_size));
    }
    if (!map_put(map, entry->key, key_size, entry))
        return false;
    free_entry(table, old);
    return true;
}

pmix_status_t kv_table_set(struct kv_table *table, const struct kv_entry *entry)
{
    size_t key_size = strlen(entry->key);
    size_t cost = cost_of(entry);

    if (!budget_charge(table->budget, cost))
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct kv_entry *copy = copy_entry(entry, key_size);
    if (!copy || !place_entry(table, copy, key_size)) {
        budget_refund(table->budget, cost);
        free(copy);
        return PMIX_ERR_NOMEM;
    }
    table->weight += cost;
    return PMIX_SUCCESS;
}

size_t kv_table_count(const struct kv_table *table)
{
    return table->entries.count + table->twins.count;
}

/* The cursor runs over the slots of one map, and then over those of the other. */
const struct kv_entry *kv_table_next(const struct kv_table *table, size_t *cursor)
{
    size_t first_twin = table->entries.capacity;
    const struct kv_entry *entry = NULL;

    if (*cursor < first_twin)
        entry = map_next(&table->entries, cursor);
    if (entry)
        return entry;

    size_t twin_cursor = *cursor - first_twin;
    entry = map_next(&table->twins, &twin_cursor);
    *cursor = first_twin + twin_cursor;
    return entry;
}

const struct kv_entry *kv_table_find(const struct kv_table *table, const char *key)
{
    if (table->entries.count == 0)
        return NULL;
    return map_get(&table->entries, key, strlen(key));
}

const struct kv_entry *kv_table_find_remote(const struct kv_table *table, const char *key)
{
    const struct kv_entry *entry = kv_table_find(table, key);

    if (entry && entry->scope == PMIX_LOCAL)
        return map_get(&table->twins, key, strlen(key));
    return entry;
}

void kv_table_write(const struct kv_table *table, enum kv_audience audience, struct writer *out)
{
    size_t cursor = 0;

    for (const struct kv_entry *at; (at = map_next(&table->entries, &cursor));) {
        struct kv_entry entry = *at;

        if (audience == KV_THIS_NODE && entry.scope == PMIX_REMOTE)
            entry.size = 0;
        if (audience == KV_THIS_NODE || entry.scope != PMIX_LOCAL)
            put_entry(out, &entry);
    }
    cursor = 0;
    for (const struct kv_entry *twin;
         audience == KV_OTHER_NODES && (twin = map_next(&table->twins, &cursor));)
        put_entry(out, twin);
}

void kv_table_free(struct kv_table *table)
{
    budget_refund(table->budget, table->weight);
    table->weight = 0;
    map_free(&table->entries, free);
    map_free(&table->twins, free);
}
