/* Loopback sockets, and what the kernel says of their owners. */
#include "wire/loopback.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OTHER_USER = 4321,
    NOBODY = 65534,
};

static int listener;
static uint16_t port;

static void start_listening(void)
{
    listener = loopback_listen(&port);
    cr_assert_gt(listener, STDERR_FILENO);
}

TestSuite(loopback, .init = start_listening, .timeout = 120);

static void await_input(int fd)
{
    cr_assert_eq(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1), 1);
}

static int accept_one(void)
{
    await_input(listener);

    int fd = accept(listener, NULL, NULL);
    cr_assert_geq(fd, 0);
    return fd;
}

static int connect_as(uid_t uid)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    cr_assert_eq(seteuid(uid), 0);

    int fd = loopback_connect(INADDR_LOOPBACK, port);
    cr_assert_eq(seteuid(0), 0);
    cr_assert_geq(fd, 0);
    return fd;
}

static bool has_no_delay(int fd)
{
    int on = 0;

    cr_assert_eq(getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, &(socklen_t){sizeof on}), 0);
    return on;
}

static uid_t peer_uid(int fd)
{
    uid_t uid = (uid_t)-1;

    cr_assert(loopback_peer_uid(fd, &uid), "errno is %d", errno);
    return uid;
}

static int refusal(int fd)
{
    uid_t uid;

    return loopback_peer_uid(fd, &uid) ? 0 : errno;
}

Test(loopback, listens_on_loopback_alone_and_sends_without_delay)
{
    struct sockaddr_in name = {0};
    int client = loopback_connect(INADDR_LOOPBACK, port);
    int server = accept_one();

    cr_assert_eq(getsockname(listener, (struct sockaddr *)&name, &(socklen_t){sizeof name}), 0);
    cr_assert_eq(ntohl(name.sin_addr.s_addr), INADDR_LOOPBACK);
    cr_assert(fcntl(listener, F_GETFL) & O_NONBLOCK);
    cr_assert_eq(fcntl(listener, F_GETFD), FD_CLOEXEC);
    cr_assert_eq(fcntl(client, F_GETFD), FD_CLOEXEC);
    cr_assert(has_no_delay(client));
    cr_assert(has_no_delay(server));
}

Test(loopback, acknowledges_at_once_when_asked)
{
    int client = loopback_connect(INADDR_LOOPBACK, port);
    int quick = 0;

    cr_assert_eq(setsockopt(client, IPPROTO_TCP, TCP_QUICKACK, &quick, sizeof quick), 0);
    loopback_acknowledge(client);
    cr_assert_eq(getsockopt(client, IPPROTO_TCP, TCP_QUICKACK, &quick, &(socklen_t){sizeof quick}),
                 0);
    cr_assert(quick);
}

Test(loopback, connects_to_nothing_else)
{
    /* The kernel would take this address to our own listener. */
    cr_assert_eq(loopback_connect(INADDR_ANY, port), -1);
    cr_assert_eq(errno, EADDRNOTAVAIL);

    cr_assert_eq(shutdown(listener, SHUT_RD), 0);
    cr_assert_eq(loopback_connect(INADDR_LOOPBACK, port), -1);
    cr_assert_eq(errno, ECONNREFUSED);
}

Test(loopback, each_end_learns_who_owns_the_other)
{
    int client = connect_as(OTHER_USER);
    uid_t uid = OTHER_USER;

    cr_assert(loopback_listener_uid(client, &uid));
    cr_assert_eq(uid, 0);
    cr_assert_eq(peer_uid(accept_one()), OTHER_USER);
    cr_assert_eq(peer_uid(client), 0);
}

Test(loopback, a_client_that_has_closed_is_not_taken_for_root)
{
    close(connect_as(OTHER_USER));
    cr_assert_eq(refusal(accept_one()), ENOTCONN);
}

Test(loopback, a_client_that_has_reset_is_refused)
{
    struct linger reset = {.l_onoff = 1};
    int client = loopback_connect(INADDR_LOOPBACK, port);
    int server = accept_one();

    cr_assert_eq(setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset), 0);
    close(client);
    await_input(server);
    cr_assert_eq(refusal(server), ENOTCONN);
}

/* A socket under repair closes without a word, so its other end still seems connected. */
Test(loopback, a_listener_does_not_stand_in_for_a_vanished_end)
{
    int client = connect_as(OTHER_USER);
    int server = accept_one();
    int on = 1;

    if (setsockopt(server, IPPROTO_TCP, TCP_REPAIR, &on, sizeof on) != 0)
        cr_skip_test("needs CAP_NET_ADMIN");
    close(server);
    cr_assert_eq(refusal(client), ENOTCONN);
    close(listener);
    cr_assert_eq(refusal(client), ENOENT);
}

Test(loopback, nobody_is_a_user_only_where_all_users_are_mapped)
{
    enum {
        NO_NAMESPACE = 255 /* no errno */
    };
    int status;

    connect_as(NOBODY);
    int server = accept_one();
    cr_assert_eq(peer_uid(server), NOBODY);

    /* A new user namespace asks for a process with one thread, and a sanitizer may add its own. */
    if (SANITIZED)
        return;

    pid_t child = fork();
    if (child == 0)
        _exit(unshare(CLONE_NEWUSER) == 0 ? refusal(server) : NO_NAMESPACE);
    cr_assert_eq(waitpid(child, &status, 0), child);
    if (WEXITSTATUS(status) == NO_NAMESPACE)
        cr_skip_test("needs user namespaces, which a chroot or a container may forbid");
    cr_assert_eq(WEXITSTATUS(status), EOVERFLOW);
}

Test(loopback, refuses_where_the_kernel_cannot_be_asked)
{
    int client = loopback_connect(INADDR_LOOPBACK, port);
    int pair[2];
    struct rlimit files;

    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    cr_assert_eq(refusal(pair[0]), EAFNOSUPPORT);

    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &files), 0);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max}), 0);
    int error = refusal(client);
    int second = loopback_listen(&port);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &files), 0);
    cr_assert_eq(error, EMFILE);
    cr_assert_eq(second, -1);
}
