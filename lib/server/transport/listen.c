/* The server's folder and its two listening sockets: a file, which crosses network namespaces, and
 * an abstract name, which reaches containers that do not mount the folder. Anyone may connect; who
 * is served depends on the kernel's word for the peer's uid. */
#include "base/diag.h"
#include "server/modules.h"
#include "server/transport/native.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_NAME "socket"

enum {
    ACCEPTS_PER_TURN = 64,
    PAUSE_MS = 100
};

static struct listener {
    struct watch watch;
    int fd;
} listeners[2] = {{.fd = -1}, {.fd = -1}};

/* Given up when descriptors run out, so that a client can be told why it is refused. */
static int spare = -1;
static struct timer pause_timer;

static pmix_status_t failed(const char *operation, const char *path)
{
    int error = errno;

    diag("cannot %s %s: %s", operation, path, strerror(error));
    return status_of_errno(error);
}

static void keep_spare(void)
{
    if (spare < 0)
        spare = fcntl(server.folder, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static void listen_for(int events)
{
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        watch_set(&listeners[i].watch, events);
}

static void resume(struct timer *timer)
{
    (void)timer;
    keep_spare();
    listen_for(UV_READABLE);
}

static void refuse_one(const struct listener *listener)
{
    if (spare >= 0)
        close(spare);
    spare = -1;

    int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0)
        socket_refuse(fd, PMIX_ERR_OUT_OF_RESOURCE, "the server has run out of file descriptors");
    else if (errno != EAGAIN && timer_start(&pause_timer, PAUSE_MS, resume) == PMIX_SUCCESS)
        listen_for(0);
    keep_spare();
}

static void on_connection(struct watch *watch, int events)
{
    const struct listener *listener = CONTAINER_OF(watch, struct listener, watch);

    (void)events;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = descriptor_lift(accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC));

        if (fd < 0) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS)
                refuse_one(listener);
            return;
        }
        socket_peer_open(fd);
    }
}

static pmix_status_t make_folder(void)
{
    char *path = NULL;
    struct stat folder;

    if (asprintf(&path, "%s/uvpmix.%d.XXXXXX", server.tmpdir, server.pid) < 0)
        return PMIX_ERR_NOMEM;
    if (!mkdtemp(path)) {
        pmix_status_t status = failed("make a folder in", server.tmpdir);
        free(path);
        return status;
    }
    server.folder_path = path;

    /* The job's user may own the folder above, and could have swapped ours for another. */
    int fd = descriptor_lift(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (fd < 0)
        return failed("open", path);
    if (fstat(fd, &folder) != 0 || folder.st_uid != geteuid() || folder.st_mode & 022) {
        close(fd);
        errno = EPERM;
        return failed("trust", path);
    }
    server.folder = fd;
    return fchmod(fd, 0755) == 0 ? PMIX_SUCCESS : failed("change the mode of", path);
}

static pmix_status_t listen_on_file(struct listener *listener, mode_t mode)
{
    if (asprintf(&server.socket_path, "%s/" SOCKET_NAME, server.folder_path) < 0) {
        server.socket_path = NULL;
        return PMIX_ERR_NOMEM;
    }
    listener->fd = address_listen(server.folder, SOCKET_NAME);
    if (listener->fd < 0 && errno == ENOENT) /* there is no /proc */
        listener->fd = address_listen(server.folder, server.socket_path);
    if (listener->fd < 0 || fchmodat(server.folder, SOCKET_NAME, mode, 0) != 0)
        return failed("listen on", server.socket_path);
    return watch_start(&listener->watch, listener->fd, on_connection);
}

static pmix_status_t listen_on_name(struct listener *listener)
{
    listener->fd = address_listen(-1, server.abstract_name);
    if (listener->fd < 0)
        return failed("listen on", server.abstract_name);
    return watch_start(&listener->watch, listener->fd, on_connection);
}

static pmix_status_t start(struct infos directives)
{
    mode_t mode = (mode_t)infos_integer(directives, PMIX_SOCKET_MODE, 0777) & 0777;
    pmix_status_t status = make_folder();

    if (status == PMIX_SUCCESS)
        status = listen_on_file(&listeners[0], mode);
    /* An abstract name has no mode, so it would be a way round one that keeps anybody out. */
    if (!(mode & S_IWOTH))
        server.abstract_name[0] = '\0';
    else if (status == PMIX_SUCCESS)
        status = listen_on_name(&listeners[1]);
    if (status == PMIX_SUCCESS)
        keep_spare();
    return status;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void stop(void)
{
    timer_stop(&pause_timer);
    for (size_t i = 0; i < COUNT_OF(listeners); i++) {
        watch_stop(&listeners[i].watch);
        close_if_open(&listeners[i].fd);
    }
    if (server.folder >= 0)
        unlinkat(server.folder, SOCKET_NAME, 0);
    if (server.folder_path)
        rmdir(server.folder_path);
    close_if_open(&spare);
    close_if_open(&server.folder);
    free(server.folder_path);
    free(server.socket_path);
    server.folder_path = server.socket_path = NULL;
}

const struct module accept_module = {.start = start, .stop = stop};
