/* Cpusets, and their strings: the source, a colon and a list, as in "hwloc:0-3,8". */
#include "topology/topology.h"

#include "base/limits.h"

#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -1 if there is no digit, or the number is past the limit. */
static int read_index(const char **at, const char *end)
{
    const char *start = *at;
    int index = 0;

    for (; *at < end && **at >= '0' && **at <= '9'; (*at)++) {
        index = index * 10 + (**at - '0');
        if (index >= LIMIT_CPUS)
            return -1;
    }
    if (*at == start)
        return -1;
    return index;
}

/* hwloc's own reader passes over some nonsense, and allocates whatever a number asks for. */
bool cpuset_add_list(hwloc_bitmap_t set, const char *list, const char *end)
{
    while (list < end) {
        int first = read_index(&list, end);
        int last = first;

        if (first < 0)
            return false;
        if (list < end && *list == '-') {
            list++;
            if (list == end) /* "4-" has no upper end */
                return hwloc_bitmap_set_range(set, (unsigned)first, -1) == 0;
            last = read_index(&list, end);
        }
        if (last < first || hwloc_bitmap_set_range(set, (unsigned)first, last) != 0)
            return false;
        if (list == end)
            break;
        if (*list != ',' || list + 1 == end)
            return false;
        list++;
    }
    return true;
}

static pmix_status_t cpuset_abandon(pmix_cpuset_t *cpuset, pmix_status_t status)
{
    free(cpuset->source);
    hwloc_bitmap_free(cpuset->bitmap);
    *cpuset = (pmix_cpuset_t){0};
    return status;
}

static pmix_status_t cpuset_start(pmix_cpuset_t *cpuset)
{
    *cpuset = (pmix_cpuset_t){.source = strdup(TOPOLOGY_SOURCE), .bitmap = hwloc_bitmap_alloc()};
    if (!cpuset->source || !cpuset->bitmap)
        return cpuset_abandon(cpuset, PMIX_ERR_NOMEM);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Parse_cpuset_string(const char *text, pmix_cpuset_t *cpuset)
{
    if (!text || !cpuset)
        return PMIX_ERR_BAD_PARAM;

    /* Open MPI 4 and its launcher give the bare list. */
    const char *colon = strchr(text, ':');
    const char *list = text;

    *cpuset = (pmix_cpuset_t){0};
    if (colon && !topology_source_is_ours(text))
        return PMIX_ERR_NOT_SUPPORTED;
    if (colon)
        list = colon + 1;

    pmix_status_t status = cpuset_start(cpuset);
    if (status == PMIX_SUCCESS && !cpuset_add_list(cpuset->bitmap, list, list + strlen(list)))
        return cpuset_abandon(cpuset, PMIX_ERR_BAD_PARAM);
    return status;
}

pmix_status_t cpuset_of_caller(hwloc_topology_t topology, pmix_bind_envelope_t envelope,
                               pmix_cpuset_t *cpuset)
{
    int flags = HWLOC_CPUBIND_PROCESS;
    pmix_status_t status = cpuset_start(cpuset);

    if (envelope == PMIX_CPUBIND_THREAD)
        flags = HWLOC_CPUBIND_THREAD;
    if (status == PMIX_SUCCESS && hwloc_get_cpubind(topology, cpuset->bitmap, flags) != 0)
        return cpuset_abandon(cpuset, PMIX_ERR_NOT_FOUND);
    return status;
}

pmix_status_t PMIx_server_generate_cpuset(const char *cpuset_string, pmix_cpuset_t *cpuset)
{
    return PMIx_Parse_cpuset_string(cpuset_string, cpuset);
}

pmix_status_t PMIx_server_generate_cpuset_string(const pmix_cpuset_t *cpuset, char **cpuset_string)
{
    char *list;

    if (!cpuset_string)
        return PMIX_ERR_BAD_PARAM;
    *cpuset_string = NULL;
    if (!cpuset || !cpuset->bitmap)
        return PMIX_ERR_BAD_PARAM;
    if (!topology_source_is_ours(cpuset->source))
        return PMIX_ERR_NOT_SUPPORTED;
    if (hwloc_bitmap_list_asprintf(&list, cpuset->bitmap) < 0)
        return PMIX_ERR_NOMEM;
    if (asprintf(cpuset_string, TOPOLOGY_SOURCE ":%s", list) < 0)
        *cpuset_string = NULL;
    free(list);
    if (!*cpuset_string)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}
