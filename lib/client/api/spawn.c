/* Spawn, Connect and Disconnect. The replies of the first two bring the other jobs' data. */
#include "client/core/call.h"
#include "client/data/cache.h"

static struct msg spawn_request(const pmix_info_t info[], size_t ninfo, const pmix_app_t apps[],
                                size_t napps)
{
    struct msg request = {.command = CMD_SPAWN};

    if (napps == 0)
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    msg_put_directives(&request, info, ninfo);
    put_items(&request.out, PMIX_APP, apps, napps);
    return request;
}

static pmix_status_t read_child(const struct msg *reply, pmix_nspace_t nspace)
{
    struct reader in = msg_reader(reply);

    PMIx_Load_nspace(nspace, reply->status == PMIX_SUCCESS ? get_name(&in, PMIX_MAX_NSLEN) : "");
    if (reply->status != PMIX_SUCCESS || in.error != PMIX_SUCCESS)
        return reply->status != PMIX_SUCCESS ? reply->status : in.error;
    cache_update(&in, reply); /* the job runs even if this fails, and a Get asks again */
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Spawn(const pmix_info_t job_info[], size_t ninfo, const pmix_app_t apps[],
                         size_t napps, pmix_nspace_t nspace)
{
    struct msg request = spawn_request(job_info, ninfo, apps, napps);
    struct msg reply;
    pmix_nspace_t unwanted;

    client_wait(&request, &reply);
    pmix_status_t status = read_child(&reply, nspace ? nspace : unwanted);
    msg_free(&reply);
    return status;
}

static void finish_spawn(const struct completion *completion, struct msg *reply)
{
    pmix_nspace_t nspace;
    pmix_status_t status = read_child(reply, nspace);

    if (completion->callback.spawn)
        completion->callback.spawn(status, nspace, completion->data);
}

pmix_status_t PMIx_Spawn_nb(const pmix_info_t job_info[], size_t ninfo, const pmix_app_t apps[],
                            size_t napps, pmix_spawn_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = spawn_request(job_info, ninfo, apps, napps);

    return client_send(&request,
                       (struct completion){finish_spawn, .callback.spawn = cbfunc, .data = cbdata});
}

static struct msg members_request(enum command command, const pmix_proc_t procs[], size_t nprocs,
                                  const pmix_info_t info[], size_t ninfo)
{
    struct msg request = {.command = command};

    if (command == CMD_CONNECT)
        put_cached_segments(&request.out, procs, nprocs);
    if (nprocs == 0)
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    put_items(&request.out, PMIX_PROC, procs, nprocs);
    msg_put_directives(&request, info, ninfo);
    return request;
}

pmix_status_t PMIx_Connect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                           size_t ninfo)
{
    struct msg request = members_request(CMD_CONNECT, procs, nprocs, info, ninfo);

    return client_wait_jobs(&request);
}

pmix_status_t PMIx_Connect_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = members_request(CMD_CONNECT, procs, nprocs, info, ninfo);

    return client_send_jobs(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Disconnect(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo)
{
    struct msg request = members_request(CMD_DISCONNECT, procs, nprocs, info, ninfo);

    return client_wait_op(&request);
}

pmix_status_t PMIx_Disconnect_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                                 size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = members_request(CMD_DISCONNECT, procs, nprocs, info, ninfo);

    return client_send_op(&request, cbfunc, cbdata);
}
