/* Finding a key in what the process has of one job. The caller holds the cache's lock. */
#ifndef CLIENT_DATA_LOOKUP_H
#define CLIENT_DATA_LOOKUP_H

#include "base/list.h"
#include "store/job.h"
#include "store/kv.h"

struct cache_query {
    const char *nspace;
    struct job_query query;
    pmix_scope_t scope; /* PMIX_SCOPE_UNDEF for any */
};

/* The values that this process has stored for one rank. */
struct stored_rank {
    pmix_rank_t rank;
    struct kv_table table;
};

struct cached_job {
    pmix_nspace_t name;
    struct segment *data; /* or NULL */
    struct kv_stack stack;
    bool is_whole;       /* it has every segment that the server last named */
    uint64_t generation; /* at which the segments were the server's, or 0 */
    struct map stored;   /* of struct stored_rank */
    struct list node;    /* among the other jobs than the process's own, while it has segments */
};

/* On success the value is the caller's. No key asks for all that is known of the rank. */
pmix_status_t lookup_value(const struct cached_job *job, const struct cache_query *lookup,
                           pmix_value_t *value);
/* The same among the stored values alone, for one key. */
pmix_status_t lookup_stored(const struct cached_job *job, const struct cache_query *lookup,
                            pmix_value_t *value);
/* Whether the job's stack has a value for the key, so that lookup_value would find one. */
bool lookup_is_committed(const struct cached_job *job, const struct cache_query *lookup);

#endif
