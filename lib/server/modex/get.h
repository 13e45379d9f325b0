/* What other features must tell the Gets that wait. */
#ifndef SERVER_MODEX_GET_H
#define SERVER_MODEX_GET_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* None of these answers a Get before it returns. */
void gets_key_committed(const struct local_client *client, const char *key);
void gets_commit_ended(struct local_client *client);
void gets_fence_succeeded(const struct procset *set);
/* Anything else that may have changed what is known of the job. */
void gets_job_changed(struct job *job);

#endif
