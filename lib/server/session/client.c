#include "server/session/client.h"

#include "server/core/admission.h"
#include "server/core/job.h"
#include "server/modules.h"
#include "server/session/hello.h"

#include <string.h>

static struct list early_hellos; /* of struct wait */
static const struct wait_ops early_hello_ops = {0};

static pmix_status_t on_host_verdict(struct request *req)
{
    if (req->upcall.status != PMIX_SUCCESS)
        return request_refuse(req, req->upcall.status, "the host has refused this process");
    return hello_accept(req, ROLE_CLIENT);
}

static pmix_status_t ask_host(struct request *req)
{
    const struct peer *peer = req->peer;
    pmix_info_t *pid = arena_alloc(&req->arena, 1, sizeof *pid);

    if (!pid)
        return req->arena.error;
    PMIx_Info_load(pid, PMIX_PROC_PID, &peer->pid, PMIX_PID);
    return server.host.client_connected2(&peer->proc, peer->client->host_object, pid, 1, upcall_op,
                                         request_ticket_then(req, on_host_verdict));
}

/* Slurm returns success from the older upcall and never calls back, so it is not awaited. */
static pmix_status_t tell_older_host(struct request *req)
{
    const struct peer *peer = req->peer;
    pmix_status_t status =
        server.host.client_connected(&peer->proc, peer->client->host_object, upcall_ignore, NULL);

    if (status != PMIX_ERR_NOT_SUPPORTED && status != PMIX_OPERATION_SUCCEEDED)
        req->upcall.status = status;
    return on_host_verdict(req);
}

static pmix_status_t wait_for_a_change(struct request *req)
{
    /* A hello is judged again for each rank that is registered, and keeps its one wait. */
    struct wait *wait = wait_of(req, &early_hello_ops);

    if (!wait) {
        wait = arena_alloc(&req->arena, 1, sizeof *wait);
        if (!wait)
            return req->arena.error;
        wait_begin(wait, &early_hello_ops, req);
    }
    list_append(&early_hellos, &wait->node);
    return PMIX_SUCCESS;
}

pmix_status_t client_admit(struct request *req)
{
    struct peer *peer = req->peer;
    const char *nspace = peer->proc.nspace;
    pmix_rank_t rank = peer->proc.rank;
    struct local_client *client = local_client_find(&peer->proc);

    if (jobs_departed(nspace) || (client && client->deregistered))
        return request_refuse(req, PMIX_ERR_NOT_FOUND, "rank %u of %s has ended", rank, nspace);
    if (!client) {
        const struct job *job = jobs_find(nspace);

        if (job && job->registered && job_place(job, rank) >= PLACE_ELSEWHERE)
            return request_refuse(req, PMIX_ERR_NOT_FOUND, "%s has no rank %u on this node", nspace,
                                  rank);
        return wait_for_a_change(req);
    }
    if (client->uid != peer->uid)
        return request_refuse(req, PMIX_ERR_NO_PERMISSIONS,
                              "rank %u of %s belongs to uid %u, and this process has uid %u", rank,
                              nspace, client->uid, peer->uid);

    /* It has the rank's uid, so it may wait for the host as long as that takes. */
    admission_end(peer);
    if (!client->job->registered)
        return wait_for_a_change(req);
    if (client->peer && peer_has_hung_up(client->peer))
        return wait_for_a_change(req);
    if (client->peer)
        return request_refuse(req, PMIX_ERR_EXISTS, "rank %u of %s is in use by pid %d", rank,
                              nspace, client->pid);

    if (peer->transport->find_process)
        peer->transport->find_process(peer);
    local_client_attach(client, peer);
    if (server.host.client_connected2)
        return ask_host(req);
    if (server.host.client_connected)
        return tell_older_host(req);
    return hello_accept(req, ROLE_CLIENT);
}

static void retry_early_hellos(struct job *job)
{
    struct list_walk walk = LIST_WALK(&early_hellos, struct wait, node);

    for (struct wait *wait; (wait = list_walk_next(&walk));) {
        if (strcmp(wait->req->peer->proc.nspace, job->name) == 0) {
            list_remove(&wait->node);
            request_resume(wait->req, client_admit);
        }
    }
}

static void on_client_gone(struct local_client *client)
{
    retry_early_hellos(client->job);
}

static void on_peer_closed(struct peer *peer)
{
    if (peer->client)
        retry_early_hellos(peer->client->job);
}

const struct module client_module = {
    .peer_closed = on_peer_closed,
    .client_gone = on_client_gone,
    .job_changed = retry_early_hellos,
    .job_removed = retry_early_hellos,
};
