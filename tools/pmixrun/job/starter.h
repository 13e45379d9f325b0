/* Starting several processes at once. */
#ifndef PMIXRUN_JOB_STARTER_H
#define PMIXRUN_JOB_STARTER_H

#include "job/process.h"

enum {
    STARTERS = 4
};

/* Has starter number `index`, which must be idle, call process_start. */
void starter_begin(size_t index, struct process *process);
/* Returns once that starter is idle. */
void starter_await(size_t index);

#endif
