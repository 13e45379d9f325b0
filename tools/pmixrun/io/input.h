/* The ranks' standard input. */
#ifndef PMIXRUN_IO_INPUT_H
#define PMIXRUN_IO_INPUT_H

#include "host/upcall.h"
#include "job/job.h"

/* Returns the rank's end of its standard input, or -1 and errno. */
int input_open(struct rank *rank);
/* Drops what the rank has not been given yet. It need not be open. */
void input_close(struct rank *rank);
/* Pushes the payload to the targets. An empty one ends their input. */
void serve_stdin(const struct upcall *call);

#endif
