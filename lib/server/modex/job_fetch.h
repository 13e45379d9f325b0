/* Fetching the data of jobs that this node lacks, for a request that is about to need them. */
#ifndef SERVER_MODEX_JOB_FETCH_H
#define SERVER_MODEX_JOB_FETCH_H

#include "server/core/procset.h"
#include "server/modex/pending_get.h"

struct job_fetch;

/* A handler, whose request is `fetch->wait.req`. The wait has ended. */
typedef pmix_status_t job_fetch_fn(struct job_fetch *fetch);

/* Embedded in the state of its operation, which must last as long as the request. */
struct job_fetch {
    struct wait wait;
    struct procset set; /* borrowed */

    /* The rest is job_fetch.c's. */
    size_t next; /* in the set */
    struct pending_get pending;
    job_fetch_fn *then;
};

/* A handler's last call. Asks the host for each job of the set whose data this node lacks, and goes
 * on with `then` whatever comes of that, unless the request is settled first. If none is missing,
 * it returns what `then` does. The fetch is the request's wait meanwhile. */
pmix_status_t job_fetch_begin(struct job_fetch *fetch, struct request *req, struct procset set,
                              job_fetch_fn *then);

#endif
