/* Fabrics. The host knows the whole of one. Without it, the topology shows this node's part. */
#include "client/api/topology.h"
#include "client/core/call.h"
#include "client/data/get.h"
#include "progress/defer.h"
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

/* The request borrows `infos`, which the caller frees. */
static struct link_request build_request(const pmix_fabric_t *fabric,
                                         pmix_fabric_operation_t operation,
                                         struct info_array *infos)
{
    struct link_request request = {.command = CMD_FABRIC};

    info_array_copy(infos, directives_of(fabric));
    if (operation == PMIX_FABRIC_UPDATE_INFO)
        info_array_add(infos, PMIX_FABRIC_INDEX, &fabric->index, PMIX_SIZE);
    request.args.fabric = (struct fabric_args){operation, info_array_view(infos)};
    request.error = infos->error;
    return request;
}

static void describe_own_node(struct infos directives, struct info_array *out)
{
    char system_name[HOST_NAME_MAX + 1] = "";
    hwloc_topology_t topology;
    pmix_status_t status = support_check("PMIx_Fabric_register", directives);

    if (status == PMIX_SUCCESS)
        status = client_topology(&topology);
    if (status != PMIX_SUCCESS) {
        info_array_fail(out, status);
        return;
    }

    pmix_value_t *given_name = client_own_value(self.proc.rank, PMIX_HOSTNAME);
    const char *hostname = system_name;
    if (given_name && given_name->type == PMIX_STRING)
        hostname = given_name->data.string;
    else
        gethostname(system_name, sizeof system_name);
    device_fabric(topology_for_devices(topology), hostname, directives, out);
    PMIx_Value_free(given_name, 1);
}

/* A failed update leaves the fabric as it was, and a failed registration leaves none. */
static pmix_status_t take_answer(pmix_fabric_t *fabric, pmix_status_t status, struct infos results)
{
    struct info_array infos = {0};

    if (status == PMIX_ERR_NOT_SUPPORTED || status == PMIX_ERR_UNREACH)
        describe_own_node(directives_of(fabric), &infos);
    else
        infos.error = client_return_infos(status, results, &infos.items, &infos.count);
    if (infos.count == 0 && is_new(fabric))
        info_array_fail(&infos, PMIX_ERR_NOT_FOUND);

    status = infos.error;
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
    struct info_array infos = {0};
    struct link_request request = build_request(fabric, operation, &infos);
    struct link_reply reply;
    pmix_status_t status = client_wait(&request, &reply);

    info_array_free(&infos);
    status = take_answer(fabric, status, reply.results.results);
    link_reply_free(&reply);
    return status;
}

static void finish(const struct completion *completion, const struct link_reply *reply)
{
    pmix_status_t status = take_answer(completion->context, reply->status, reply->results.results);

    completion->callback.op(status, completion->data);
}

static pmix_status_t fetch_nb(pmix_fabric_t *fabric, pmix_fabric_operation_t operation,
                              pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct completion completion = {finish, .callback.op = cbfunc, .data = cbdata,
                                    .context = fabric};
    struct info_array infos = {0};
    struct link_request request = build_request(fabric, operation, &infos);
    pmix_status_t status = client_send(&request, completion);

    info_array_free(&infos);
    if (status == PMIX_SUCCESS)
        return status;

    /* With no server to ask, this node's part may still do. */
    status = take_answer(fabric, status, (struct infos){0});
    if (status != PMIX_SUCCESS)
        return status;
    return progress_defer_op(PMIX_SUCCESS, cbfunc, cbdata);
}

pmix_status_t PMIx_Fabric_register(pmix_fabric_t *fabric, const pmix_info_t directives[],
                                   size_t ndirs)
{
    pmix_status_t status = begin(fabric, (struct infos){directives, ndirs});

    if (status != PMIX_SUCCESS)
        return status;
    return fetch(fabric, PMIX_FABRIC_REQUEST_INFO);
}

pmix_status_t PMIx_Fabric_register_nb(pmix_fabric_t *fabric, const pmix_info_t directives[],
                                      size_t ndirs, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = begin(fabric, (struct infos){directives, ndirs});
    if (status != PMIX_SUCCESS)
        return status;
    return fetch_nb(fabric, PMIX_FABRIC_REQUEST_INFO, cbfunc, cbdata);
}

pmix_status_t PMIx_Fabric_update(pmix_fabric_t *fabric)
{
    if (!fabric || !fabric->module)
        return PMIX_ERR_BAD_PARAM;
    return fetch(fabric, PMIX_FABRIC_UPDATE_INFO);
}

pmix_status_t PMIx_Fabric_update_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!fabric || !fabric->module || !cbfunc)
        return PMIX_ERR_BAD_PARAM;
    return fetch_nb(fabric, PMIX_FABRIC_UPDATE_INFO, cbfunc, cbdata);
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
    if (!self_ready())
        return PMIX_ERR_INIT;

    pmix_status_t status = PMIx_Fabric_deregister(fabric);
    if (status != PMIX_SUCCESS)
        return status;
    return progress_defer_op(PMIX_SUCCESS, cbfunc, cbdata);
}
