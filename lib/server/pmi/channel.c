/* A PMI channel: its socket, the transport of its peer, and the order of its calls.
 *
 * PMI has no request ids, so calls run one at a time, and a rank that does not read its replies is
 * not served further. Only an abort, and a request that names its thread, overtake other calls. */
#include "base/diag.h"
#include "base/limits.h"
#include "server/core/dispatch.h"
#include "server/core/user.h"
#include "server/pmi/hold.h"
#include "server/pmi/pmi.h"
#include "wire/address.h"
#include "wire/loopback.h"
#include "wire/trace.h"

#include <errno.h>
#include <pmix.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READ_BYTES = 4096
};

struct pmi_peer {
    struct peer peer;
    struct pmi_channel *channel; /* NULL once they have parted */
};

static struct list channels;

static void run(struct task *task);

void pmi_diag(struct pmi_channel *channel, const char *format, ...)
{
    char text[512];
    va_list args;

    if (!channel->closed && channel->complaints >= LIMIT_PMI_COMPLAINTS)
        return;
    channel->complaints++;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    diag("PMI rank %u of %s: %s", channel->proc.rank, channel->proc.nspace, text);
}

void pmi_channel_close(struct pmi_channel *channel)
{
    if (channel->closed)
        return;
    channel->closed = true;
    map_remove(&channel->job->channels, &channel->proc.rank, sizeof channel->proc.rank);
    progress_post(&channel->task, run);
}

static void drop(struct pmi_channel *channel, const char *why)
{
    pmi_channel_close(channel);
    pmi_diag(channel, "closed its connection: %s", why);
}

