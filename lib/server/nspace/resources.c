/* The calls that tell the server what every later job is to know: the host's resources, the
 * inventory of nodes, and this node's topology. */
#include "base/section.h"
#include "server/core/host_call.h"
#include "server/modules.h"
#include "server/nspace/resource_table.h"
#include "server/nspace/topology_file.h"
#include "store/job.h"
#include "topology/topology.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

/* It lives until the host releases the infos. */
struct inventory {
    struct task task;
    struct info_array infos;
    pmix_info_cbfunc_t cbfunc;
    void *cbdata;
};

struct status_report {
    struct host_call host_call;
    pmix_status_t status;
};

/* What a job could not be registered with would fail every later job, so it is tried first. */
static pmix_status_t try_out(const pmix_info_t *info)
{
    struct job_source trial = {"resources", server.hostname, .shared = {info, 1}};
    struct buf data = {0};
    pmix_status_t status = job_build(&trial, &data);

    buf_free(&data);
    return status;
}

/* Another node's would weigh on every later job. */
static void leave_out_topology(const pmix_info_t *node)
{
    const char *name = infos_string(value_infos(&node->value), PMIX_HOSTNAME);
    pmix_info_t attributes[] = {
        {PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = (char *)name}},
        {.key = PMIX_HWLOC_XML_V2}};
    pmix_data_array_t array = {PMIX_INFO, COUNT_OF(attributes), attributes};

    if (name && strcmp(name, server.hostname) != 0)
        resource_table_remove(&(pmix_info_t){PMIX_NODE_INFO_ARRAY,
                                             .value = {PMIX_DATA_ARRAY, .data.darray = &array}});
}

static pmix_status_t share(struct infos infos, bool is_inventory)
{
    pmix_status_t status = PMIX_SUCCESS;

    section_lock(&server.shared_lock);
    for (size_t i = 0; i < infos.count && status == PMIX_SUCCESS; i++) {
        status = resource_table_add(&infos.items[i]);
        if (is_inventory)
            leave_out_topology(&infos.items[i]);
    }
    section_unlock(&server.shared_lock);
    return status;
}

static pmix_status_t give_status(struct host_call *host_call)
{
    return CONTAINER_OF(host_call, struct status_report, host_call)->status;
}

/* The work is done on the caller's thread, so that the next job that it registers sees it. */
static pmix_status_t host_call_report(pmix_status_t status, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct status_report *report = malloc(sizeof *report);

    if (!report)
        return PMIX_ERR_NOMEM;
    *report = (struct status_report){{give_status, .cbfunc = cbfunc, .cbdata = cbdata}, status};
    return host_call_send(&report->host_call);
}

static pmix_status_t register_infos(struct infos infos, bool is_inventory, pmix_op_cbfunc_t cbfunc,
                                    void *cbdata)
{
    pmix_status_t status = PMIX_SUCCESS;

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (infos.count && !infos.items)
        return PMIX_ERR_BAD_PARAM;
    for (size_t i = 0; i < infos.count && status == PMIX_SUCCESS; i++)
        status = try_out(&infos.items[i]);
    if (status != PMIX_SUCCESS)
        return status;
    return host_call_report(share(infos, is_inventory), cbfunc, cbdata);
}

pmix_status_t PMIx_server_register_resources(pmix_info_t info[], size_t ninfo,
                                             pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    return register_infos((struct infos){info, ninfo}, false, cbfunc, cbdata);
}

pmix_status_t PMIx_server_deregister_resources(pmix_info_t info[], size_t ninfo,
                                               pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    size_t taken = 0;

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (ninfo && !info)
        return PMIX_ERR_BAD_PARAM;
    section_lock(&server.shared_lock);
    for (size_t i = 0; i < ninfo; i++)
        taken += resource_table_remove(&info[i]);
    section_unlock(&server.shared_lock);
    if (ninfo > 0 && taken == 0)
        return host_call_report(PMIX_ERR_NOT_FOUND, cbfunc, cbdata);
    return host_call_report(PMIX_SUCCESS, cbfunc, cbdata);
}

