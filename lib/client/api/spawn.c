/* Spawn, Connect and Disconnect. The replies of the first two bring the other jobs' data. */
#include "client/core/call.h"
#include "client/data/cache.h"

static struct link_request spawn_request(const pmix_info_t info[], size_t ninfo,
                                         const pmix_app_t apps[], size_t napps)
{
    struct link_request request = {.command = CMD_SPAWN};

    request.args.spawn = (struct spawn_args){{info, ninfo}, {apps, napps}};
    if (napps == 0)
        request.error = PMIX_ERR_BAD_PARAM;
    return request;
}

static pmix_status_t read_child(const struct link_reply *reply, pmix_nspace_t nspace)
{
    const struct spawn_results *child = &reply->results.spawn;
    bool is_named = child->nspace && *child->nspace;

    PMIx_Load_nspace(nspace, NULL);
    /* A job that has a name runs, even if its data cannot be taken in. A Get asks for it again. */
    if (reply->status != PMIX_SUCCESS && !(is_named && reply->status == reply->arena.error))
        return reply->status;
    PMIx_Load_nspace(nspace, child->nspace);
    cache_update(child->jobs);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Spawn(const pmix_info_t job_info[], size_t ninfo, const pmix_app_t apps[],
                         size_t napps, pmix_nspace_t nspace)
{
    struct link_request request = spawn_request(job_info, ninfo, apps, napps);
    struct link_reply reply;
    pmix_nspace_t unwanted;

    if (!nspace)
        nspace = unwanted;
    client_wait(&request, &reply);

    pmix_status_t status = read_child(&reply, nspace);
    link_reply_free(&reply);
    return status;
}

static void finish_spawn(const struct completion *completion, const struct link_reply *reply)
{
    pmix_nspace_t nspace;
    pmix_status_t status = read_child(reply, nspace);

    if (completion->callback.spawn)
        completion->callback.spawn(status, nspace, completion->data);
}

pmix_status_t PMIx_Spawn_nb(const pmix_info_t job_info[], size_t ninfo, const pmix_app_t apps[],
                            size_t napps, pmix_spawn_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = spawn_request(job_info, ninfo, apps, napps);
    struct completion completion = {finish_spawn, .callback.spawn = cbfunc, .data = cbdata};

    return client_send(&request, completion);
}

static struct link_request members_request(enum command command, const pmix_proc_t procs[],
                                           size_t nprocs, const pmix_info_t info[], size_t ninfo)
{
    struct link_request request = {.command = command};
    struct collective_args *args = &request.args.collective;

    args->procs = (struct procs){procs, nprocs};
    args->infos = (struct infos){info, ninfo};
    if (command == CMD_CONNECT)
        args->cached = cache_list_segments(args->procs, &request.owned);
    if (nprocs == 0)
        request.error = PMIX_ERR_BAD_PARAM;
    return request;
}

pmix_status_t PMIx_Connect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                           size_t ninfo)
{
    struct link_request request = members_request(CMD_CONNECT, procs, nprocs, info, ninfo);

    return client_wait_jobs(&request);
}

pmix_status_t PMIx_Connect_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = members_request(CMD_CONNECT, procs, nprocs, info, ninfo);

    return client_send_jobs(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Disconnect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo)
{
    struct link_request request = members_request(CMD_DISCONNECT, procs, nprocs, info, ninfo);

    return client_wait_op(&request);
}

pmix_status_t PMIx_Disconnect_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                 size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = members_request(CMD_DISCONNECT, procs, nprocs, info, ninfo);

    return client_send_op(&request, cbfunc, cbdata);
}
