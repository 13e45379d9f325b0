#include "server/pmi/peer.h"

#include "base/descriptor.h"
#include "base/syscalls.h"
#include "server/pmi/call.h"
#include "server/pmi/hold.h"
#include "wire/trace.h"

#include <assert.h>
#include <sys/ioctl.h>

struct pmi_peer {
    struct peer peer;
    struct pmi_channel *channel; /* NULL once they have parted */
};

static struct pmi_channel *channel_of(const struct peer *peer)
{
    return CONTAINER_OF(peer, struct pmi_peer, peer)->channel;
}

static void take_reply(struct peer *peer, const struct reply *reply)
{
    struct pmi_channel *channel = channel_of(peer);
    struct trace_head head = {reply->command, reply->id, reply->status, reply->reason};

    trace_typed(TO_PEER, &peer->proc, &head, reply->results);
    if (!channel->closed)
        pmi_calls_take_reply(channel, reply);
}

static void take_push(struct peer *peer, enum command command, const union results *results)
{
    struct pmi_channel *channel = channel_of(peer);

    trace_typed(TO_PEER, &peer->proc, &(struct trace_head){.command = command}, results);
    if (command == CMD_EVENT && !channel->closed)
        pmi_release(channel);
}

static void on_peer_closed(struct peer *peer)
{
    struct pmi_channel *channel = channel_of(peer);

    if (channel) {
        channel->peer = NULL;
        pmi_channel_close(channel);
    }
}

static void on_process_exit(struct watch *watch, int events)
{
    struct pmi_channel *channel = CONTAINER_OF(watch, struct pmi_channel, exit_watch);
    int unread = 0;

    (void)events;
    /* Its last words come first, and this fires again. */
    if (ioctl(channel->fd, FIONREAD, &unread) != 0 || unread == 0)
        pmi_channel_close(channel);
}

/* A wrapper script keeps the socket open when the program dies, so the process is watched too,
 * where the kernel can. Not if the second request has another writer: that is a script speaking
 * PMI. */
void pmi_peer_follow_process(struct pmi_channel *channel)
{
    if (channel->followed)
        return;
    channel->followed = true;
    if (channel->on_port || channel->sender.pid != channel->peer->pid)
        return;
    channel->pidfd = descriptor_lift((int)syscall(SYS_pidfd_open, channel->peer->pid, 0));
    if (channel->pidfd < 0)
        return;
    if (watch_start(&channel->exit_watch, channel->pidfd, on_process_exit) != PMIX_SUCCESS)
        close(channel->pidfd);
}

void pmi_peer_close(struct pmi_channel *channel)
{
    if (channel->exit_watch.handle) {
        watch_stop(&channel->exit_watch);
        close(channel->pidfd);
    }
    channel->followed = false;
    if (!channel->peer)
        return;
    CONTAINER_OF(channel->peer, struct pmi_peer, peer)->channel = NULL;
    peer_close(channel->peer);
    channel->peer = NULL;
}

pmix_status_t pmi_peer_open(struct pmi_channel *channel)
{
    static const struct transport transport = {
        .reply = take_reply,
        .push = take_push,
        .close = on_peer_closed,
    };

    assert(!channel->peer);
    if (peers_are_full())
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct peer *peer = peer_create(&transport, sizeof(struct pmi_peer));
    if (!peer)
        return PMIX_ERR_NOMEM;
    CONTAINER_OF(peer, struct pmi_peer, peer)->channel = channel;
    peer->uid = channel->sender.uid;
    peer->gid = channel->sender.gid;
    peer->pid = channel->sender.pid;
    channel->peer = peer;
    return PMIX_SUCCESS;
}
