#include "server/core/peer.h"

#include "base/limits.h"
#include "server/core/job.h"
#include "server/core/request.h"
#include "server/transport/futex_barrier.h"
#include "wire/trace.h"

#include <stdlib.h>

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

void peer_deliver(struct peer *peer, struct msg *msg)
{
    if (peer->closed) {
        msg_free(msg);
        return;
    }
    trace_msg(TO_PEER, &peer->proc, msg);
    if (bell_tells(peer, msg))
        msg_free(msg);
    else
        peer->transport->deliver(peer, msg);
}

static void tear_down(struct task *task)
{
    struct peer *peer = CONTAINER_OF(task, struct peer, closing);

    list_remove(&peer->node);
    server.peer_count--;
    peer->transport->close(peer);
    for (struct list *node; (node = list_pop(&peer->requests));)
        request_reply(CONTAINER_OF(node, struct request, node), PMIX_ERR_LOST_CONNECTION);
    modules_peer_closed(peer);
    if (peer->client)
        local_client_detach(peer->client);
    peer_unref(peer);
}

void peer_close(struct peer *peer)
{
    if (!peer->closed)
        progress_post(&peer->closing, tear_down);
    peer->closed = true;
}

void peers_close(void)
{
    for (struct list *node; (node = list_pop(&server.peers));) {
        struct peer *peer = CONTAINER_OF(node, struct peer, node);

        progress_cancel(&peer->closing);
        peer->closed = true;
        peer->finalized = true; /* nobody is lost when the server itself ends */
        tear_down(&peer->closing);
    }
}
