#include "server/session/hello.h"

#include "server/collective/connection.h"
#include "server/core/admission.h"
#include "server/core/job_refs.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/session/client.h"
#include "server/session/tool.h"

#include <assert.h>
#include <string.h>

/* A client's job and then, if it was spawned, its parent's. */
static struct job_refs own_jobs(struct request *req, const struct job *job)
{
    const struct job *jobs[2] = {job};
    pmix_proc_t parent;

    if (job_parent(job, &parent) && strcmp(parent.nspace, job->name) != 0)
        jobs[1] = jobs_find(parent.nspace);
    return job_refs_of(req, jobs, COUNT_OF(jobs));
}

pmix_status_t hello_accept(struct request *req, enum role role)
{
    struct peer *peer = req->peer;

    assert(peer->role == ROLE_NONE);
    if (!budget_move(&peer->budget, user_budget(peer->uid)))
        return request_refuse(req, PMIX_ERR_OUT_OF_RESOURCE,
                              "uid %u has used up its share of the server's memory", peer->uid);
    peer->role = role;
    admission_end(peer);

    struct hello_results *results = &request_results(req)->hello;
    results->protocol = peer->protocol;
    results->server = server.proc;
    results->name = peer->proc;
    /* A tool may have chosen its own name, and must not learn the secret of a job by that. */
    if (role != ROLE_TOOL) {
        char secret[TOKEN_SIZE];

        job_secret(peer->proc.nspace, secret);
        results->secret = arena_text(&req->arena, secret);
    }
    if (peer->client)
        results->jobs = own_jobs(req, peer->client->job);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_hello(struct request *req)
{
    const struct hello_args *hello = &req->args.hello;

    req->peer->protocol = hello->protocol;
    if (hello->protocol > PROTOCOL_VERSION)
        req->peer->protocol = PROTOCOL_VERSION;
    PMIx_Load_procid(&req->peer->proc, hello->nspace, hello->rank);
    if (hello->role == ROLE_TOOL)
        return tool_admit(req);
    return client_admit(req);
}

const struct module hello_module = {.routes = ROUTES({CMD_HELLO, on_hello})};
