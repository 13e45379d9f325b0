/* Connections: sets of processes that hear of each other's deaths. */
#ifndef SERVER_COLLECTIVE_CONNECT_H
#define SERVER_COLLECTIVE_CONNECT_H

#include "server/core/job.h"

/* Connects a spawned job to its parent. */
void connect_family(const pmix_proc_t *parent, const char *child);
/* Whether the process is in a connection with any of that job. */
bool is_connected_with(const pmix_proc_t *proc, const char *nspace);
/* False unless the host has said which process spawned the job. */
bool job_parent(const struct job *job, pmix_proc_t *parent);

#endif
