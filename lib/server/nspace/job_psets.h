/* The process sets of a launch. They are read from the jobs' data when they are asked for, so they
 * come and go with their jobs. */
#ifndef SERVER_NSPACE_JOB_PSETS_H
#define SERVER_NSPACE_JOB_PSETS_H

#include "server/core/job.h"
#include "server/nspace/name_set.h"

bool job_is_running(const struct job *job);

/* These add the names of sets. A job that has ended is in none. */
void job_psets_of_rank(struct name_set *names, const struct job *job, pmix_rank_t rank);
void job_psets(struct name_set *names, const struct job *job);

/* Appends the job's members of the set, each as a pmix_proc_t. */
pmix_status_t job_pset_members(struct buf *members, const struct job *job, const char *name);
/* The same, but it asks only the first rank of each application, and gives a whole job as its
 * wildcard. */
pmix_status_t job_pset_members_briefly(struct buf *members, const struct job *job,
                                       const char *name);

#endif
