/* The progress thread watches a copy of the descriptor, until the last Finalize. */
#include "client/tool/keepalive.h"

#include "event/listen.h"
#include "progress/progress.h"
#include "runtime/self.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static struct watch keepalive;
static int keepalive_fd = -1;

static void drop_keepalive(void)
{
    watch_stop(&keepalive);
    if (keepalive_fd >= 0)
        close(keepalive_fd);
    keepalive_fd = -1;
}

static void on_keepalive(struct watch *watch, int events)
{
    char bytes[256];
    ssize_t size = read(keepalive_fd, bytes, sizeof bytes);

    (void)watch, (void)events;
    if (size > 0 || (size < 0 && errno == EAGAIN))
        return;
    drop_keepalive();
    listen_raise(&(struct event){PMIX_EVENT_JOB_END, self.proc, PMIX_RANGE_PROC_LOCAL,
                                 .flags = EVENT_FROM_NODE});
}

static pmix_status_t watch_keepalive(void *number)
{
    static struct cleanup cleanup = {.on_thread = drop_keepalive};
    char *end;
    long fd = strtol(number, &end, 10);

    if (*end || fd < 0 || fd > INT_MAX)
        return PMIX_ERR_BAD_PARAM;
    keepalive_fd = fcntl((int)fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (keepalive_fd < 0)
        return PMIX_ERR_BAD_PARAM;
    self_add_cleanup(&cleanup);
    return watch_start(&keepalive, keepalive_fd, on_keepalive);
}

pmix_status_t keepalive_watch(const char *number)
{
    return progress_call(watch_keepalive, (void *)number);
}
