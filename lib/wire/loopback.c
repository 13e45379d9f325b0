/* Loopback sockets, and their owners. The owner comes from the kernel's table of sockets, which
 * sock_diag(7) searches by the two ends' addresses. */
#include "wire/loopback.h"

#include "base/descriptor.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    BACKLOG = 65535, /* the kernel lowers it to its own limit */
    DEFAULT_OVERFLOW_UID = 65534,
};

static int open_socket(int flags)
{
    int fd = descriptor_lift(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
    int on = 1;

    if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0)
        return close_failed(fd);
    return fd;
}

int loopback_listen(uint16_t *port)
{
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof name;
    int fd = open_socket(SOCK_NONBLOCK);

    if (fd < 0)
        return -1;
    if (bind(fd, (struct sockaddr *)&name, length) != 0 || listen(fd, BACKLOG) != 0 ||
        getsockname(fd, (struct sockaddr *)&name, &length) != 0)
        return close_failed(fd);
    *port = ntohs(name.sin_port);
    return fd;
}

int loopback_connect(uint32_t address, uint16_t port)
{
    struct sockaddr_in name = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(address),
    };

    if (address >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET) {
        errno = EADDRNOTAVAIL;
        return -1;
    }

    /* On Linux, a second call waits for the attempt that a signal interrupted. */
    int fd = open_socket(0);
    while (fd >= 0 && connect(fd, (struct sockaddr *)&name, sizeof name) != 0) {
        if (errno != EINTR)
            return close_failed(fd);
    }
    return fd;
}

void loopback_acknowledge(int fd)
{
    int on = 1;

    setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

/* Finds the socket at `source` that is connected to `target`. If there is none, the kernel gives
 * the one that listens at `source`. */
static bool find_socket(const struct sockaddr_in *source, const struct sockaddr_in *target,
                        struct inet_diag_msg *found)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        .header.nlmsg_len = sizeof request,
        .header.nlmsg_type = SOCK_DIAG_BY_FAMILY,
        .header.nlmsg_flags = NLM_F_REQUEST,
        .body.sdiag_family = AF_INET,
        .body.sdiag_protocol = IPPROTO_TCP,
        .body.idiag_states = UINT32_MAX,
        .body.id.idiag_src = {source->sin_addr.s_addr},
        .body.id.idiag_sport = source->sin_port,
        .body.id.idiag_dst = {target->sin_addr.s_addr},
        .body.id.idiag_dport = target->sin_port,
        .body.id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE},
    };
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_msg socket;
            struct nlmsgerr failure;
        };
    } reply = {0};
    struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
    int fd = descriptor_lift(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    ssize_t size = -1;

    if (fd < 0)
        return false;
    /* A connected socket hears the kernel alone, which has answered by the time send returns. */
    if (connect(fd, (struct sockaddr *)&kernel, sizeof kernel) == 0 &&
        send(fd, &request, sizeof request, 0) >= 0)
        size = recv(fd, &reply, sizeof reply, MSG_DONTWAIT);
    close_failed(fd);
    if (size < 0)
        return false;
    if (reply.header.nlmsg_type == NLMSG_ERROR) {
        errno = -reply.failure.error;
        return false;
    }
    if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || (size_t)size < sizeof reply) {
        errno = EPROTO;
        return false;
    }
    *found = reply.socket;
    return true;
}

/* The number at place `count` in the file, from 1. */
static uint64_t read_number(const char *path, int count, uint64_t otherwise)
{
    char text[64] = "";
    char *at = text;
    uint64_t number = otherwise;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return otherwise;
    if (read(fd, text, sizeof text - 1) > 0) {
        while (count-- > 0)
            number = strtoull(at, &at, 10);
    }
    close(fd);
    return number;
}

/* All users that our namespace does not map get one number, usually nobody's. Only where every user
 * is mapped does that number mean its own user. */
static bool may_be_unmapped(uid_t uid)
{
    if (uid != read_number("/proc/sys/kernel/overflowuid", 1, DEFAULT_OVERFLOW_UID))
        return false;
    return read_number("/proc/self/uid_map", 3, 0) != UINT32_MAX;
}

static bool find_owner(int fd, int state, uid_t *uid, ino_t *inode)
{
    struct sockaddr_in ours = {0};
    struct sockaddr_in theirs = {0};
    struct inet_diag_msg found;

    if (getpeername(fd, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs}) != 0)
        return false;
    if (theirs.sin_family != AF_INET) {
        errno = EAFNOSUPPORT;
        return false;
    }
    if (state == TCP_ESTABLISHED &&
        getsockname(fd, (struct sockaddr *)&ours, &(socklen_t){sizeof ours}) != 0)
        return false;
    if (!find_socket(&theirs, &ours, &found))
        return false;

    /* A socket that was closed shows as root's, and a missing one as its port's listener. */
    if (found.idiag_state != state || found.idiag_inode == 0) {
        errno = ENOTCONN;
        return false;
    }
    if (may_be_unmapped(found.idiag_uid)) {
        errno = EOVERFLOW;
        return false;
    }
    *uid = found.idiag_uid;
    *inode = found.idiag_inode;
    return true;
}

bool loopback_peer_uid(int fd, uid_t *uid)
{
    return loopback_peer_socket(fd, uid, &(ino_t){0});
}

bool loopback_peer_socket(int fd, uid_t *uid, ino_t *inode)
{
    return find_owner(fd, TCP_ESTABLISHED, uid, inode);
}

bool loopback_listener_uid(int fd, uid_t *uid)
{
    return find_owner(fd, TCP_LISTEN, uid, &(ino_t){0});
}
