/* A client's life: hello, abort and finalize. */
#include "server/session/hello.h"

#include "server/collective/connect.h"
#include "server/core/procset.h"
#include "server/core/user.h"
#include "server/handlers.h"
#include "server/modex/modex.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

static struct list early; /* hellos that wait for a registration, or for a connection's end */

/* A client's job and then, if it was spawned, its parent's. */
static void put_own_jobs(struct request *req, const struct job *job)
{
    pmix_proc_t parent;
    const struct job *older = job_parent(job, &parent) ? jobs_find(parent.nspace) : NULL;

    reply_put_job(req, job);
    if (older && older != job)
        reply_put_job(req, older);
}

pmix_status_t hello_accept(struct request *req, enum role role)
{
    struct peer *peer = req->peer;
    struct writer *out = &req->reply.out;
    char secret[TOKEN_SIZE];

    if (!budget_move(&peer->budget, user_budget(peer->uid)))
        return request_refuse(req, PMIX_ERR_OUT_OF_RESOURCE,
                              "uid %u has used up its share of the server's memory", peer->uid);
    job_secret(peer->proc.nspace, secret);
    peer->role = role;
    put_uint(out, PROTOCOL_VERSION);
    put_str(out, role == ROLE_TOOL ? NULL : secret);
    put_item(out, PMIX_PROC, &server.proc);
    put_item(out, PMIX_PROC, &peer->proc);
    if (peer->client)
        put_own_jobs(req, peer->client->job);
    reply_end_jobs(req);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_host_verdict(struct request *req)
{
    if (req->upcall.status != PMIX_SUCCESS)
        return request_refuse(req, req->upcall.status, "the host has refused this process");
    return hello_accept(req, req->flags);
}

static pmix_status_t tell_host(struct request *req)
{
    const struct peer *peer = req->peer;
    void *object = peer->client->host_object;
    pmix_status_t status = PMIX_SUCCESS;

    if (server.host.client_connected2) {
        pmix_info_t *info = reader_alloc(&req->in, 1, sizeof *info);

        if (!request_own(req, PMIX_INFO, info, 1))
            return req->in.error;
        PMIx_Info_load(info, PMIX_PROC_PID, &peer->pid, PMIX_PID);
        req->on_answer = on_host_verdict;
        return server.host.client_connected2(&peer->proc, object, info, 1, upcall_op,
                                             request_ticket(req));
    }
    /* Slurm returns success from the older upcall and never calls back, so it is not awaited. */
    if (server.host.client_connected)
        status = server.host.client_connected(&peer->proc, object, upcall_ignore, NULL);
    if (status != PMIX_ERR_NOT_SUPPORTED && status != PMIX_OPERATION_SUCCEEDED)
        req->upcall.status = status;
    return on_host_verdict(req);
}

/* Its process may have hung up, and what it sent last be yet to read. */
static bool is_leaving(const struct peer *peer)
{
    return peer->closed || poll(&(struct pollfd){peer_socket(peer), POLLRDHUP, 0}, 1, 0) > 0;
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
    if (client)
        socket_peer_vouch(peer);
    if (!client || !registered || (client->peer && is_leaving(client->peer))) {
        list_append(&early, &req->waiting);
        return PMIX_SUCCESS;
    }
    if (client->peer)
        return request_refuse(req, PMIX_ERR_EXISTS, "rank %u of %s is in use by pid %d", rank,
                              nspace, client->pid);
    local_client_attach(client, peer);
    return tell_host(req);
}

static void close_if_refused(struct request *req)
{
    if (req->reply.status == PMIX_SUCCESS)
        return;
    /* If it is alive to hear the refusal, it was never a client that could be lost. */
    req->peer->finalized |= !req->peer->closed;
    peer_close(req->peer);
}

pmix_status_t on_hello(struct request *req)
{
    struct reader *in = &req->in;
    const char *magic = get_name(in, sizeof PROTOCOL_MAGIC);
    uint64_t newest = get_uint(in);
    uint64_t oldest = get_uint(in);
    const char *release = get_name(in, PMIX_MAX_NSLEN);
    uint64_t role = get_uint(in);
    const char *nspace = get_name(in, PMIX_MAX_NSLEN);
    pmix_rank_t rank = (pmix_rank_t)get_bounded(in, UINT32_MAX);

    req->on_settled = close_if_refused;
    if (in->error != PMIX_SUCCESS || strcmp(magic, PROTOCOL_MAGIC) != 0)
        return request_refuse(req, PMIX_ERR_UNPACK_FAILURE, "the first frame is not uvpmix's");
    if (oldest > PROTOCOL_VERSION || newest < PROTOCOL_OLDEST ||
        (role != ROLE_CLIENT && role != ROLE_TOOL && role != ROLE_PMI))
        return request_refuse(req, PMIX_ERR_NOT_SUPPORTED,
                              "this process has uvpmix %s (protocol %" PRIu64 " to %" PRIu64
                              "), and the server has uvpmix %s (protocol %d to %d)",
                              release, oldest, newest, UVPMIX_VERSION, PROTOCOL_OLDEST,
                              PROTOCOL_VERSION);
    PMIx_Load_procid(&req->peer->proc, nspace, rank);
    if (role == ROLE_PMI)
        return on_pmi_hello(req);
    if (role == ROLE_TOOL)
        return on_tool_hello(req);
    req->flags = (unsigned)role;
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

pmix_status_t on_finalize(struct request *req)
{
    struct peer *peer = req->peer;

    peer->finalized = true;
    req->on_settled = part;
    req->on_answer = accept_any_answer;
    if (!peer->client || !server.host.client_finalized)
        return PMIX_OPERATION_SUCCEEDED;
    return server.host.client_finalized(&peer->proc, peer->client->host_object, upcall_op,
                                        request_ticket(req));
}

pmix_status_t on_abort(struct request *req)
{
    const struct peer *peer = req->peer;
    int status = get_status(&req->in);
    const char *message = get_str(&req->in);
    size_t count;
    pmix_proc_t *procs = request_get_procs(req, &count);

    if (req->in.error != PMIX_SUCCESS)
        return req->in.error;
    if (!server.host.abort)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.abort(&peer->proc, peer->client ? peer->client->host_object : NULL, status,
                             message, procs, count, upcall_op, request_ticket(req));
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
    .peer_closed = on_peer_closed,
    .client_gone = on_client_gone,
    .job_changed = retry_early,
    .job_removed = retry_early,
};
