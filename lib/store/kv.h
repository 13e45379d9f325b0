/* What ranks put.
 *
 * An entry is a scope, a key and an encoded value. A record is all the entries of one rank, end to
 * end. A table holds one rank's entries while they change. A stack holds a job's records in a few
 * indexed segments, which the server builds and its clients map. An amendment is a record of only
 * those entries that have changed, and the rank's older records supply the rest. */
#ifndef STORE_KV_H
#define STORE_KV_H

#include "base/map.h"
#include "codec/codec.h"
#include "store/segment.h"

struct kv_entry {
    pmix_scope_t scope;
    const char *key;
    const char *value; /* as put_value wrote it */
    size_t size;       /* 0 if the key exists but its scope hides it here */
};

void put_entry(struct writer *out, const struct kv_entry *entry);
/* False at the end, and after an error. The entry points into the reader's bytes. */
bool get_entry(struct reader *in, struct kv_entry *entry);

/* The scope and the key that an entry begins with, and their bytes. */
struct kv_name {
    pmix_scope_t scope;
    const char *key;
    const char *bytes;
    size_t size;
};

struct kv_names {
    size_t count;
    struct kv_name items[];
};

/* It points into the reader's bytes. */
struct kv_name get_entry_name(struct reader *in);

/* All zeros is an empty table. Its entries are charged to `budget`, if that is not NULL. */
struct kv_table {
    struct map entries; /* of struct kv_entry, by key */
    struct map twins;   /* the PMIX_REMOTE entries of keys that have a PMIX_LOCAL one too */
    struct budget *budget;
    size_t weight; /* the memory that they take */
};

enum kv_audience {
    KV_THIS_NODE,   /* PMIX_REMOTE entries lose their values */
    KV_OTHER_NODES, /* PMIX_LOCAL entries are left out */
};

/* Copies the entry, in place of any with its key. But a key may have one value for this node and
 * another for the others, as Open MPI's address for UCX has. Finding it gives the former. */
pmix_status_t kv_table_set(struct kv_table *table, const struct kv_entry *entry);
const struct kv_entry *kv_table_find(const struct kv_table *table, const char *key);
/* As other nodes see it. */
const struct kv_entry *kv_table_find_remote(const struct kv_table *table, const char *key);
/* These two cover both values of such a key. The walk goes from a cursor of 0 until NULL. */
size_t kv_table_count(const struct kv_table *table);
const struct kv_entry *kv_table_next(const struct kv_table *table, size_t *cursor);
/* Appends the table as a record. */
void kv_table_write(const struct kv_table *table, enum kv_audience audience, struct writer *out);
void kv_table_free(struct kv_table *table);

struct kv_record {
    pmix_rank_t rank;
    uint64_t version; /* the number of the rank's commits */
    const char *bytes;
    size_t size;
    /* If set, each entry has a number in this list in place of its name. A stack takes such a
     * record, and holds and gives only plain ones. */
    const struct kv_names *names;
};

/* A walk over the entries of a record of either kind. */
struct kv_walk {
    struct reader in;
    const struct kv_names *names;
    size_t plain_size; /* of the entries so far */
};

struct kv_walk kv_walk_of(const struct kv_record *record);
/* As get_entry. */
bool kv_walk_next(struct kv_walk *walk, struct kv_entry *entry);
/* Appends a well-formed record as a plain one. */
void kv_record_write(const struct kv_record *record, struct writer *out);

/* Each segment is under half the size of the one before, so this many are never needed. */
enum {
    KV_STACK_DEPTH = 32
};

/* Oldest first. All zeros is an empty stack. */
struct kv_stack {
    struct segment *segments[KV_STACK_DEPTH];
    size_t depth;
    bool on_heap; /* adding makes no memfd, as with segment_keep; kv_stack_free resets it */
};

/* Seals one new segment from those records that are newer than the stack's, if any are. It absorbs
 * the youngest segments while they are small beside it or superseded by it, so that adding costs
 * O(log n) for each byte. Records may be a peer's bytes, and may repeat a rank. A malformed one
 * gives PMIX_ERR_UNPACK_FAILURE; on any error the stack is unchanged. */
pmix_status_t kv_stack_add(struct kv_stack *stack, const struct kv_record *records, size_t count);
/* The same for amendments. The stack must have the record that each follows. */
pmix_status_t kv_stack_amend(struct kv_stack *stack, const struct kv_record *records, size_t count);
bool kv_stack_is_amended(const struct kv_stack *stack);
/* Makes it one segment of whole records. On any error it is unchanged. */
pmix_status_t kv_stack_flatten(struct kv_stack *stack);
/* In constant time for each segment. With PMIX_RANK_UNDEF, finds the key of any rank, the newest
 * segment's first. */
bool kv_stack_find(const struct kv_stack *stack, pmix_rank_t rank, const char *key,
                   struct kv_entry *entry);
/* The rank's newest record, which in an amended stack may not have all its entries. */
bool kv_stack_record(const struct kv_stack *stack, pmix_rank_t rank, struct kv_record *record);
/* The rank's amendments, newest first, and the record that they amend. Returns how many that is.
 * Of the entries with one key, only the one that kv_stack_find gives is current. */
size_t kv_stack_records(const struct kv_stack *stack, pmix_rank_t rank,
                        struct kv_record records[KV_STACK_DEPTH]);
void kv_stack_free(struct kv_stack *stack);

/* Checks the header of a segment from another process, in constant time. Look-ups in one that
 * passed stay within its bytes, whatever those are. */
bool kv_segment_valid(const struct segment *segment);

#endif
