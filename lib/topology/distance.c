/* How far each device of a topology is from a process. */
#include "topology/device.h"
#include "topology/topology.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A distance is the number of steps through the tree from a hardware thread to the device. */
static void measure(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, hwloc_obj_t device,
                    pmix_device_distance_t *distance)
{
    hwloc_obj_t anchor = hwloc_get_non_io_ancestor_obj(topology, device);
    hwloc_obj_t pu = NULL;

    while (anchor->depth < 0) /* memory objects stand beside the levels */
        anchor = anchor->parent;
    distance->mindist = UINT16_MAX;
    distance->maxdist = 0;
    while ((pu = hwloc_get_next_obj_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_PU, pu))) {
        int common = hwloc_get_common_ancestor_obj(topology, pu, anchor)->depth;
        uint16_t steps = (uint16_t)(pu->depth - common + anchor->depth - common);

        if (steps < distance->mindist)
            distance->mindist = steps;
        if (steps > distance->maxdist)
            distance->maxdist = steps;
    }
    if (distance->mindist == UINT16_MAX)
        distance->maxdist = UINT16_MAX;
}

static pmix_device_type_t types_named_by(const pmix_value_t *value)
{
    int64_t types = 0;

    if (value->type == PMIX_DEVTYPE)
        return value->data.devtype;
    value_integer(value, &types);
    return (pmix_device_type_t)types;
}

/* Several PMIX_DEVICE_TYPE directives add up, and so do several PMIX_DEVICE_ID. */
static bool is_wanted(const pmix_device_distance_t *device, struct infos directives)
{
    bool by_type = false, has_type = false;
    bool by_name = false, has_name = false;

    for (size_t i = 0; i < directives.count; i++) {
        struct infos one = {&directives.items[i], 1};
        const pmix_value_t *types = infos_find(one, PMIX_DEVICE_TYPE);
        const char *name = infos_string(one, PMIX_DEVICE_ID);

        if (types) {
            by_type = true;
            if (device->type & types_named_by(types))
                has_type = true;
        } else if (name) {
            by_name = true;
            if (strcmp(name, device->osname) == 0 || strcasecmp(name, device->uuid) == 0)
                has_name = true;
        }
    }
    return (!by_type || has_type) && (!by_name || has_name);
}

pmix_status_t device_distances(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                               struct infos directives, pmix_device_distance_t **distances,
                               size_t *count)
{
    size_t most = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_OS_DEVICE);
    size_t found = 0;
    pmix_device_distance_t *all = calloc(most + 1, sizeof *all);
    pmix_status_t status = PMIX_SUCCESS;
    hwloc_obj_t device = NULL;

    if (!all)
        return PMIX_ERR_NOMEM;
    while (status == PMIX_SUCCESS && (device = hwloc_get_next_osdev(topology, device))) {
        pmix_device_distance_t next = {.type = device_kind_of(device)->type};

        if (next.type == PMIX_DEVTYPE_UNKNOWN)
            continue;
        next.uuid = device_uuid(device);
        next.osname = strdup(device->name);
        if (!next.uuid || !next.osname)
            status = PMIX_ERR_NOMEM;
        if (status == PMIX_SUCCESS && is_wanted(&next, directives)) {
            measure(topology, cpus, device, &next);
            all[found++] = next;
        } else {
            PMIx_Device_distance_destruct(&next);
        }
    }
    if (status == PMIX_SUCCESS && found == 0)
        status = PMIX_ERR_NOT_FOUND;
    if (status != PMIX_SUCCESS) {
        items_free(PMIX_DEVICE_DIST, all, found);
        return status;
    }
    *distances = all;
    *count = found;
    return PMIX_SUCCESS;
}
