/* A true fence over a whole step of Slurm's. */
#ifndef SERVER_HOSTS_SLURM_FENCE_H
#define SERVER_HOSTS_SLURM_FENCE_H

#include "server/core/job.h"

/* The fence_nb of struct quirks. It frees `data`. */
pmix_status_t slurm_fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                             size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t cbfunc,
                             void *cbdata);
/* For the server's end. */
void slurm_fence_stop(void);

#endif
