/* Calls over a link. A caller writes its own request, and a blocking one reads its own reply:
 *
 *   sent --> at the bell --> the token is free  --> polling --> reading --+--> answered
 *            (barriers)  ^   the token is taken --> sleeping -------------+
 *                        +------------------- no reply yet ---------------+
 *
 * It holds no lock at the bell, or while it polls or sleeps. So there a signal handler may
 * finalize, and borrows the token if its thread has it. A caller that is cancelled there withdraws
 * its call and releases the token; the request stands, and its reply is dropped. */
#include "link/state.h"

#include "base/limits.h"
#include "wire/trace.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    SEND_POLL_MS = 10 /* how soon a blocked sender sees that the thread waits behind it */
};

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
        progress_catch_up();
        request->cannot_wait = true;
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

/* The server stops reading a sender that outruns its receivers, and this process may be one of
 * them. So it reads meanwhile, or the two would wait for each other. False after the deadline. */
static bool await_room(struct link *link, uint64_t deadline)
{
    struct pollfd socket = {link->conn.fd, POLLOUT, 0};

    /* While the thread is free to read, it does so at the pace of the handlers. */
    if (link->thread_is_sending)
        socket.events |= POLLIN;
    poll(&socket, 1, SEND_POLL_MS);
    if (socket.revents & POLLIN) {
        pthread_mutex_lock(&link->lock);
        if (!link->reading && !link->lost)
            link_read_once_locked(link);
        pthread_mutex_unlock(&link->lock);
    }
    return !deadline || now_ms() < deadline;
}

/* A write that fails is no error here: the reader finds the end, after the server's last words. */
static pmix_status_t write_request(struct link *link, struct msg *request, uint64_t deadline)
{
    trace_msg(TO_SERVER, &link->server, request);
    if (!lock_for_sending(link, deadline))
        return PMIX_ERR_TIMEOUT;
    pmix_status_t status = conn_queue(&link->conn, request);
    pmix_status_t flushed = PMIX_SUCCESS;
    while (status == PMIX_SUCCESS && (flushed = conn_flush(&link->conn)) == PMIX_ERR_WOULD_BLOCK) {
        if (!await_room(link, deadline))
            status = PMIX_ERR_TIMEOUT; /* the rest goes ahead of the next request */
    }
    if (flushed != PMIX_SUCCESS && flushed != PMIX_ERR_WOULD_BLOCK)
        shutdown(link->conn.fd, SHUT_WR);
    pthread_mutex_unlock(&link->send_lock);
    return status;
}

