/* How a rank gets its PMI descriptor and variables. Neither way waits for the server's thread.
 *
 * A host that calls uvpmix_server_setup_pmi gets one end of a socket pair, or with
 * UVPMIX_PMI_PORT a port for the rank, whose connections become its channel. A host that calls
 * PMIx_server_setup_fork in the forked child has no such call to make: the child connects to the
 * server's socket, and says in a hello that gets no reply whose PMI channel this is to be. Under
 * some hosts, the one task of a job gets a port instead (session.c). */
#include "base/diag.h"
#include "base/limits.h"
#include "server/core/host_call.h"
#include "server/core/quirks.h"
#include "server/modules.h"
#include "server/nspace/job_summary.h"
#include "server/pmi/pmi.h"
#include "server/pmi/port.h"
#include "server/pmi/session.h"
#include "server/transport/native.h"
#include "wire/address.h"
#include "wire/conn.h"
#include "wire/loopback.h"

#include <errno.h>
#include <fcntl.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

/* In that hello: a data array of strings, the keys and values that a spawn has put, by turns. */
#define HELLO_PREPUT "uvpmix.preput"

static bool offered_in_children;
static bool offered_on_ports;

/* A socket on its way to becoming a channel, behind the registrations that were made before it. */
struct opening {
    struct host_call host_call;
    pmix_proc_t proc;
    int fd;
    bool listens; /* it is the rank's port, and no channel yet */
    struct ucred maker;
    struct buf input;
    char **preput;
};

/* This and the next give the reason for a refusal, or NULL. */
static const char *open_port(struct opening *opening, struct pmi_job *job)
{
    struct pmi_port *port = pmi_port_open(&opening->proc, opening->fd, pmi_channel_accept);

    opening->fd = -1;
    pmi_job_close_port(job, opening->proc.rank);
    if (port && map_put(&job->ports, &port->proc.rank, sizeof port->proc.rank, port))
        return NULL;
    pmi_port_close(port);
    return "the server is out of memory";
}

static const char *open_channel(struct opening *opening, const struct local_client *client)
{
    pmix_rank_t rank = opening->proc.rank;

    if (!client || client->deregistered || !client->job->registered)
        return "the host has not registered it";

    struct pmi_job *job = pmi_job_obtain(client->job);
    if (!job || pmi_store_preput(job, opening->preput) != PMIX_SUCCESS)
        return "the server is out of memory";

    /* The host may start a rank again. */
    struct pmi_channel *older = map_get(&job->channels, &rank, sizeof rank);
    if (older && older->peer && opening->maker.pid != server.pid)
        return "it is in use";
    if (older)
        pmi_channel_close(older);
    if (opening->listens)
        return open_port(opening, job);

    /* What was written before we asked for credentials has none. Root has vouched for it: a child
     * may connect before it becomes the rank's user. */
    struct ucred sender = opening->maker;
    if (sender.uid == 0)
        sender = (struct ucred){sender.pid, client->uid, client->gid};

    pmix_status_t status = pmi_channel_open(job, rank, opening->fd, sender, &opening->input);
    opening->fd = -1;
    return status == PMIX_SUCCESS ? NULL : "the server is out of memory";
}

static pmix_status_t run_opening(struct host_call *host_call)
{
    struct opening *opening = CONTAINER_OF(host_call, struct opening, host_call);
    const struct local_client *client = local_client_find(&opening->proc);
    struct ucred maker = opening->maker;

    /* Anyone can connect and ask, and a stranger gets not even a line in the host's log. */
    if (maker.pid != server.pid && maker.uid != 0 && !(client && client->uid == maker.uid))
        return PMIX_SUCCESS;

    const char *refusal = open_channel(opening, client);
    if (refusal)
        diag("no PMI for rank %u of %s: %s", opening->proc.rank, opening->proc.nspace, refusal);
    return PMIX_SUCCESS;
}

static void destruct_opening(struct host_call *host_call)
{
    struct opening *opening = CONTAINER_OF(host_call, struct opening, host_call);

    if (opening->fd >= 0)
        close(opening->fd);
    buf_free(&opening->input);
    PMIx_Argv_free(opening->preput);
}

