/* pmixrun's event loop, from the first job's start to the last byte of output. */
#ifndef PMIXRUN_JOB_LOOP_H
#define PMIXRUN_JOB_LOOP_H

#include "cli/options.h"
#include "job/job.h"

void loop_init(const struct options *options);
/* Returns pmixrun's exit status. */
int loop_run(void);

/* Reaps every child that has ended. The supervisor hears of the ranks among them later. */
void loop_reap(void);
/* Ends every job by this signal, or by SIGKILL if it is not the first. */
void loop_interrupt(int signal);

/* False once all jobs have ended or are being ended. */
bool loop_takes_jobs(void);
/* Seconds until the job, which may be NULL, is ended for taking too long, or -1 for never. */
int64_t loop_time_left(const struct job *job);

#endif
