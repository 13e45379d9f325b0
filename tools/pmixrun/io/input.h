/* The ranks' standard input. */
#ifndef PMIXRUN_IO_INPUT_H
#define PMIXRUN_IO_INPUT_H

#include "host/upcall.h"
#include "job/job.h"

void serve_stdin(const struct upcall *call);

/* Returns the rank's end of its standard input, or -1 and errno. */
int input_open(struct rank *rank);
void input_close(struct rank *rank);
/* Starts to copy pmixrun's standard input to the job. */
void input_forward(const struct job *job);

#endif
