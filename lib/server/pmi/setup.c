/* How a rank gets its PMI descriptor and variables. Neither way waits for the server's thread.
 *
 * A host that calls uvpmix_server_setup_pmi gets one end of a socket pair, or with
 * UVPMIX_PMI_PORT a port for the rank, whose connections become its channel. A host that calls
 * PMIx_server_setup_fork in the forked child has no such call to make: the child connects to the
 * server's socket, and says in a hello that gets no reply whose PMI channel this is to be. Under
 * some hosts, the one task of a job gets a port instead (session.c). */
#include "base/section.h"
#include "server/core/quirks.h"
#include "server/modules.h"
#include "server/pmi/opening.h"
#include "server/pmi/preput.h"
#include "server/pmi/session.h"
#include "server/pmi/variables.h"
#include "server/transport/native/pmi_hello.h"
#include "wire/address.h"
#include "wire/loopback.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

static bool offered_in_children;
static bool offered_on_ports;

/* An opening that the host itself has made. Who has the socket is told by each message. */
static struct pmi_opening opening_of_host(const pmix_proc_t *proc, int fd)
{
    return (struct pmi_opening){.proc = *proc, .fd = fd, .maker = {server.pid, -1, -1}};
}

/* Consumes the opening. If `status` is a success, it goes with the keys that the parent has put. */
static pmix_status_t send_with_preput(struct pmi_opening *opening, pmix_status_t status, char **env)
{
    if (status == PMIX_SUCCESS)
        status = pmi_take_preput(env, &opening->preput);
    if (status == PMIX_SUCCESS)
        return pmi_opening_send(opening);
    pmi_opening_destruct(opening);
    return status;
}

static pmix_status_t setup_port(const pmix_proc_t *proc, struct job_summary job, char ***env)
{
    uint16_t port;
    int listener = loopback_listen(&port);

    if (listener < 0)
        return status_of_errno(errno);

    struct pmi_opening opening = opening_of_host(proc, listener);
    opening.listens = true;

    pmix_status_t status = pmi_offer_port(proc, job, port, env);
    return send_with_preput(&opening, status, *env);
}

/* False and errno if it cannot, with neither end open. */
static bool make_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    for (int i = 0; i < 2; i++) {
        ends[i] = descriptor_lift(ends[i]);
        if (ends[i] < 0) {
            close_failed(ends[1 - i]);
            return false;
        }
    }
    return true;
}

static pmix_status_t setup_pair(const pmix_proc_t *proc, struct job_summary job, char ***env,
                                int *fd)
{
    int ends[2];

    if (!make_pair(ends))
        return status_of_errno(errno);

    struct pmi_opening opening = opening_of_host(proc, ends[0]);
    pmix_status_t status = pmi_offer_descriptor(proc, job, ends[1], env);

    status = send_with_preput(&opening, status, *env);
    if (status == PMIX_SUCCESS)
        *fd = ends[1];
    else
        close(ends[1]);
    return status;
}

pmix_status_t uvpmix_server_setup_pmi(const pmix_proc_t *proc, char ***env, int *fd)
{
    struct job_summary job;

    if (fd)
        *fd = -1;
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!proc || !env || !fd)
        return PMIX_ERR_BAD_PARAM;

    section_lock(&server.shared_lock);
    bool known = job_summary_find(proc->nspace, &job);
    section_unlock(&server.shared_lock);
    if (!known || proc->rank >= job.size)
        return PMIX_ERR_NOT_FOUND;

    if (offered_on_ports)
        return setup_port(proc, job, env);
    return setup_pair(proc, job, env, fd);
}

/* A task that cannot have PMI must still get its PMIx variables, so that is no error. */
static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    struct job_summary job;
    bool is_forked_child = getpid() != server.pid;

    if (!offered_in_children || !is_forked_child)
        return PMIX_SUCCESS;
    if (!job_summary_find_unlocked(proc->nspace, &job) || proc->rank >= job.size)
        return PMIX_SUCCESS;

    uint16_t port = pmi_sessions_port(proc->nspace);
    if (port)
        return pmi_offer_port(proc, job, port, env);

    int fd = pmi_hello_send(proc, *env);
    if (fd < 0)
        return PMIX_SUCCESS;
    return pmi_offer_descriptor(proc, job, fd, env);
}

static pmix_status_t start(struct infos directives)
{
    const char *setting = getenv("UVPMIX_PMI");

    offered_on_ports = infos_flag(directives, UVPMIX_PMI_PORT);
    offered_in_children = !setting || strcmp(setting, "0") != 0;
    return PMIX_SUCCESS;
}

static void on_job_changed(struct job *job)
{
    if (offered_in_children && quirks()->pmi_port_for_one_task && job_rank_count(job) == 1)
        pmi_sessions_open(job);
}

const struct module pmi_setup_module = {
    .start = start,
    .stop = pmi_sessions_close,
    .setup_fork = setup_fork,
    .job_changed = on_job_changed,
};
