/* Every work-around that only Slurm gets. Its namespaces tell it from other hosts. */
#ifndef SERVER_SLURM_H
#define SERVER_SLURM_H

#include "server/procset.h"

#define SLURM_FENCE_BROKEN                                                                         \
    "Slurm ended a fence before all nodes had entered it: unset SLURM_PMIX_FENCE and "             \
    "SLURM_PMIX_DIRECT_CONN, or set TreeWidth below the job's number of nodes"

/* For any thread, and a forked child. */
bool slurm_owns(const char *nspace);

/* Across nodes Slurm can fence only a whole step; anything else hangs. Gives the reason, or NULL.
 */
const char *slurm_refuses_fence(const struct procset *set);

/* On fewer nodes than TreeWidth, Slurm's tree fence succeeds without waiting for other nodes. Its
 * ring, which PMIX_COLLECT_DATA selects even if false, is sound but takes a hop for each node. So a
 * barrier tries the tree, and once blobs have been missing, all later ones take the ring. */
bool slurm_fence_ended_short(const struct procset *set, size_t other_nodes);
bool slurm_needs_ring(void);

/* A direct modex for anything but a real rank of the step crashes slurmstepd. */
bool slurm_forbids_modex(const pmix_proc_t *proc);

#endif
