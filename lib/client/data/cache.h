/* What this process has at hand: for each job, its segments from the server, and values that were
 * stored here for its ranks. Readers share a lock, and never leave the caller's thread. */
#ifndef CLIENT_DATA_CACHE_H
#define CLIENT_DATA_CACHE_H

#include "store/job.h"
#include "store/kv.h"
#include "wire/msg.h"

struct lookup {
    const char *nspace;
    struct job_query query;
    pmix_scope_t scope; /* PMIX_SCOPE_UNDEF for any */
};

/* On success the value is the caller's. `*job_known` says whether the job's data was at hand. */
pmix_status_t cache_lookup(const struct lookup *lookup, pmix_value_t *value, bool *job_known);
/* The same among the values that this process has stored itself. */
pmix_status_t cache_lookup_stored(const struct lookup *lookup, pmix_value_t *value);

/* Writes the ids of the segments held for these processes' jobs, or our own if there are none. */
void put_cached_segments(struct writer *out, const pmix_proc_t *procs, size_t count);
/* Reads a reply's list of jobs, and takes their new segments. Returns the reader's error. */
pmix_status_t cache_update(struct reader *in, const struct msg *reply);
/* The two in one step, so that nothing can push the job out in between. */
pmix_status_t cache_update_and_lookup(struct reader *in, const struct msg *reply,
                                      const struct lookup *lookup, pmix_value_t *value);

/* Takes the segment, and fails if that is NULL. */
pmix_status_t cache_set_job(const char *nspace, struct segment *data);
/* A reference to a job's data, or NULL. */
struct segment *cache_job_data(const char *nspace);
/* Copies the entry. It stands above anything from the server. */
pmix_status_t cache_store(const pmix_proc_t *proc, const struct kv_entry *entry);
/* Drops what came from a server about other jobs than our own. */
void cache_forget_others(void);

#endif
