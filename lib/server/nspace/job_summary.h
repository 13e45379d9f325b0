/* The jobs that are registered once every call so far has taken effect, with the little that a
 * launch must know of each before our thread has caught up. All under server.shared_lock. */
#ifndef SERVER_NSPACE_JOB_SUMMARY_H
#define SERVER_NSPACE_JOB_SUMMARY_H

#include "store/job.h"

struct job_summary {
    uint32_t size; /* 0 if unknown */
    bool spawned;
};

/* Adds or replaces the summary, from what job_build has made. */
pmix_status_t job_summary_set(const char *nspace, const struct buf *data);
bool job_summary_find(const char *nspace, struct job_summary *summary);
/* For a forked child, whose copy of the lock may be held for good. */
bool job_summary_find_unlocked(const char *nspace, struct job_summary *summary);
void job_summary_remove(const char *nspace);
void job_summaries_free(void);

#endif
