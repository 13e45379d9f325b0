/* A small job's data is fetched whole. A large one's would cost each rank megabytes, and its server
 * seconds, so it is left to facts.c. 3.2 can give it only whole. */
#include "link/openpmix/hello.h"

#include "base/diag.h"
#include "link/openpmix/facts.h"
#include "link/openpmix/frames.h"
#include "link/openpmix/job_data.h"
#include "openpmix/hello.h"

#include <pmix.h>
#include <unistd.h>

static pmix_status_t conclude(struct pending_call *call)
{
    struct openpmix_link *link = call->link;
    struct hello_results *results = &call->reply.results.hello;
    const struct known_job *job = known_job_ensure(link, link->self.nspace);

    if (!job)
        return PMIX_ERR_NOMEM;
    results->name = link->self;
    results->server = link->link.server;
    known_job_attach(call, job, &results->jobs, 1);
    return PMIX_SUCCESS;
}

/* Init looks for that key in the job's data alone. */
static pmix_status_t take_debuggers_wish(struct pending_call *call, struct openpmix_reader *in)
{
    struct openpmix_link *link = call->link;

    if (reply_status(in) == PMIX_SUCCESS && openpmix_more(in))
        return job_data_fetch(call, link->self.nspace, 0, conclude);
    return conclude(call);
}

static pmix_status_t take_size(struct pending_call *call, struct openpmix_reader *in)
{
    struct openpmix_link *link = call->link;
    pmix_status_t status = facts_read(link, PMIX_RANK_WILDCARD, in);

    if (status != PMIX_SUCCESS)
        return status;
    if (facts_job_size(link) > LIMIT_OPENPMIX_WHOLE_RANKS)
        return facts_ask(call, PMIX_RANK_WILDCARD, PMIX_DEBUG_STOP_IN_INIT, take_debuggers_wish);
    return job_data_fetch(call, link->self.nspace, 0, conclude);
}

/* The first request follows at once, which saves a round trip. No server checks its index. */
pmix_status_t hello_begin(struct pending_call *call)
{
    struct openpmix_link *link = call->link;
    struct openpmix_writer out = openpmix_writer_of(link->dialect);

    openpmix_hello_write(&out, &link->self, geteuid(), getegid());

    pmix_status_t status = frames_queue(link, &out);
    if (status != PMIX_SUCCESS)
        return status;
    if (release_is_before(link, 4))
        return job_data_fetch(call, link->self.nspace, 0, conclude);
    return facts_ask(call, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, take_size);
}

bool hello_take_answer(struct openpmix_link *link)
{
    pmix_status_t status;

    if (!openpmix_answer_read(link->input.bytes, link->input.size, &status, &link->index))
        return true;
    if (status != PMIX_SUCCESS) {
        diag("the OpenPMIx server has refused rank %u of %s: %s", link->self.rank,
             link->self.nspace, PMIx_Error_string(status));
        link->has_told_failure = true;
        return false;
    }
    link->is_admitted = true;
    buf_consume(&link->input, OPENPMIX_ANSWER_SIZE);
    return true;
}
