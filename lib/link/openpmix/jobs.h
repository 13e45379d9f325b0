/* What the link has learnt of jobs: their data, and the values of those ranks that it was asked
 * about. It builds the segments that a server of ours would send. */
#ifndef LINK_OPENPMIX_JOBS_H
#define LINK_OPENPMIX_JOBS_H

#include "link/openpmix/pending.h"

/* Valid until the step ends or another job is added. */
struct known_job {
    pmix_nspace_t name;
    struct list node;
    struct segment *data; /* NULL until it has been fetched */
    struct kv_stack values;
    uint64_t fences; /* that this rank has been through with members of the job */
    size_t fetched;  /* records of local ranks that were asked for since then */
};

/* NULL if it is unknown. */
struct known_job *known_job_find(struct openpmix_link *link, const char *name);
/* Finds or adds it, and may drop the other job that was used least lately. NULL if memory is short.
 */
struct known_job *known_job_ensure(struct openpmix_link *link, const char *name);
void known_jobs_free(struct openpmix_link *link);
/* 0 if unknown. It takes NULL. */
uint32_t known_job_size(const struct openpmix_link *link, const struct known_job *job);

bool known_job_has_record(const struct known_job *job, pmix_rank_t rank);
/* Makes the record the rank's newest. */
pmix_status_t known_job_add_record(struct openpmix_link *link, struct known_job *job,
                                   pmix_rank_t rank, const struct buf *record);
/* After a fence. The cache drops them too when it is next given the job. */
pmix_status_t known_job_forget_values(struct openpmix_link *link, struct known_job *job);

/* Adds the job to a list in the call's results. A failure stays in the reply. The list has
 * room for `most`, which must be the same each time. */
void known_job_attach(struct pending_call *call, const struct known_job *job, struct job_refs *list,
                      size_t most);
bool known_job_is_listed(struct job_refs list, const struct known_job *job);

#endif
