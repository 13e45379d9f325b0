/* Telling Slurm of ranks that went without finalizing, so that it ends the step. */
#ifndef SERVER_HOSTS_SLURM_LOSS_H
#define SERVER_HOSTS_SLURM_LOSS_H

#include "server/core/job.h"

/* The take_lost_rank of struct quirks. */
bool slurm_loss_take(const pmix_proc_t *proc);
/* For the server's end. It may wait for a second. */
void slurm_loss_stop(void);

#endif
