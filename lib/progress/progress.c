/* The progress thread and its queue of tasks, under one lock.
 *
 *   closed    progress_open                         -> open
 *   open      progress_start, or the first task     -> running
 *             progress_close                        -> closed
 *   running   progress_park, once the queue is dry  -> parked
 *   parked    progress_start, or a task             -> running
 *   either    progress_close                        -> stopping, in which tasks are still accepted
 *   stopping  the queue is dry                      -> closed
 *
 * With external progress there is no such thread, and whoever has the turn stands for it
 * (external.h). */
#include "progress/progress.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/diag.h"
#include "base/section.h"
#include "progress/external.h"
#include "progress/handles.h"
#include "progress/loop.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    TASKS_PER_TURN = 256,
    QUIET_JOIN_SECONDS = 5
};

static struct {
    pthread_mutex_t lock;
    struct list tasks;
    struct list ordered; /* the ordered tasks among them whose work is not done */
    bool open, stopping, parked;
    bool is_draining;     /* the thread will look at the queue again before it sleeps */
    pthread_cond_t moved; /* `parked` has changed */
    atomic_bool running, external;
    bool watches_changed; /* since the loop last polled */
    pthread_t thread;
    int wake_fd;
    atomic_uint wakers; /* threads that are about to write to wake_fd */
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .moved = PTHREAD_COND_INITIALIZER};

/* Under LD_AUDIT any other model has glibc allocate this, and LeakSanitizer then crashes on it. */
static _Thread_local bool on_progress_thread __attribute__((tls_model("initial-exec")));

static void wake(void)
{
    eventfd_write(progress.wake_fd, 1);
}

/* Runs before each sleep, so a task posted by the thread itself needs no wake-up. False once the
 * queue has closed. */
static bool run_tasks(void)
{
    pthread_mutex_lock(&progress.lock);
    progress.is_draining = true;
    for (int i = 0; i < TASKS_PER_TURN && !list_empty(&progress.tasks); i++) {
        struct task *task = CONTAINER_OF(list_pop(&progress.tasks), struct task, node);
        void (*run)(struct task *) = task->run;

        pthread_mutex_unlock(&progress.lock);
        run(task);
        pthread_mutex_lock(&progress.lock);
    }
    progress.is_draining = false;
    if (!list_empty(&progress.tasks)) {
        wake(); /* the sockets get a turn first */
    } else if (progress.stopping) {
        progress.open = false;
        loop_stop();
    }

    bool is_open = progress.open;
    pthread_mutex_unlock(&progress.lock);
    return is_open;
}

static void before_sleep(uv_prepare_t *handle)
{
    (void)handle;
    run_tasks();
}

static void *thread_main(void *unused)
{
    on_progress_thread = true;
    while (!loop_current() && run_tasks()) {
        if (!loop_current())
            handles_poll(progress.wake_fd);
    }
    if (loop_current())
        uv_run(loop_current(), UV_RUN_DEFAULT);
    return unused;
}

static pmix_status_t fail_to_start(const char *what, int error)
{
    if (error != ELIBACC) /* libuv.c has said that one */
        diag("cannot start the %s: %s", what, strerror(error));
    return PMIX_ERR_OUT_OF_RESOURCE;
}

pmix_status_t progress_open_loop(void)
{
    if (loop_current())
        return PMIX_SUCCESS;

    int error = loop_open(progress.wake_fd, before_sleep);
    if (!error)
        error = handles_join_loop();
    if (!error)
        return PMIX_SUCCESS;
    loop_close();
    return fail_to_start("event loop", error);
}

/* libuv tells the kernel of a changed watch only when it next polls, so that needs a turn too. */
static int run_on_callers_thread(uv_run_mode mode)
{
    progress.watches_changed = false;
    on_progress_thread = true;
    uv_run(loop_current(), mode);
    on_progress_thread = false;

    pthread_mutex_lock(&progress.lock);
    if (progress.watches_changed || !list_empty(&progress.tasks))
        wake();
    pthread_mutex_unlock(&progress.lock);

    uv_update_time(loop_current());
    return uv_backend_timeout(loop_current());
}

