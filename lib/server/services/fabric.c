/* Requests about a fabric. The host answers them. */
#include "server/modules.h"

static pmix_status_t on_fabric(struct request *req)
{
    pmix_fabric_operation_t operation = (pmix_fabric_operation_t)req->args.fabric.operation;
    struct infos infos = req->directives;

    if (operation > PMIX_FABRIC_UPDATE_INFO)
        return PMIX_ERR_UNPACK_FAILURE;
    if (!server.host.fabric)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.fabric(&req->peer->proc, operation, infos.items, infos.count, upcall_infos,
                              request_ticket(req));
}

const struct module fabric_module = {
    .routes = ROUTES({CMD_FABRIC, on_fabric}),
};