static void flush(struct pmi_channel *channel)
{
    struct buf *output = &channel->output;
    ssize_t sent = send(channel->fd, output->bytes, output->size, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent > 0)
        trace_pmi(TO_PEER, &channel->proc, output->bytes, (size_t)sent);
    /* After a failed write, read on: the rank's last request may be its abort. */
    if (sent >= 0)
        buf_consume(output, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        output->size = 0;
    watch_set(&channel->watch, UV_READABLE | (output->size ? UV_WRITABLE : 0));
}

static void call_free(struct pmi_call *call)
{
    list_remove(&call->node);
    call->channel->call_count--;
    pmi_request_free(call->request);
    free(call);
}

void pmi_finish(struct pmi_call *call, struct pmi_reply reply)
{
    struct pmi_channel *channel = call->channel;
    const struct pmi_request *request = call->request;

    if (request->problem[0])
        pmi_diag(channel, "refused \"%s\": %s", request->name, request->problem);
    else if (reply.value && request->op != PMI_SPAWN && !pmi_can_carry(request, reply.value))
        pmi_diag(channel, "refused \"%s\": PMI-%d cannot carry the value \"%.64s\"", request->name,
                 request->version, reply.value);
    if (!pmi_write_reply(request, &reply, &channel->output))
        drop(channel, "the server is out of memory");
    else if (channel->output.size)
        flush(channel);
    call_free(call);
    if (channel->next)
        progress_post(&channel->task, run);
}

void pmi_finish_status(struct pmi_call *call, pmix_status_t status)
{
    pmi_finish(call, (struct pmi_reply){
                         .error = status == PMIX_SUCCESS ? NULL : PMIx_Error_string(status)});
}

void pmi_relay_status(struct pmi_call *call, const struct reply *reply)
{
    pmi_finish_status(call, reply->status);
}

void pmi_send(struct pmi_call *call, enum command command, const union args *args,
              pmi_reply_fn *on_reply)
{
    struct peer *peer = call->channel->peer;

    call->id = ++call->channel->last_id;
    call->on_reply = on_reply;
    trace_typed(FROM_PEER, &peer->proc, &(struct trace_head){command, .id = call->id}, args);
    dispatch_copy(peer, command, call->id, args);
}

void pmi_resume(struct pmi_call *call, pmi_handler_fn *handler)
{
    call->resume = handler;
    progress_post(&call->channel->task, run);
}

static void take_reply(struct peer *peer, const struct reply *reply)
{
    struct pmi_channel *channel = CONTAINER_OF(peer, struct pmi_peer, peer)->channel;
    struct trace_head head = {reply->command, reply->id, reply->status, reply->reason};
    struct list_walk walk = LIST_WALK(&channel->calls, struct pmi_call, node);

    trace_typed(TO_PEER, &peer->proc, &head, reply->results);
    if (channel->closed)
        return;
    for (struct pmi_call *call; (call = list_walk_next(&walk));) {
        if (call->id != reply->id)
            continue;
        /* PMI clients do not show the reason for an error, so the host does. */
        if (reply->reason)
            pmi_diag(channel, "refused \"%s\": %s", call->request->name, reply->reason);
        call->on_reply(call, reply);
        return;
    }
}

static void take_push(struct peer *peer, enum command command, const union results *results)
{
    struct pmi_channel *channel = CONTAINER_OF(peer, struct pmi_peer, peer)->channel;

    trace_typed(TO_PEER, &peer->proc, &(struct trace_head){.command = command}, results);
    if (command == CMD_EVENT && !channel->closed)
        pmi_release(channel);
}

static void on_peer_closed(struct peer *peer)
{
    struct pmi_channel *channel = CONTAINER_OF(peer, struct pmi_peer, peer)->channel;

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
static void follow_process(struct pmi_channel *channel)
{
    channel->followed = true;
    if (channel->on_port || channel->sender.pid != channel->peer->pid)
        return;
    channel->pidfd = descriptor_lift((int)syscall(SYS_pidfd_open, channel->peer->pid, 0));
    if (channel->pidfd >= 0 &&
        watch_start(&channel->exit_watch, channel->pidfd, on_process_exit) != PMIX_SUCCESS)
        close(channel->pidfd);
}

void pmi_channel_detach(struct pmi_channel *channel)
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

pmix_status_t pmi_channel_attach(struct pmi_channel *channel)
{
    static const struct transport transport = {
        .reply = take_reply, .push = take_push, .close = on_peer_closed};

    if (server.peer_count >= LIMIT_CLIENTS)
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

static bool is_open(const struct pmi_channel *channel)
{
    return !channel->closed && !(channel->peer && channel->peer->closed);
}

static bool is_admitted(const struct pmi_channel *channel)
{
    return channel->peer && channel->peer->role != ROLE_NONE;
}

static bool may_start(const struct pmi_channel *channel, const struct pmi_request *request)
{
    if (request->op == PMI_ABORT && is_admitted(channel))
        return channel->call_count <= LIMIT_PMI_REQUESTS;
    if (channel->output.size)
        return false;
    return channel->call_count == 0 ||
           (request->thread && request->op != PMI_FINALIZE && is_admitted(channel) &&
            channel->call_count < LIMIT_PMI_REQUESTS);
}

static void start_next(struct pmi_channel *channel)
{
    if (!pmi_is_opening(channel->next) && !is_admitted(channel)) {
        drop(channel, "it went on after its init was refused");
        return;
    }

    struct pmi_call *call = calloc(1, sizeof *call);
    if (!call) {
        drop(channel, "the server is out of memory");
        return;
    }
    call->channel = channel;
    call->request = channel->next;
    channel->next = NULL;
    list_append(&channel->calls, &call->node);
    channel->call_count++;
    if (channel->peer && !channel->followed)
        follow_process(channel);
    if (call->request->problem[0])
        pmi_finish(call, (struct pmi_reply){0});
    else
        pmi_handle(call);
}

static bool resume_one(struct pmi_channel *channel)
{
    for (struct list *node = list_first(&channel->calls); node;
         node = list_next(&channel->calls, node)) {
        struct pmi_call *call = CONTAINER_OF(node, struct pmi_call, node);
        pmi_handler_fn *handler = call->resume;

        if (handler) {
            call->resume = NULL;
            handler(call);
            return true;
        }
    }
    return false;
}

static void advance(struct pmi_channel *channel)
{
    while (is_open(channel)) {
        if (resume_one(channel))
            continue;
        if (!channel->next)
            channel->next = pmi_next(&channel->engine);
        if (!channel->next || !may_start(channel, channel->next))
            break;
        start_next(channel);
    }
    if (channel->engine.problem[0] && !channel->closed)
        drop(channel, channel->engine.problem);
    if (channel->ended)
        pmi_channel_close(channel);
}

static void channel_free(struct pmi_channel *channel)
{
    pmi_channel_detach(channel);
    for (struct list *node; (node = list_pop(&channel->calls));)
        call_free(CONTAINER_OF(node, struct pmi_call, node));
    list_remove(&channel->node);
    progress_cancel(&channel->task);
    watch_stop(&channel->watch);
    /* A child that the host has forked may still hold the descriptor. */
    shutdown(channel->fd, SHUT_RDWR);
    close(channel->fd);
    pmi_request_free(channel->next);
    pmi_engine_free(&channel->engine);
    buf_free(&channel->output);
    free(channel);
}

static void run(struct task *task)
{
    struct pmi_channel *channel = CONTAINER_OF(task, struct pmi_channel, task);

    if (channel->closed)
        channel_free(channel);
    else
        advance(channel);
}

/* The socket was made by the host, so only each message's credentials tell who has it now. They
 * fill the control buffer, which leaves no room for a descriptor. */
static void receive(struct pmi_channel *channel)
{
    char bytes[READ_BYTES];
    _Alignas(struct cmsghdr) char control[CMSG_LEN(sizeof(struct ucred))];
    struct msghdr header = {
        .msg_iov = &(struct iovec){bytes, sizeof bytes},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    ssize_t size = recvmsg(channel->fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    struct ucred sender = {0};

    if (size <= 0) {
        channel->ended = size == 0 || (errno != EAGAIN && errno != EINTR);
        return;
    }
    if (channel->on_port)
        loopback_acknowledge(channel->fd);

    const struct cmsghdr *first = CMSG_FIRSTHDR(&header);
    if (first && first->cmsg_type == SCM_CREDENTIALS)
        memcpy(&sender, CMSG_DATA(first), sizeof sender);
    if (sender.pid)
        channel->sender = sender;
    trace_pmi(FROM_PEER, &channel->proc, bytes, (size_t)size);
    pmi_feed(&channel->engine, bytes, (size_t)size);
}

static void on_ready(struct watch *watch, int events)
{
    struct pmi_channel *channel = CONTAINER_OF(watch, struct pmi_channel, watch);

    if (events & UV_WRITABLE)
        flush(channel);
    if (events & UV_READABLE)
        receive(channel);
    advance(channel);
}

pmix_status_t pmi_channel_open(struct pmi_job *job, pmix_rank_t rank, int fd, struct ucred sender,
                               const struct buf *input)
{
    struct pmi_channel *channel = calloc(1, sizeof *channel);

    if (!channel) {
        close(fd);
        return PMIX_ERR_NOMEM;
    }
    *channel = (struct pmi_channel){.job = job, .sender = sender, .fd = fd};
    /* Not the job's budget: the channel may outlive its job by a turn. */
    channel->engine.budget = user_budget(sender.uid);
    PMIx_Load_procid(&channel->proc, job->job->name, rank);
    if (watch_start(&channel->watch, fd, on_ready) != PMIX_SUCCESS ||
        !map_put(&job->channels, &channel->proc.rank, sizeof rank, channel)) {
        channel_free(channel);
        return PMIX_ERR_NOMEM;
    }
    list_append(&channels, &channel->node);
    if (input->size) {
        trace_pmi(FROM_PEER, &channel->proc, input->bytes, input->size);
        pmi_feed(&channel->engine, input->bytes, input->size);
        progress_post(&channel->task, run);
    }
    return PMIX_SUCCESS;
}

static bool has_hung_up(const struct pmi_channel *channel)
{
    char byte;
    ssize_t size = recv(channel->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);

    return size == 0 || (size < 0 && errno != EAGAIN);
}

/* MPICH 5 connects anew for each session, and is still the same peer. Consumes the descriptor. */
static void change_socket(struct pmi_channel *channel, int fd)
{
    if (channel->call_count || channel->output.size) {
        pmi_diag(channel, "refused a second connection to its port during a call");
        close(fd);
        return;
    }
    watch_stop(&channel->watch);
    shutdown(channel->fd, SHUT_RDWR);
    close(channel->fd);
    channel->fd = fd;
    if (watch_start(&channel->watch, fd, on_ready) != PMIX_SUCCESS)
        drop(channel, "the server is out of memory");
}

void pmi_channel_accept(const struct local_client *client, int fd)
{
    struct pmi_job *job = pmi_job_find(client->job);
    struct pmi_channel *channel = map_get(&job->channels, &client->rank, sizeof client->rank);
    /* TCP does not tell which process it is. */
    struct ucred sender = {.uid = client->uid, .gid = client->gid};

    if (channel && !has_hung_up(channel)) {
        change_socket(channel, fd);
        return;
    }
    if (channel)
        pmi_channel_close(channel);
    if (pmi_channel_open(job, client->rank, fd, sender, &(struct buf){0}) != PMIX_SUCCESS)
        return;
    channel = map_get(&job->channels, &client->rank, sizeof client->rank);
    channel->on_port = true;
}

void pmi_channels_free(void)
{
    for (struct list *node; (node = list_pop(&channels));)
        channel_free(CONTAINER_OF(node, struct pmi_channel, node));
}
