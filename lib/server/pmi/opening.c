#include "server/pmi/opening.h"

#include "base/diag.h"
#include "server/pmi/job.h"
#include "server/pmi/port.h"
#include "server/pmi/preput.h"

#include <pmix.h>
#include <stdlib.h>
#include <unistd.h>

/* This and the next give the reason for a refusal, or NULL. */
static const char *open_port(struct pmi_opening *opening, struct pmi_job *job)
{
    struct pmi_port *port = pmi_port_open(&opening->proc, opening->fd, pmi_channel_accept);

    opening->fd = -1;
    pmi_job_close_port(job, opening->proc.rank);
    if (port && map_put(&job->ports, &port->proc.rank, sizeof port->proc.rank, port))
        return NULL;
    pmi_port_close(port);
    return "the server is out of memory";
}

static const char *open_channel(struct pmi_opening *opening, const struct local_client *client)
{
    pmix_rank_t rank = opening->proc.rank;

    if (!client || client->deregistered || !client->job->registered)
        return "the host has not registered it";

    struct pmi_job *job = pmi_job_obtain(client->job);
    if (!job || pmi_store_preput(job, opening->preput) != PMIX_SUCCESS)
        return "the server is out of memory";

    /* The host may start a rank again. */
    struct pmi_channel *older = pmi_job_channel(job, rank);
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
    if (status != PMIX_SUCCESS)
        return "the server is out of memory";
    return NULL;
}

static bool may_open(struct ucred maker, const struct local_client *client)
{
    if (maker.pid == server.pid || maker.uid == 0)
        return true;
    return client && client->uid == maker.uid;
}

static pmix_status_t run_opening(struct host_call *host_call)
{
    struct pmi_opening *opening = CONTAINER_OF(host_call, struct pmi_opening, host_call);
    const struct local_client *client = local_client_find(&opening->proc);

    /* Anyone can connect and ask, and another user gets not even a line in the host's log. */
    if (!may_open(opening->maker, client))
        return PMIX_SUCCESS;

    const char *refusal = open_channel(opening, client);
    if (refusal)
        diag("no PMI for rank %u of %s: %s", opening->proc.rank, opening->proc.nspace, refusal);
    return PMIX_SUCCESS;
}

void pmi_opening_destruct(struct pmi_opening *opening)
{
    if (opening->fd >= 0)
        close(opening->fd);
    buf_free(&opening->input);
    PMIx_Argv_free(opening->preput);
}

static void destruct(struct host_call *host_call)
{
    pmi_opening_destruct(CONTAINER_OF(host_call, struct pmi_opening, host_call));
}

static bool ask_for_credentials(int fd)
{
    int on = 1;

    return setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0;
}

pmix_status_t pmi_opening_send(struct pmi_opening *opening)
{
    struct pmi_opening *copy = NULL;

    if (opening->listens || ask_for_credentials(opening->fd))
        copy = malloc(sizeof *copy);
    if (!copy) {
        pmi_opening_destruct(opening);
        return PMIX_ERR_NOMEM;
    }
    *copy = *opening;
    copy->host_call = (struct host_call){run_opening, destruct, .cbfunc = upcall_ignore};
    return host_call_send(&copy->host_call);
}
