#include "server/modex/batch.h"

#include "base/limits.h"
#include "server/modex/blob.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A smaller batch gains too little. Past LIMIT_INFLATED_BYTES, zlib is slower than a network. */
enum {
    SMALLEST_DEFLATED = 512
};

/* One key's names, by scope. Each is the name's number plus 1, or 0. */
struct key_numbers {
    size_t of_scope[PMIX_GLOBAL + 1];
};

/* NULL if memory is short. */
static struct key_numbers *obtain_numbers(struct batch *batch, const char *key)
{
    size_t key_size = strlen(key);
    struct key_numbers *numbers = map_get(&batch->numbers, key, key_size);

    if (numbers)
        return numbers;
    numbers = calloc(1, sizeof *numbers);
    if (!numbers || !map_put(&batch->numbers, key, key_size, numbers)) {
        free(numbers);
        return NULL;
    }
    return numbers;
}

void batch_add_entry(struct batch *batch, const struct kv_entry *entry)
{
    struct key_numbers *numbers = obtain_numbers(batch, entry->key);

    if (!numbers) {
        writer_fail(&batch->entries, PMIX_ERR_NOMEM);
        return;
    }

    size_t *number = &numbers->of_scope[entry->scope];
    if (*number == 0) {
        *number = ++batch->name_count;
        put_uint(&batch->names, entry->scope);
        put_str(&batch->names, entry->key);
    }
    put_uint(&batch->entries, *number - 1);
    put_bytes(&batch->entries, entry->value, entry->size);
}

/* Far cheaper than letting zlib find out that there is nothing to gain. */
static void count_alike(struct batch *batch)
{
    const struct buf *entries = &batch->entries.buf;

    if (batch->records.error != PMIX_SUCCESS ||
        batch->records.buf.size + entries->size > LIMIT_INFLATED_BYTES)
        return;
    for (size_t i = 0; i < entries->size && i < batch->last_size; i++) {
        if (entries->bytes[i] == batch->records.buf.bytes[batch->last_start + i])
            batch->alike++;
    }
}

void batch_add_record(struct batch *batch, pmix_rank_t rank, uint64_t version, uint64_t base)
{
    struct writer *records = &batch->records;
    struct buf *entries = &batch->entries.buf;

    if (batch->entries.error != PMIX_SUCCESS)
        writer_fail(records, batch->entries.error);
    count_alike(batch);
    put_uint(records, rank - batch->last_rank);
    put_uint(records, version);
    put_uint(records, base);
    put_bytes(records, entries->bytes, entries->size);
    batch->last_rank = rank;
    batch->last_start = records->buf.size - entries->size;
    batch->last_size = entries->size;
    entries->size = 0;
}

/* False if that would gain little. With no more room than that, zlib fails. */
static bool put_deflated(const struct batch *batch, const struct buf *plain, struct writer *blob)
{
    if (plain->size < SMALLEST_DEFLATED || plain->size > LIMIT_INFLATED_BYTES ||
        batch->alike < plain->size / 3)
        return false;

    uLongf size = plain->size / 2;
    char *bytes = malloc(size);
    bool fits =
        bytes && compress((Bytef *)bytes, &size, (const Bytef *)plain->bytes, plain->size) == Z_OK;

    if (fits)
        blob_put_batch(blob, bytes, size, plain->size);
    free(bytes);
    return fits;
}

/* Frees the records as soon as it has copied them, since they may be huge. */
static void put_batch(struct batch *batch, struct writer *blob)
{
    struct writer plain = {.error = batch->names.error};

    if (batch->records.error != PMIX_SUCCESS)
        writer_fail(&plain, batch->records.error);
    put_uint(&plain, batch->name_count);
    put_raw(&plain, batch->names.buf.bytes, batch->names.buf.size);
    put_raw(&plain, batch->records.buf.bytes, batch->records.buf.size);
    buf_free(&batch->records.buf);
    if (plain.error != PMIX_SUCCESS)
        writer_fail(blob, plain.error);
    else if (!put_deflated(batch, &plain.buf, blob))
        blob_put_batch(blob, plain.buf.bytes, plain.buf.size, 0);
    buf_free(&plain.buf);
}

void batch_end(struct batch *batch, struct writer *blob)
{
    buf_free(&batch->entries.buf);
    if (batch->records.buf.size > 0 || batch->records.error != PMIX_SUCCESS)
        put_batch(batch, blob);
    map_free(&batch->numbers, free);
    buf_free(&batch->names.buf);
    buf_free(&batch->records.buf);
}

/* A reader of the inflated bytes, which has failed if there are none. */
static struct reader inflate_batch(const char *bytes, size_t size, uint64_t claimed,
                                   struct arena *arena)
{
    if (claimed > LIMIT_INFLATED_BYTES)
        return (struct reader){.error = PMIX_ERR_UNPACK_FAILURE};

    Bytef *plain = arena_alloc(arena, claimed, 1);
    if (!plain)
        return (struct reader){.error = arena->error};

    uLongf found = claimed;
    int result = uncompress(plain, &found, (const Bytef *)bytes, size);
    if (result == Z_MEM_ERROR)
        return (struct reader){.error = PMIX_ERR_NOMEM};
    if (result != Z_OK || found != claimed)
        return (struct reader){.error = PMIX_ERR_UNPACK_FAILURE};
    return reader_of(plain, found);
}

/* NULL if the reader has failed. */
static const struct kv_names *get_names(struct reader *in, struct arena *arena)
{
    size_t count = get_count(in);
    struct kv_names *names = arena_alloc(arena, 1, sizeof *names + count * sizeof *names->items);

    if (!names) {
        reader_fail(in, arena->error);
        return NULL;
    }
    names->count = count;
    for (size_t i = 0; i < count; i++)
        names->items[i] = get_entry_name(in);
    return names;
}

pmix_status_t batch_read(const char *bytes, size_t size, uint64_t inflated_size,
                         struct arena *arena, batch_record_fn *take, void *context)
{
    struct reader in = reader_of(bytes, size);

    if (inflated_size > 0)
        in = inflate_batch(bytes, size, inflated_size, arena);
    if (in.error != PMIX_SUCCESS)
        return in.error;

    struct kv_record record = {.names = get_names(&in, arena)};
    while (reader_more(&in)) {
        record.rank += (pmix_rank_t)get_bounded(&in, PMIX_RANK_VALID - 1 - record.rank);
        record.version = get_uint(&in);

        uint64_t base = get_uint(&in);
        record.bytes = get_bytes(&in, &record.size);
        if (in.error == PMIX_SUCCESS)
            in.error = take(context, &record, base);
    }
    return in.error;
}
