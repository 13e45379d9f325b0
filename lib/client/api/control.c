/* Job control, allocations, sessions and monitors. */
#include "client/core/call.h"

static struct link_request job_control_request(const pmix_proc_t *targets, size_t ntargets,
                                               const pmix_info_t *directives, size_t ndirs)
{
    struct link_request request = {.command = CMD_JOB_CONTROL};

    request.args.job_control.targets = procs_or_none(targets, ntargets);
    request.args.job_control.infos = (struct infos){directives, ndirs};
    if (ndirs == 0)
        request.error = PMIX_ERR_BAD_PARAM;
    return request;
}

pmix_status_t PMIx_Job_control(const pmix_proc_t targets[], size_t ntargets,
                               const pmix_info_t directives[], size_t ndirs, pmix_info_t **results,
                               size_t *nresults)
{
    struct link_request request = job_control_request(targets, ntargets, directives, ndirs);

    return client_wait_infos(&request, results, nresults);
}

pmix_status_t PMIx_Job_control_nb(const pmix_proc_t targets[], size_t ntargets,
                                  const pmix_info_t directives[], size_t ndirs,
                                  pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = job_control_request(targets, ntargets, directives, ndirs);

    return client_send_infos(&request, cbfunc, cbdata);
}

static struct link_request allocation_request(pmix_alloc_directive_t directive, struct infos infos)
{
    return (struct link_request){.command = CMD_ALLOCATE, .args.allocate = {directive, infos}};
}

pmix_status_t PMIx_Allocation_request(pmix_alloc_directive_t directive, pmix_info_t *info,
                                      size_t ninfo, pmix_info_t **results, size_t *nresults)
{
    struct link_request request = allocation_request(directive, (struct infos){info, ninfo});

    return client_wait_infos(&request, results, nresults);
}

pmix_status_t PMIx_Allocation_request_nb(pmix_alloc_directive_t directive, pmix_info_t *info,
                                         size_t ninfo, pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = allocation_request(directive, (struct infos){info, ninfo});

    return client_send_infos(&request, cbfunc, cbdata);
}

pmix_status_t PMIx_Session_control(uint32_t session, const pmix_info_t directives[], size_t ndirs,
                                   pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = {.command = CMD_SESSION_CONTROL};

    request.args.session_control = (struct session_control_args){session, {directives, ndirs}};
    if (!cbfunc)
        return client_wait_op(&request);
    return client_send_infos(&request, cbfunc, cbdata);
}

static struct link_request monitor_request(const pmix_info_t *monitor, pmix_status_t error,
                                           const pmix_info_t *directives, size_t ndirs)
{
    struct link_request request = {.command = CMD_MONITOR};

    request.args.monitor.monitor = (struct infos){monitor, 1};
    request.args.monitor.code = error;
    request.args.monitor.infos = (struct infos){directives, ndirs};
    return request;
}

pmix_status_t PMIx_Process_monitor(const pmix_info_t *monitor, pmix_status_t error,
                                   const pmix_info_t directives[], size_t ndirs,
                                   pmix_info_t **results, size_t *nresults)
{
    struct link_request request = monitor_request(monitor, error, directives, ndirs);

    return client_wait_infos(&request, results, nresults);
}

pmix_status_t PMIx_Process_monitor_nb(const pmix_info_t *monitor, pmix_status_t error,
                                      const pmix_info_t directives[], size_t ndirs,
                                      pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = monitor_request(monitor, error, directives, ndirs);

    return client_send_infos(&request, cbfunc, cbdata);
}

void PMIx_Heartbeat(void)
{
    PMIx_Process_monitor_nb(&(pmix_info_t){.key = PMIX_SEND_HEARTBEAT}, PMIX_SUCCESS, NULL, 0, NULL,
                            NULL);
}
