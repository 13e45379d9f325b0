/* Joining and leaving a server, for clients and tools alike. */
#include "base/diag.h"
#include "client/core/call.h"
#include "client/data/cache.h"
#include "wire/address.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A server that is crowded with silent connections closes the oldest, which may be ours. */
enum {
    ATTEMPTS = 3
};

/* A server that is stopped, as under a debugger, finds a tool's farewell when it goes on. */
enum {
    PARTING_DEADLINE_MS = 2000
};

/* Inside a user namespace even root shows as another uid, hence the secret. */
static bool trusts(uid_t server_uid, const struct handshake *handshake, const char *given)
{
    const char *expected = handshake->secret;

    return server_uid == 0 || server_uid == geteuid() || server_uid == handshake->server_uid ||
           (expected && given && *expected && strcmp(expected, given) == 0);
}

static pmix_status_t say_hello(struct link *link, uid_t server_uid, struct handshake *handshake)
{
    struct msg hello = {.command = CMD_HELLO, .deadline_ms = handshake->deadline_ms};
    struct msg reply;

    put_hello(&hello.out, handshake->role, &handshake->proc, handshake->infos);

    pmix_status_t status = link_wait(link, &hello, &reply);
    struct reader in = msg_reader(&reply);
    get_uint(&in); /* the server's version: this release has only one to choose from */
    const char *secret = get_str(&in);
    if (status == PMIX_SUCCESS && !trusts(server_uid, handshake, secret)) {
        diag("the server runs as uid %u, and is not the one that started this process", server_uid);
        status = PMIX_ERR_INVALID_CRED;
    }
    if (status == PMIX_SUCCESS) {
        get_item(&in, PMIX_PROC, link_server(link));
        get_item(&in, PMIX_PROC, &handshake->proc);
        status = cache_update(&in, &reply);
    }
    msg_free(&reply);
    return status;
}

static pmix_status_t connect_once(const char *address, struct handshake *handshake,
                                  struct link **link, int *error)
{
    struct ucred server;
    socklen_t size = sizeof server;
    int fd = address_connect(address);

    *link = NULL;
    *error = fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &server, &size) != 0 ? errno : 0;
    if (fd < 0 || *error) {
        if (fd >= 0)
            close(fd);
        return status_of_errno(*error) == PMIX_ERR_OUT_OF_RESOURCE ? PMIX_ERR_OUT_OF_RESOURCE
                                                                   : PMIX_ERR_UNREACH;
    }
    *link = link_open(fd);

    pmix_status_t status = *link ? say_hello(*link, server.uid, handshake) : PMIX_ERR_NOMEM;
    if (status != PMIX_SUCCESS) {
        link_close(*link);
        *link = NULL;
    }
    return status;
}

pmix_status_t client_connect(const char *address, struct handshake *handshake, struct link **link,
                             int *error)
{
    for (int i = 0; i < ATTEMPTS; i++) {
        pmix_status_t status = connect_once(address, handshake, link, error);

        if (status != PMIX_ERR_LOST_CONNECTION)
            return status;
    }
    *error = ECONNRESET;
    return PMIX_ERR_UNREACH;
}

pmix_status_t client_disconnect(struct link *link)
{
    /* A client waits as long as it takes, since the host has a say. */
    uint64_t deadline = self.role == ROLE_CLIENT ? 0 : PARTING_DEADLINE_MS;
    struct msg reply;

    link_expect_end(link);
    pmix_status_t status =
        link_wait(link, &(struct msg){CMD_FINALIZE, .deadline_ms = deadline}, &reply);

    msg_free(&reply);
    return status == PMIX_ERR_TIMEOUT ? PMIX_SUCCESS : status;
}
