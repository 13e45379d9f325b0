/* Each value is decoded from one encoding, and encoded in the other. */
#include "openpmix/values.h"

#include "base/limits.h"
#include "openpmix/scalars.h"
#include "store/qualified.h"

#include <pmix.h>
#include <string.h>

/* The entry's key and value live in here. */
struct converted {
    struct kv_entry entry;
    pmix_key_t qualified_key;
    struct writer value;
};

/* Reads the next KVAL, if there is one. The value is held only meanwhile, so it is refunded. */
static bool next_entry(struct openpmix_reader *in, pmix_scope_t scope, struct converted *next)
{
    size_t used = in->budget ? in->budget->used : 0;
    pmix_value_t value;
    const char *key = openpmix_get_kval(in, &value);

    if (!key)
        return false;
    next->value.buf.size = 0;
    if (strcmp(key, PMIX_QUALIFIED_VALUE) == 0) {
        put_qualified(&next->value, next->qualified_key, &value);
        key = next->qualified_key;
    } else if (*key) {
        put_value(&next->value, &value);
    } else {
        openpmix_reader_fail(in, PMIX_ERR_BAD_PARAM);
    }
    PMIx_Value_destruct(&value);
    if (in->budget)
        budget_refund(in->budget, in->budget->used - used);

    openpmix_reader_fail(in, next->value.error);
    next->entry = (struct kv_entry){scope, key, next->value.buf.bytes, next->value.buf.size};
    return in->error == PMIX_SUCCESS;
}

static void add_to_record(struct openpmix_reader *in, const struct kv_entry *entry,
                          struct writer *record)
{
    /* The record doubles as it grows. */
    if (!openpmix_charge(in, 2 * (sizeof *entry + strlen(entry->key) + entry->size)))
        return;
    put_entry(record, entry);
    openpmix_reader_fail(in, record->error);
}

void openpmix_get_record(struct openpmix_reader *in, pmix_scope_t scope, struct writer *record)
{
    struct converted next = {0};

    while (next_entry(in, scope, &next))
        add_to_record(in, &next.entry, record);
    buf_free(&next.value.buf);
}

static void read_scope(struct openpmix_reader *in, struct kv_table *local, struct kv_table *remote)
{
    struct converted next = {0};
    pmix_scope_t scope = PMIX_SCOPE_UNDEF;

    openpmix_get_one(in, PMIX_SCOPE, &scope);
    if (scope < PMIX_LOCAL || scope > PMIX_GLOBAL)
        openpmix_reader_fail(in, PMIX_ERR_BAD_PARAM);

    struct openpmix_reader buffer = openpmix_open_buffer(in);
    while (next_entry(&buffer, scope, &next)) {
        if (scope != PMIX_REMOTE)
            openpmix_reader_fail(&buffer, kv_table_set(local, &next.entry));
        if (scope != PMIX_LOCAL)
            openpmix_reader_fail(&buffer, kv_table_set(remote, &next.entry));
    }
    openpmix_close(in, &buffer);
    buf_free(&next.value.buf);
}

static bool holds_the_same(const struct kv_table *table, const struct kv_entry *entry)
{
    const struct kv_entry *twin = kv_table_find(table, entry->key);

    return twin && twin->size == entry->size && memcmp(twin->value, entry->value, entry->size) == 0;
}

void openpmix_get_commit(struct openpmix_reader *in, struct writer *record)
{
    struct kv_table local = {.budget = in->budget};
    struct kv_table remote = {.budget = in->budget};
    const struct kv_entry *found;

    while (openpmix_more(in))
        read_scope(in, &local, &remote);

    for (size_t cursor = 0; (found = kv_table_next(&remote, &cursor));) {
        struct kv_entry entry = *found;

        entry.scope = PMIX_REMOTE;
        if (!holds_the_same(&local, found))
            add_to_record(in, &entry, record);
    }
    for (size_t cursor = 0; (found = kv_table_next(&local, &cursor));) {
        struct kv_entry entry = *found;

        entry.scope = holds_the_same(&remote, found) ? PMIX_GLOBAL : PMIX_LOCAL;
        add_to_record(in, &entry, record);
    }
    kv_table_free(&local);
    kv_table_free(&remote);
}

/* Gives the KVAL's key, or NULL and a status. The caller destructs the value. */
static const char *kval_of(const struct kv_entry *entry, pmix_value_t *value, pmix_status_t *status)
{
    struct reader in = reader_of(entry->value, entry->size);
    const char *key = entry->key;

    /* It may be anything that a rank has put. */
    in.budget = &(struct budget){.limit = LIMIT_PEER_BYTES};
    get_value(&in, value);
    if (reader_more(&in)) {
        get_qualifiers(&in, value);
        key = PMIX_QUALIFIED_VALUE;
    }
    *status = in.error;
    return in.error == PMIX_SUCCESS ? key : NULL;
}

void openpmix_put_entry(struct openpmix_writer *out, const struct kv_entry *entry)
{
    pmix_value_t value;
    pmix_status_t status;
    const char *key = kval_of(entry, &value, &status);

    if (key)
        openpmix_offer_kval(out, key, &value);
    else if (status == PMIX_ERR_NOMEM)
        openpmix_writer_fail(out, status);
    PMIx_Value_destruct(&value);
}

void openpmix_put_record(struct openpmix_writer *out, const char *record, size_t size)
{
    struct reader in = reader_of(record, size);
    struct kv_entry entry;

    while (out->error == PMIX_SUCCESS && get_entry(&in, &entry))
        openpmix_put_entry(out, &entry);
}

static void put_scope(struct openpmix_writer *out, pmix_scope_t scope,
                      const struct kv_entry *entries, size_t count)
{
    struct openpmix_writer buffer = openpmix_writer_of(out->dialect);

    for (size_t i = 0; i < count && buffer.error == PMIX_SUCCESS; i++) {
        pmix_value_t value;

        if (entries[i].scope != scope)
            continue;

        const char *key = kval_of(&entries[i], &value, &buffer.error);
        if (key)
            openpmix_put_kval(&buffer, key, &value);
        PMIx_Value_destruct(&value);
    }
    if (buffer.buf.size == 0 && buffer.error == PMIX_SUCCESS)
        return;
    openpmix_put_one(out, PMIX_SCOPE, &scope);
    openpmix_put_buffer(out, &buffer);
}

void openpmix_put_commit(struct openpmix_writer *out, const struct kv_entry *entries, size_t count)
{
    put_scope(out, PMIX_LOCAL, entries, count);
    put_scope(out, PMIX_REMOTE, entries, count);
    put_scope(out, PMIX_GLOBAL, entries, count);
}
