/* Locality strings, such as "hwloc:SK0:L30:L20-1:L10-1:CR0-1:HT0-3:NM0": for each level of the
 * machine, two letters and the logical indexes of the objects that a process is bound to. Open MPI
 * parses them itself, so the format is fixed. */
#include "topology/topology.h"

#include "base/list.h"

#include <pmix_server.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAG_LENGTH = 2
};

static const struct locality_level {
    char tag[TAG_LENGTH + 1];
    pmix_locality_t shared;
    hwloc_obj_type_t type;
} levels[] = {
    {"SK", PMIX_LOCALITY_SHARE_PACKAGE, HWLOC_OBJ_PACKAGE},
    {"L3", PMIX_LOCALITY_SHARE_L3CACHE, HWLOC_OBJ_L3CACHE},
    {"L2", PMIX_LOCALITY_SHARE_L2CACHE, HWLOC_OBJ_L2CACHE},
    {"L1", PMIX_LOCALITY_SHARE_L1CACHE, HWLOC_OBJ_L1CACHE},
    {"CR", PMIX_LOCALITY_SHARE_CORE, HWLOC_OBJ_CORE},
    {"HT", PMIX_LOCALITY_SHARE_HWTHREAD, HWLOC_OBJ_PU},
    {"NM", PMIX_LOCALITY_SHARE_NUMA, HWLOC_OBJ_NUMANODE},
};

static bool append_level(struct buf *text, const struct locality_level *level,
                         hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    hwloc_bitmap_t indexes = hwloc_bitmap_alloc();
    hwloc_obj_t object = NULL;
    char *list = NULL;
    bool ok = indexes != NULL;

    while (ok && (object = hwloc_get_next_obj_by_type(topology, level->type, object))) {
        if (hwloc_bitmap_intersects(object->cpuset, cpus))
            ok = hwloc_bitmap_set(indexes, object->logical_index) == 0;
    }
    if (ok && !hwloc_bitmap_iszero(indexes))
        ok = hwloc_bitmap_list_asprintf(&list, indexes) >= 0 &&
             buf_printf(text, ":%s%s", level->tag, list);
    free(list);
    hwloc_bitmap_free(indexes);
    return ok;
}

pmix_status_t PMIx_server_generate_locality_string(const pmix_cpuset_t *cpuset, char **locality)
{
    hwloc_topology_t topology;
    struct buf text = {0};

    if (!cpuset || !locality)
        return PMIX_ERR_BAD_PARAM;
    *locality = NULL;
    if (!topology_source_is_ours(cpuset->source))
        return PMIX_ERR_NOT_SUPPORTED;
    /* An unbound process has no string: an empty one would crash Open MPI. */
    if (!cpuset->bitmap || hwloc_bitmap_isfull(cpuset->bitmap))
        return PMIX_SUCCESS;

    pmix_status_t status = topology_load(NULL, &topology);
    if (status != PMIX_SUCCESS)
        return status;
    if (!hwloc_bitmap_intersects(cpuset->bitmap, hwloc_topology_get_topology_cpuset(topology)))
        return PMIX_ERR_BAD_PARAM;

    bool ok = buf_printf(&text, TOPOLOGY_SOURCE);
    for (size_t i = 0; ok && i < COUNT_OF(levels); i++)
        ok = append_level(&text, &levels[i], topology, cpuset->bitmap);
    if (!ok) {
        buf_free(&text);
        return PMIX_ERR_NOMEM;
    }
    *locality = text.bytes;
    return PMIX_SUCCESS;
}

/* Collects one level's indexes. Other fields, the source among them, are passed over. */
static bool read_level(const char *locality, const struct locality_level *level,
                       hwloc_bitmap_t indexes)
{
    hwloc_bitmap_zero(indexes);
    while (*locality) {
        const char *end = strchrnul(locality, ':');

        if (strncmp(locality, level->tag, TAG_LENGTH) == 0 &&
            !cpuset_add_list(indexes, locality + TAG_LENGTH, end))
            return false;
        locality = end + strspn(end, ":");
    }
    return true;
}

/* Open MPI 4's launcher leaves the source out. */
static bool is_locality(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strncmp(text, levels[i].tag, TAG_LENGTH) == 0)
            return true;
    }
    return topology_source_is_ours(text);
}

static pmix_status_t compare_levels(const char *locality1, const char *locality2,
                                    pmix_locality_t *shared)
{
    hwloc_bitmap_t one = hwloc_bitmap_alloc();
    hwloc_bitmap_t other = hwloc_bitmap_alloc();
    pmix_status_t status = PMIX_SUCCESS;

    if (!one || !other)
        status = PMIX_ERR_NOMEM;
    for (size_t i = 0; status == PMIX_SUCCESS && i < COUNT_OF(levels); i++) {
        if (!read_level(locality1, &levels[i], one) || !read_level(locality2, &levels[i], other))
            status = PMIX_ERR_BAD_PARAM;
        else if (hwloc_bitmap_intersects(one, other))
            *shared |= levels[i].shared;
    }
    hwloc_bitmap_free(one);
    hwloc_bitmap_free(other);
    return status;
}

pmix_status_t PMIx_Get_relative_locality(const char *locality1, const char *locality2,
                                         pmix_locality_t *locality)
{
    pmix_locality_t shared = PMIX_LOCALITY_SHARE_NODE;

    if (!locality)
        return PMIX_ERR_BAD_PARAM;
    /* An unbound process, which has no string, shares the node and no more. */
    if (!locality1 || !locality2) {
        *locality = shared;
        return PMIX_SUCCESS;
    }
    *locality = PMIX_LOCALITY_UNKNOWN;
    if (!is_locality(locality1) || !is_locality(locality2))
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = compare_levels(locality1, locality2, &shared);
    if (status == PMIX_SUCCESS)
        *locality = shared;
    return status;
}
