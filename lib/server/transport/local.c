#include "server/transport/local.h"

#include "server/core/dispatch.h"
#include "server/transport/native/codec.h"

#include <unistd.h>

struct local_peer {
    struct peer peer;
    struct link *link; /* it outlives the peer */
};

static struct link *link_of(struct peer *peer)
{
    return CONTAINER_OF(peer, struct local_peer, peer)->link;
}

static void reply(struct peer *peer, const struct reply *reply)
{
    struct msg msg = native_encode_reply(peer, reply);

    link_deliver(link_of(peer), &msg);
}

static void push(struct peer *peer, enum command command, const union results *results)
{
    struct msg msg = native_encode_push(peer, command, results);

    link_deliver(link_of(peer), &msg);
}

static void close_peer(struct peer *peer)
{
    (void)peer;
    server.host_peer = NULL;
}

static void take_request(struct msg *msg)
{
    if (!server.host_peer) {
        msg_free(msg); /* closing the link fails the call */
        return;
    }

    struct request *req = native_decode(server.host_peer, msg);
    if (req)
        dispatch_run(req);
}

pmix_status_t local_transport_open(struct link **link)
{
    static const struct transport transport = {.reply = reply, .push = push, .close = close_peer};

    *link = link_open_local(take_request);
    if (!*link)
        return PMIX_ERR_NOMEM;
    *link_server(*link) = server.proc;

    struct peer *peer = peer_create(&transport, sizeof(struct local_peer));
    if (!peer)
        return PMIX_ERR_NOMEM;
    CONTAINER_OF(peer, struct local_peer, peer)->link = *link;
    peer->proc = server.proc;
    peer->role = ROLE_HOST;
    peer->protocol = PROTOCOL_VERSION;
    peer->greeted = true;
    peer->uid = server.uid;
    peer->gid = getegid();
    peer->pid = server.pid;
    server.host_peer = peer;
    return PMIX_SUCCESS;
}
