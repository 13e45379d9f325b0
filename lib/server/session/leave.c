/* The two ways in which a peer says that it is done: Finalize and Abort. */
#include "server/core/job.h"
#include "server/modules.h"

/* A Finalize succeeds whatever the host makes of it, and its reply is the peer's last message. */
static pmix_status_t reply_and_close(struct request *req)
{
    struct peer *peer = req->peer;

    request_reply(req, PMIX_SUCCESS);
    peer_close(peer);
    return PMIX_SUCCESS;
}

static pmix_status_t on_finalize(struct request *req)
{
    struct peer *peer = req->peer;

    peer->finalized = true;
    if (!peer->client || !server.host.client_finalized)
        return reply_and_close(req);
    return server.host.client_finalized(&peer->proc, peer->client->host_object, upcall_op,
                                        request_ticket_then(req, reply_and_close));
}

static pmix_status_t on_abort(struct request *req)
{
    const struct peer *peer = req->peer;
    const struct abort_args *args = &req->args.abort;
    void *host_object = NULL;

    if (!server.host.abort)
        return PMIX_ERR_NOT_SUPPORTED;
    if (peer->client)
        host_object = peer->client->host_object;
    return server.host.abort(&peer->proc, host_object, args->status, args->message,
                             (pmix_proc_t *)args->procs.items, args->procs.count, upcall_op,
                             request_ticket(req));
}

const struct module leave_module = {
    .routes = ROUTES({CMD_FINALIZE, on_finalize}, {CMD_ABORT, on_abort}),
};
