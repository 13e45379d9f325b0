/* Calls over a link. A caller writes its own request, and a blocking one reads its own reply. */
#include "wire/link_state.h"

#include "base/limits.h"
#include "wire/trace.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

/* A request on its way to this process's own server. */
struct local_request {
    struct task task;
    void (*dispatch)(struct msg *request);
    struct msg msg;
};

static void run_local(struct task *task)
{
    struct local_request *request = CONTAINER_OF(task, struct local_request, task);

    request->dispatch(&request->msg);
    free(request);
}

static pmix_status_t send_local(struct link *link, struct msg *request, bool blocking)
{
    if (blocking && progress_is_current()) {
        link->dispatch(request);
        return PMIX_SUCCESS;
    }

    struct local_request *local = calloc(1, sizeof *local);
    if (!local)
        return PMIX_ERR_NOMEM;
    local->dispatch = link->dispatch;
    local->msg = msg_take(request);
    pmix_status_t status = progress_post(&local->task, run_local);
    if (status != PMIX_SUCCESS) {
        msg_free(&local->msg);
        free(local);
    }
    return status;
}

/* Another thread may hold it for as long as a stopped server does not read. */
static bool lock_for_sending(struct link *link, uint64_t deadline)
{
    if (!deadline)
        return pthread_mutex_lock(&link->send_lock) == 0;
    for (struct timespec until; now_ms() < deadline;) {
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (pthread_mutex_timedlock(&link->send_lock, &until) == 0)
            return true;
    }
    return false;
}

/* A write that fails is no error here: the reader finds the end, after the server's last words. */
static pmix_status_t send_socket(struct link *link, struct msg *request, uint64_t deadline)
{
    trace_msg(TO_SERVER, &link->server, request);
    if (!lock_for_sending(link, deadline))
        return PMIX_ERR_TIMEOUT;
    pmix_status_t status = conn_queue(&link->conn, request);
    pmix_status_t flushed = PMIX_SUCCESS;
    while (status == PMIX_SUCCESS && (flushed = conn_flush(&link->conn)) == PMIX_ERR_WOULD_BLOCK) {
        if (!link_await_socket(link, POLLOUT, deadline))
            status = PMIX_ERR_TIMEOUT; /* the rest goes ahead of the next request */
    }
    if (flushed != PMIX_SUCCESS && flushed != PMIX_ERR_WOULD_BLOCK)
        shutdown(link->conn.fd, SHUT_WR);
    pthread_mutex_unlock(&link->send_lock);
    return status;
}

static pmix_status_t enter(struct link *link, struct call *call, uint64_t *id)
{
    pmix_status_t status = PMIX_ERR_LOST_CONNECTION;

    pthread_mutex_lock(&link->lock);
    if (!link->lost)
        status = call->blocking ? PMIX_SUCCESS : link_watch_locked(link);
    *id = call->id = ++link->last_id;
    if (status == PMIX_SUCCESS && !map_put(&link->calls, &call->id, sizeof call->id, call))
        status = PMIX_ERR_NOMEM;
    if (status == PMIX_SUCCESS && call->deadline && !call->blocking && link->watched)
        progress_post(&link->tend, link_tend);
    pthread_mutex_unlock(&link->lock);
    return status;
}

/* After success the call is, or will be, answered; a non-blocking one may be freed already. */
static pmix_status_t start(struct link *link, struct msg *request, struct call *call)
{
    uint64_t deadline = request->patience_ms ? now_ms() + request->patience_ms : 0;
    bool blocking = call->blocking;

    if (request->out.error != PMIX_SUCCESS)
        return request->out.error;
    if (!link)
        return PMIX_ERR_UNREACH;
    if (request->out.buf.size > LIMIT_REQUEST_BYTES)
        return PMIX_ERR_OUT_OF_RESOURCE;

    uint64_t id = 0;
    call->deadline = deadline;
    pmix_status_t status = enter(link, call, &id);
    if (status != PMIX_SUCCESS)
        return status;
    request->id = id;
    if (blocking && request->is_barrier)
        call->at_bell = bell_sit(&link->bell, id);
    status =
        link->dispatch ? send_local(link, request, blocking) : send_socket(link, request, deadline);
    if (status != PMIX_SUCCESS) {
        pthread_mutex_lock(&link->lock);
        if (!map_remove(&link->calls, &id, sizeof id))
            status = PMIX_SUCCESS; /* the link broke meanwhile, and that has answered it */
        pthread_mutex_unlock(&link->lock);
    }
    return status;
}

pmix_status_t link_send(struct link *link, struct msg *request, struct later later)
{
    struct call *call = calloc(1, sizeof *call);
    pmix_status_t status = PMIX_ERR_NOMEM;

    if (call) {
        call->later = later;
        status = start(link, request, call);
    }
    if (status != PMIX_SUCCESS)
        free(call);
    msg_free(request);
    return status;
}

pmix_status_t link_tell(struct link *link, struct msg *request)
{
    /* Whatever is unusual takes the usual way. */
    if (!link || link->dispatch || request->out.error != PMIX_SUCCESS ||
        request->out.buf.size > LIMIT_REQUEST_BYTES || link_lost(link))
        return link_send(link, request, (struct later){0});

    pmix_status_t status = link_watch(link);
    request->id = QUIET_ID;
    if (status == PMIX_SUCCESS)
        status = send_socket(link, request, 0);
    msg_free(request);
    return status;
}

static pmix_status_t await_locked(struct link *link, const struct call *call)
{
    struct timespec until = {(time_t)(call->deadline / 1000),
                             (long)(call->deadline % 1000) * 1000000};

    while (!call->answered) {
        if (link->dispatch && progress_is_current())
            return PMIX_ERR_WOULD_BLOCK;
        if (call->deadline && now_ms() >= call->deadline)
            return PMIX_ERR_TIMEOUT;
        if (!link->dispatch && !link->reading)
            link_read_locked(link, true, call->deadline);
        else if (call->deadline)
            pthread_cond_clockwait(&link->changed, &link->lock, CLOCK_MONOTONIC, &until);
        else
            pthread_cond_wait(&link->changed, &link->lock);
    }
    return call->msg.status;
}

pmix_status_t link_wait(struct link *link, struct msg *request, struct msg *reply)
{
    struct call call = {.blocking = true};

    if (link && request->is_barrier)
        bell_ask(&link->bell, request);
    pmix_status_t status = start(link, request, &call);
    msg_free(request);
    if (call.at_bell && bell_await(&link->bell)) {
        struct msg rung = {.command = CMD_FENCE, .id = call.id};

        link_deliver(link, &rung);
    }
    if (status == PMIX_SUCCESS) {
        pthread_mutex_lock(&link->lock);
        status = await_locked(link, &call);
        if (!call.answered)
            map_remove(&link->calls, &call.id, sizeof call.id);
        pthread_mutex_unlock(&link->lock);
    }
    *reply = call.msg;
    reply->status = status;
    link_tell_reason(reply);
    return status;
}
