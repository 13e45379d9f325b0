/* The hello. The kernel says who the server is, as it tells the server who we are. */
#include "link/native/connect.h"

#include "base/diag.h"
#include "link/native/native.h"
#include "wire/address.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A server that is crowded with silent connections closes the oldest, which may be ours. */
enum {
    ATTEMPTS = 3
};

static bool is_trusted(uid_t server_uid, const struct native_handshake *handshake,
                       const char *given_secret)
{
    const char *secret = handshake->secret;

    if (server_uid == 0 || server_uid == geteuid() || server_uid == handshake->server_uid)
        return true;
    /* Inside a user namespace even root shows as another uid. */
    return secret && *secret && given_secret && strcmp(secret, given_secret) == 0;
}

static pmix_status_t say_hello(uid_t server_uid, const struct native_handshake *handshake,
                               struct link_admission *admission)
{
    const struct hello_results *results = &admission->hello.results.hello;
    struct link_request request = {.command = CMD_HELLO, .deadline_ms = handshake->deadline_ms};

    request.args.hello = (struct hello_args){
        .magic = PROTOCOL_MAGIC,
        .protocol = PROTOCOL_VERSION,
        .oldest = PROTOCOL_OLDEST,
        .release = UVPMIX_VERSION,
        .role = handshake->role,
        .nspace = handshake->name.nspace,
        .rank = handshake->name.rank,
        .infos = handshake->infos,
    };

    pmix_status_t status = link_wait(admission->link, &request, &admission->hello);
    if (status != PMIX_SUCCESS)
        return status;
    if (!is_trusted(server_uid, handshake, results->secret)) {
        diag("the server runs as uid %u, and is not the one that started this process", server_uid);
        return PMIX_ERR_INVALID_CRED;
    }
    if (results->protocol == 0) /* the reply had no fields */
        return PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER;
    *link_server(admission->link) = results->server;
    return PMIX_SUCCESS;
}

/* -1 and errno if it fails. */
static int open_socket(const char *address, struct ucred *server)
{
    socklen_t size = sizeof *server;
    int fd = address_connect(address);

    if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, server, &size) == 0)
        return fd;

    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

static pmix_status_t connect_once(const char *address, struct native_handshake *handshake,
                                  struct link_admission *admission)
{
    struct ucred server;
    int fd = open_socket(address, &server);

    if (fd < 0) {
        handshake->error = errno;
        if (status_of_errno(handshake->error) == PMIX_ERR_OUT_OF_RESOURCE)
            return PMIX_ERR_OUT_OF_RESOURCE;
        return PMIX_ERR_UNREACH;
    }
    admission->link = native_open(fd);
    if (!admission->link)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = say_hello(server.uid, handshake, admission);
    if (status != PMIX_SUCCESS)
        link_admission_free(admission);
    return status;
}

pmix_status_t native_connect(const char *address, struct native_handshake *handshake,
                             struct link_admission *admission)
{
    *admission = (struct link_admission){0};
    handshake->error = 0;
    for (int i = 0; i < ATTEMPTS; i++) {
        pmix_status_t status = connect_once(address, handshake, admission);

        if (status != PMIX_ERR_LOST_CONNECTION)
            return status;
    }
    handshake->error = ECONNRESET;
    return PMIX_ERR_UNREACH;
}

bool native_is_offered(const struct launch_environment *environment)
{
    return environment->launcher == LAUNCHER_UVPMIX;
}

pmix_status_t native_join(const struct launch_environment *environment,
                          struct link_admission *admission)
{
    const struct server_contact *contact = &environment->contact;
    struct native_handshake handshake = {.role = ROLE_CLIENT, .secret = contact->secret};
    pmix_status_t status = name_from_environment(&handshake.name);

    if (status != PMIX_SUCCESS)
        return status;

    /* In another network namespace the abstract name is missing, or is somebody else's. */
    if (contact->abstract && *contact->abstract) {
        status = native_connect(contact->abstract, &handshake, admission);
        if (!handshake.error && status != PMIX_ERR_INVALID_CRED)
            return status;
    }
    status = native_connect(contact->path, &handshake, admission);
    if (handshake.error)
        diag("cannot connect to the server at %s: %s", contact->path, strerror(handshake.error));
    return status;
}
