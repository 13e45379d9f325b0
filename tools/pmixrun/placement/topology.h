/* The machine's topology, and the CPUs of it that pmixrun may use. */
#ifndef PMIXRUN_PLACEMENT_TOPOLOGY_H
#define PMIXRUN_PLACEMENT_TOPOLOGY_H

#include "util.h"

#include <hwloc.h>

/* The parts of a machine, from small to large. */
enum level {
    LEVEL_UNSET,
    LEVEL_NONE, /* for a binding */
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_NODE,
};

/* Sets of CPUs that do not overlap, in the topology's order. */
struct parts {
    hwloc_bitmap_t *cpus;
    uint32_t count;
};

/* Call it before there is a second thread. It discovers nothing yet. */
void topology_open(void);
void topology_close(void);
/* NULL if nothing has needed the topology so far. */
hwloc_topology_t topology_if_discovered(void);
/* How many CPUs pmixrun may run on. This alone needs no discovery. */
uint32_t topology_cpus(void);

const char *topology_xml(void);
hwloc_const_bitmap_t topology_usable(void);
/* What each object of the level has of `within`, if anything. The caller frees the result. */
struct parts topology_parts(enum level level, hwloc_const_bitmap_t within);
uint32_t topology_count(enum level level, hwloc_const_bitmap_t within);
/* The same for all objects of the machine, usable or not, so that an index is lstopo's L#. */
struct parts topology_all_parts(enum level level);
/* Such as "core". */
const char *level_name(enum level level);
void parts_free(struct parts *parts);

#endif
