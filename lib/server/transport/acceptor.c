#include "server/transport/acceptor.h"

#include "base/descriptor.h"
#include "base/diag.h"
#include "server/modules.h"

#include <sys/socket.h>

enum {
    ACCEPTS_PER_TURN = 64, /* so that a crowd does not starve the peers that are connected */
    PAUSE_MS = 100,
};

static int reserve = -1;
static bool has_logged_a_refusal;

static void take_reserve(void)
{
    if (reserve < 0)
        reserve = fcntl(server.folder, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static void give_up_reserve(void)
{
    if (reserve >= 0)
        close(reserve);
    reserve = -1;
}

void refuse_connection(int fd, refuse_fn *refuse, pmix_status_t status, const char *reason)
{
    if (!has_logged_a_refusal)
        diag("refusing connections: %s", reason);
    has_logged_a_refusal = true;
    if (refuse)
        refuse(fd, status, reason);
    close(fd);
}

static void end_pause(struct timer *timer)
{
    struct acceptor *acceptor = CONTAINER_OF(timer, struct acceptor, pause);

    take_reserve();
    watch_set(&acceptor->watch, UV_READABLE);
}

/* A connection that cannot be accepted leaves the socket readable, and the loop would spin. */
static void begin_pause(struct acceptor *acceptor)
{
    if (timer_start(&acceptor->pause, PAUSE_MS, end_pause) == PMIX_SUCCESS)
        watch_set(&acceptor->watch, 0);
}

static void refuse_next(struct acceptor *acceptor)
{
    give_up_reserve();

    int fd = accept4(acceptor->fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0)
        refuse_connection(fd, acceptor->refuse, PMIX_ERR_OUT_OF_RESOURCE,
                          "the server has run out of file descriptors");
    else if (errno != EAGAIN)
        begin_pause(acceptor);
    take_reserve();
}

static bool is_shortage(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS;
}

static void on_readable(struct watch *watch, int events)
{
    struct acceptor *acceptor = CONTAINER_OF(watch, struct acceptor, watch);

    (void)events;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = descriptor_lift(accept4(acceptor->fd, NULL, NULL, SOCK_CLOEXEC));

        if (fd < 0) {
            if (is_shortage(errno))
                refuse_next(acceptor);
            return;
        }
        acceptor->accepted(acceptor, fd);
    }
}

pmix_status_t acceptor_start(struct acceptor *acceptor, int fd)
{
    pmix_status_t status = watch_start(&acceptor->watch, fd, on_readable);

    if (status != PMIX_SUCCESS) {
        close(fd);
        return status;
    }
    acceptor->fd = fd;
    take_reserve();
    return PMIX_SUCCESS;
}

void acceptor_stop(struct acceptor *acceptor)
{
    if (!acceptor->watch.handle)
        return;
    timer_stop(&acceptor->pause);
    watch_stop(&acceptor->watch);
    close(acceptor->fd);
}

static void stop(void)
{
    give_up_reserve();
    has_logged_a_refusal = false;
}

const struct module acceptor_module = {.stop = stop};
