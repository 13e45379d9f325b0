/* The ranks' standard streams. Output flows from a stream for each rank and channel into
 * pmixrun's two sinks and to the tools that have pulled it. Each stage holds a bounded amount, and
 * a full one stops the one before it. */
#ifndef PMIXRUN_IO_H
#define PMIXRUN_IO_H

#include "job/job.h"

/* sink.c */

struct sink;

void sinks_open(void);
/* For STDOUT_FILENO or STDERR_FILENO. One sink serves both if they are the same file. */
struct sink *sink_for(int fd);
bool sink_is_terminal(const struct sink *sink);
bool sink_full(const struct sink *sink);
/* Starts each line with `prefix`, and ends a line that another source has left open. */
void sink_write(struct sink *sink, uint64_t source, const char *prefix, const char *bytes,
                size_t size);
bool sinks_idle(void);
/* One line of pmixrun's own on standard error, in order with the ranks' output. */
void say(const char *format, ...) PRINTF_LIKE(1);

/* output.c */

/* Returns the rank's end of a new stream for STDOUT_FILENO or STDERR_FILENO, or -1 and errno. */
int output_open(const struct rank *rank, int fd);
/* Forwards what the rank has written so far, full sink or not. */
void output_catch_up(const struct rank *rank);
/* There is room again. */
void output_resume(void);
/* No writer is worth waiting for: each stream ends once it is empty. */
void output_finish(void);
bool output_closed(void);

/* input.c */

/* Returns the rank's end of its standard input, or -1 and errno. */
int input_open(struct rank *rank);
void input_close(struct rank *rank);
/* Starts to copy pmixrun's standard input to the job. */
void input_forward(const struct job *job);

/* tools.c */

/* Gives output to the tools that pulled it, or `always` to the library. No bytes mean the
 * stream's end. Returns true if a tool takes it in place of pmixrun's own output. */
bool tools_deliver(const pmix_proc_t *source, pmix_iof_channel_t channel, const char *bytes,
                   size_t size, bool always);
bool tools_full(void);
bool tools_idle(void);

#endif