static void add_topology(struct info_array *infos)
{
    pmix_info_t xml = {0};

    info_array_fail(infos, topology_export(&xml));
    info_array_copy(infos, (struct infos){&xml, 1});
    PMIx_Info_destruct(&xml);
}

static void inventory_free(void *pointer)
{
    struct inventory *inventory = pointer;

    info_array_free(&inventory->infos);
    free(inventory);
}

static void hand_over(struct task *task)
{
    struct inventory *inventory = CONTAINER_OF(task, struct inventory, task);
    const struct info_array *infos = &inventory->infos;
    size_t count = 0;

    if (infos->error == PMIX_SUCCESS)
        count = infos->count;
    inventory->cbfunc(infos->error, infos->items, count, inventory->cbdata, inventory_free,
                      inventory);
}

pmix_status_t PMIx_server_collect_inventory(pmix_info_t directives[], size_t ndirs,
                                            pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status =
        support_check("PMIx_server_collect_inventory", (struct infos){directives, ndirs});
    struct info_array node = {0}, devices = {0};
    hwloc_topology_t topology;

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (status != PMIX_SUCCESS)
        return status;
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;
    status = topology_load(NULL, &topology);
    if (status != PMIX_SUCCESS)
        return status;

    struct inventory *inventory = malloc(sizeof *inventory);
    if (!inventory)
        return PMIX_ERR_NOMEM;
    *inventory = (struct inventory){.cbfunc = cbfunc, .cbdata = cbdata};
    info_array_add(&node, PMIX_HOSTNAME, server.hostname, PMIX_STRING);
    add_topology(&node);
    device_list(topology_for_devices(topology), server.hostname, &devices);
    info_array_nest(&node, PMIX_FABRIC_DEVICES, &devices);
    info_array_nest(&inventory->infos, PMIX_NODE_INFO_ARRAY, &node);
    status = progress_post(&inventory->task, hand_over);
    if (status != PMIX_SUCCESS)
        inventory_free(inventory);
    return status;
}

pmix_status_t PMIx_server_deliver_inventory(pmix_info_t info[], size_t ninfo,
                                            pmix_info_t directives[], size_t ndirs,
                                            pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status =
        support_check("PMIx_server_deliver_inventory", (struct infos){directives, ndirs});

    if (status != PMIX_SUCCESS)
        return status;
    return register_infos((struct infos){info, ninfo}, true, cbfunc, cbdata);
}

static pmix_status_t start(struct infos directives)
{
    const pmix_value_t *given = infos_find(directives, PMIX_TOPOLOGY2);
    struct info_array infos = {0};

    info_array_add(&infos, PMIX_SERVER_RANK, &server.proc.rank, PMIX_PROC_RANK);
    info_array_add(&infos, PMIX_SERVER_NSPACE, server.proc.nspace, PMIX_STRING);
    if (given && given->type == PMIX_TOPO)
        info_array_fail(&infos, topology_adopt(given->data.topo));
    else if (given)
        info_array_fail(&infos, topology_adopt(NULL));
    if (infos_flag(directives, PMIX_SERVER_SHARE_TOPOLOGY))
        add_topology(&infos);
    if (infos_flag(directives, PMIX_SERVER_GATEWAY))
        info_array_add(&infos, PMIX_SERVER_GATEWAY, NULL, PMIX_BOOL);
    if (server.host.log)
        info_array_add(&infos, KEY_HOST_LOGS, NULL, PMIX_BOOL);

    pmix_status_t status = infos.error;
    if (status == PMIX_SUCCESS)
        status = share(info_array_view(&infos), false);
    info_array_free(&infos);
    return status;
}

static void stop(void)
{
    topology_file_remove();
    section_lock(&server.shared_lock);
    resource_table_free();
    section_unlock(&server.shared_lock);
}

const struct module resources_module = {
    .start = start,
    .stop = stop,
    .after_thread = topology_release,
};
