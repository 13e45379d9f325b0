/* The calls that need the process's topology. It comes from the job's data if that has one. */
#include "client/api/topology.h"

#include "client/core/call.h"
#include "client/data/get.h"
#include "progress/defer.h"
#include "types/support.h"

#include <stdlib.h>
#include <unistd.h>

/* The outcome of a non-blocking call, until its callback releases it. */
struct measurement {
    pmix_status_t status;
    pmix_device_distance_t *distances;
    size_t count;
    pmix_device_dist_cbfunc_t cbfunc;
    void *cbdata;
};

/* 0 if the job has none. */
static size_t job_number(const char *key)
{
    pmix_value_t *value = client_own_value(PMIX_RANK_WILDCARD, key);
    int64_t number;

    if (!value || !value_integer(value, &number))
        number = 0;
    PMIx_Value_free(value, 1);
    return (size_t)number;
}

static bool is_readable_path(const pmix_value_t *value)
{
    if (!value || value->type != PMIX_STRING || !value->data.string)
        return false;
    return access(value->data.string, R_OK) == 0;
}

pmix_status_t client_topology_file(pmix_value_t *path)
{
    pmix_value_t *file = client_own_value(PMIX_RANK_WILDCARD, KEY_TOPOLOGY_FILE);
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    if (is_readable_path(file) && job_number(KEY_TOPOLOGY_HWLOC) == hwloc_get_api_version())
        status = PMIx_Value_xfer(path, file);
    PMIx_Value_free(file, 1);
    return status;
}

static void map_shared_copy(void)
{
    pmix_value_t path;

    if (client_topology_file(&path) != PMIX_SUCCESS)
        return;

    struct topology_place place = {job_number(PMIX_HWLOC_SHMEM_ADDR),
                                   job_number(PMIX_HWLOC_SHMEM_SIZE)};
    topology_map_shared(path.data.string, place);
    PMIx_Value_destruct(&path);
}

pmix_status_t client_topology(hwloc_topology_t *topology)
{
    static struct cleanup cleanup = {.after_thread = topology_release};

    if (!self_ready())
        return PMIX_ERR_INIT;
    self_add_cleanup(&cleanup);
    if (!topology_at_hand())
        map_shared_copy();
    *topology = topology_at_hand();
    if (*topology)
        return PMIX_SUCCESS;

    pmix_value_t *xml = client_own_value(PMIX_RANK_WILDCARD, PMIX_HWLOC_XML_V2);
    if (!xml)
        xml = client_own_value(PMIX_RANK_WILDCARD, PMIX_LOCAL_TOPO); /* Slurm's name for it */

    const char *text = NULL;
    if (xml && xml->type == PMIX_STRING)
        text = xml->data.string;

    pmix_status_t status = topology_load(text, topology);
    PMIx_Value_free(xml, 1);
    return status;
}

pmix_status_t PMIx_Load_topology(pmix_topology_t *topo)
{
    hwloc_topology_t topology;

    if (!topo)
        return PMIX_ERR_BAD_PARAM;
    if (!topology_source_is_ours(topo->source))
        return PMIX_ERR_NOT_SUPPORTED;

    pmix_status_t status = client_topology(&topology);
    if (status == PMIX_SUCCESS)
        *topo = (pmix_topology_t){topology_lent_source, topology};
    return status;
}

pmix_status_t PMIx_Get_cpuset(pmix_cpuset_t *cpuset, pmix_bind_envelope_t ref)
{
    hwloc_topology_t topology;

    if (!cpuset || (ref != PMIX_CPUBIND_PROCESS && ref != PMIX_CPUBIND_THREAD))
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = client_topology(&topology);
    if (status != PMIX_SUCCESS)
        return status;
    return cpuset_of_caller(topology, ref, cpuset);
}

/* A NULL topology is this node's, and a NULL cpuset this process's. */
pmix_status_t PMIx_Compute_distances(pmix_topology_t *topo, pmix_cpuset_t *cpuset,
                                     pmix_info_t info[], size_t ninfo,
                                     pmix_device_distance_t *distances[], size_t *ndist)
{
    struct infos directives = {info, ninfo};
    hwloc_topology_t topology = NULL;
    pmix_cpuset_t own = {0};

    if (!distances || !ndist || (cpuset && !cpuset->bitmap))
        return PMIX_ERR_BAD_PARAM;
    *distances = NULL;
    *ndist = 0;
    if (topo && !topology_source_is_ours(topo->source))
        return PMIX_ERR_NOT_SUPPORTED;
    if (cpuset && !topology_source_is_ours(cpuset->source))
        return PMIX_ERR_NOT_SUPPORTED;
    if (topo)
        topology = topo->topology;

    pmix_status_t status = support_check("PMIx_Compute_distances", directives);
    if (status == PMIX_SUCCESS && !topology)
        status = client_topology(&topology);
    if (status == PMIX_SUCCESS && !cpuset) {
        cpuset = &own;
        status = PMIx_Get_cpuset(&own, PMIX_CPUBIND_PROCESS);
    }
    if (status == PMIX_SUCCESS)
        status = device_distances(topology_for_devices(topology), cpuset->bitmap, directives,
                                  distances, ndist);
    PMIx_Cpuset_destruct(&own);
    return status;
}

static void measurement_free(void *pointer)
{
    struct measurement *measurement = pointer;

    items_free(PMIX_DEVICE_DIST, measurement->distances, measurement->count);
    free(measurement);
}

static void report(void *argument)
{
    struct measurement *done = *(struct measurement **)argument;

    done->cbfunc(done->status, done->distances, done->count, done->cbdata, measurement_free, done);
}

/* It waits for nobody, so the work is done at once, while the arguments are sure to be there. */
pmix_status_t PMIx_Compute_distances_nb(pmix_topology_t *topo, pmix_cpuset_t *cpuset,
                                        pmix_info_t info[], size_t ninfo,
                                        pmix_device_dist_cbfunc_t cbfunc, void *cbdata)
{
    if (!cbfunc)
        return PMIX_ERR_BAD_PARAM;

    struct measurement *done = calloc(1, sizeof *done);
    if (!done)
        return PMIX_ERR_NOMEM;
    done->cbfunc = cbfunc;
    done->cbdata = cbdata;
    done->status =
        PMIx_Compute_distances(topo, cpuset, info, ninfo, &done->distances, &done->count);

    pmix_status_t status = progress_defer(report, &done, sizeof(struct measurement *));
    if (status != PMIX_SUCCESS)
        measurement_free(done);
    return status;
}
