/* One thread at a time has the turn, and runs the loop. A blocking call keeps the turn while it
 * waits for work, and others that wait sleep until that turn ends, since it may bring their answer.
 *
 * The program polls one epoll descriptor, which joins the loop's own, the wake-up for tasks, and a
 * timer that stands for all of the loop's. */
#include "progress/external.h"

#include "base/clock.h"
#include "base/list.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    bool is_open, turn_taken;
    atomic_int fd;
    int timer_fd, wake_fd;
    external_run_fn *run;
} external = {.lock = PTHREAD_MUTEX_INITIALIZER, .turn_ended = PTHREAD_COND_INITIALIZER, .fd = -1};

/* Setting it also clears its last expiry. */
static void set_timer(int ms)
{
    struct itimerspec when = {0};

    if (ms >= 0) {
        when.it_value.tv_sec = ms / 1000;
        when.it_value.tv_nsec = ms % 1000 * 1000000L + 1; /* all zeros would stop it */
    }
    timerfd_settime(external.timer_fd, 0, &when, NULL);
}

static int join_descriptors(int fd, int loop_fd)
{
    const int members[] = {loop_fd, external.wake_fd, external.timer_fd};

    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (epoll_ctl(fd, EPOLL_CTL_ADD, members[i], &(struct epoll_event){.events = EPOLLIN}) != 0)
            return errno;
    }
    return 0;
}

int external_open(int loop_fd, int wake_fd, external_run_fn *run)
{
    int fd = epoll_create1(EPOLL_CLOEXEC);

    if (fd < 0)
        return errno;
    external.wake_fd = wake_fd;
    external.run = run;
    external.timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

    int error = external.timer_fd < 0 ? errno : join_descriptors(fd, loop_fd);
    if (error) {
        if (external.timer_fd >= 0)
            close(external.timer_fd);
        close(fd);
        return error;
    }
    external.fd = fd;
    pthread_mutex_lock(&external.lock);
    external.is_open = true;
    pthread_mutex_unlock(&external.lock);
    return 0;
}

/* The library's own thread blocks all signals, so its code lets a failed write raise these. */
static void run_without_signals(uv_run_mode mode)
{
    static const int raised[] = {SIGPIPE, SIGXFSZ};
    sigset_t ours, before;

    sigemptyset(&ours);
    for (size_t i = 0; i < COUNT_OF(raised); i++)
        sigaddset(&ours, raised[i]);
    pthread_sigmask(SIG_BLOCK, &ours, &before);

    set_timer(external.run(mode));

    for (size_t i = 0; i < COUNT_OF(raised); i++) {
        if (sigismember(&before, raised[i]))
            sigdelset(&ours, raised[i]);
    }
    while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void take_turn_locked(uv_run_mode mode, int wait_ms)
{
    external.turn_taken = true;
    pthread_mutex_unlock(&external.lock);

    if (wait_ms != 0)
        poll(&(struct pollfd){.fd = external.fd, .events = POLLIN}, 1, wait_ms);
    run_without_signals(mode);

    pthread_mutex_lock(&external.lock);
    external.turn_taken = false;
    pthread_cond_broadcast(&external.turn_ended);
}

static void await_end_of_turn_locked(int ms)
{
    if (ms < 0) {
        pthread_cond_wait(&external.turn_ended, &external.lock);
        return;
    }

    struct timespec until = wall_clock_after(ms);
    pthread_cond_timedwait(&external.turn_ended, &external.lock, &until);
}

void external_close(void)
{
    pthread_mutex_lock(&external.lock);
    external.is_open = false;
    eventfd_write(external.wake_fd, 1); /* for a turn that waits for work */
    while (external.turn_taken)
        await_end_of_turn_locked(-1);
    take_turn_locked(UV_RUN_DEFAULT, 0);
    pthread_mutex_unlock(&external.lock);

    close(external.timer_fd);
    close(atomic_exchange(&external.fd, -1));
}

int external_descriptor(void)
{
    return external.fd;
}

void external_take_turn(void)
{
    pthread_mutex_lock(&external.lock);
    if (external.is_open && !external.turn_taken)
        take_turn_locked(UV_RUN_NOWAIT, 0);
    pthread_mutex_unlock(&external.lock);
}

bool external_await_turn(bool (*is_done)(void *), void *argument, int ms)
{
    pthread_mutex_lock(&external.lock);
    bool is_open = external.is_open;
    if (is_open && !is_done(argument)) {
        if (external.turn_taken)
            await_end_of_turn_locked(ms);
        else
            take_turn_locked(UV_RUN_NOWAIT, ms);
    }
    pthread_mutex_unlock(&external.lock);
    return is_open;
}
