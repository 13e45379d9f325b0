/* Gets that wait. */
#ifndef SERVER_GET_H
#define SERVER_GET_H

#include "server/jobs.h"
#include "server/procset.h"

/* A rank that requests wait for, in job->wanted. The wildcard stands for the job's data. */
struct wanted {
    struct job *job; /* NULL if that was removed while the host had the upcall */
    pmix_proc_t proc;
    struct list requests; /* by their `waiting` */
    struct upcall upcall;
    struct task task;
    struct timer retry;
    uint64_t retry_ms;
};

/* A handler's last call: replies with the job once the request's `key` is worth looking for, as its
 * `flags` (GET_*) have it. */
pmix_status_t get_await(struct request *req, pmix_proc_t proc);

/* The rank that a request waits for, or NULL if it waits for none. */
const struct wanted *get_wanted(const struct request *req);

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
