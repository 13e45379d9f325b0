/* A batch is the records of one job's ranks, as a section of a blob. It has each key's
 * name once, may have amendments, and is deflated if its records are much alike, as the addresses
 * of one node's ranks are. docs/formats-wire.md has its bytes. */
#ifndef SERVER_MODEX_BATCH_H
#define SERVER_MODEX_BATCH_H

#include "store/kv.h"
#include "types/arena.h"

/* All zeros is an empty one. The fields are batch.c's. */
struct batch {
    struct map numbers; /* of the names, by key */
    size_t name_count;
    struct writer names;
    struct writer records;
    struct writer entries; /* of the record at hand */
    pmix_rank_t last_rank;
    size_t last_start, last_size; /* of the last record's entries, in `records` */
    size_t alike;                 /* the bytes that are as in the record before */
};

/* The entry's key must last until batch_end. */
void batch_add_entry(struct batch *batch, const struct kv_entry *entry);
/* Makes a record of the entries that were added since the last. Ranks must rise. `base` is the
 * version that it amends, or 0 if it is whole. */
void batch_add_record(struct batch *batch, pmix_rank_t rank, uint64_t version, uint64_t base);
/* Appends the section, unless it has no records, and frees the batch. */
void batch_end(struct batch *batch, struct writer *blob);

/* Any status but success ends the reading. */
typedef pmix_status_t batch_record_fn(void *context, const struct kv_record *record, uint64_t base);

/* Reads a section. The records point into `bytes` and into the arena. Their entries are unchecked.
 */
pmix_status_t batch_read(const char *bytes, size_t size, uint64_t inflated_size,
                         struct arena *arena, batch_record_fn *take, void *context);

#endif
