/* What a job that has run out of time is waiting for. */
#ifndef PMIXRUN_JOB_TIMEOUT_H
#define PMIXRUN_JOB_TIMEOUT_H

void report_waiting(void);

#endif
