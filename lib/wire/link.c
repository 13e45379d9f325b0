/* A caller writes its own request. For reading there is one token: whoever holds it, a blocking
 * caller or the progress thread, routes every reply by its id. So a blocking call costs no thread
 * switch, and completes even while the progress thread is held up in a callback. */
#include "wire/link.h"

#include "base/diag.h"
#include "base/limits.h"
#include "base/map.h"
#include "progress/progress.h"
#include "wire/bell.h"
#include "wire/conn.h"
#include "wire/trace.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SWEEP_MS = 500
};

struct link {
    struct list node; /* in open_links */
    atomic_uint references;
    pmix_proc_t server;
    void (*dispatch)(struct msg *request);
    struct conn conn;
    struct bell bell;
    pthread_mutex_t send_lock;

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t changed;
    struct map calls; /* by id */
    uint64_t last_id;
    bool lost, closed;
    bool parting; /* the server is about to hang up, which is no loss */
    bool reading; /* the token */
    bool watched; /* the thread has been asked to read, and holds a reference */
    bool paused;  /* the thread found the token taken, and has stopped watching */

    struct task tend;
    struct watch watch;
    struct timer sweep;
    bool loss_told;
};

/* A request that awaits its reply, or a push on its way to the progress thread. */
struct call {
    uint64_t id, deadline;
    struct msg msg;
    bool blocking, answered;
    bool at_bell;
    struct later later;
    struct link *link; /* a push's */
    struct task task;
};

static pthread_mutex_t open_links_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list open_links;
static void (*_Atomic push_handlers[CMD_COUNT])(struct link *, struct msg *);

static void tend(struct task *task);

static struct link *link_create(int fd, void (*dispatch)(struct msg *))
{
    struct link *link = calloc(1, sizeof *link);

    if (!link)
        return NULL;
    link->references = 1;
    link->dispatch = dispatch;
    link->conn = (struct conn){.fd = fd, .frame_limit = UINT32_MAX, .takes_segments = true};
    pthread_mutex_init(&link->send_lock, NULL);
    pthread_mutex_init(&link->lock, NULL);
    pthread_cond_init(&link->changed, NULL);
    pthread_mutex_lock(&open_links_lock);
    list_append(&open_links, &link->node);
    pthread_mutex_unlock(&open_links_lock);
    return link;
}

struct link *link_open(int fd)
{
    struct link *link = link_create(fd, NULL);

    if (!link)
        close(fd);
    return link;
}

struct link *link_open_local(void (*dispatch)(struct msg *request))
{
    return link_create(-1, dispatch);
}

struct link *link_ref(struct link *link)
{
    if (link)
        link->references++;
    return link;
}

void link_unref(struct link *link)
{
    if (!link || --link->references > 0)
        return;
    pthread_mutex_lock(&open_links_lock);
    list_remove(&link->node);
    pthread_mutex_unlock(&open_links_lock);
    conn_free(&link->conn);
    bell_free(&link->bell);
    free(link->watch.spare);
    map_free(&link->calls, NULL);
    pthread_cond_destroy(&link->changed);
    pthread_mutex_destroy(&link->lock);
    pthread_mutex_destroy(&link->send_lock);
    free(link);
}

void links_abandon(void)
{
    if (pthread_mutex_trylock(&open_links_lock) != 0)
        return; /* the fork caught the list in mid-change */
    for (struct list *node = list_first(&open_links); node; node = list_next(&open_links, node)) {
        struct conn *conn = &CONTAINER_OF(node, struct link, node)->conn;

        if (conn->fd >= 0)
            close(conn->fd);
        conn->fd = -1;
    }
    pthread_mutex_unlock(&open_links_lock);
}

pmix_proc_t *link_server(struct link *link)
{
    return &link->server;
}

bool link_lost(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    bool lost = link->lost;
    pthread_mutex_unlock(&link->lock);
    return lost;
}

void link_on_push(enum command command, void (*handler)(struct link *, struct msg *))
{
    push_handlers[command] = handler;
}

static void tell_reason(const struct msg *reply)
{
    if (reply->reason)
        diag("%s", reply->reason);
}

