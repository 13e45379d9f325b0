/* A link's life, and reading from it. There is one token for that: whoever holds it, a blocking
 * caller or the progress thread, routes every reply by its id. So a blocking call costs no thread
 * switch, and completes even while the progress thread is held up in a callback. */
#include "link/state.h"

#include "base/diag.h"
#include "wire/trace.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SWEEP_MS = 500
};

static pthread_mutex_t open_links_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list open_links;
static void (*_Atomic push_handlers[CMD_COUNT])(struct link *, struct msg *);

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
    section_lock(&open_links_lock);
    list_append(&open_links, &link->node);
    section_unlock(&open_links_lock);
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

    struct section section = section_begin();
    pthread_mutex_lock(&open_links_lock);
    list_remove(&link->node);
    pthread_mutex_unlock(&open_links_lock);
    conn_free(&link->conn);
    bell_free(&link->bell);
    free(link->watch.spare);
    map_free(&link->calls, NULL);
    pthread_mutex_destroy(&link->lock);
    pthread_mutex_destroy(&link->send_lock);
    free(link);
    section_end(section);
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
    section_lock(&link->lock);
    bool lost = link->lost;
    section_unlock(&link->lock);
    return lost;
}

void link_on_push(enum command command, void (*handler)(struct link *, struct msg *))
{
    push_handlers[command] = handler;
}

void link_tell_reason(const struct msg *reply)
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

    link_tell_reason(&call->msg);
    if (call->link)
        hand_push(call->link, &call->msg);
    else if (call->completion.finish)
        call->completion.finish(&call->completion, &call->msg);
    call_free(call);
}

static void answer_locked(struct call *call, struct msg *reply)
{
    call->msg = msg_take(reply);
    call->answered = true;
    if (call->blocking)
        sem_post(&call->woken);
    else
        progress_post(&call->task, run_call);
}

void link_break_locked(struct link *link)
{
    size_t cursor = 0;

    if (!link->lost && link->conn.fd >= 0)
        shutdown(link->conn.fd, SHUT_RDWR); /* wakes whoever reads or writes */
    link->lost = true;
    for (struct call *call; (call = map_next(&link->calls, &cursor));)
        answer_locked(call, &(struct msg){.status = PMIX_ERR_LOST_CONNECTION});
    map_free(&link->calls, NULL);
    if (link->watched)
        progress_post(&link->tend, link_tend);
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
        link_tell_reason(msg); /* there was no room for its fields */
    } else if (msg->id == 0) {
        if (msg->command < CMD_COUNT && msg->command != CMD_LOST && push_handlers[msg->command])
            post_push(link, msg);
    } else if (msg->id == QUIET_ID) {
        link_tell_reason(msg);
    } else {
        pthread_mutex_lock(&link->lock);
        struct call *call = map_remove(&link->calls, &msg->id, sizeof msg->id);
        if (call)
            answer_locked(call, msg);
        pthread_mutex_unlock(&link->lock);
    }
    msg_free(msg);
}

bool link_await_socket(const struct link *link, short events, uint64_t deadline)
{
    uint64_t now = deadline ? now_ms() : 0;

    if (deadline && now >= deadline)
        return false;
    int ms = deadline - now < INT_MAX ? (int)(deadline - now) : INT_MAX;
    poll(&(struct pollfd){link->conn.fd, events, 0}, 1, deadline ? ms : -1);
    return true;
}

void link_take_token_locked(struct link *link)
{
    link->reading = true;
    link->reader = pthread_self();
}

void link_release_token_locked(struct link *link)
{
    link->reading = false;
    if (link->paused && link->watched)
        progress_post(&link->tend, link_tend);
    while (!list_empty(&link->sleepers))
        sem_post(&CONTAINER_OF(list_pop(&link->sleepers), struct call, sleeper)->woken);
}

bool link_read(struct link *link)
{
    struct msg msg;
    pmix_status_t status = conn_fill(&link->conn);

    while (status == PMIX_SUCCESS && (status = conn_next(&link->conn, &msg)) == PMIX_SUCCESS) {
        link_deliver(link, &msg);
        link->bell.messages++;
    }
    return status == PMIX_ERR_WOULD_BLOCK;
}

void link_read_once_locked(struct link *link)
{
    link_take_token_locked(link);
    pthread_mutex_unlock(&link->lock);

    bool connected = link_read(link);

    pthread_mutex_lock(&link->lock);
    if (!connected)
        link_break_locked(link);
    link_release_token_locked(link);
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
        link_read_once_locked(link);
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
        answer_locked(call, &(struct msg){.status = PMIX_ERR_TIMEOUT});
    }
    pthread_mutex_unlock(&link->lock);
}

void link_tend(struct task *task)
{
    struct link *link = CONTAINER_OF(task, struct link, tend);

    pthread_mutex_lock(&link->lock);
    if (!link->lost && !link->watch.handle &&
        watch_start(&link->watch, link->conn.fd, on_readable) != PMIX_SUCCESS)
        link_break_locked(link);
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

pmix_status_t link_watch_locked(struct link *link)
{
    if (link->watched || link->dispatch)
        return PMIX_SUCCESS;
    if (link->closed)
        return PMIX_ERR_INIT;
    /* Here a lack of memory fails one call. On the thread it would cost the connection. */
    if (!link->lost && !link->watch.spare && !(link->watch.spare = malloc(sizeof(uv_poll_t))))
        return PMIX_ERR_NOMEM;

    pmix_status_t status = progress_post(&link->tend, link_tend);
    link->watched = status == PMIX_SUCCESS;
    if (link->watched)
        link_ref(link);
    return status;
}

pmix_status_t link_watch(struct link *link)
{
    section_lock(&link->lock);
    pmix_status_t status = link_watch_locked(link);
    section_unlock(&link->lock);
    return status;
}

void link_expect_end(struct link *link)
{
    section_lock(&link->lock);
    link->parting = true;
    section_unlock(&link->lock);
}

void link_close(struct link *link)
{
    if (!link)
        return;
    section_lock(&link->lock);
    link->closed = true;
    link_break_locked(link);
    section_unlock(&link->lock);
    link_unref(link);
}
