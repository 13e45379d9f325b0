/* The machine's topology, discovered once and only when needed, and seen as sets of CPUs. Only CPUs
 * that pmixrun itself may run on count as usable, so taskset and cgroups hold. */
#include "placement/topology.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CPUS = 8192 /* Linux's */
};

static hwloc_topology_t topology;
static hwloc_bitmap_t usable; /* NULL until the discovery */
static char *xml;

static const struct {
    const char *name;
    hwloc_obj_type_t type;
} levels[] = {
    [LEVEL_HWTHREAD] = {"hardware thread", HWLOC_OBJ_PU},
    [LEVEL_CORE] = {"core", HWLOC_OBJ_CORE},
    [LEVEL_L1] = {"level 1 cache", HWLOC_OBJ_L1CACHE},
    [LEVEL_L2] = {"level 2 cache", HWLOC_OBJ_L2CACHE},
    [LEVEL_L3] = {"level 3 cache", HWLOC_OBJ_L3CACHE},
    [LEVEL_NUMA] = {"NUMA node", HWLOC_OBJ_NUMANODE},
    [LEVEL_PACKAGE] = {"package", HWLOC_OBJ_PACKAGE},
    [LEVEL_NODE] = {"node", HWLOC_OBJ_MACHINE},
};

/* hwloc's plugins load X11, OpenCL and libxml2, and its search for PCI devices reads their
 * registers. Each takes longer than all the rest of a launch, and one machine needs neither. */
void topology_open(void)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    bool ours = !getenv(variable) && setenv(variable, "", 0) == 0;

    if (hwloc_topology_init(&topology) < 0)
        die(EXIT_FAILURE, "cannot start hwloc: %s", strerror(errno));
    if (ours)
        unsetenv(variable);
#if HWLOC_API_VERSION >= 0x00020100
    /* It would visit every CPU, to learn little that Linux does not say. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
}

static void discover(void)
{
    int size;

    if (usable)
        return;
    if (hwloc_topology_load(topology) < 0 ||
        hwloc_topology_export_xmlbuffer(topology, &xml, &size, 0) < 0)
        die(EXIT_FAILURE, "cannot discover the machine's topology: %s", strerror(errno));

    usable = must(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_THREAD) < 0)
        hwloc_bitmap_fill(usable);
    hwloc_bitmap_and(usable, usable, hwloc_topology_get_allowed_cpuset(topology));
    if (hwloc_bitmap_iszero(usable))
        die(EXIT_FAILURE, "the topology has none of the CPUs that pmixrun may use");
}

void topology_close(void)
{
    hwloc_bitmap_free(usable);
    if (xml)
        hwloc_free_xmlbuffer(topology, xml);
    hwloc_topology_destroy(topology);
}

hwloc_topology_t topology_if_discovered(void)
{
    return usable ? topology : NULL;
}

uint32_t topology_cpus(void)
{
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];

    if (sched_getaffinity(0, sizeof(sets), sets) < 0)
        return 1;
    return (uint32_t)CPU_COUNT_S(sizeof(sets), sets);
}

const char *topology_xml(void)
{
    discover();
    return xml;
}

hwloc_const_bitmap_t topology_usable(void)
{
    discover();
    return usable;
}

/* Where the machine shows no such level, hardware threads stand in for cores, and the whole machine
 * for the rest. */
static hwloc_obj_type_t type_of(enum level level)
{
    if (hwloc_get_nbobjs_by_type(topology, levels[level].type) > 0)
        return levels[level].type;
    if (level == LEVEL_CORE)
        return HWLOC_OBJ_PU;
    return HWLOC_OBJ_MACHINE;
}

struct parts topology_parts(enum level level, hwloc_const_bitmap_t within)
{
    discover();

    hwloc_obj_type_t type = type_of(level);
    size_t objects = (size_t)hwloc_get_nbobjs_by_type(topology, type);
    struct parts parts = {.cpus = allocate(objects, sizeof(*parts.cpus))};
    /* NUMA nodes with two kinds of memory share their CPUs. The first gets them. */
    hwloc_bitmap_t left = must(hwloc_bitmap_dup(within));
    hwloc_obj_t object = NULL;

    while ((object = hwloc_get_next_obj_covering_cpuset_by_type(topology, left, type, object))) {
        hwloc_bitmap_t cpus = must(hwloc_bitmap_alloc());

        hwloc_bitmap_and(cpus, object->cpuset, left);
        hwloc_bitmap_andnot(left, left, cpus);
        parts.cpus[parts.count++] = cpus;
    }
    hwloc_bitmap_free(left);
    return parts;
}

struct parts topology_all_parts(enum level level)
{
    discover();
    return topology_parts(level, hwloc_topology_get_topology_cpuset(topology));
}

uint32_t topology_count(enum level level, hwloc_const_bitmap_t within)
{
    struct parts parts = topology_parts(level, within);
    uint32_t count = parts.count;

    parts_free(&parts);
    return count;
}

const char *level_name(enum level level)
{
    return levels[level].name;
}

void parts_free(struct parts *parts)
{
    for (uint32_t i = 0; i < parts->count; i++)
        hwloc_bitmap_free(parts->cpus[i]);
    free(parts->cpus);
    *parts = (struct parts){0};
}