static pmix_status_t send_socket(struct link *link, struct msg *request, uint64_t deadline)
{
    if (!progress_is_current())
        return write_request(link, request, deadline);
    link->thread_is_sending = true;

    pmix_status_t status = write_request(link, request, deadline);
    link->thread_is_sending = false;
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
    uint64_t deadline = request->deadline_ms ? now_ms() + request->deadline_ms : 0;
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

pmix_status_t link_send(struct link *link, struct msg *request, struct completion completion)
{
    struct call *call = calloc(1, sizeof *call);
    pmix_status_t status = PMIX_ERR_NOMEM;

    if (call) {
        struct section section = section_begin();

        call->completion = completion;
        status = start(link, request, call);
        section_end(section);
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
        return link_send(link, request, (struct completion){0});

    struct section section = section_begin();
    pmix_status_t status = link_watch(link);
    request->id = QUIET_ID;
    if (status == PMIX_SUCCESS)
        status = send_socket(link, request, 0);
    section_end(section);
    msg_free(request);
    return status;
}

/* A blocking call, on its caller's stack. */
struct waiter {
    struct link *link;
    struct call call;
    struct section section;
    bool has_token;
    bool rung; /* the bell has answered the call */
};

static void withdraw_locked(struct waiter *waiter)
{
    struct call *call = &waiter->call;

    if (!call->answered)
        map_remove(&waiter->link->calls, &call->id, sizeof call->id);
    list_remove(&call->sleeper);
}

static void on_cancel(void *argument)
{
    struct waiter *waiter = argument;

    section_lock(&waiter->link->lock);
    withdraw_locked(waiter);
    if (waiter->has_token)
        link_release_token_locked(waiter->link);
    section_unlock(&waiter->link->lock);
    msg_free(&waiter->call.msg);
}

static void await_bell(struct waiter *waiter)
{
    waiter->rung = bell_await(&waiter->link->bell);
    pthread_testcancel(); /* a bare futex is no cancellation point */
}

/* Not a blocking read: the kernel wakes that in vain when the server takes our request. */
static void await_bytes(struct waiter *waiter)
{
    link_await_socket(waiter->link, POLLIN, waiter->call.deadline);
}

static void await_wake_up(struct waiter *waiter)
{
    struct call *call = &waiter->call;
    struct timespec until = {(time_t)(call->deadline / 1000),
                             (long)(call->deadline % 1000) * 1000000};

    if (call->deadline)
        sem_clockwait(&call->woken, CLOCK_MONOTONIC, &until);
    else
        sem_wait(&call->woken);
}

/* The one cancellation point of a call. The wait may end early, as by a signal. */
static void wait_interruptibly(struct waiter *waiter, void (*wait)(struct waiter *))
{
    pthread_cleanup_push(on_cancel, waiter);
    section_suspend(&waiter->section);
    wait(waiter);
    section_resume();
    pthread_cleanup_pop(false);
}

static void poll_and_read_locked(struct waiter *waiter)
{
    struct link *link = waiter->link;

    /* Otherwise this is a signal handler, and the call that it has interrupted keeps the token. */
    waiter->has_token = !link->reading;
    link_take_token_locked(link);
    pthread_mutex_unlock(&link->lock);

    wait_interruptibly(waiter, await_bytes);
    bool connected = link_read(link);

    pthread_mutex_lock(&link->lock);
    if (!connected)
        link_break_locked(link);
    if (waiter->has_token)
        link_release_token_locked(link);
    waiter->has_token = false;
}

static void sleep_locked(struct waiter *waiter)
{
    struct link *link = waiter->link;

    list_append(&link->sleepers, &waiter->call.sleeper);
    pthread_mutex_unlock(&link->lock);
    wait_interruptibly(waiter, await_wake_up);
    pthread_mutex_lock(&link->lock);
    list_remove(&waiter->call.sleeper);
}

static bool may_read_locked(const struct link *link)
{
    if (link->dispatch)
        return false;
    return !link->reading || pthread_equal(link->reader, pthread_self());
}

static pmix_status_t await_locked(struct waiter *waiter)
{
    const struct call *call = &waiter->call;

    while (!call->answered) {
        if (waiter->link->dispatch && progress_is_current())
            return PMIX_ERR_WOULD_BLOCK;
        if (call->deadline && now_ms() >= call->deadline)
            return PMIX_ERR_TIMEOUT;
        if (may_read_locked(waiter->link))
            poll_and_read_locked(waiter);
        else
            sleep_locked(waiter);
    }
    return call->msg.status;
}

pmix_status_t link_wait(struct link *link, struct msg *request, struct msg *reply)
{
    struct waiter waiter = {.link = link, .call.blocking = true};

    waiter.section = section_begin_blocking();
    sem_init(&waiter.call.woken, 0, 0);
    if (link && request->is_barrier)
        bell_ask(&link->bell, request);

    pmix_status_t status = start(link, request, &waiter.call);
    msg_free(request);
    if (waiter.call.at_bell)
        wait_interruptibly(&waiter, await_bell);
    if (waiter.rung)
        link_deliver(link, &(struct msg){.command = CMD_FENCE, .id = waiter.call.id});
    if (status == PMIX_SUCCESS) {
        pthread_mutex_lock(&link->lock);
        status = await_locked(&waiter);
        withdraw_locked(&waiter);
        pthread_mutex_unlock(&link->lock);
    }
    sem_destroy(&waiter.call.woken);
    *reply = waiter.call.msg;
    reply->status = status;
    link_tell_reason(reply);
    section_end(waiter.section);
    return status;
}
