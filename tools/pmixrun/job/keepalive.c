/* The end of the pipe tells that the tool which started pmixrun has gone. Nobody would then release
 * the ranks that are held for it. */
#include "job/keepalive.h"

#include "io/sink.h"
#include "job/loop.h"
#include "job/supervisor.h"
#include "words.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

static int pipe_fd = -1;
static uv_poll_t watcher;

/* The variable may have come down through a program that closed the pipe. */
static bool is_read_end(int fd)
{
    struct stat file;

    if (fstat(fd, &file) != 0)
        return false;
    return S_ISFIFO(file.st_mode) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

void keepalive_take(void)
{
    const char *number = getenv(PMIX_KEEPALIVE_PIPE);
    uint32_t fd;

    if (!number)
        return;
    if (number_parse(number, STDERR_FILENO + 1, INT_MAX, &fd) && is_read_end((int)fd)) {
        pipe_fd = (int)fd;
        fcntl(pipe_fd, F_SETFD, FD_CLOEXEC);
    }
    unsetenv(PMIX_KEEPALIVE_PIPE);
}

static void on_readable(uv_poll_t *handle, int status, int events)
{
    char bytes[256];
    ssize_t size = read(pipe_fd, bytes, sizeof(bytes));

    (void)status;
    (void)events;
    if (size > 0 || (size < 0 && errno == EAGAIN))
        return;
    uv_poll_stop(handle);
    if (supervisor_ending())
        return;
    say("the tool that started pmixrun has gone; ending the job");
    loop_interrupt(SIGHUP);
}

void keepalive_watch(void)
{
    if (pipe_fd < 0)
        return;

    int error = uv_poll_init(uv_default_loop(), &watcher, pipe_fd);
    if (error == 0)
        error = uv_poll_start(&watcher, UV_READABLE, on_readable);
    if (error != 0)
        die(EXIT_FAILURE, "cannot watch " PMIX_KEEPALIVE_PIPE ": %s", uv_strerror(error));
}
