/* Connections: sets of processes that hear of each other's deaths. */
#ifndef SERVER_CONNECT_H
#define SERVER_CONNECT_H

#include "server/jobs.h"

/* Connects a spawned job to its parent. */
void connect_family(const pmix_proc_t *parent, const char *child);
/* False unless the host has said which process spawned the job. */
bool job_parent(const struct job *job, pmix_proc_t *parent);

#endif
