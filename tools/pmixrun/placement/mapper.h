/* Chooses each rank's CPUs. Problems are for the caller to free. */
#ifndef PMIXRUN_PLACEMENT_MAPPER_H
#define PMIXRUN_PLACEMENT_MAPPER_H

#include "placement/policy.h"

/* Sets `cpus` to those that a job may use. Returns NULL or a problem. */
char *mapper_job_cpus(const struct policy *policy, hwloc_bitmap_t cpus);

/* Fills `cpus`, which has a NULL for each of `size` ranks, with sets for the caller to free. That
 * of a rank that is not bound stays NULL. Returns NULL or a problem. */
char *mapper_bind(const struct policy *policy, uint32_t size, hwloc_bitmap_t *cpus);

#endif
