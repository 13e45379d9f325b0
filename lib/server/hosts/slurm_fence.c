/* On fewer nodes than TreeWidth, Slurm's tree fence succeeds at once, with this node's blob alone.
 * A fence that ends short in this way is repeated by the next route, which the step then keeps.
 * Every node sees the same, so they all change routes at the same fence.
 *
 *   Route   What it is
 *   TREE    Slurm's own choice: the tree, unless the fence collects data
 *   RING    Sound, at one hop for each node. PMIX_COLLECT_DATA selects it, even if false
 *   RELAY   Ours (slurm_relay.c), for settings that force the tree: SLURM_PMIX_FENCE=tree and
 *           SLURM_PMIX_DIRECT_CONN=0, or PMIxCollFence and PMIxDirectConn in mpi.conf */
#include "server/hosts/slurm_fence.h"

#include "server/core/quirks.h"
#include "server/hosts/slurm_probe.h"
#include "server/hosts/slurm_relay.h"

#include <stdlib.h>

static enum {
    ROUTE_TREE,
    ROUTE_RING,
    ROUTE_RELAY,
} route;

struct slurm_fence {
    const pmix_proc_t *procs; /* the caller's, as are the directives */
    size_t nprocs;
    struct infos directives;
    char *blob; /* Slurm copies it and never frees it, so that is left to us */
    size_t blob_size;
    pmix_modex_cbfunc_t cbfunc;
    void *cbdata;
    struct upcall upcall;
    struct task task;
};

static void send_fence(struct task *task);

static void finish(struct slurm_fence *fence, pmix_status_t status, const char *data, size_t size)
{
    slurm_probe_cancel();
    fence->cbfunc(status, data, size, fence->cbdata, NULL, NULL);
    free(fence->blob);
    free(fence);
}

static bool asks_for_ring(const struct slurm_fence *fence)
{
    return infos_find(fence->directives, PMIX_COLLECT_DATA) != NULL;
}

static void on_answer(struct upcall *answer)
{
    struct slurm_fence *fence = CONTAINER_OF(answer, struct slurm_fence, upcall);
    bool ended_short = answer->status == PMIX_SUCCESS && answer->size <= fence->blob_size;

    if (!ended_short || route == ROUTE_RELAY) {
        finish(fence, answer->status, answer->data, answer->size);
        return;
    }
    if (route == ROUTE_RING || asks_for_ring(fence))
        route = ROUTE_RELAY;
    else
        route = ROUTE_RING;
    slurm_probe_schedule(fence->procs[0].nspace);
    progress_post(&fence->task, send_fence); /* Slurm must have its data back first */
}

static void send_fence(struct task *task)
{
    static const pmix_info_t ring = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = false}};
    struct slurm_fence *fence = CONTAINER_OF(task, struct slurm_fence, task);

    if (!server.running) {
        finish(fence, PMIX_ERR_UNREACH, NULL, 0);
        return;
    }

    struct infos directives = fence->directives;
    if (route == ROUTE_RING && !asks_for_ring(fence))
        directives = (struct infos){&ring, 1}; /* Slurm reads no other */

    void *ticket = upcall_begin(&fence->upcall, on_answer);
    pmix_status_t status;
    if (route == ROUTE_RELAY)
        status = slurm_relay_fence(fence->procs[0].nspace, fence->blob, fence->blob_size, ticket);
    else
        status =
            host_upcalls.fence_nb(fence->procs, fence->nprocs, directives.items, directives.count,
                                  fence->blob, fence->blob_size, upcall_modex, ticket);
    upcall_returned(ticket, status);
}

pmix_status_t slurm_fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                             size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t cbfunc,
                             void *cbdata)
{
    struct slurm_fence *fence = malloc(sizeof *fence);

    if (!fence) {
        free(data);
        return PMIX_ERR_NOMEM;
    }
    *fence = (struct slurm_fence){
        .procs = procs,
        .nprocs = nprocs,
        .directives = {info, ninfo},
        .blob = data,
        .blob_size = size,
        .cbfunc = cbfunc,
        .cbdata = cbdata,
    };
    send_fence(&fence->task);
    return PMIX_SUCCESS;
}

void slurm_fence_stop(void)
{
    slurm_probe_cancel();
    route = ROUTE_TREE;
}
