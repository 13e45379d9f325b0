/* A node on OpenPMIx gives nothing to a fence that collects no data. So the fence may look as if it
 * had ended short, and we repeat it (slurm_fence.c) while that node goes on. Its answer to a direct
 * modex gives it away. Each node asks the next, since in a mixed step one of those is of the other
 * kind. */
#include "server/hosts/slurm_probe.h"

#include "server/hosts/slurm_loss.h"
#include "server/hosts/slurm_relay.h"
#include "server/modex/node_data.h"

enum {
    PATIENCE_MS = 2000 /* an ordinary repeat has ended by then, and costs no request */
};

static struct {
    struct timer timer;
    pmix_proc_t leader; /* the next node's lowest rank */
    struct upcall upcall;
} probe;

static void on_answer(struct upcall *answer)
{
    const struct procset nobody = {0}; /* so that the blob is read, and nothing of it is kept */
    size_t nodes;

    if (answer->status != PMIX_SUCCESS)
        return;
    if (modex_take_blobs(&nobody, 0, answer->data, answer->size, &nodes) == PMIX_ERR_UNPACK_FAILURE)
        slurm_loss_take(&probe.leader);
}

static void ask(struct timer *timer)
{
    void *ticket = upcall_begin(&probe.upcall, on_answer);

    (void)timer;
    upcall_returned(ticket, slurm_relay_direct_modex(&probe.leader, NULL, 0, upcall_modex, ticket));
}

void slurm_probe_schedule(const char *nspace)
{
    const struct job *step = jobs_find(nspace);

    if (!step || !step->data || probe.upcall.ticket)
        return;

    uint32_t here = job_this_node(step->data);
    uint32_t next = (here + 1) % job_node_count(step->data);
    const struct local_client *ours = job_client(step, job_node_rank(step->data, here, 0));

    /* The answer comes only after that rank's commit, which is likely if ours has made one. */
    if (!ours || ours->version == 0)
        return;
    PMIx_Load_procid(&probe.leader, nspace, job_node_rank(step->data, next, 0));
    timer_start(&probe.timer, PATIENCE_MS, ask);
}

void slurm_probe_cancel(void)
{
    timer_stop(&probe.timer);
}
