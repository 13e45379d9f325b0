/* Fabrics. The host knows the whole of one. Without it, the topology shows this node's part. */
#include "client/api/topology.h"
#include "client/core/call.h"
#include "types/support.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* A registered fabric's `module` is the directives that chose it, as an info_array. */
static struct infos directives_of(const pmix_fabric_t *fabric)
{
    return info_array_view(fabric->module);
}

static void forget(pmix_fabric_t *fabric)
{
    info_array_free(fabric->module);
    free(fabric->module);
    items_free(PMIX_INFO, fabric->info, fabric->ninfo);
    *fabric = (pmix_fabric_t){.name = fabric->name};
}

static pmix_status_t begin(pmix_fabric_t *fabric, struct infos directives)
{
    if (!fabric || (directives.count && !directives.items))
        return PMIX_ERR_BAD_PARAM;

    struct info_array *kept = calloc(1, sizeof *kept);
    if (!kept)
        return PMIX_ERR_NOMEM;
    info_array_copy(kept, directives);
    *fabric = (pmix_fabric_t){.name = fabric->name, .module = kept};

    pmix_status_t status = kept->error;
    if (status != PMIX_SUCCESS)
        forget(fabric);
    return status;
}

static bool is_new(const pmix_fabric_t *fabric)
{
    return fabric->info == NULL;
}

static struct msg request_for(const pmix_fabric_t *fabric, pmix_fabric_operation_t operation)
{
    struct msg request = {.command = CMD_FABRIC};
    struct info_array infos = {0};

    info_array_copy(&infos, directives_of(fabric));
    if (operation == PMIX_FABRIC_UPDATE_INFO)
        info_array_add(&infos, PMIX_FABRIC_INDEX, &fabric->index, PMIX_SIZE);
    put_uint(&request.out, operation);
    if (infos.error == PMIX_SUCCESS)
        msg_put_directives(&request, infos.items, infos.count);
    else
        writer_fail(&request.out, infos.error);
    info_array_free(&infos);
    return request;
}

static void describe_own_node(struct infos directives, struct info_array *out)
{
    char hostname[HOST_NAME_MAX + 1] = "";
    hwloc_topology_t topology;
    pmix_status_t status = support_check("PMIx_Fabric_register", directives);

    if (status == PMIX_SUCCESS)
        status = client_topology(&topology);
    if (status != PMIX_SUCCESS) {
        info_array_fail(out, status);
        return;
    }

    pmix_value_t *name = client_own_value(self.proc.rank, PMIX_HOSTNAME);
    gethostname(hostname, sizeof hostname);
    device_fabric(topology_for_devices(topology),
                  name && name->type == PMIX_STRING ? name->data.string : hostname, directives,
                  out);
    PMIx_Value_free(name, 1);
}

/* A failed update leaves the fabric as it was, and a failed registration leaves none. */
static pmix_status_t take_reply(pmix_fabric_t *fabric, const struct msg *reply)
{
    struct reader in = msg_reader(reply);
    struct info_array infos = {0};

    if (reply->status == PMIX_ERR_NOT_SUPPORTED || reply->status == PMIX_ERR_UNREACH)
        describe_own_node(directives_of(fabric), &infos);
    else
        infos.error = reply_take_infos(&in, reply->status, &infos.items, &infos.count);
    if (infos.error == PMIX_SUCCESS && infos.count == 0 && is_new(fabric))
        infos.error = PMIX_ERR_NOT_FOUND;

    pmix_status_t status = infos.error;
    if (status != PMIX_SUCCESS || infos.count == 0) {
        info_array_free(&infos);
        if (is_new(fabric))
            forget(fabric);
        return status;
    }
    items_free(PMIX_INFO, fabric->info, fabric->ninfo);
    fabric->info = infos.items;
    fabric->ninfo = infos.count;
    fabric->index =
        (size_t)infos_integer(info_array_view(&infos), PMIX_FABRIC_INDEX, (int64_t)fabric->index);
    return PMIX_SUCCESS;
}

static pmix_status_t fetch(pmix_fabric_t *fabric, pmix_fabric_operation_t operation)
{
    struct msg request = request_for(fabric, operation), reply;

    client_wait(&request, &reply);

    pmix_status_t status = take_reply(fabric, &reply);
    msg_free(&reply);
    return status;
}

static void finish(const struct completion *completion, struct msg *reply)
{
    completion->callback.op(take_reply(completion->context, reply), completion->data);
}

static pmix_status_t fetch_later(pmix_fabric_t *fabric, pmix_fabric_operation_t operation,
                                 pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct msg request = request_for(fabric, operation);
    pmix_status_t status =
        client_send(&request, (struct completion){finish, .callback.op = cbfunc, .data = cbdata,
                                                  .context = fabric});

    if (status == PMIX_SUCCESS)
        return status;
    status = take_reply(fabric, &(struct msg){.status = status});
    return status == PMIX_SUCCESS ? client_defer_op(status, cbfunc, cbdata) : status;
}

pmix_status_t PMIx_Fabric_register(pmix_fabric_t *fabric, const pmix_info_t directives[],
                                   size_t ndirs)
{
    pmix_status_t status = begin(fabric, (struct infos){directives, ndirs});

    return status == PMIX_SUCCESS ? fetch(fabric, PMIX_FABRIC_REQUEST_INFO) : status;
}

pmix_status_t PMIx_Fabric_register_nb(pmix_fabric_t *fabric, const pmix_info_t directives[],
                                      size_t ndirs, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status =
        cbfunc ? begin(fabric, (struct infos){directives, ndirs}) : PMIX_ERR_BAD_PARAM;

    return status == PMIX_SUCCESS ? fetch_later(fabric, PMIX_FABRIC_REQUEST_INFO, cbfunc, cbdata)
                                  : status;
}

pmix_status_t PMIx_Fabric_update(pmix_fabric_t *fabric)
{
    return fabric && fabric->module ? fetch(fabric, PMIX_FABRIC_UPDATE_INFO) : PMIX_ERR_BAD_PARAM;
}

pmix_status_t PMIx_Fabric_update_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!fabric || !fabric->module || !cbfunc)
        return PMIX_ERR_BAD_PARAM;
    return fetch_later(fabric, PMIX_FABRIC_UPDATE_INFO, cbfunc, cbdata);
}

pmix_status_t PMIx_Fabric_deregister(pmix_fabric_t *fabric)
{
    if (!fabric || !fabric->module)
        return PMIX_ERR_BAD_PARAM;
    forget(fabric);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Fabric_deregister_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc,
                                        void *cbdata)
{
    pmix_status_t status = self_ready() ? PMIx_Fabric_deregister(fabric) : PMIX_ERR_INIT;

    return status == PMIX_SUCCESS ? client_defer_op(status, cbfunc, cbdata) : status;
}
