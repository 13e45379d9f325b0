/* Job control. The server takes a rank's clean-up directives, and the host all the others. */
#include "server/modules.h"
#include "server/services/cleanup.h"
#include "server/services/cleanup_directives.h"
#include "types/info_array.h"
#include "types/support.h"

/* False for a directive that only says something of the request. */
static bool is_action(const pmix_info_t *info)
{
    static const char *const others[] = {PMIX_USERID, PMIX_GRPID, PMIX_JOB_CTRL_ID, PMIX_TIMEOUT};

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (PMIx_Check_key(info->key, others[i]))
            return false;
    }
    return true;
}

static bool has_action(struct infos directives)
{
    for (size_t i = 0; i < directives.count; i++) {
        if (is_action(&directives.items[i]))
            return true;
    }
    return false;
}

/* The directives that the server does not take itself. The request owns the copy. */
static pmix_status_t select_for_host(struct request *req, struct infos *selected)
{
    struct info_array rest = {0};

    for (size_t i = 0; i < req->directives.count; i++) {
        const pmix_info_t *info = &req->directives.items[i];

        if (!req->peer->client || !is_cleanup_directive(info))
            info_array_copy(&rest, (struct infos){info, 1});
    }
    if (rest.items && !arena_own(&req->arena, PMIX_INFO, rest.items, rest.count))
        return req->arena.error;
    *selected = info_array_view(&rest);
    return rest.error;
}

static pmix_status_t only_register_cleanup(struct request *req, struct procs targets)
{
    /* No host will see the request, so a required directive that we do not know fails it. */
    if (support_check("PMIx_Job_control", req->directives) != PMIX_SUCCESS)
        return PMIX_ERR_NOT_SUPPORTED;

    pmix_status_t status = cleanup_register(req, targets);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_job_control(struct request *req)
{
    struct procs targets = req->args.job_control.targets;
    struct infos rest = {0};
    pmix_status_t status = select_for_host(req, &rest);

    if (status != PMIX_SUCCESS)
        return status;

    bool has_cleanup = rest.count < req->directives.count;
    if (has_cleanup && !has_action(rest))
        return only_register_cleanup(req, targets);

    /* This comes first, so that a call which must fail marks no file for removal. */
    if (!server.host.job_control)
        return PMIX_ERR_NOT_SUPPORTED;
    if (has_cleanup)
        status = cleanup_register(req, targets);
    if (status != PMIX_SUCCESS)
        return status;
    return server.host.job_control(&req->peer->proc, targets.items, targets.count, rest.items,
                                   rest.count, upcall_infos, request_ticket(req));
}

const struct module job_control_module = {
    .routes = ROUTES({CMD_JOB_CONTROL, on_job_control}),
};