/* Consumes what the opening holds. */
static pmix_status_t send_opening(struct opening opening)
{
    struct opening *copy = NULL;

    opening.host_call = (struct host_call){run_opening, destruct_opening, .cbfunc = upcall_ignore};
    if (opening.listens ||
        setsockopt(opening.fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0)
        copy = malloc(sizeof *copy);
    if (!copy) {
        destruct_opening(&opening.host_call);
        return PMIX_ERR_NOMEM;
    }
    *copy = opening;
    return host_call_send(&copy->host_call);
}

/* All but the way to the server. */
static pmix_status_t set_variables(const pmix_proc_t *proc, struct job_summary job, char ***env)
{
    const struct {
        const char *name;
        unsigned number;
    } numbers[] = {{"PMI_RANK", proc->rank}, {"PMI_SIZE", job.size}};
    /* MPICH 5 aborts if it sees both PMI's and PMIx's variables and is not told which to use. */
    pmix_status_t status = PMIx_Setenv("MPIR_CVAR_PMI_VERSION", "1", false, env);

    if (status == PMIX_SUCCESS || status == PMIX_ERR_EXISTS)
        status = PMIx_Setenv("PMI_JOBID", proc->nspace, true, env);
    if (status == PMIX_SUCCESS)
        env_unset(*env, "PMI_SPAWNED");
    if (status == PMIX_SUCCESS && job.spawned)
        status = PMIx_Setenv("PMI_SPAWNED", "1", true, env);
    for (size_t i = 0; i < COUNT_OF(numbers) && status == PMIX_SUCCESS; i++) {
        char digits[sizeof "4294967295"];

        snprintf(digits, sizeof digits, "%u", numbers[i].number);
        status = PMIx_Setenv(numbers[i].name, digits, true, env);
    }
    return status;
}

static pmix_status_t offer_descriptor(const pmix_proc_t *proc, struct job_summary job, int fd,
                                      char ***env)
{
    char digits[sizeof "2147483647"];
    pmix_status_t status = set_variables(proc, job, env);

    if (status != PMIX_SUCCESS)
        return status;
    snprintf(digits, sizeof digits, "%u", (unsigned)fd);
    return PMIx_Setenv("PMI_FD", digits, true, env);
}

static pmix_status_t offer_port(const pmix_proc_t *proc, struct job_summary job, uint16_t port,
                                char ***env)
{
    char address[sizeof "127.0.0.1:65535"];
    char digits[sizeof "4294967295"];
    pmix_status_t status = set_variables(proc, job, env);

    /* Without an id MPICH 5 does not ask for its rank, and takes itself for a job of one. */
    snprintf(digits, sizeof digits, "%u", proc->rank);
    if (status == PMIX_SUCCESS)
        status = PMIx_Setenv("PMI_ID", digits, true, env);
    if (status != PMIX_SUCCESS)
        return status;
    env_unset(*env, "PMI_FD"); /* an outer launcher's, which clients would prefer */
    snprintf(address, sizeof address, "127.0.0.1:%hu", port);
    return PMIx_Setenv("PMI_PORT", address, true, env);
}

/* Returns 0 or an errno, and leaves -1 for each end that is not open. */
static int make_pair(int ends[2])
{
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;

    for (int i = 0; i < 2 && !error; i++) {
        ends[i] = descriptor_lift(ends[i]);
        error = ends[i] < 0 ? errno : 0;
    }
    return error;
}

/* Consumes the opening, and adds the keys that the rank's parent has put. */
static pmix_status_t send_with_preput(struct opening opening, pmix_status_t status, char **env)
{
    if (status == PMIX_SUCCESS)
        status = pmi_take_preput(env, &opening.preput);
    if (status == PMIX_SUCCESS)
        return send_opening(opening);
    destruct_opening(&opening.host_call);
    return status;
}

static pmix_status_t setup_port(const pmix_proc_t *proc, struct job_summary job, char ***env)
{
    struct opening opening = {.proc = *proc, .listens = true, .maker = {server.pid, -1, -1}};
    uint16_t port;

    opening.fd = loopback_listen(&port);
    if (opening.fd < 0)
        return status_of_errno(errno);

    pmix_status_t status = offer_port(proc, job, port, env);
    return send_with_preput(opening, status, *env);
}

pmix_status_t uvpmix_server_setup_pmi(const pmix_proc_t *proc, char ***env, int *fd)
{
    struct job_summary job;
    int ends[2] = {-1, -1};

    if (fd)
        *fd = -1;
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!proc || !env || !fd)
        return PMIX_ERR_BAD_PARAM;
    pthread_mutex_lock(&server.shared_lock);
    bool known = job_summary_find(proc->nspace, &job);
    pthread_mutex_unlock(&server.shared_lock);
    if (!known || proc->rank >= job.size)
        return PMIX_ERR_NOT_FOUND;
    if (offered_on_ports)
        return setup_port(proc, job, env);

    int error = make_pair(ends);
    struct opening opening = {.proc = *proc, .fd = ends[0], .maker = {server.pid, -1, -1}};
    pmix_status_t status =
        error ? status_of_errno(error) : offer_descriptor(proc, job, ends[1], env);
    status = send_with_preput(opening, status, *env);
    if (status == PMIX_SUCCESS)
        *fd = ends[1];
    else if (ends[1] >= 0)
        close(ends[1]);
    return status;
}

