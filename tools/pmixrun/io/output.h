/* The ranks' output. It flows from a stream for each rank and channel into sinks, and to the tools
 * that have pulled it. Each stage holds a bounded amount, and a full one stops the one before it.
 */
#ifndef PMIXRUN_IO_OUTPUT_H
#define PMIXRUN_IO_OUTPUT_H

#include "job/job.h"

/* Returns the rank's end of a new stream for STDOUT_FILENO or STDERR_FILENO. On failure it returns
 * -1 and errno, which is ECANCELED if it has said why. */
int output_open(struct rank *rank, int fd);
/* Forwards what the rank has written so far, full sink or not. */
void output_catch_up(struct rank *rank);
/* The rank is done. Its streams stay until they are empty and nobody holds the other end. */
void output_detach(struct rank *rank);
/* How many streams are open. */
size_t output_stream_count(void);
/* Frees descriptors at the cost of memory: reads the streams of ranks that have been reaped, full
 * sink or not. */
void output_reclaim(void);
/* There is room again. */
void output_resume(void);
/* No writer is worth waiting for: each stream ends once it is empty. */
void output_finish(void);
bool output_closed(void);

#endif
