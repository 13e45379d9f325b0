/* Timers and descriptor watches. libuv closes a handle later than it is told to, so each handle has
 * a block of its own, and its owner may be freed at once.
 *
 * A rank needs one of each, for its link, and loading libuv would cost it more than all of
 * PMIx_Init. So the first watch and the first timer are *lone*: a plain poll serves them, until a
 * second of either opens the loop. */
#include "progress/handles.h"

#include "progress/loop.h"
#include "progress/progress.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

static struct {
    struct watch *watch;
    int fd;
    struct timer *timer;
    uint64_t due; /* by now_ms() */
} lone;

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void expire(struct timer *timer)
{
    timer_stop(timer);
    timer->fire(timer);
}

static void on_timer(uv_timer_t *handle)
{
    expire(handle->data);
}

static void add_timer_to_loop(struct timer *timer)
{
    uv_timer_init(loop_current(), timer->handle);
    timer->handle->data = timer;
}

static void set_timer_in_loop(struct timer *timer, uint64_t ms)
{
    uv_update_time(loop_current());
    uv_timer_start(timer->handle, on_timer, ms, 0);
}

static pmix_status_t add_timer(struct timer *timer)
{
    if (lone.timer) {
        pmix_status_t status = progress_open_loop();

        if (status != PMIX_SUCCESS)
            return status;
    }
    timer->handle = malloc(sizeof *timer->handle);
    if (!timer->handle)
        return PMIX_ERR_NOMEM;
    if (loop_current())
        add_timer_to_loop(timer);
    else
        lone.timer = timer;
    return PMIX_SUCCESS;
}

pmix_status_t timer_start(struct timer *timer, uint64_t ms, void (*fire)(struct timer *))
{
    if (!timer->handle) {
        pmix_status_t status = add_timer(timer);

        if (status != PMIX_SUCCESS)
            return status;
    }
    timer->fire = fire;
    ms++; /* the clock rounds down */
    if (timer == lone.timer)
        lone.due = now_ms() + ms;
    else
        set_timer_in_loop(timer, ms);
    return PMIX_SUCCESS;
}

void timer_stop(struct timer *timer)
{
    if (!timer->handle)
        return;
    if (timer == lone.timer) {
        free(timer->handle);
        lone.timer = NULL;
    } else {
        uv_close((uv_handle_t *)timer->handle, free_handle);
    }
    timer->handle = NULL;
}

static void on_poll(uv_poll_t *handle, int status, int events)
{
    struct watch *watch = handle->data;

    if (status < 0) {
        /* libuv has stopped watching, but what was sent before the error is still to be read. */
        uv_poll_start(handle, watch->events, on_poll);
        progress_watch_changed();
        events = UV_READABLE | watch->events;
    }
    watch->ready(watch, events);
}

static void set_watch_in_loop(struct watch *watch)
{
    uv_poll_start(watch->handle, watch->events, on_poll);
    progress_watch_changed();
}

static int add_watch_to_loop(struct watch *watch, int fd)
{
    int error = -uv_poll_init(loop_current(), watch->handle, fd);

    if (error)
        return error;
    watch->handle->data = watch;
    set_watch_in_loop(watch);
    return 0;
}

static bool add_watch(struct watch *watch, int fd)
{
    if (lone.watch && progress_open_loop() != PMIX_SUCCESS)
        return false;
    if (loop_current())
        return add_watch_to_loop(watch, fd) == 0;
    if (ioctl(fd, FIONBIO, &(int){1}) != 0)
        return false;
    lone.watch = watch;
    lone.fd = fd;
    return true;
}

pmix_status_t watch_start(struct watch *watch, int fd, void (*ready)(struct watch *, int))
{
    uv_poll_t *handle = watch->spare;

    if (!handle)
        handle = malloc(sizeof *handle);
    if (!handle)
        return PMIX_ERR_NOMEM;
    *watch = (struct watch){.handle = handle, .events = UV_READABLE, .ready = ready};
    if (add_watch(watch, fd))
        return PMIX_SUCCESS;
    free(handle);
    *watch = (struct watch){0};
    return PMIX_ERR_OUT_OF_RESOURCE;
}

void watch_set(struct watch *watch, int events)
{
    if (!watch->handle || events == watch->events)
        return;
    watch->events = events;
    if (watch != lone.watch)
        set_watch_in_loop(watch);
}

void watch_stop(struct watch *watch)
{
    if (!watch->handle)
        return;
    if (watch == lone.watch) {
        free(watch->handle);
        lone.watch = NULL;
    } else {
        uv_close((uv_handle_t *)watch->handle, free_handle);
    }
    watch->handle = NULL;
}

/* As poll takes it. */
static int lone_time_left_ms(void)
{
    if (!lone.timer)
        return -1;
    return time_left_ms(lone.due);
}

static struct pollfd lone_interest(void)
{
    struct pollfd interest = {.fd = -1};

    if (!lone.watch || lone.watch->events == 0)
        return interest;
    interest.fd = lone.fd;
    if (lone.watch->events & UV_READABLE)
        interest.events |= POLLIN;
    if (lone.watch->events & UV_WRITABLE)
        interest.events |= POLLOUT;
    return interest;
}

static int events_of(short revents)
{
    int events = 0;

    if (revents & ~POLLOUT)
        events |= UV_READABLE;
    if (revents & POLLOUT)
        events |= UV_WRITABLE;
    return events;
}

void handles_poll(int wake_fd)
{
    struct pollfd fds[] = {{.fd = wake_fd, .events = POLLIN}, lone_interest()};

    poll(fds, COUNT_OF(fds), lone_time_left_ms());
    if (fds[0].revents)
        eventfd_read(wake_fd, &(eventfd_t){0});
    if (fds[1].revents)
        lone.watch->ready(lone.watch, events_of(fds[1].revents));
    if (lone_time_left_ms() == 0)
        expire(lone.timer);
}

int handles_join_loop(void)
{
    if (lone.watch) {
        int error = add_watch_to_loop(lone.watch, lone.fd);

        if (error)
            return error;
        lone.watch = NULL;
    }
    if (lone.timer) {
        uint64_t now = now_ms();

        add_timer_to_loop(lone.timer);
        set_timer_in_loop(lone.timer, lone.due > now ? lone.due - now + 1 : 0);
        lone.timer = NULL;
    }
    return 0;
}
