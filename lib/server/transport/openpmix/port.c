/* The port on loopback by which stock clients of OpenPMIx come in, and the variables that send them
 * there. Without loopback the server has no port, and serves everyone else. */
#include "openpmix/uri.h"
#include "server/core/job.h"
#include "server/modules.h"
#include "server/transport/openpmix/encoded.h"
#include "server/transport/openpmix/handshake.h"
#include "server/transport/openpmix/linger.h"
#include "wire/environment.h"
#include "wire/loopback.h"

#include <netinet/in.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uvpmix.h>

#define TEXT_OF(macro) TEXT_OF_TOKEN(macro)
#define TEXT_OF_TOKEN(token) #token

static struct acceptor acceptor;
/* Constant while the server runs, so that a forked child may read it. Empty without a port. */
static char uri[OPENPMIX_URI_SIZE];

/* Each release takes the newest of these that it knows, so all are set: one that an outer launcher
 * has left would win. Flux's client runs alone unless it sees PMIX_SERVER_URI2. */
static const char *const uri_variables[] = {
    "PMIX_SERVER_URI61", "PMIX_SERVER_URI51", "PMIX_SERVER_URI41",
    "PMIX_SERVER_URI3",  "PMIX_SERVER_URI2",  OUR_OPENPMIX_ADDRESS,
};

static const struct setting {
    const char *name, *value;
} settings[] = {
    {"PMIX_VERSION", OPENPMIX_OUR_RELEASE},
    {"PMIX_HOSTNAME", server.hostname},
    {"PMIX_SECURITY_MODE", "native,none"},
    {"PMIX_GDS_MODULE", "hash"},
    {"PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC"},
    /* A site's parameter file would prevail over those above, and only a variable beats it. */
    {"PMIX_MCA_gds", "hash"},
    {"PMIX_MCA_psec", "native"},
    {"PMIX_MCA_psquash", "flex128"},
    {"PMIX_MCA_ptl", "tcp"},
    {"PMIX_MCA_ptl_base_max_msg_size", TEXT_OF(LARGEST_BODY_MIB)},
};

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    pmix_status_t status = PMIX_SUCCESS;

    (void)proc;
    if (!uri[0])
        return PMIX_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(uri_variables) && status == PMIX_SUCCESS; i++)
        status = PMIx_Setenv(uri_variables[i], uri, true, env);
    for (size_t i = 0; i < COUNT_OF(settings) && status == PMIX_SUCCESS; i++)
        status = PMIx_Setenv(settings[i].name, settings[i].value, true, env);
    return status;
}

/* Either the host or whoever runs it can say no. */
static bool is_wanted(struct infos directives)
{
    const char *setting = getenv("UVPMIX_SERVE_OPENPMIX");

    if (setting && strcmp(setting, "0") == 0)
        return false;
    if (infos_find(directives, UVPMIX_SERVE_OPENPMIX))
        return infos_flag(directives, UVPMIX_SERVE_OPENPMIX);
    return true;
}

static void on_accepted(struct acceptor *from, int fd)
{
    (void)from;
    connection_open(fd);
}

static pmix_status_t start(struct infos directives)
{
    struct openpmix_uri address = {.server = server.proc, .address = INADDR_LOOPBACK};

    if (!is_wanted(directives))
        return PMIX_SUCCESS;

    int fd = loopback_listen(&address.port);
    if (fd < 0)
        return PMIX_SUCCESS;

    /* A port has no mode, and must be no way round a socket's that keeps others out. */
    handshake_setup(!(infos_integer(directives, PMIX_SOCKET_MODE, S_IWOTH) & S_IWOTH));
    acceptor = (struct acceptor){.accepted = on_accepted, .refuse = connection_refuse};

    pmix_status_t status = acceptor_start(&acceptor, fd);
    if (status == PMIX_SUCCESS)
        openpmix_uri_format(uri, &address);
    return status;
}

static void stop(void)
{
    acceptor_stop(&acceptor);
    linger_stop();
    uri[0] = '\0';
    encoded_forget(NULL);
}

static void on_job_removed(struct job *job)
{
    encoded_forget(job->name);
}

const struct module openpmix_module = {
    .start = start,
    .stop = stop,
    .setup_fork = setup_fork,
    .job_removed = on_job_removed,
};
