/* The machine's topology, discovered once and only when needed, and the choice of each rank's CPUs.
 * Ranks take the objects of a level in turn, starting over when there are more ranks than objects.
 * Only CPUs that pmixrun itself may use are given out, so taskset and cgroups hold. */
#include "placement/topology.h"

#include "io/sink.h"
#include "job/job.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CPUS = 8192 /* Linux's */
};

static hwloc_topology_t topology;
static hwloc_bitmap_t usable;
static char *xml;

static const hwloc_obj_type_t object_types[] = {
    [BIND_HWTHREAD] = HWLOC_OBJ_PU,
    [BIND_CORE] = HWLOC_OBJ_CORE,
    [BIND_PACKAGE] = HWLOC_OBJ_PACKAGE,
    [BIND_NUMA] = HWLOC_OBJ_NUMANODE,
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
}

void topology_close(void)
{
    hwloc_bitmap_free(usable);
    if (xml)
        hwloc_free_xmlbuffer(topology, xml);
    hwloc_topology_destroy(topology);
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

/* The usable object after `previous`, or NULL. Where the machine shows no such level, hardware
 * threads stand in for cores and the whole machine for the rest. */
static hwloc_obj_t next_object(enum binding level, hwloc_obj_t previous)
{
    hwloc_obj_type_t type = object_types[level];

    if (hwloc_get_nbobjs_by_type(topology, type) <= 0)
        type = level == BIND_CORE ? HWLOC_OBJ_PU : HWLOC_OBJ_MACHINE;
    return hwloc_get_next_obj_covering_cpuset_by_type(topology, usable, type, previous);
}

static hwloc_obj_t next_in_turn(enum binding level, hwloc_obj_t previous)
{
    hwloc_obj_t next = next_object(level, previous);

    return next ? next : next_object(level, NULL);
}

uint32_t topology_count(enum binding level)
{
    uint32_t count = 0;

    discover();
    for (hwloc_obj_t object = NULL; (object = next_object(level, object));)
        count++;
    return count;
}

/* Where each level left off, so that a spawned job does not start on its parent's cores. */
static hwloc_obj_t last_given[COUNT_OF(object_types)];

static hwloc_bitmap_t take(enum binding level, uint32_t count)
{
    hwloc_bitmap_t cpus = must(hwloc_bitmap_alloc());

    while (count--) {
        last_given[level] = next_in_turn(level, last_given[level]);
        hwloc_bitmap_or(cpus, cpus, last_given[level]->cpuset);
    }
    hwloc_bitmap_and(cpus, cpus, usable);
    return cpus;
}

/* Adds all usable CPUs of the packages or NUMA nodes that `cpus` touches. */
static void widen(hwloc_bitmap_t cpus, enum binding level)
{
    for (hwloc_obj_t object = NULL; (object = next_object(level, object));)
        if (hwloc_bitmap_intersects(cpus, object->cpuset))
            hwloc_bitmap_or(cpus, cpus, object->cpuset);
    hwloc_bitmap_and(cpus, cpus, usable);
}

pmix_status_t topology_bind(struct job *job)
{
    uint32_t width = job->spec.cpus_per_rank;
    enum binding level = job->spec.binding;

    if (level == BIND_DEFAULT)
        level = width ? BIND_CORE : BIND_NONE;
    if (level == BIND_NONE)
        return PMIX_SUCCESS;

    enum binding unit = width && level > BIND_CORE ? BIND_CORE : level;
    uint32_t available = topology_count(unit);

    if (width > available || available == 0) {
        say("cannot give each rank %u %s: there are %u", width,
            unit == BIND_HWTHREAD ? "hardware threads" : "cores", available);
        return PMIX_ERR_JOB_FAILED_TO_MAP;
    }
    for (uint32_t i = 0; i < job->size; i++) {
        job->ranks[i].cpus = take(unit, width ? width : 1);
        if (unit != level)
            widen(job->ranks[i].cpus, level);
    }
    return PMIX_SUCCESS;
}

void topology_report(const struct rank *rank)
{
    char *name = rank_name(rank);
    char *list = NULL;

    if (rank->cpus && hwloc_bitmap_list_asprintf(&list, rank->cpus) >= 0)
        say("%s is bound to CPUs %s", name, list);
    else
        say("%s is not bound", name);
    free(list);
    free(name);
}
