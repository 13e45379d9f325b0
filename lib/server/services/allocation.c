/* Requests to the scheduler, for allocations and sessions. The host answers them. */
#include "server/modules.h"

static pmix_status_t on_allocate(struct request *req)
{
    pmix_alloc_directive_t directive = req->args.allocate.directive;
    struct infos infos = req->directives;

    if (!server.host.allocate)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.allocate(&req->peer->proc, directive, infos.items, infos.count, upcall_infos,
                                request_ticket(req));
}

static pmix_status_t on_session_control(struct request *req)
{
    uint32_t session = req->args.session_control.session;
    struct infos infos = req->directives;

    if (!server.host.session_control)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.session_control(&req->peer->proc, session, infos.items, infos.count,
                                       upcall_infos, request_ticket(req));
}

const struct module allocation_module = {
    .routes = ROUTES({CMD_ALLOCATE, on_allocate}, {CMD_SESSION_CONTROL, on_session_control}),
};
