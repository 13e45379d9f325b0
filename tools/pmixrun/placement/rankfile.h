/* Open MPI's rank files. Problems are for the caller to free. */
#ifndef PMIXRUN_PLACEMENT_RANKFILE_H
#define PMIXRUN_PLACEMENT_RANKFILE_H

#include "placement/policy.h"

/* Lists the file's ranks in the policy. Returns NULL or a problem. */
char *rankfile_read(struct policy *policy, const char *path);
/* Adds to `cpus` what a slot list such as "1:0-2" names. A CPU is an object of `cpu_level`. Returns
 * NULL or a problem. */
char *rankfile_slot_cpus(const char *slots, enum level cpu_level, hwloc_bitmap_t cpus);

#endif
