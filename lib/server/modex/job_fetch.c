/* The jobs are fetched one at a time, each by a pending get of its wildcard. A failure is passed
 * over: the operation that follows finds the job missing, and knows what that means for it. */
#include "server/modex/job_fetch.h"

#include <assert.h>

static handler_fn fetch_next_job;

static void cancel(struct wait *wait, pmix_status_t status)
{
    (void)status;
    pending_get_cancel(&CONTAINER_OF(wait, struct job_fetch, wait)->pending);
}

static void describe(const struct wait *wait, struct wait_description *description)
{
    pending_get_describe(&CONTAINER_OF(wait, struct job_fetch, wait)->pending, description);
}

static const struct wait_ops fetch_ops = {cancel, describe};

static void on_job_fetched(struct pending_get *get, struct job *job, pmix_status_t status)
{
    (void)job;
    (void)status;
    request_resume(get->req, fetch_next_job);
}

/* Whether there is now a pending get to wait for. */
static bool await_job(struct job_fetch *fetch, const char *nspace)
{
    struct request *req = fetch->wait.req;
    struct pending_get *get = &fetch->pending;
    struct job *job = jobs_find(nspace);
    bool pending = false;

    if (job && job->data)
        return false;
    *get = (struct pending_get){.req = req, .question.asker = req->peer, .done = on_job_fetched};
    PMIx_Load_procid(&get->question.proc, nspace, PMIX_RANK_WILDCARD);
    if (get_open_job(&get->question, &job) != PMIX_SUCCESS)
        return false;
    if (!get_judge(&get->question, job).answer)
        pending = pending_get_begin(get, job) == PMIX_SUCCESS;
    job_tidy(job);
    return pending;
}

static pmix_status_t fetch_next_job(struct request *req)
{
    assert(wait_of(req, &fetch_ops));
    struct job_fetch *fetch = CONTAINER_OF(req->wait, struct job_fetch, wait);

    while (server.host.direct_modex && fetch->next < fetch->set.count) {
        const char *nspace = fetch->set.procs[fetch->next].nspace;

        fetch->next = procset_next_nspace(&fetch->set, fetch->next);
        if (await_job(fetch, nspace))
            return PMIX_SUCCESS;
    }
    wait_end(&fetch->wait);
    return fetch->then(fetch);
}

pmix_status_t job_fetch_begin(struct job_fetch *fetch, struct request *req, struct procset set,
                              job_fetch_fn *then)
{
    *fetch = (struct job_fetch){.set = set, .then = then};
    wait_begin(&fetch->wait, &fetch_ops, req);
    return fetch_next_job(req);
}
