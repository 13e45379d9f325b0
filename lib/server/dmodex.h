/* Other nodes' requests for what a local rank has committed. */
#ifndef SERVER_DMODEX_H
#define SERVER_DMODEX_H

#include "server/jobs.h"

/* The rank has committed or gone: answers the requests that wait for it. */
void dmodex_rank_changed(struct member *member);
/* Reviews all requests for the job. */
void dmodex_job_changed(struct job *job);

#endif
