/* What follows when a rank ends, and when pmixrun itself is done. */
#ifndef PMIXRUN_JOB_SUPERVISOR_H
#define PMIXRUN_JOB_SUPERVISOR_H

#include "cli/options.h"
#include "job/job.h"

void supervisor_start(const struct options *options);
void supervisor_watch(struct job *job);
void supervisor_reap(void);
/* Seconds until the job is ended for taking too long, or -1 for never. */
int64_t supervisor_time_left(const struct job *job);
void rank_initialized(struct rank *rank);
void rank_aborted(struct rank *rank, int exit_code, const char *details);
void rank_lost(struct rank *rank);
/* Sends the signal, and SIGKILL if the rank is still there a little later. */
void rank_end(struct rank *rank, int signal);
/* Ends every job. The first status given is the one that pmixrun exits with. */
void supervisor_fail(int status);
void supervisor_interrupt(int signal);
bool supervisor_ending(void);
/* Runs the loop until all ranks and their output are done. Returns the exit status. */
int supervisor_run(void);

#endif