static void hand_push(struct link *link, struct msg *push)
{
    void (*handler)(struct link *, struct msg *) = push_handlers[push->command];

    if (handler)
        handler(link, push);
}

static void call_free(struct call *call)
{
    link_unref(call->link);
    msg_free(&call->msg);
    free(call);
}

static void run_call(struct task *task)
{
    struct call *call = CONTAINER_OF(task, struct call, task);

    tell_reason(&call->msg);
    if (call->link)
        hand_push(call->link, &call->msg);
    else if (call->later.finish)
        call->later.finish(&call->later, &call->msg);
    call_free(call);
}

/* A function whose name ends in _locked runs with link->lock held. */
static void answer_locked(struct link *link, struct call *call, struct msg *reply)
{
    call->msg = msg_take(reply);
    call->answered = true;
    if (call->blocking)
        pthread_cond_broadcast(&link->changed);
    else
        progress_post(&call->task, run_call);
}

static void break_locked(struct link *link)
{
    size_t cursor = 0;

    if (!link->lost && link->conn.fd >= 0)
        shutdown(link->conn.fd, SHUT_RDWR); /* wakes whoever reads or writes */
    link->lost = true;
    for (struct call *call; (call = map_next(&link->calls, &cursor));)
        answer_locked(link, call, &(struct msg){.status = PMIX_ERR_LOST_CONNECTION});
    map_free(&link->calls, NULL);
    if (link->watched)
        progress_post(&link->tend, tend);
}

static void post_push(struct link *link, struct msg *push)
{
    struct call *call = calloc(1, sizeof *call);

    if (!call) {
        diag("out of memory: dropped the server's %s", command_name(push->command));
        return;
    }
    call->link = link_ref(link);
    call->msg = msg_take(push);
    if (progress_post(&call->task, run_call) != PMIX_SUCCESS)
        call_free(call);
}

void link_deliver(struct link *link, struct msg *msg)
{
    if (!link->dispatch)
        trace_msg(FROM_SERVER, &link->server, msg);
    if (msg->command == CMD_BELL) {
        bell_adopt(&link->bell, msg);
    } else if (msg->id == 0 && msg->status != PMIX_SUCCESS) {
        tell_reason(msg); /* there was no room for its fields */
    } else if (msg->id == 0) {
        if (msg->command < CMD_COUNT && msg->command != CMD_LOST && push_handlers[msg->command])
            post_push(link, msg);
    } else if (msg->id == QUIET_ID) {
        tell_reason(msg);
    } else {
        pthread_mutex_lock(&link->lock);
        struct call *call = map_remove(&link->calls, &msg->id, sizeof msg->id);
        if (call)
            answer_locked(link, call, msg);
        pthread_mutex_unlock(&link->lock);
    }
    msg_free(msg);
}

/* False once the deadline, if there is one, has passed. */
static bool await_socket(const struct link *link, short events, uint64_t deadline)
{
    uint64_t now = deadline ? now_ms() : 0;

    if (deadline && now >= deadline)
        return false;
    int ms = deadline - now < INT_MAX ? (int)(deadline - now) : INT_MAX;
    poll(&(struct pollfd){link->conn.fd, events, 0}, 1, deadline ? ms : -1);
    return true;
}

/* Takes the token for one read. It may block until the deadline, or for ever if there is none. */
static void read_locked(struct link *link, bool may_block, uint64_t deadline)
{
    struct msg msg;

    link->reading = true;
    pthread_mutex_unlock(&link->lock);
    /* Not in the read itself: the kernel wakes that in vain when the server takes our request. */
    if (may_block)
        await_socket(link, POLLIN, deadline);
    pmix_status_t status = conn_fill(&link->conn);
    while (status == PMIX_SUCCESS && (status = conn_next(&link->conn, &msg)) == PMIX_SUCCESS) {
        link_deliver(link, &msg);
        link->bell.messages++;
    }
    pthread_mutex_lock(&link->lock);
    link->reading = false;

    if (status != PMIX_ERR_WOULD_BLOCK)
        break_locked(link);
    else if (link->paused && link->watched)
        progress_post(&link->tend, tend);
    pthread_cond_broadcast(&link->changed);
}

