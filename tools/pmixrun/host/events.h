/* The events that pmixrun raises. */
#ifndef PMIXRUN_HOST_EVENTS_H
#define PMIXRUN_HOST_EVENTS_H

#include "job/job.h"

/* Once every rank that is to stop for a debugger has, tools are told. */
void announce_ready(struct rank *rank, const char *breakpoint);
void announce_start(const struct job *job);
void announce_exit(const struct rank *rank);
void announce_failure(const struct rank *rank);
void announce_end(const struct job *job);

#endif
