#include "progress/loop.h"

#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    LOOP_DESCRIPTORS = 7 /* what a loop opens, with libuv 1.45's ring */
};

static struct {
    bool is_open;
    uv_loop_t uv;
    /* Not a uv_async_t: its receiver spins while the sender is in mid-call, and having been woken
     * on the sender's processor it has just put the sender off. */
    int wake_fd;
    uv_poll_t wake;
    uv_prepare_t before_sleep;
} loop;

static void on_wake(uv_poll_t *handle, int status, int events)
{
    (void)handle, (void)status, (void)events;
    eventfd_read(loop.wake_fd, &(eventfd_t){0});
}

/* libuv aborts if it runs out of descriptors, or is given 0 to 2. So prove that there are enough,
 * and occupy the low ones meanwhile; `low` gets those, for the caller to close. */
static int reserve_descriptors(int low[3])
{
    int spare[LOOP_DESCRIPTORS];
    int count = 0;
    int error = 0;

    while (count < LOOP_DESCRIPTORS && !error) {
        int fd = fcntl(loop.wake_fd, F_DUPFD_CLOEXEC, 0);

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

static int start(uv_prepare_cb before_sleep)
{
    int error = -uv_loop_init(&loop.uv);

    if (error)
        return error;
    loop.is_open = true;
    error = -uv_poll_init(&loop.uv, &loop.wake, loop.wake_fd);
    if (error) {
        loop_close();
        return error;
    }
    uv_poll_start(&loop.wake, UV_READABLE, on_wake);
    uv_prepare_init(&loop.uv, &loop.before_sleep);
    uv_prepare_start(&loop.before_sleep, before_sleep);
    return 0;
}

int loop_open(int wake_fd, uv_prepare_cb before_sleep)
{
    int low[] = {-1, -1, -1};

    loop.wake_fd = wake_fd;

    int error = reserve_descriptors(low);
    if (!error)
        error = start(before_sleep);
    for (size_t i = 0; i < COUNT_OF(low); i++) {
        if (low[i] >= 0)
            close(low[i]);
    }
    return error;
}

static void close_leftover(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void loop_stop(void)
{
    if (loop.is_open)
        uv_walk(&loop.uv, close_leftover, NULL);
}

void loop_close(void)
{
    if (!loop.is_open)
        return;
    loop_stop();
    uv_run(&loop.uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop.uv);
    loop.is_open = false;
}

uv_loop_t *loop_current(void)
{
    return loop.is_open ? &loop.uv : NULL;
}
