/* Gets that wait. */
#ifndef SERVER_MODEX_GET_H
#define SERVER_MODEX_GET_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* The process that a request waits for, or NULL if it is no pending Get. */
const pmix_proc_t *get_awaited_proc(const struct request *req);
/* Whether it is a pending Get for whose key the host has a direct modex. */
bool get_waits_for_host(const struct request *req);

/* What pending Gets must hear of. None of these answers a Get before it returns. */
void gets_key_committed(const struct local_client *client, const char *key);
void gets_commit_ended(const struct local_client *client);
void gets_fence_succeeded(const struct procset *set);
/* Anything else that may have changed what is known of the job. */
void gets_job_changed(struct job *job);

struct job_fetch {
    struct procset set;
    size_t next;
    handler_fn *then;
};

/* A handler's last call, with a job_fetch at the start of the request's `state`. Asks the host for
 * each job of the set whose data this node lacks, and goes on with `then` whatever comes of that.
 * It clears the request's `flags` and `key`. */
handler_fn get_missing_jobs;

#endif
