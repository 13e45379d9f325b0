/* Unix sockets. A path that is too long for a socket address is reached through /proc/self/fd. */
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    BACKLOG = 65535 /* the kernel lowers it to its own limit */
};

/* Returns the address's length, or 0 if it does not fit. */
static socklen_t fill(struct sockaddr_un *out, const char *address)
{
    size_t length = strlen(address);

    if (length >= sizeof out->sun_path) {
        errno = ENAMETOOLONG;
        return 0;
    }
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(out->sun_path, address, length);
    if (address[0] == '@')
        out->sun_path[0] = '\0';
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

static int open_socket(int flags)
{
    return descriptor_lift(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
}

static int connect_short(const char *address, int flags)
{
    struct sockaddr_un name;
    socklen_t length = fill(&name, address);

    if (length == 0)
        return -1;

    int fd = open_socket(flags);
    while (fd >= 0 && connect(fd, (struct sockaddr *)&name, length) != 0) {
        if (errno != EINTR)
            return close_failed(fd);
    }
    return fd;
}

static int connect_any(const char *address, int flags)
{
    int fd = connect_short(address, flags);
    if (fd >= 0 || errno != ENAMETOOLONG)
        return fd;

    char alias[sizeof "/proc/self/fd/2147483647"];
    int file = open(address, O_PATH | O_CLOEXEC);
    if (file < 0)
        return -1;
    snprintf(alias, sizeof alias, "/proc/self/fd/%d", file);
    fd = connect_short(alias, flags);
    close_failed(file);
    return fd;
}

int address_connect(const char *address)
{
    return connect_any(address, 0);
}

bool address_probe(const char *address, struct ucred *owner)
{
    int fd = connect_any(address, SOCK_NONBLOCK);

    if (fd < 0)
        return false;

    bool known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, owner, &(socklen_t){sizeof *owner}) == 0;
    close_failed(fd);
    return known;
}

int address_listen(int folder, const char *address)
{
    char alias[PATH_MAX];

    /* Through the open folder, the path's length does not matter and no link is followed. */
    if (address[0] != '@' && address[0] != '/') {
        snprintf(alias, sizeof alias, "/proc/self/fd/%d/%s", folder, address);
        address = alias;
    }

    struct sockaddr_un name;
    socklen_t length = fill(&name, address);
    if (length == 0)
        return -1;

    int fd = open_socket(SOCK_NONBLOCK);
    if (fd < 0)
        return -1;
    if (bind(fd, (struct sockaddr *)&name, length) != 0 || listen(fd, BACKLOG) != 0)
        return close_failed(fd);
    return fd;
}

pmix_status_t status_of_errno(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
        return PMIX_ERR_NO_PERMISSIONS;
    case EMFILE:
    case ENFILE:
    case ENOSPC:
    case EDQUOT:
    case ENOBUFS:
        return PMIX_ERR_OUT_OF_RESOURCE;
    case ENOMEM:
        return PMIX_ERR_NOMEM;
    case ENOENT:
    case ENOTDIR:
        return PMIX_ERR_NOT_FOUND;
    case ENAMETOOLONG:
        return PMIX_ERR_BAD_PARAM;
    default:
        return PMIX_ERROR;
    }
}
