/* Fence. Its reply brings the members' data. */
#include "client/core/call.h"
#include "client/data/cache.h"

static void build_request(struct link_request *request, struct procs procs, struct infos directives)
{
    *request = (struct link_request){.command = CMD_FENCE};
    request->args.collective.cached = cache_list_segments(procs, &request->owned);
    request->args.collective.procs = procs;
    request->args.collective.infos = directives;
}

pmix_status_t PMIx_Fence(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                         size_t ninfo)
{
    struct link_request request;

    build_request(&request, procs_or_none(procs, nprocs), (struct infos){info, ninfo});
    return client_wait_jobs(&request);
}

pmix_status_t PMIx_Fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                            size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request;

    build_request(&request, procs_or_none(procs, nprocs), (struct infos){info, ninfo});
    return client_send_jobs(&request, cbfunc, cbdata);
}
