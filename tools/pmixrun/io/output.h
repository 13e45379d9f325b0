/* The ranks' output. It flows from a stream for each rank and channel into sinks, and to the tools
 * that have pulled it. Each stage holds a bounded amount, and a full one stops the one before it.
 */
#ifndef PMIXRUN_IO_OUTPUT_H
#define PMIXRUN_IO_OUTPUT_H

#include "job/job.h"

/* Returns the rank's end of a new stream for STDOUT_FILENO or STDERR_FILENO, or -1 and errno. */
int output_open(const struct rank *rank, int fd);
/* Forwards what the rank has written so far, full sink or not. */
void output_catch_up(const struct rank *rank);
/* There is room again. */
void output_resume(void);
/* No writer is worth waiting for: each stream ends once it is empty. */
void output_finish(void);
bool output_closed(void);

#endif
