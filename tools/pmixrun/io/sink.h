/* pmixrun's standard output and error. */
#ifndef PMIXRUN_IO_SINK_H
#define PMIXRUN_IO_SINK_H

#include "util.h"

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

#endif
