/* Connections: sets of processes that may see each other's jobs, and hear of each other's deaths.
 * A connect makes one, and so does a spawn. */
#ifndef SERVER_COLLECTIVE_CONNECTION_H
#define SERVER_COLLECTIVE_CONNECTION_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* It is no failure if the set is connected already. */
pmix_status_t connection_add(const struct procset *set);
/* Nor is it one here if the set is not. */
pmix_status_t connection_remove(const struct procset *set);
/* PMIX_ERR_INVALID_OPERATION unless just that set is connected. */
pmix_status_t connection_check(const struct procset *set);

/* Connects a spawned job to its parent. */
void connect_family(const pmix_proc_t *parent, const char *child);
/* Whether the process is in a connection with any of that job. */
bool is_connected_with(const pmix_proc_t *proc, const char *nspace);
/* False unless the host has said which process spawned the job. */
bool job_parent(const struct job *job, pmix_proc_t *parent);

#endif
