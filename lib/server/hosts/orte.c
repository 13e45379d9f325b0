/* Open MPI 4's mpirun and orted, which are called ORTE. Their namespaces are 32-bit numbers, whose
 * upper half is the job family: one mpirun, with all that it has started. ompi-server can introduce
 * two families. Their daemons then serve each other's direct modex, but share no fence. */
#include "server/hosts/orte.h"

#include "server/core/job.h"
#include "server/core/proc_list.h"

#include <stdlib.h>
#include <string.h>

enum {
    FAMILY_SHIFT = 16
};

/* A fence on its way through the host, which may read the members until it answers. */
struct orte_fence {
    struct upcall upcall;
    struct procs members;
    pmix_modex_cbfunc_t cbfunc;
    void *cbdata;
};

bool orte_names_server(const char *nspace)
{
    return *nspace && !nspace[strspn(nspace, "0123456789")];
}

static bool is_of_our_family(const char *nspace)
{
    unsigned long ours = strtoul(server.proc.nspace, NULL, 10);
    unsigned long theirs = strtoul(nspace, NULL, 10);

    return ours >> FAMILY_SHIFT == theirs >> FAMILY_SHIFT;
}

/* orted learns of another family's job only in its connect upcall. Until then it holds a request
 * for the job's data, and never answers it. */
static bool forbids_modex(const pmix_proc_t *proc)
{
    return proc->rank == PMIX_RANK_WILDCARD && !is_of_our_family(proc->nspace);
}

/* orted takes another family's daemons for its own of the same numbers, so those jobs stay out. */
static pmix_status_t list_ranks(struct procs *members, const pmix_proc_t procs[], size_t count)
{
    pmix_proc_t *ours = calloc(count, sizeof *ours);
    struct proc_list ranks = {0};
    size_t our_count = 0;

    if (!ours)
        return PMIX_ERR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        if (is_of_our_family(procs[i].nspace))
            ours[our_count++] = procs[i];
    }

    pmix_status_t status = proc_list_add(&ranks, (struct procs){ours, our_count}, 1);
    if (status == PMIX_SUCCESS)
        status = proc_list_select(&ranks, ANY_STATE, members);
    proc_list_free(&ranks);
    free(ours);
    return status;
}

static void fence_free(struct orte_fence *fence)
{
    if (fence)
        procs_free(fence->members);
    free(fence);
}

static void on_fenced(struct upcall *answer)
{
    struct orte_fence *fence = CONTAINER_OF(answer, struct orte_fence, upcall);

    fence->cbfunc(answer->status, answer->data, answer->size, fence->cbdata, NULL, NULL);
    fence_free(fence);
}

/* If a fence starts with a wildcard, orted waits only for the nodes of that one job, and a later
 * node hangs. So it gets the ranks of several jobs one by one. */
static pmix_status_t fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t cbfunc,
                              void *cbdata)
{
    bool one_job = strcmp(procs[0].nspace, procs[nprocs - 1].nspace) == 0; /* they are sorted */

    if (one_job)
        return host_upcalls.fence_nb(procs, nprocs, info, ninfo, data, size, cbfunc, cbdata);

    struct orte_fence *fence = calloc(1, sizeof *fence);
    if (!fence || list_ranks(&fence->members, procs, nprocs) != PMIX_SUCCESS) {
        /* A job's size is not known here, or memory is short. The other nodes still wait. */
        fence_free(fence);
        return host_upcalls.fence_nb(procs, nprocs, info, ninfo, data, size, cbfunc, cbdata);
    }
    fence->cbfunc = cbfunc;
    fence->cbdata = cbdata;

    void *ticket = upcall_begin(&fence->upcall, on_fenced);
    upcall_returned(ticket, host_upcalls.fence_nb(fence->members.items, fence->members.count, info,
                                                  ninfo, data, size, upcall_modex, ticket));
    return PMIX_SUCCESS;
}

const struct quirks orte_quirks = {
    .no_custom_range = true,
    .forbids_modex = forbids_modex,
    .fence_nb = fence_nb,
};
