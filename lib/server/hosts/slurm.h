/* The work-arounds for Slurm, whose slurmstepd hosts one job: a step. */
#ifndef SERVER_HOSTS_SLURM_H
#define SERVER_HOSTS_SLURM_H

#include "server/core/quirks.h"

extern const struct quirks slurm_quirks;

/* Whether this is how Slurm names a step. For any thread, and a forked child. */
bool slurm_names_job(const char *nspace);

#endif
