/* pmixrun's own standard input. */
#ifndef PMIXRUN_IO_STDIN_H
#define PMIXRUN_IO_STDIN_H

#include "job/job.h"

/* Starts to copy it to the ranks that the job's spec names. */
void input_forward(const struct job *job);

#endif
