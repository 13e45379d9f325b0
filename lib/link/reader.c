/* There is one token for reading a link. Whoever holds it, a blocking caller or the progress
 * thread, routes every reply by its id. So a blocking call costs no thread switch, and completes
 * even while the progress thread is held up in a callback.
 *
 * The thread watches the socket only once that is needed, and holds a reference meanwhile:
 *
 *   Watching  Event                                   Next
 *   NOT       link_watch, or a non-blocking call      ACTIVE
 *   ACTIVE    bytes come while a caller has the token PAUSED, or it would spin on those bytes
 *   PAUSED    the token is released                   ACTIVE
 *   any       the link is no longer up                NOT */
#include "link/reader.h"

#include "link/call.h"
#include "link/ops.h"
#include "link/push.h"

#include <assert.h>
#include <stdlib.h>

enum {
    SWEEP_MS = 500
};

void reader_take_token_locked(struct link *link)
{
    link->token_taken = true;
    link->token_holder = pthread_self();
}

void reader_release_token_locked(struct link *link)
{
    assert(link->token_taken);

    link->token_taken = false;
    if (link->watching == WATCHING_PAUSED)
        reader_nudge_locked(link);
    for (struct link_call *call;
         (call = LIST_POP_ITEM(&link->sleepers, struct link_call, sleeper));)
        sem_post(&call->woken);
}

void reader_read_once_locked(struct link *link)
{
    assert(!link->token_taken);

    reader_take_token_locked(link);
    pthread_mutex_unlock(&link->lock);

    bool connected = link->ops->read(link);

    pthread_mutex_lock(&link->lock);
    if (!connected)
        link_break_locked(link);
    reader_release_token_locked(link);
}

static void on_readable(struct watch *watch, int events)
{
    struct link *link = CONTAINER_OF(watch, struct link, watch);

    (void)events;
    pthread_mutex_lock(&link->lock);
    if (link->token_taken) {
        link->watching = WATCHING_PAUSED;
        watch_set(watch, 0);
    } else {
        reader_read_once_locked(link);
    }
    pthread_mutex_unlock(&link->lock);
}

/* Gives up on non-blocking calls that a stopped server has let run past their time. */
static void sweep(struct timer *timer)
{
    struct link *link = CONTAINER_OF(timer, struct link, sweep);

    pthread_mutex_lock(&link->lock);
    if (calls_expire_locked(link))
        timer_start(timer, SWEEP_MS, sweep);
    pthread_mutex_unlock(&link->lock);
}

static void keep_watching_locked(struct link *link)
{
    link->watching = WATCHING_ACTIVE;
    watch_set(&link->watch, UV_READABLE);
    if (link->calls.count > 0 && !link->sweep.handle)
        timer_start(&link->sweep, SWEEP_MS, sweep);
}

static void stop_watching_locked(struct link *link)
{
    link->watching = WATCHING_NOT;
    progress_cancel(&link->tend);
    watch_stop(&link->watch);
    timer_stop(&link->sweep);
    if (link->state == LINK_LOST)
        link->state = LINK_ENDED;
}

static void tend(struct task *task)
{
    struct link *link = CONTAINER_OF(task, struct link, tend);

    pthread_mutex_lock(&link->lock);
    if (link_is_up_locked(link) && !link->watch.handle) {
        if (watch_start(&link->watch, link->fd, on_readable) != PMIX_SUCCESS)
            link_break_locked(link);
    }
    if (link_is_up_locked(link)) {
        keep_watching_locked(link);
        pthread_mutex_unlock(&link->lock);
        return;
    }

    bool loss_is_news = link->state == LINK_LOST;
    stop_watching_locked(link);
    pthread_mutex_unlock(&link->lock);
    if (loss_is_news)
        push_hand_over(link, &(struct link_reply){.command = CMD_LOST});
    link_unref(link);
}

void reader_nudge_locked(struct link *link)
{
    if (link->watching != WATCHING_NOT)
        progress_post(&link->tend, tend);
}

pmix_status_t reader_watch_locked(struct link *link)
{
    if (link->watching != WATCHING_NOT || !link->ops->read)
        return PMIX_SUCCESS;
    if (link->state == LINK_CLOSED)
        return PMIX_ERR_INIT;

    /* Here a lack of memory fails one call. On the thread it would cost the connection. */
    if (link_is_up_locked(link) && !link->watch.spare) {
        link->watch.spare = malloc(sizeof(uv_poll_t));
        if (!link->watch.spare)
            return PMIX_ERR_NOMEM;
    }

    pmix_status_t status = progress_post(&link->tend, tend);
    if (status == PMIX_SUCCESS) {
        link->watching = WATCHING_ACTIVE;
        link_ref(link);
    }
    return status;
}

pmix_status_t link_watch(struct link *link)
{
    section_lock(&link->lock);
    pmix_status_t status = reader_watch_locked(link);
    section_unlock(&link->lock);
    return status;
}
