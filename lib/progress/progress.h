/* The library's one thread, its private libuv loop, and handing work to it. The thread starts when
 * it is first given something to do. */
#ifndef PROGRESS_PROGRESS_H
#define PROGRESS_PROGRESS_H

#include "base/list.h"

#include <limits.h>
#include <pmix_common.h>
#include <semaphore.h>
#include <time.h>
#include <uv.h>

/* Embedded in whatever it works on, so that posting allocates nothing. `run` may free it. */
struct task {
    struct list node;
    void (*run)(struct task *task);
};

/* A non-blocking call whose effect no later call may overtake. `work` has the effect, and may run
 * early, in progress_catch_up. `finish` always runs as a task, and may free the whole. */
struct ordered_task {
    struct task task;
    struct list order;
    void (*work)(struct ordered_task *ordered);
    void (*finish)(struct ordered_task *ordered);
};

/* Work is accepted between these two. Closing runs what is posted and joins the thread; every
 * libuv handle must have been closed by then. Call them in a blocking section
 * (base/section.h), and never from the thread itself. */
void progress_open(bool external);
void progress_close(void);

/* Starts the thread if need be. After one success, posting cannot fail until progress_close. */
pmix_status_t progress_start(void);
bool progress_started(void);
bool progress_is_current(void);

/* With PMIX_EXTERNAL_PROGRESS no thread is started. "The thread" is then whichever is inside one
 * of the two functions after this. */
bool progress_is_external(void);
/* Runs what is due, if progress is external. */
void progress_take_turn(void);
/* Waits for a semaphore that the thread posts, for `ms` at most or with -1 for ever. It may return
 * false early. */
bool progress_await(sem_t *semaphore, int ms);

/* Tasks run in order, each with nothing else of the library's on the stack. A task that is
 * queued already keeps its place. */
pmix_status_t progress_post(struct task *task, void (*run)(struct task *));
/* If the last task in the queue is to be run by `run`, gives what `extend` returns for it, and
 * otherwise false. The queue is locked meanwhile. */
bool progress_extend_last(void (*run)(struct task *), bool (*extend)(struct task *, void *context),
                          void *context);
/* Takes a task off the queue, if it is there. For the thread alone. */
void progress_cancel(struct task *task);
pmix_status_t progress_post_ordered(struct ordered_task *ordered);
/* Does the work of the queued ordered tasks, ahead of a blocking call that a callback makes. For
 * the thread alone. */
void progress_catch_up(void);
/* Runs the function on the thread and returns its result. On the thread it catches up, and is then
 * a plain call. */
pmix_status_t progress_call(pmix_status_t (*function)(void *), void *argument);

/* Runs what is posted, and then has the thread stand still until it is given more work. */
void progress_park(void);

/* The rest is for the thread alone. */
/* Loads libuv and opens its loop now, where else a second watch or timer would (handles.c). */
pmix_status_t progress_open_loop(void);
/* Follows each uv_poll_start. */
void progress_watch_changed(void);

/* Fires once for each start. All zeros is a stopped timer, and a stopped timer holds nothing. */
struct timer {
    uv_timer_t *handle;
    void (*fire)(struct timer *timer);
};

pmix_status_t timer_start(struct timer *timer, uint64_t ms, void (*fire)(struct timer *));
void timer_stop(struct timer *timer);

/* Watches a descriptor, and makes it non-blocking. Stop it before closing the descriptor. `ready`
 * gets UV_READABLE and UV_WRITABLE; an error or a hang-up counts as readable. */
struct watch {
    uv_poll_t *handle;
    uv_poll_t *spare; /* a block from malloc for watch_start to use, or NULL */
    int events;
    void (*ready)(struct watch *watch, int events);
};

pmix_status_t watch_start(struct watch *watch, int fd, void (*ready)(struct watch *, int));
/* Replaces the events of interest, which begin as UV_READABLE. 0 pauses. */
void watch_set(struct watch *watch, int events);
void watch_stop(struct watch *watch);

/* Milliseconds of a clock that never steps. Any thread may read it. */
static inline uint64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* The time left before a deadline by now_ms(), as poll takes it. A deadline of 0 is never. */
static inline int time_left_ms(uint64_t deadline)
{
    if (!deadline)
        return -1;

    uint64_t now = now_ms();
    if (now >= deadline)
        return 0;
    if (deadline - now > INT_MAX)
        return INT_MAX;
    return (int)(deadline - now);
}

#endif
