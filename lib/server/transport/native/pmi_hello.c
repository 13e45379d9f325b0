#include "server/transport/native/pmi_hello.h"

#include "base/diag.h"
#include "base/limits.h"
#include "server/pmi/opening.h"
#include "server/pmi/preput.h"
#include "server/transport/native/native.h"
#include "wire/address.h"
#include "wire/conn.h"

#include <errno.h>
#include <fcntl.h>
#include <pmix.h>
#include <string.h>

/* A data array of strings: the keys and values that a spawn has put, by turns. */
#define HELLO_PREPUT "uvpmix.preput"

static pmix_status_t get_preput(struct infos infos, char ***preput)
{
    const pmix_value_t *value = infos_find(infos, HELLO_PREPUT);

    if (!value)
        return PMIX_SUCCESS;
    if (value->type != PMIX_DATA_ARRAY || !value->data.darray)
        return PMIX_ERR_BAD_PARAM;

    const pmix_data_array_t *texts = value->data.darray;
    if (texts->type != PMIX_STRING || texts->size > (size_t)2 * LIMIT_PMI_PREPUT)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = PMIX_SUCCESS;
    for (size_t i = 0; i < texts->size && status == PMIX_SUCCESS; i++)
        status = PMIx_Argv_append_nosize(preput, ((char **)texts->array)[i]);
    return status;
}

pmix_status_t pmi_hello_take(struct request *req)
{
    const struct hello_args *hello = &req->args.hello;
    struct peer *peer = req->peer;

    PMIx_Load_procid(&peer->proc, hello->nspace, hello->rank);

    struct pmi_opening opening = {.proc = peer->proc, .maker = {peer->pid, peer->uid, peer->gid}};
    pmix_status_t status = get_preput(hello->infos, &opening.preput);
    if (status != PMIX_SUCCESS) {
        PMIx_Argv_free(opening.preput);
        return status;
    }

    opening.fd = native_peer_detach(peer, &opening.input);
    if (pmi_opening_send(&opening) != PMIX_SUCCESS)
        diag("no PMI for rank %u of %s: the server is out of memory", peer->proc.rank,
             peer->proc.nspace);
    return PMIX_OPERATION_SUCCEEDED; /* the peer is closed, so this goes nowhere */
}

/* False if the keys do not fit a hello, beside the frame's own fields. */
static bool put_pmi_hello(struct writer *out, const pmix_proc_t *proc, char **env)
{
    char **preput = NULL;
    pmix_status_t status = pmi_take_preput(env, &preput);
    pmix_data_array_t texts = {PMIX_STRING, (size_t)PMIx_Argv_count(preput), preput};
    pmix_info_t info = {HELLO_PREPUT, .value = {PMIX_DATA_ARRAY, .data.darray = &texts}};

    if (status != PMIX_SUCCESS)
        writer_fail(out, status);
    if (preput)
        put_hello(out, ROLE_PMI, proc, (struct infos){&info, 1});
    else
        put_hello(out, ROLE_PMI, proc, (struct infos){0});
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

int pmi_hello_send(const pmix_proc_t *proc, char **env)
{
    struct msg hello = {CMD_HELLO, .id = 1};

    if (!put_pmi_hello(&hello.out, proc, env)) {
        diag("no PMI for rank %u of %s: its parent's keys take more than %zu bytes", proc->rank,
             proc->nspace, LIMIT_HELLO_BYTES);
        msg_free(&hello);
        return -1;
    }

    int fd = connect_channel(&hello);
    if (fd < 0)
        diag("no PMI for rank %u of %s: cannot reach %s: %s", proc->rank, proc->nspace,
             server.socket_path, strerror(errno));
    return fd;
}
