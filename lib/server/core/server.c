#include "server/core/server.h"

#include "base/diag.h"
#include "runtime/self.h"
#include "wire/address.h"
#include "wire/rendezvous.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct server server = {.folder = -1, .shared_lock = PTHREAD_MUTEX_INITIALIZER};

bool server_ready(void)
{
    return self.is_server;
}

static pmix_status_t draw_tokens(void)
{
    unsigned long long bits[3];

    if (getrandom(bits, sizeof bits, 0) != sizeof bits ||
        getrandom(server.secret_keys, sizeof server.secret_keys, 0) != sizeof server.secret_keys) {
        diag("cannot get random bytes: %s", strerror(errno));
        return PMIX_ERROR;
    }
    server.id = bits[0];
    snprintf(server.abstract_name, sizeof server.abstract_name, "@uvpmix.%016llx%016llx", bits[1],
             bits[2]);
    return PMIX_SUCCESS;
}

static pmix_status_t choose_tmpdir(struct infos directives)
{
    const char *chosen =
        temporary_folder(infos_string(directives, PMIX_SERVER_TMPDIR), "PMIX_SERVER_TMPDIR");

    server.tmpdir = realpath(chosen, NULL); /* clients may run in another folder */
    if (server.tmpdir)
        return PMIX_SUCCESS;

    int error = errno;
    diag("cannot use the temporary folder %s: %s", chosen, strerror(error));
    return status_of_errno(error);
}

static void choose_names(struct infos directives)
{
    const char *hostname = infos_string(directives, PMIX_HOSTNAME);
    const char *nspace = infos_string(directives, PMIX_SERVER_NSPACE);

    if (hostname)
        snprintf(server.hostname, sizeof server.hostname, "%s", hostname);
    else
        gethostname(server.hostname, sizeof server.hostname - 1);
    server.pid = getpid();
    server.uid = geteuid();
    PMIx_Load_procid(&server.proc, nspace,
                     (pmix_rank_t)infos_integer(directives, PMIX_SERVER_RANK, 0));
    if (self.is_tool && self.proc.nspace[0])
        server.proc = self.proc;
    if (!server.proc.nspace[0])
        snprintf(server.proc.nspace, sizeof server.proc.nspace, "uvpmix.%.200s.%d", server.hostname,
                 server.pid);
}

pmix_status_t server_choose_identity(struct infos directives)
{
    pmix_status_t status = draw_tokens();

    if (status != PMIX_SUCCESS)
        return status;
    status = choose_tmpdir(directives);
    if (status != PMIX_SUCCESS)
        return status;
    choose_names(directives);
    return PMIX_SUCCESS;
}
