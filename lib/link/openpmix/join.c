/* The variables that an OpenPMIx server sets, and the connection to it. Any user can listen on a
 * port, so the kernel is asked whose this one is before a byte goes out. */
#include "link/openpmix/join.h"

#include "base/diag.h"
#include "base/limits.h"
#include "base/list.h"
#include "link/openpmix/link.h"
#include "openpmix/uri.h"
#include "wire/loopback.h"

#include <errno.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A server sets those that it knows. A later one is left over from a launcher further out. */
static const struct address_variable {
    const char *name;
    uint32_t since;
    enum openpmix_encoding encoding;
} address_variables[] = {
    {"PMIX_SERVER_URI41", OPENPMIX_RELEASE(4, 1, 0), OPENPMIX_V41},
    {"PMIX_SERVER_URI4", OPENPMIX_RELEASE(4, 0, 0), OPENPMIX_V41},
    {"PMIX_SERVER_URI3", OPENPMIX_RELEASE(3, 0, 0), OPENPMIX_V3},
};

/* The release is 0 if unknown. */
static const struct address_variable *find_address_variable(uint32_t release)
{
    for (size_t i = 0; i < COUNT_OF(address_variables); i++) {
        const struct address_variable *variable = &address_variables[i];

        if (getenv(variable->name) && (release == 0 || release >= variable->since))
            return variable;
    }
    return NULL;
}

static pmix_status_t read_environment(struct openpmix_dialect *dialect, struct openpmix_uri *uri)
{
    const char *buffers = getenv("PMIX_BFROP_BUFFER_TYPE");
    const char *modes = getenv("PMIX_SECURITY_MODE");
    uint32_t release = openpmix_release_parse(getenv("PMIX_VERSION"));
    const struct address_variable *variable = find_address_variable(release);

    if (!variable) {
        diag("this process's server is OpenPMIx, but sets no PMIX_SERVER_URI3 or later: uvpmix "
             "needs release 3.2 or later, over TCP");
        return PMIX_ERR_NOT_SUPPORTED;
    }
    if (modes && !strstr(modes, "native")) {
        diag("the OpenPMIx server wants the security mode %s, and uvpmix has only native: add that "
             "to the server's PMIX_MCA_psec",
             modes);
        return PMIX_ERR_NOT_SUPPORTED;
    }

    pmix_status_t status = openpmix_uri_parse(getenv(variable->name), uri);
    if (status != PMIX_SUCCESS) {
        diag("%s is no address on IPv4: \"%s\"", variable->name, getenv(variable->name));
        return status;
    }
    dialect->release = release;
    if (release == 0)
        dialect->release = variable->since;
    dialect->encoding = variable->encoding;
    dialect->described = buffers && strcmp(buffers, "PMIX_BFROP_BUFFER_FULLY_DESC") == 0;
    return PMIX_SUCCESS;
}

static bool is_trusted(int fd, uint16_t port)
{
    uid_t uid;

    if (loopback_listener_uid(fd, &uid)) {
        if (uid == 0 || uid == geteuid())
            return true;
        diag("the server runs as uid %u, and is not the one that started this process", uid);
    } else if (errno == EOVERFLOW) {
        diag("the server at port %u runs as a user that this user namespace does not map", port);
    } else {
        diag("cannot tell who runs the server at port %u: %s", port, strerror(errno));
    }
    return false;
}

static pmix_status_t connect_to(const struct openpmix_uri *uri, int *fd)
{
    *fd = loopback_connect(uri->address, uri->port);
    if (*fd < 0 && errno == EADDRNOTAVAIL) {
        diag("the OpenPMIx server's address is not on the loopback interface");
        return PMIX_ERR_UNREACH;
    }
    if (*fd < 0) {
        diag("cannot connect to the OpenPMIx server at port %u: %s", uri->port, strerror(errno));
        return PMIX_ERR_UNREACH;
    }
    if (is_trusted(*fd, uri->port))
        return PMIX_SUCCESS;
    close(*fd);
    return PMIX_ERR_INVALID_CRED;
}

static pmix_status_t say_hello(const pmix_proc_t *self, struct link_admission *admission)
{
    struct link_request request = {.command = CMD_HELLO};

    request.args.hello = (struct hello_args){
        .release = OPENPMIX_OUR_RELEASE,
        .role = ROLE_CLIENT,
        .nspace = self->nspace,
        .rank = self->rank,
    };

    pmix_status_t status = link_wait(admission->link, &request, &admission->hello);
    if (status != PMIX_ERR_LOST_CONNECTION)
        return status;
    if (!openpmix_link_has_told_failure(admission->link))
        diag("the OpenPMIx server has hung up on rank %u of %s", self->rank, self->nspace);
    return PMIX_ERR_UNREACH;
}

bool openpmix_is_offered(const struct launch_environment *environment)
{
    return environment->launcher == LAUNCHER_OPENPMIX;
}

pmix_status_t openpmix_join(const struct launch_environment *environment,
                            struct link_admission *admission)
{
    struct openpmix_contact contact = {.hostname = getenv("PMIX_HOSTNAME")};
    char hostname[LIMIT_NODE_NAME + 1] = "";
    struct openpmix_uri uri;
    int fd;

    (void)environment;
    pmix_status_t status = read_environment(&contact.dialect, &uri);
    if (status == PMIX_SUCCESS)
        status = name_from_environment(&contact.self);
    if (status == PMIX_SUCCESS)
        status = connect_to(&uri, &fd);
    if (status != PMIX_SUCCESS)
        return status;

    contact.server = uri.server;
    if (!contact.hostname) {
        gethostname(hostname, sizeof hostname - 1);
        contact.hostname = hostname;
    }
    admission->link = openpmix_link_open(fd, &contact);
    if (!admission->link)
        return PMIX_ERR_NOMEM;
    status = say_hello(&contact.self, admission);
    if (status != PMIX_SUCCESS)
        link_admission_free(admission);
    return status;
}
