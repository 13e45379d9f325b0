/* Jobs in a reply. Each is a reference, which the peer's transport turns into what its wire has.
 * The references borrow the job's segments, so the reply must follow before the job can change. */
#ifndef SERVER_CORE_JOB_REFS_H
#define SERVER_CORE_JOB_REFS_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* Each leaves out a NULL, and a job that the request's peer may not see. The list is in the
 * request's arena. */
struct job_refs job_refs_of(struct request *req, const struct job *const jobs[], size_t count);
struct job_refs job_refs_of_set(struct request *req, const struct procset *set);
/* Those that have data, without what their ranks have put; all such for an empty name. */
struct job_refs job_refs_named(struct request *req, const char *nspace);

#endif