static pmix_status_t get_preput(struct request *req, char ***preput)
{
    struct infos infos = req->args.hello.infos;
    const pmix_value_t *value = infos_find(infos, HELLO_PREPUT);
    const pmix_data_array_t *texts =
        value && value->type == PMIX_DATA_ARRAY ? value->data.darray : NULL;
    if (!texts || texts->type != PMIX_STRING || texts->size > (size_t)2 * LIMIT_PMI_PREPUT)
        return value ? PMIX_ERR_BAD_PARAM : req->arena.error;

    pmix_status_t status = PMIX_SUCCESS;
    for (size_t i = 0; i < texts->size && status == PMIX_SUCCESS; i++)
        status = PMIx_Argv_append_nosize(preput, ((char **)texts->array)[i]);
    return status;
}

pmix_status_t on_pmi_hello(struct request *req)
{
    struct peer *peer = req->peer;
    struct opening opening = {.proc = peer->proc, .maker = {peer->pid, peer->uid, peer->gid}};
    pmix_status_t status = get_preput(req, &opening.preput);

    if (status != PMIX_SUCCESS) {
        PMIx_Argv_free(opening.preput);
        return status;
    }
    opening.fd = socket_peer_detach(peer, &opening.input);
    if (send_opening(opening) != PMIX_SUCCESS)
        diag("no PMI for rank %u of %s: the server is out of memory", peer->proc.rank,
             peer->proc.nspace);
    return PMIX_OPERATION_SUCCEEDED; /* the peer is closed, so this goes nowhere */
}

/* False if the keys do not fit a hello, beside the frame's own fields. */
static bool put_pmi_hello(struct writer *out, const pmix_proc_t *proc, char ***env)
{
    char **preput = NULL;
    pmix_status_t status = pmi_take_preput(*env, &preput);
    pmix_data_array_t texts = {PMIX_STRING, (size_t)PMIx_Argv_count(preput), preput};
    pmix_info_t info = {HELLO_PREPUT, .value = {PMIX_DATA_ARRAY, .data.darray = &texts}};

    if (status != PMIX_SUCCESS)
        writer_fail(out, status);
    put_hello(out, ROLE_PMI, proc, (struct infos){&info, preput != NULL});
    PMIx_Argv_free(preput);
    return out->buf.size + sizeof(struct msg) <= LIMIT_HELLO_BYTES;
}

/* Consumes the hello. The descriptor is left open across exec. -1 and errno on failure. */
static int connect_channel(struct msg *hello)
{
    struct conn conn = {.fd = address_connect(server.socket_path)};
    int fd = -1;

    if (conn.fd < 0 && server.abstract_name[0])
        conn.fd = address_connect(server.abstract_name);
    if (conn.fd < 0) {
        msg_free(hello);
        return -1;
    }
    if (conn_queue(&conn, hello) == PMIX_SUCCESS && conn_flush(&conn) == PMIX_SUCCESS &&
        fcntl(conn.fd, F_SETFD, 0) == 0) {
        fd = conn.fd;
        conn.fd = -1;
    }
    int error = errno;
    conn_free(&conn);
    errno = error;
    return fd;
}

/* A task that cannot have PMI must still get its PMIx variables, so that is no error. */
static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    struct job_summary job;

    if (!offered_in_children || getpid() == server.pid ||
        !job_summary_find_unlocked(proc->nspace, &job) || proc->rank >= job.size)
        return PMIX_SUCCESS;

    uint16_t port = pmi_sessions_port(proc->nspace);
    if (port)
        return offer_port(proc, job, port, env);

    struct msg hello = {CMD_HELLO, .id = 1};
    if (!put_pmi_hello(&hello.out, proc, env)) {
        diag("no PMI for rank %u of %s: its parent's keys take more than %zu bytes", proc->rank,
             proc->nspace, LIMIT_HELLO_BYTES);
        msg_free(&hello);
        return PMIX_SUCCESS;
    }

    int fd = connect_channel(&hello);
    if (fd >= 0)
        return offer_descriptor(proc, job, fd, env);
    diag("no PMI for rank %u of %s: cannot reach %s: %s", proc->rank, proc->nspace,
         server.socket_path, strerror(errno));
    return PMIX_SUCCESS;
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
