/* A client's life: hello, abort and finalize. */
#include "server/session/hello.h"

#include "server/collective/connect.h"
#include "server/core/admission.h"
#include "server/core/job_refs.h"
#include "server/core/procset.h"
#include "server/core/user.h"
#include "server/modex/modex.h"
#include "server/modules.h"
#include "server/session/tool.h"

#include <string.h>

static struct list early; /* hellos that wait for a registration, or for a connection's end */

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
    char secret[TOKEN_SIZE];

    if (!budget_move(&peer->budget, user_budget(peer->uid)))
        return request_refuse(req, PMIX_ERR_OUT_OF_RESOURCE,
                              "uid %u has used up its share of the server's memory", peer->uid);
    job_secret(peer->proc.nspace, secret);
    peer->role = role;
    admission_end(peer);

    struct hello_results *results = &request_results(req)->hello;
    results->protocol = PROTOCOL_VERSION;
    if (role != ROLE_TOOL)
        results->secret = arena_text(&req->arena, secret);
    results->server = server.proc;
    results->name = peer->proc;
    if (peer->client)
        results->jobs = own_jobs(req, peer->client->job);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_host_verdict(struct request *req)
{
    if (req->upcall.status != PMIX_SUCCESS)
        return request_refuse(req, req->upcall.status, "the host has refused this process");
    return hello_accept(req, ROLE_CLIENT);
}

static pmix_status_t tell_host(struct request *req)
{
    const struct peer *peer = req->peer;
    void *object = peer->client->host_object;
    pmix_status_t status = PMIX_SUCCESS;

    if (server.host.client_connected2) {
        pmix_info_t *info = arena_alloc(&req->arena, 1, sizeof *info);

        if (!info)
            return req->arena.error;
        PMIx_Info_load(info, PMIX_PROC_PID, &peer->pid, PMIX_PID);
        return server.host.client_connected2(&peer->proc, object, info, 1, upcall_op,
                                             request_ticket_then(req, on_host_verdict));
    }
    /* Slurm returns success from the older upcall and never calls back, so it is not awaited. */
    if (server.host.client_connected)
        status = server.host.client_connected(&peer->proc, object, upcall_ignore, NULL);
    if (status != PMIX_ERR_NOT_SUPPORTED && status != PMIX_OPERATION_SUCCEEDED)
        req->upcall.status = status;
    return on_host_verdict(req);
}

static pmix_status_t admit_client(struct request *req)
{
    struct peer *peer = req->peer;
    const char *nspace = peer->proc.nspace;
    pmix_rank_t rank = peer->proc.rank;
    const struct job *job = jobs_find(nspace);
    struct local_client *client = job ? job_client(job, rank) : NULL;
    bool registered = job && job->registered;

    if (jobs_departed(nspace) || (client && client->deregistered))
        return request_refuse(req, PMIX_ERR_NOT_FOUND, "rank %u of %s has ended", rank, nspace);
    if (registered && !client && job_place(job, rank) >= PLACE_ELSEWHERE)
        return request_refuse(req, PMIX_ERR_NOT_FOUND, "%s has no rank %u on this node", nspace,
                              rank);
    if (client && client->uid != peer->uid)
        return request_refuse(req, PMIX_ERR_NO_PERMISSIONS,
                              "rank %u of %s belongs to uid %u, and this process has uid %u", rank,
                              nspace, client->uid, peer->uid);
    /* It has the rank's uid, so it may wait for the host as long as that takes. */
    if (client)
        admission_end(peer);
    if (!client || !registered || (client->peer && peer_has_hung_up(client->peer))) {
        list_append(&early, &req->waiting);
        return PMIX_SUCCESS;
    }
    if (client->peer)
        return request_refuse(req, PMIX_ERR_EXISTS, "rank %u of %s is in use by pid %d", rank,
                              nspace, client->pid);
    local_client_attach(client, peer);
    return tell_host(req);
}

static pmix_status_t on_hello(struct request *req)
{
    const struct hello_args *hello = &req->args.hello;

    PMIx_Load_procid(&req->peer->proc, hello->nspace, hello->rank);
    if (hello->role == ROLE_TOOL)
        return on_tool_hello(req);
    return admit_client(req);
}

static pmix_status_t accept_any_answer(struct request *req)
{
    (void)req;
    return PMIX_OPERATION_SUCCEEDED;
}

static void part(struct request *req)
{
    peer_close(req->peer);
}

static pmix_status_t on_finalize(struct request *req)
{
    struct peer *peer = req->peer;

    peer->finalized = true;
    req->on_settled = part;
    if (!peer->client || !server.host.client_finalized)
        return PMIX_OPERATION_SUCCEEDED;
    return server.host.client_finalized(&peer->proc, peer->client->host_object, upcall_op,
                                        request_ticket_then(req, accept_any_answer));
}

static pmix_status_t on_abort(struct request *req)
{
    const struct peer *peer = req->peer;
    const struct abort_args *args = &req->args.abort;

    if (!server.host.abort)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.abort(&peer->proc, peer->client ? peer->client->host_object : NULL,
                             args->status, args->message, (pmix_proc_t *)args->procs.items,
                             args->procs.count, upcall_op, request_ticket(req));
}

static void retry_early(struct job *job)
{
    for (struct list *node = list_first(&early), *next; node; node = next) {
        struct request *req = CONTAINER_OF(node, struct request, waiting);

        next = list_next(&early, node);
        if (strcmp(req->peer->proc.nspace, job->name) == 0) {
            list_remove(node);
            request_resume(req, admit_client);
        }
    }
}

static void on_client_gone(struct local_client *client)
{
    retry_early(client->job);
}

static void on_peer_closed(struct peer *peer)
{
    if (peer->client)
        retry_early(peer->client->job);
}

const struct module hello_module = {
    .routes = ROUTES({CMD_HELLO, on_hello}, {CMD_FINALIZE, on_finalize}, {CMD_ABORT, on_abort}),
    .peer_closed = on_peer_closed,
    .client_gone = on_client_gone,
    .job_changed = retry_early,
    .job_removed = retry_early,
};