static void on_readable(struct watch *watch, int events)
{
    struct link *link = CONTAINER_OF(watch, struct link, watch);

    (void)events;
    pthread_mutex_lock(&link->lock);
    link->paused = link->reading;
    if (link->paused)
        watch_set(watch, 0);
    else
        read_locked(link, false, 0);
    pthread_mutex_unlock(&link->lock);
}

/* Gives up on non-blocking calls that a stopped server has let run past their time. */
static void sweep(struct timer *timer)
{
    struct link *link = CONTAINER_OF(timer, struct link, sweep);
    struct list late = {0};
    size_t cursor = 0;

    pthread_mutex_lock(&link->lock);
    for (struct call *call; (call = map_next(&link->calls, &cursor));) {
        if (call->blocking || !call->deadline)
            continue;
        if (call->deadline <= now_ms())
            list_append(&late, &call->task.node);
        else if (!timer->handle)
            timer_start(timer, SWEEP_MS, sweep);
    }
    for (struct list *node; (node = list_pop(&late));) {
        struct call *call = CONTAINER_OF(node, struct call, task.node);

        map_remove(&link->calls, &call->id, sizeof call->id);
        answer_locked(link, call, &(struct msg){.status = PMIX_ERR_TIMEOUT});
    }
    pthread_mutex_unlock(&link->lock);
}

/* Brings the thread's handles in line with the link's state. */
static void tend(struct task *task)
{
    struct link *link = CONTAINER_OF(task, struct link, tend);

    pthread_mutex_lock(&link->lock);
    if (!link->lost && !link->watch.handle &&
        watch_start(&link->watch, link->conn.fd, on_readable) != PMIX_SUCCESS)
        break_locked(link);
    bool lost = link->lost;
    bool expected = link->closed || link->parting;
    link->paused = false;
    if (lost) {
        link->watched = false;
        progress_cancel(task);
    } else if (link->calls.count && !link->sweep.handle) {
        timer_start(&link->sweep, SWEEP_MS, sweep);
    }
    pthread_mutex_unlock(&link->lock);

    watch_set(&link->watch, UV_READABLE);
    if (lost) {
        watch_stop(&link->watch);
        timer_stop(&link->sweep);
        if (!expected && !link->loss_told)
            hand_push(link, &(struct msg){.command = CMD_LOST});
        link->loss_told = true;
        link_unref(link);
    }
}

static pmix_status_t watch_locked(struct link *link)
{
    if (link->watched || link->dispatch)
        return PMIX_SUCCESS;
    if (link->closed)
        return PMIX_ERR_INIT;
    /* Here a lack of memory fails one call. On the thread it would cost the connection. */
    if (!link->lost && !link->watch.spare && !(link->watch.spare = malloc(sizeof(uv_poll_t))))
        return PMIX_ERR_NOMEM;

    pmix_status_t status = progress_post(&link->tend, tend);
    link->watched = status == PMIX_SUCCESS;
    if (link->watched)
        link_ref(link);
    return status;
}

pmix_status_t link_watch(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    pmix_status_t status = watch_locked(link);
    pthread_mutex_unlock(&link->lock);
    return status;
}

void link_expect_end(struct link *link)
{
    pthread_mutex_lock(&link->lock);
    link->parting = true;
    pthread_mutex_unlock(&link->lock);
}

void link_close(struct link *link)
{
    if (!link)
        return;
    pthread_mutex_lock(&link->lock);
    link->closed = true;
    break_locked(link);
    pthread_mutex_unlock(&link->lock);
    link_unref(link);
}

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
        if (!await_socket(link, POLLOUT, deadline))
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
        status = call->blocking ? PMIX_SUCCESS : watch_locked(link);
    *id = call->id = ++link->last_id;
    if (status == PMIX_SUCCESS && !map_put(&link->calls, &call->id, sizeof call->id, call))
        status = PMIX_ERR_NOMEM;
    if (status == PMIX_SUCCESS && call->deadline && !call->blocking && link->watched)
        progress_post(&link->tend, tend);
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
            read_locked(link, true, call->deadline);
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
    tell_reason(reply);
    return status;
}
