/* The bytes of a job's segment, as docs/formats-segments.md describes them, and checked ways into
 * them. Offsets count from the segment's start. Its last byte is a NUL, so text ends within it. */
#ifndef STORE_JOB_LAYOUT_H
#define STORE_JOB_LAYOUT_H

#include "base/hash.h"
#include "base/limits.h"
#include "store/job.h"

enum {
    JOB_MAGIC = 0x626a7675, /* "uvjb" */
    JOB_VERSION = 1,
};

enum job_table {
    TABLE_NODES, /* struct job_node: the job's nodes, and then others that the host described */
    TABLE_CYCLIC_RUNS,    /* struct job_cyclic_run, by first rank */
    TABLE_SHARES,         /* struct job_node_share, run by run */
    TABLE_SHARES_BY_NODE, /* uint32_t: indexes of shares, node by node */
    TABLE_APP_RUNS,       /* struct job_app_run, by first rank */
    TABLE_RUNS,           /* struct job_run, column by column */
    TABLE_ATTRIBUTES,     /* struct job_attribute */
    TABLE_SLOTS,          /* uint32_t: a hash table of 1 + the index of an attribute */
    TABLE_COUNT,
};

struct job_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint32_t nspace;
    uint32_t size;   /* 0 if unknown */
    uint32_t extent; /* no rank is this high; 0 if the size is unknown */
    uint32_t placed; /* how many ranks have a node */
    uint32_t node_count;
    uint32_t all_nodes; /* 1 if the job is known to have no further nodes */
    uint32_t this_node; /* at or past `node_count` if it is none of the job's */
    uint32_t session;
    struct job_table_place {
        uint32_t offset, count, item_size;
    } tables[TABLE_COUNT];
};

struct job_node {
    uint32_t name; /* 0 if unknown */
    uint32_t id, size;
    uint32_t first_share, shares; /* in TABLE_SHARES_BY_NODE */
};

/* Every kind of run starts with this. */
struct job_span {
    uint32_t first, count;
};

/* Consecutive ranks in a block-cyclic order: `block` at a time to each of some nodes in turn. */
struct job_cyclic_run {
    struct job_span ranks;
    uint32_t block, first_share, shares;
};

/* What one node gets of one block-cyclic run. */
struct job_node_share {
    uint32_t node, run, first_local_rank;
};

/* Consecutive ranks of one application. */
struct job_app_run {
    struct job_span ranks;
    uint32_t app, first_app_rank;
};

/* Consecutive ranks' values for one key. Integers of `type` rise from `value` by `step`, modulo
 * 2^32. With PMIX_UNDEF all share one encoded value, of `step` bytes at offset `value`. */
struct job_run {
    struct job_span ranks;
    uint32_t type, value, step;
};

/* Besides those of enum job_realm, whose attributes hold a value. */
enum {
    REALM_COLUMN = 16, /* a key of ranks: `size` runs, from index `value` */
    REALM_NAME,        /* the key is a name of node `value` */
    REALM_SHORT_NAME,  /* the key is such a name without its domain */
    REALM_NODEID,      /* the subject is the id that the host gave node `value` */
    REALM_SCRATCH,     /* for the builder: never in a segment */
};

/* The subject is a session's id, an application's number or a node's index; otherwise 0. */
struct job_attribute {
    uint32_t key;
    uint16_t key_size;
    uint8_t realm;
    uint8_t given; /* 1 if the host gave it for this job, so that it outlives a new registration */
    uint32_t subject;
    uint32_t type, value, size; /* as a run's type, value and step, for one rank */
};

/* The least for each table. A later release may lengthen items. */
extern const uint32_t job_item_sizes[TABLE_COUNT];

struct job_key {
    const char *text;
    size_t size;
    uint64_t hash;
};

static inline struct job_key job_key_of(const char *text, size_t size)
{
    return (struct job_key){text, size, hash_bytes(text, size, 0)};
}

static inline uint32_t job_first_slot(const struct job_key *key, uint32_t realm, uint32_t subject,
                                      uint32_t slots)
{
    return (uint32_t)((hash_mix(key->hash, (uint64_t)subject << 8 | realm) >> 32) * slots >> 32);
}

static inline uint32_t job_next_slot(uint32_t slot, uint32_t slots)
{
    if (slot + 1 == slots)
        return 0;
    return slot + 1;
}

static inline const struct job_header *job_header(const struct segment *job)
{
    return (const struct job_header *)job->bytes;
}

static inline uint32_t job_count(const struct segment *job, enum job_table table)
{
    return job_header(job)->tables[table].count;
}

/* NULL past the table's end. */
static inline const void *job_item(const struct segment *job, enum job_table table, uint32_t index)
{
    const struct job_table_place *place = &job_header(job)->tables[table];

    if (index >= place->count)
        return NULL;
    return job->bytes + place->offset + (size_t)index * place->item_size;
}

static inline const char *job_text(const struct segment *job, uint32_t offset)
{
    if (offset >= job->size)
        return "";
    return job->bytes + offset;
}

/* Checks all that job_build takes from a previous segment, whose header has passed. */
bool job_segment_sound(const struct segment *job);
const struct job_attribute *job_attribute(const struct segment *job, uint32_t realm,
                                          uint32_t subject, const struct job_key *key);
/* Of `count` items from index `first`, the one whose span holds the rank, or NULL. */
const void *job_span_of(const struct segment *job, enum job_table table, uint32_t first,
                        uint32_t count, pmix_rank_t rank);
/* These three give JOB_NONE for what they do not know. Nodes need not be the job's own. */
uint32_t job_local_rank(const struct segment *job, pmix_rank_t rank);
uint32_t job_any_node_named(const struct segment *job, const char *name);
uint32_t job_node_with_id(const struct segment *job, uint32_t id);
/* The length of a host name without its domain. An IPv4 address has none. */
size_t job_short_name(const char *name);
/* Writes the form in which all spellings of a node's name meet: in lower case, and without blanks
 * around it or a final dot. False if the name has that form already, or is too long. */
bool job_fold_name(const char *name, char folded[LIMIT_NODE_NAME + 1]);

#endif
