/* The nodes that a resource manager has granted to the script that runs pmixrun. */
#ifndef PMIXRUN_PLACEMENT_ALLOCATION_H
#define PMIXRUN_PLACEMENT_ALLOCATION_H

#include "placement/hosts.h"

enum manager {
    MANAGER_NONE,
    MANAGER_SLURM,
    MANAGER_FLUX,
    MANAGER_PBS,
    MANAGER_LSF,
    MANAGER_GRID_ENGINE,
};

/* All zeros is no allocation. Free the hosts with hosts_free. */
struct allocation {
    enum manager manager;
    struct hosts hosts; /* a slot is a task */
};

/* Reads it from the environment. Returns NULL, or a problem for the caller to free. */
char *allocation_read(struct allocation *allocation);
const char *manager_name(enum manager manager);

#endif