static int start_external(void)
{
    int error = loop_open(progress.wake_fd, before_sleep);

    if (!error)
        error =
            external_open(uv_backend_fd(loop_current()), progress.wake_fd, run_on_callers_thread);
    if (error)
        loop_close();
    return error;
}

static int start_thread(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&progress.thread, NULL, thread_main, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static int start_running(void)
{
    progress.wake_fd = descriptor_lift(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (progress.wake_fd < 0)
        return errno;

    int error = progress.external ? start_external() : start_thread();
    if (error)
        close(progress.wake_fd);
    return error;
}

static void unpark_locked(void)
{
    if (progress.parked)
        pthread_cond_broadcast(&progress.moved);
    progress.parked = false;
}

static pmix_status_t start_locked(void)
{
    unpark_locked();
    if (!progress.open)
        return PMIX_ERR_INIT;
    if (progress.running)
        return PMIX_SUCCESS;

    int error = start_running();
    if (error)
        return fail_to_start("progress thread", error);
    progress.running = true;
    return PMIX_SUCCESS;
}

pmix_status_t progress_start(void)
{
    struct section section = section_begin();

    pthread_mutex_lock(&progress.lock);
    pmix_status_t status = start_locked();
    pthread_mutex_unlock(&progress.lock);
    section_end(section);
    return status;
}

void progress_open(bool external)
{
    pthread_mutex_lock(&progress.lock);
    progress.external = external;
    progress.open = true;
    progress.stopping = false;
    pthread_mutex_unlock(&progress.lock);
}

/* Giving up is not safe: a program frees what its callbacks use once Finalize has returned. */
static void join_thread(void)
{
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += QUIET_JOIN_SECONDS;
    if (pthread_timedjoin_np(progress.thread, NULL, &deadline) == 0)
        return;
    diag("Finalize still waits for the library's thread: a callback may need a lock that the "
         "caller holds");
    pthread_join(progress.thread, NULL);
}

void progress_close(void)
{
    assert(!on_progress_thread);
    pthread_mutex_lock(&progress.lock);
    bool running = progress.running;
    progress.open = running; /* the thread closes the queue once it has run every task */
    progress.stopping = true;
    unpark_locked();
    if (running)
        wake();
    pthread_mutex_unlock(&progress.lock);
    if (running) {
        if (progress.external)
            external_close();
        else
            join_thread();
        while (progress.wakers > 0)
            sched_yield();
        loop_close();
        close(progress.wake_fd);
        progress.running = false;
    }
}

bool progress_started(void)
{
    return progress.running;
}

bool progress_is_current(void)
{
    return on_progress_thread;
}

bool progress_is_external(void)
{
    return progress.external;
}

void progress_take_turn(void)
{
    if (on_progress_thread || section_is_open())
        return;

    struct section section = section_begin();
    external_take_turn();
    section_end(section);
}

static bool is_posted(void *semaphore)
{
    int value = 0;

    sem_getvalue(semaphore, &value);
    return value > 0;
}

bool progress_await(sem_t *semaphore, int ms)
{
    if (progress.external && !on_progress_thread) {
        struct section section = section_begin_blocking();
        bool took_part = external_await_turn(is_posted, semaphore, ms);

        section_end(section);
        if (took_part)
            return sem_trywait(semaphore) == 0;
    }
    return semaphore_wait(semaphore, ms);
}

void progress_watch_changed(void)
{
    progress.watches_changed = true;
}

/* `order` is an ordered task's second node, or NULL. */
static pmix_status_t post(struct task *task, void (*run)(struct task *), struct list *order)
{
    struct section section = section_begin();

    pthread_mutex_lock(&progress.lock);
    pmix_status_t status = start_locked();
    bool must_wake = false;
    if (status == PMIX_SUCCESS && list_empty(&task->node)) {
        must_wake = !on_progress_thread && !progress.is_draining && list_empty(&progress.tasks);
        if (must_wake)
            progress.wakers++;
        task->run = run;
        list_append(&progress.tasks, &task->node);
        if (order)
            list_append(&progress.ordered, order);
    }
    pthread_mutex_unlock(&progress.lock);

    if (must_wake) { /* outside the lock, which the thread takes first of all */
        wake();
        progress.wakers--;
    }
    section_end(section);
    return status;
}

pmix_status_t progress_post(struct task *task, void (*run)(struct task *))
{
    return post(task, run, NULL);
}

bool progress_extend_last(void (*run)(struct task *), bool (*extend)(struct task *, void *context),
                          void *context)
{
    bool extended = false;

    section_lock(&progress.lock);
    if (!list_empty(&progress.tasks)) {
        struct task *last = CONTAINER_OF(progress.tasks.prev, struct task, node);

        extended = last->run == run && extend(last, context);
    }
    section_unlock(&progress.lock);
    return extended;
}

static void run_ordered(struct task *task)
{
    struct ordered_task *ordered = CONTAINER_OF(task, struct ordered_task, task);

    pthread_mutex_lock(&progress.lock);
    bool work_is_left = !list_empty(&ordered->order);
    list_remove(&ordered->order);
    pthread_mutex_unlock(&progress.lock);

    if (work_is_left)
        ordered->work(ordered);
    ordered->finish(ordered);
}

pmix_status_t progress_post_ordered(struct ordered_task *ordered)
{
    return post(&ordered->task, run_ordered, &ordered->order);
}

void progress_catch_up(void)
{
    pthread_mutex_lock(&progress.lock);
    while (!list_empty(&progress.ordered)) {
        struct list *first = list_pop(&progress.ordered);
        struct ordered_task *ordered = CONTAINER_OF(first, struct ordered_task, order);

        pthread_mutex_unlock(&progress.lock);
        ordered->work(ordered);
        pthread_mutex_lock(&progress.lock);
    }
    pthread_mutex_unlock(&progress.lock);
}

void progress_cancel(struct task *task)
{
    pthread_mutex_lock(&progress.lock);
    list_remove(&task->node);
    pthread_mutex_unlock(&progress.lock);
}

struct blocking_task {
    struct task task;
    pmix_status_t (*function)(void *);
    void *argument;
    pmix_status_t status;
    sem_t done;
};

static void run_blocking(struct task *task)
{
    struct blocking_task *call = CONTAINER_OF(task, struct blocking_task, task);

    call->status = call->function(call->argument);
    sem_post(&call->done);
}

static pmix_status_t post_and_wait(struct blocking_task *call, void (*run)(struct task *))
{
    sem_init(&call->done, 0, 0);

    pmix_status_t status = progress_post(&call->task, run);
    while (status == PMIX_SUCCESS && !progress_await(&call->done, -1))
        continue;
    sem_destroy(&call->done);
    if (status != PMIX_SUCCESS)
        return status;
    return call->status;
}

pmix_status_t progress_call(pmix_status_t (*function)(void *), void *argument)
{
    if (on_progress_thread) {
        progress_catch_up();
        return function(argument);
    }

    struct blocking_task call = {.function = function, .argument = argument};
    struct section section = section_begin_blocking();
    pmix_status_t status = post_and_wait(&call, run_blocking);
    section_end(section);
    return status;
}

/* What the tasks before it have posted runs first. */
static void park(struct task *task)
{
    pthread_mutex_lock(&progress.lock);
    if (list_empty(&progress.tasks)) {
        progress.parked = !progress.stopping;
        sem_post(&CONTAINER_OF(task, struct blocking_task, task)->done);
    } else {
        list_append(&progress.tasks, &task->node);
    }
    while (progress.parked)
        pthread_cond_wait(&progress.moved, &progress.lock);
    pthread_mutex_unlock(&progress.lock);
}

void progress_park(void)
{
    /* Two in the queue would give way to each other for ever. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

    if (!progress.running || progress.external || on_progress_thread)
        return;

    struct section section = section_begin_blocking();
    pthread_mutex_lock(&one_at_a_time);
    post_and_wait(&(struct blocking_task){0}, park);
    pthread_mutex_unlock(&one_at_a_time);
    section_end(section);
}
