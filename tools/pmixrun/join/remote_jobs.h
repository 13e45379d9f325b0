/* Jobs of other pmixruns, and ours as those see them. */
#ifndef PMIXRUN_JOIN_REMOTE_JOBS_H
#define PMIXRUN_JOIN_REMOTE_JOBS_H

#include "host/upcall.h"
#include "job/job.h"
#include "join/rpc.h"

enum remote_state {
    REMOTE_UNKNOWN,
    REMOTE_RUNNING,
    REMOTE_ENDED,
};

enum remote_state remote_job_state(const char *nspace);
/* The session that a job's name belongs to. The caller frees it. */
char *session_of_job(const char *nspace);

/* The direct_modex upcall, whose `caller` is the process that is asked about. */
void serve_dmodex(const struct upcall *call);
/* One of our jobs has ended. */
void remote_jobs_tell_watchers(const struct job *job);

void on_describe_job(struct rpc_request *request);
void on_watch_job(struct rpc_request *request);
void on_dmodex(struct rpc_request *request);

#endif
