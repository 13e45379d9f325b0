/* Other nodes' requests for what a local rank has committed. */
#ifndef SERVER_MODEX_DMODEX_H
#define SERVER_MODEX_DMODEX_H

#include "server/core/job.h"

/* The rank has committed or gone: answers the requests that wait for it. */
void dmodex_rank_changed(struct local_client *client);
/* Reviews all requests for the job. */
void dmodex_job_changed(struct job *job);

#endif
