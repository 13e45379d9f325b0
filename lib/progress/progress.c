#include "progress/progress.h"

#include "base/diag.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* What a loop opens, and one more for the wake-up of libuv 1.45's ring. */
enum {
    LOOP_DESCRIPTORS = 7,
    TASKS_PER_TURN = 256
};

static struct {
    pthread_mutex_t lock;
    struct list tasks;
    bool open, stopping;
    atomic_bool running;
    pthread_t thread;
    uv_loop_t loop;
    uv_async_t wake;
    uv_prepare_t before_sleep;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Under LD_AUDIT any other model has glibc allocate this, and LeakSanitizer then crashes on it. */
static _Thread_local bool on_progress_thread __attribute__((tls_model("initial-exec")));

static void close_leftover(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

/* Runs before each sleep, so a task posted by the thread itself needs no wake-up. */
static void run_tasks(uv_prepare_t *handle)
{
    pthread_mutex_lock(&progress.lock);
    for (int i = 0; i < TASKS_PER_TURN && !list_empty(&progress.tasks); i++) {
        struct task *task = CONTAINER_OF(list_pop(&progress.tasks), struct task, node);
        void (*run)(struct task *) = task->run;

        pthread_mutex_unlock(&progress.lock);
        run(task);
        pthread_mutex_lock(&progress.lock);
    }
    if (!list_empty(&progress.tasks)) {
        uv_async_send(&progress.wake); /* the sockets get a turn first */
    } else if (progress.stopping) {
        progress.open = false;
        uv_walk(handle->loop, close_leftover, NULL);
    }
    pthread_mutex_unlock(&progress.lock);
}

static void *thread_main(void *unused)
{
    on_progress_thread = true;
    uv_run(&progress.loop, UV_RUN_DEFAULT);
    return unused;
}

/* libuv aborts if it runs out of descriptors, or is given 0 to 2. So prove that there are enough,
 * and occupy the low ones meanwhile; `low` gets those, for the caller to close. */
static int reserve_descriptors(int low[3])
{
    int spare[LOOP_DESCRIPTORS];
    int count = 0;
    int error = 0;

    while (count < LOOP_DESCRIPTORS && !error) {
        int fd = count ? fcntl(spare[0], F_DUPFD_CLOEXEC, 0) : eventfd(0, EFD_CLOEXEC);

        if (fd < 0)
            error = errno;
        else if (fd <= STDERR_FILENO)
            low[fd] = fd;
        else
            spare[count++] = fd;
    }
    while (count > 0)
        close(spare[--count]);
    return error;
}

static int open_loop(void)
{
    int low[] = {-1, -1, -1};
    int error = reserve_descriptors(low);

    if (!error)
        error = -uv_loop_init(&progress.loop);
    if (!error) {
        /* Neither can fail: the loop has made the descriptor that wake-ups share. */
        uv_async_init(&progress.loop, &progress.wake, NULL);
        uv_prepare_init(&progress.loop, &progress.before_sleep);
        uv_prepare_start(&progress.before_sleep, run_tasks);
    }
    for (size_t i = 0; i < COUNT_OF(low); i++) {
        if (low[i] >= 0)
            close(low[i]);
    }
    return error;
}

static int start_thread(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&progress.thread, NULL, thread_main, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        uv_walk(&progress.loop, close_leftover, NULL);
        uv_run(&progress.loop, UV_RUN_DEFAULT);
        uv_loop_close(&progress.loop);
    }
    return error;
}

static pmix_status_t start_locked(void)
{
    if (!progress.open)
        return PMIX_ERR_INIT;
    if (progress.running)
        return PMIX_SUCCESS;

    int error = open_loop();
    if (!error)
        error = start_thread();
    if (error) {
        diag("cannot start the progress thread: %s", strerror(error));
        return PMIX_ERR_OUT_OF_RESOURCE;
    }
    progress.running = true;
    return PMIX_SUCCESS;
}

pmix_status_t progress_start(void)
{
    pthread_mutex_lock(&progress.lock);
    pmix_status_t status = start_locked();
    pthread_mutex_unlock(&progress.lock);
    return status;
}

void progress_open(void)
{
    pthread_mutex_lock(&progress.lock);
    progress.open = true;
    progress.stopping = false;
    pthread_mutex_unlock(&progress.lock);
}

void progress_close(void)
{
    pthread_mutex_lock(&progress.lock);
    bool running = progress.running;
    progress.open = running; /* the thread shuts the door once it has run every task */
    progress.stopping = true;
    if (running)
        uv_async_send(&progress.wake);
    pthread_mutex_unlock(&progress.lock);
    if (running) {
        pthread_join(progress.thread, NULL);
        uv_loop_close(&progress.loop);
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

uv_loop_t *progress_loop(void)
{
    return &progress.loop;
}

pmix_status_t progress_post(struct task *task, void (*run)(struct task *))
{
    pthread_mutex_lock(&progress.lock);
    pmix_status_t status = start_locked();
    if (status == PMIX_SUCCESS && list_empty(&task->node)) {
        task->run = run;
        list_append(&progress.tasks, &task->node);
        if (!on_progress_thread)
            uv_async_send(&progress.wake);
    }
    pthread_mutex_unlock(&progress.lock);
    return status;
}

void progress_cancel(struct task *task)
{
    pthread_mutex_lock(&progress.lock);
    list_remove(&task->node);
    pthread_mutex_unlock(&progress.lock);
}

struct awaited {
    struct task task;
    pmix_status_t (*function)(void *);
    void *argument;
    pmix_status_t status;
    sem_t done;
};

static void run_awaited(struct task *task)
{
    struct awaited *call = CONTAINER_OF(task, struct awaited, task);

    call->status = call->function(call->argument);
    sem_post(&call->done);
}

pmix_status_t progress_call(pmix_status_t (*function)(void *), void *argument)
{
    if (on_progress_thread)
        return function(argument);

    struct awaited call = {.function = function, .argument = argument};
    sem_init(&call.done, 0, 0);
    pmix_status_t status = progress_post(&call.task, run_awaited);
    while (status == PMIX_SUCCESS && sem_wait(&call.done) != 0)
        continue; /* a signal came */
    sem_destroy(&call.done);
    return status == PMIX_SUCCESS ? call.status : status;
}
