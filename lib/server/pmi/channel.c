/* PMI has no request ids, so calls run one at a time, and a rank that does not read its replies is
 * not served further. Only an abort, and a request that names its thread, overtake other calls. */
#include "server/pmi/channel.h"

#include "base/descriptor.h"
#include "base/diag.h"
#include "base/limits.h"
#include "server/core/user.h"
#include "server/pmi/call.h"
#include "server/pmi/commands.h"
#include "server/pmi/job.h"
#include "server/pmi/peer.h"
#include "wire/loopback.h"
#include "wire/trace.h"

#include <errno.h>
#include <pmix.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_BYTES = 4096
};

static struct list channels;

static void run(struct task *task);

void pmi_channel_wake(struct pmi_channel *channel)
{
    progress_post(&channel->task, run);
}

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
    pmi_channel_wake(channel);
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

    if (output->size > 0)
        watch_set(&channel->watch, UV_READABLE | UV_WRITABLE);
    else
        watch_set(&channel->watch, UV_READABLE);
}

void pmi_channel_reply(struct pmi_channel *channel, const struct pmi_request *request,
                       const struct pmi_reply *reply)
{
    channel->has_left_barrier = request->op == PMI_FENCE;
    if (!pmi_write_reply(request, reply, &channel->output))
        drop(channel, "the server is out of memory");
    else if (channel->output.size > 0)
        flush(channel);
    if (channel->next)
        pmi_channel_wake(channel);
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
    if (channel->output.size > 0)
        return false;
    if (channel->call_count == 0)
        return true;
    if (!request->thread || request->op == PMI_FINALIZE || !is_admitted(channel))
        return false;
    return channel->call_count < LIMIT_PMI_REQUESTS;
}

static void start_next(struct pmi_channel *channel)
{
    if (!pmi_is_opening(channel->next) && !is_admitted(channel)) {
        drop(channel, "it went on after its init was refused");
        return;
    }

    struct pmi_call *call = pmi_call_create(channel, channel->next);
    if (!call) {
        drop(channel, "the server is out of memory");
        return;
    }
    channel->next = NULL;
    if (channel->peer)
        pmi_peer_follow_process(channel);
    if (call->request->problem[0])
        pmi_finish(call, (struct pmi_reply){0}); /* the engine words the error */
    else
        pmi_handle(call);
}

static void advance(struct pmi_channel *channel)
{
    while (is_open(channel)) {
        if (pmi_calls_resume_one(channel))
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

static void close_socket(struct pmi_channel *channel)
{
    watch_stop(&channel->watch);
    /* A child that the host has forked may still hold the descriptor. */
    shutdown(channel->fd, SHUT_RDWR);
    close(channel->fd);
}

static void channel_free(struct pmi_channel *channel)
{
    pmi_peer_close(channel);
    pmi_calls_free(channel);
    list_remove(&channel->node);
    progress_cancel(&channel->task);
    close_socket(channel);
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
        pmi_channel_wake(channel);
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
    close_socket(channel);
    channel->fd = fd;
    if (watch_start(&channel->watch, fd, on_ready) != PMIX_SUCCESS)
        drop(channel, "the server is out of memory");
}

void pmi_channel_accept(const struct local_client *client, int fd)
{
    struct pmi_job *job = pmi_job_find(client->job);
    struct pmi_channel *channel = pmi_job_channel(job, client->rank);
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
    channel = pmi_job_channel(job, client->rank);
    channel->on_port = true;
}

void pmi_channels_free(void)
{
    for (struct pmi_channel *channel;
         (channel = LIST_POP_ITEM(&channels, struct pmi_channel, node));)
        channel_free(channel);
}
