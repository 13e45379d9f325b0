/* Fence. Its reply brings the members' data. */
#include "client/core/call.h"
#include "client/data/cache.h"
#include "types/support.h"

static struct msg build_request(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                size_t ninfo)
{
    struct msg request = {.command = CMD_FENCE};

    put_cached_segments(&request.out, procs, nprocs);
    put_items(&request.out, PMIX_PROC, procs, procs ? nprocs : 0);
    msg_put_directives(&request, info, ninfo);
    return request;
}

/* Whether it is of the whole job, and collects nothing. */
static bool is_barrier(const pmix_proc_t procs[], size_t nprocs, struct infos directives)
{
    return (!procs || nprocs == 0 || (nprocs == 1 && procs->rank == PMIX_RANK_WILDCARD)) &&
           !infos_flag(directives, PMIX_COLLECT_DATA);
}

/* A singleton can meet only itself. */
static pmix_status_t fence_alone(const pmix_proc_t procs[], size_t nprocs, struct infos directives)
{
    for (size_t i = 0; procs && i < nprocs; i++) {
        if (!PMIx_Check_procid(&procs[i], &self.proc))
            return PMIX_ERR_UNREACH;
    }
    return support_check("PMIx_Fence", directives);
}

pmix_status_t PMIx_Fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                         size_t ninfo)
{
    if (client_is_singleton())
        return fence_alone(procs, nprocs, (struct infos){info, ninfo});

    struct msg request = build_request(procs, nprocs, info, ninfo);
    request.is_barrier = is_barrier(procs, nprocs, (struct infos){info, info ? ninfo : 0});
    return client_wait_jobs(&request);
}

pmix_status_t PMIx_Fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                            size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (client_is_singleton())
        return client_defer_op(fence_alone(procs, nprocs, (struct infos){info, ninfo}), cbfunc,
                               cbdata);

    struct msg request = build_request(procs, nprocs, info, ninfo);
    return client_send_jobs(&request, cbfunc, cbdata);
}
