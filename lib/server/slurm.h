/* The work-arounds for Slurm, whose slurmstepd hosts one job: a step. */
#ifndef SERVER_SLURM_H
#define SERVER_SLURM_H

#include "server/quirks.h"

extern const struct quirks slurm_quirks;

/* Whether this is how Slurm names a step. For any thread, and a forked child. */
bool slurm_names_job(const char *nspace);

/* The names that fence.c and get.c still use. */
#define SLURM_FENCE_BROKEN NULL
#define slurm_fence_ended_short(set, other_nodes) false
#define slurm_needs_ring() false
#define slurm_refuses_fence(set) quirks_refuse_fence(set)
#define slurm_forbids_modex(proc) quirks_forbid_modex(proc)

#endif
