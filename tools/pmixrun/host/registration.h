/* Telling the library about a job. */
#ifndef PMIXRUN_HOST_REGISTRATION_H
#define PMIXRUN_HOST_REGISTRATION_H

#include "job/job.h"

/* Registers the job and its ranks, and waits until that is done. */
pmix_status_t job_register(const struct job *job);
/* For a job of another pmixrun, which is said to run on that node. */
pmix_status_t remote_job_register(const char *nspace, uint32_t size, const char *node);
/* Adds the topology to the job's data, unless it is there. */
pmix_status_t job_share_topology(struct job *job);
uint32_t job_universe_size(const struct job *job);

#endif
