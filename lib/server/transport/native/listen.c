/* The native transport's two listening sockets: a file, which crosses network namespaces, and an
 * abstract name, which reaches containers that do not mount the server's folder. Anyone may
 * connect; who is served depends on the kernel's word for the peer's uid. */
#include "base/diag.h"
#include "server/modules.h"
#include "server/transport/acceptor.h"
#include "server/transport/native/native.h"
#include "wire/address.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_NAME "socket"

static void on_accepted(struct acceptor *acceptor, int fd)
{
    (void)acceptor;
    native_peer_open(fd);
}

static struct acceptor on_file = {.accepted = on_accepted, .refuse = native_refuse};
static struct acceptor on_name = {.accepted = on_accepted, .refuse = native_refuse};

static pmix_status_t cannot_listen(const char *address)
{
    int error = errno;

    diag("cannot listen on %s: %s", address, strerror(error));
    return status_of_errno(error);
}

static pmix_status_t listen_on_file(mode_t mode)
{
    if (asprintf(&server.socket_path, "%s/" SOCKET_NAME, server.folder_path) < 0) {
        server.socket_path = NULL;
        return PMIX_ERR_NOMEM;
    }

    int fd = address_listen(server.folder, SOCKET_NAME);
    if (fd < 0 && errno == ENOENT) /* there is no /proc */
        fd = address_listen(server.folder, server.socket_path);
    if (fd < 0)
        return cannot_listen(server.socket_path);
    if (fchmodat(server.folder, SOCKET_NAME, mode, 0) != 0) {
        close_failed(fd);
        return cannot_listen(server.socket_path);
    }
    return acceptor_start(&on_file, fd);
}

static pmix_status_t listen_on_name(void)
{
    int fd = address_listen(-1, server.abstract_name);

    if (fd < 0)
        return cannot_listen(server.abstract_name);
    return acceptor_start(&on_name, fd);
}

static pmix_status_t start(struct infos directives)
{
    mode_t mode = (mode_t)infos_integer(directives, PMIX_SOCKET_MODE, 0777) & 0777;
    pmix_status_t status = listen_on_file(mode);

    if (status != PMIX_SUCCESS)
        return status;
    /* An abstract name has no mode, so it would be a way round one that keeps anybody out. */
    if (!(mode & S_IWOTH)) {
        server.abstract_name[0] = '\0';
        return PMIX_SUCCESS;
    }
    return listen_on_name();
}

static void stop(void)
{
    acceptor_stop(&on_file);
    acceptor_stop(&on_name);
    if (server.folder >= 0)
        unlinkat(server.folder, SOCKET_NAME, 0);
    free(server.socket_path);
    server.socket_path = NULL;
}

const struct module native_module = {.start = start, .stop = stop};
