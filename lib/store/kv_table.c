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

pmix_status_t kv_table_set(struct kv_table *table, const struct kv_entry *entry)
{
    size_t key_size = strlen(entry->key);
    size_t cost = cost_of(entry);
    struct kv_entry *old = map_get(&table->entries, entry->key, key_size);

    if (!budget_charge(table->budget, cost))
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct kv_entry *copy = copy_entry(entry, key_size);
    if (!copy || !map_put(&table->entries, copy->key, key_size, copy)) {
        budget_refund(table->budget, cost);
        free(copy);
        return PMIX_ERR_NOMEM;
    }
    if (old)
        budget_refund(table->budget, cost_of(old));
    free(old);
    return PMIX_SUCCESS;
}

const struct kv_entry *kv_table_find(const struct kv_table *table, const char *key)
{
    return table->entries.count ? map_get(&table->entries, key, strlen(key)) : NULL;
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
}

void kv_table_free(struct kv_table *table)
{
    size_t cursor = 0;

    for (const struct kv_entry *at; (at = map_next(&table->entries, &cursor));)
        budget_refund(table->budget, cost_of(at));
    map_free(&table->entries, free);
}
