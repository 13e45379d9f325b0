/* Job control, allocations, sessions and monitors. */
#include "client/core/call.h"

static struct msg job_control(const pmix_proc_t *targets, size_t ntargets,
                              const pmix_info_t *directives, size_t ndirs)
{
    struct msg request = {.command = CMD_JOB_CONTROL};

    put_items(&request.out, PMIX_PROC, targets, targets ? ntargets : 0);
    msg_put_directives(&request, directives, ndirs);
    if (ndirs == 0)
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    return request;
}

pmix_status_t PMIx_Job_control(const pmix_proc_t targets[], size_t ntargets,
                               const pmix_info_t directives[], size_t ndirs, pmix_info_t **results,
                               size_t *nresults)
{
    struct msg request = job_control(targets, ntargets, directives, ndirs);

    return client_wait_infos(&request, results, nresults);
}

pmix_status_t PMIx_Job_control_nb(const pmix_proc_t targets[], size_t ntargets,
                                  const pmix_info_t directives[], size_t ndirs,
                                  pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = job_control(targets, ntargets, directives, ndirs);

    return client_send_infos(&request, cbfunc, cbdata);
}

static struct msg numbered(enum command command, uint32_t number, const pmix_info_t *directives,
                           size_t ndirs)
{
    struct msg request = {.command = command};

    put_uint(&request.out, number);
    msg_put_directives(&request, directives, ndirs);
    return request;
}

pmix_status_t PMIx_Allocation_request(pmix_alloc_directive_t directive, pmix_info_t *info,
                                      size_t ninfo, pmix_info_t **results, size_t *nresults)
{
    struct msg request = numbered(CMD_ALLOCATE, directive, info, ninfo);

    return client_wait_infos(&request, results, nresults);
}

pmix_status_t PMIx_Allocation_request_nb(pmix_alloc_directive_t directive, pmix_info_t *info,
                                         size_t ninfo, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = numbered(CMD_ALLOCATE, directive, info, ninfo);

    return client_send_infos(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Session_control(uint32_t session, const pmix_info_t directives[], size_t ndirs,
                                   pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = numbered(CMD_SESSION_CONTROL, session, directives, ndirs);

    return cbfunc ? client_send_infos(&request, cbfunc, cbdata) : client_wait_op(&request);
}

static struct msg monitoring(const pmix_info_t *monitor, pmix_status_t error,
                             const pmix_info_t *directives, size_t ndirs)
{
    struct msg request = {.command = CMD_MONITOR};

    put_items(&request.out, PMIX_INFO, monitor, 1);
    put_int(&request.out, error);
    msg_put_directives(&request, directives, ndirs);
    return request;
}

pmix_status_t PMIx_Process_monitor(const pmix_info_t *monitor, pmix_status_t error,
                                   const pmix_info_t directives[], size_t ndirs,
                                   pmix_info_t **results, size_t *nresults)
{
    struct msg request = monitoring(monitor, error, directives, ndirs);

    return client_wait_infos(&request, results, nresults);
}

pmix_status_t PMIx_Process_monitor_nb(const pmix_info_t *monitor, pmix_status_t error,
                                      const pmix_info_t directives[], size_t ndirs,
                                      pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = monitoring(monitor, error, directives, ndirs);

    return client_send_infos(&request, cbfunc, cbdata);
}

void PMIx_Heartbeat(void)
{
    PMIx_Process_monitor_nb(&(pmix_info_t){.key = PMIX_SEND_HEARTBEAT}, PMIX_SUCCESS, NULL, 0, NULL,
                            NULL);
}
