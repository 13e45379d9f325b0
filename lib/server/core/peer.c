#include "server/core/peer.h"

#include "base/diag.h"
#include "base/limits.h"
#include "server/core/admission.h"
#include "server/core/job.h"
#include "server/core/module.h"
#include "server/core/request.h"

#include <stdlib.h>

bool peers_are_full(void)
{
    return server.peer_count >= LIMIT_CLIENTS;
}

struct peer *peer_create(const struct transport *transport, size_t size)
{
    struct peer *peer = calloc(1, size);

    if (!peer)
        return NULL;
    peer->transport = transport;
    peer->budget = (struct budget){.limit = LIMIT_PEER_BYTES, .parent = &server.budget};
    peer->references = 1;
    list_append(&server.peers, &peer->node);
    server.peer_count++;
    return peer;
}

void peer_unref(struct peer *peer)
{
    if (--peer->references == 0)
        free(peer);
}

void peer_reply(struct peer *peer, const struct reply *reply)
{
    if (!peer->closed)
        peer->transport->reply(peer, reply);
}

void peer_push(struct peer *peer, enum command command, const union results *results)
{
    if (!peer->closed)
        peer->transport->push(peer, command, results);
}

size_t peer_backlog(const struct peer *peer)
{
    if (peer->closed || !peer->transport->backlog)
        return 0;
    return peer->transport->backlog(peer);
}

bool peer_has_stalled(struct peer *peer)
{
    return peer_backlog(peer) > 0 && peer->transport->has_stalled(peer);
}

bool peer_has_hung_up(const struct peer *peer)
{
    if (peer->closed)
        return true;
    return peer->transport->has_hung_up && peer->transport->has_hung_up(peer);
}

const char *shortage_reason(pmix_status_t status)
{
    if (status == PMIX_ERR_NOMEM)
        return "the server is out of memory";
    return "the request is past a limit of the server, on its size, depth or memory";
}

static void tear_down(struct task *task)
{
    struct peer *peer = CONTAINER_OF(task, struct peer, closing);

    list_remove(&peer->node);
    server.peer_count--;
    peer->transport->close(peer);
    for (struct request *req; (req = LIST_POP_ITEM(&peer->requests, struct request, node));)
        request_reply(req, PMIX_ERR_LOST_CONNECTION);
    modules_peer_closed(peer);
    if (peer->client)
        local_client_detach(peer->client);
    peer_unref(peer);
}

void peer_close(struct peer *peer)
{
    if (peer->closed)
        return;
    peer->closed = true;
    admission_end(peer);
    progress_post(&peer->closing, tear_down);
}

void peer_drop(struct peer *peer, const char *why)
{
    if (peer->role != ROLE_NONE && !peer->closed)
        diag("dropped %s:%u (pid %d): %s", peer->proc.nspace, peer->proc.rank, peer->pid, why);
    peer_close(peer);
}

void peer_turn_away(struct peer *peer)
{
    /* If it is alive to hear the refusal, it was never a client that could be lost. */
    if (!peer->closed)
        peer->finalized = true;
    peer_close(peer);
}

void peers_close(void)
{
    for (struct peer *peer; (peer = LIST_POP_ITEM(&server.peers, struct peer, node));) {
        progress_cancel(&peer->closing);
        admission_end(peer);
        peer->closed = true;
        peer->finalized = true; /* nobody is lost when the server itself ends */
        tear_down(&peer->closing);
    }
    admission_stop();
}
