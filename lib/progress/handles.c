/* Timers and descriptor watches. libuv closes a handle later than it is told to, so each handle has
 * a block of its own, and its owner may be freed at once. */
#include "progress/progress.h"

#include <stdlib.h>

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void on_timer(uv_timer_t *handle)
{
    struct timer *timer = handle->data;

    timer_stop(timer);
    timer->fire(timer);
}

pmix_status_t timer_start(struct timer *timer, uint64_t ms, void (*fire)(struct timer *))
{
    if (!timer->handle) {
        timer->handle = malloc(sizeof *timer->handle);
        if (!timer->handle)
            return PMIX_ERR_NOMEM;
        uv_timer_init(progress_loop(), timer->handle);
        timer->handle->data = timer;
    }
    timer->fire = fire;
    uv_update_time(progress_loop());
    uv_timer_start(timer->handle, on_timer, ms + 1, 0); /* the loop's clock rounds down */
    return PMIX_SUCCESS;
}

void timer_stop(struct timer *timer)
{
    if (timer->handle)
        uv_close((uv_handle_t *)timer->handle, free_handle);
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

pmix_status_t watch_start(struct watch *watch, int fd, void (*ready)(struct watch *, int))
{
    uv_poll_t *handle = watch->spare;

    watch->spare = NULL;
    if (!handle)
        handle = malloc(sizeof *handle);
    if (!handle)
        return PMIX_ERR_NOMEM;
    if (uv_poll_init(progress_loop(), handle, fd) != 0) {
        free(handle);
        return PMIX_ERR_OUT_OF_RESOURCE;
    }
    handle->data = watch;
    *watch = (struct watch){.handle = handle, .ready = ready};
    watch_set(watch, UV_READABLE);
    return PMIX_SUCCESS;
}

void watch_set(struct watch *watch, int events)
{
    if (watch->handle && events != watch->events) {
        watch->events = events;
        uv_poll_start(watch->handle, events, on_poll);
        progress_watch_changed();
    }
}

void watch_stop(struct watch *watch)
{
    if (watch->handle)
        uv_close((uv_handle_t *)watch->handle, free_handle);
    watch->handle = NULL;
}
