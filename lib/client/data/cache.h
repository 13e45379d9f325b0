/* What this process has at hand: for each job, its segments from the server, and values that were
 * stored here for its ranks. Readers share a lock, and never leave the caller's thread. */
#ifndef CLIENT_DATA_CACHE_H
#define CLIENT_DATA_CACHE_H

#include "client/data/lookup.h"
#include "wire/messages.h"

/* On success the value is the caller's. `*job_known` says whether the job's data was at hand. */
pmix_status_t cache_lookup(const struct cache_query *lookup, pmix_value_t *value, bool *job_known);
/* Whether it has a value that a rank has committed under that key. */
bool cache_has_committed(const struct cache_query *lookup);
/* The same if the job's copy is of that generation. Otherwise only among the values that
 * this process has stored itself. */
pmix_status_t cache_lookup_current(const struct cache_query *lookup, uint64_t generation,
                                   pmix_value_t *value);

/* The segments held for these processes' jobs, or our own if there are none. The list is put in
 * the empty `memory`. */
struct segment_ids cache_list_segments(struct procs procs, struct buf *memory);
/* Takes references to the new segments of a reply's jobs. */
pmix_status_t cache_update(struct job_refs updates);
/* The two in one step, so that nothing can push the job out in between. The job is then known to
 * be of the generation that was read before the request, unless that is 0. */
pmix_status_t cache_update_and_lookup(struct job_refs updates, uint64_t generation,
                                      const struct cache_query *lookup, pmix_value_t *value);

/* A reference to a job's data, or NULL. */
struct segment *cache_job_data(const char *nspace);
/* Copies the entry. It stands above anything from the server. */
pmix_status_t cache_store(const pmix_proc_t *proc, const struct kv_entry *entry);
/* Drops what came from a server about other jobs than our own. */
void cache_forget_others(void);

#endif
