/* Where output ends up: pmixrun's standard output and error, and files. */
#ifndef PMIXRUN_IO_SINK_H
#define PMIXRUN_IO_SINK_H

#include "io/style.h"
#include "util.h"

struct sink;

void sinks_open(enum verbosity wanted);
/* For STDOUT_FILENO or STDERR_FILENO. One sink serves both if they are the same file. */
struct sink *sink_for(int fd);
/* One sink serves all who give the same path. The file and its folders are made if need be, and it
 * is emptied the first time. NULL and errno on failure. */
struct sink *sink_open_file(const char *path);
/* The file is closed once all have released it, and all is written. */
void sink_release_file(struct sink *sink);

bool sink_is_terminal(const struct sink *sink);
bool sink_full(const struct sink *sink);
/* Starts each line with `prefix`, and ends a line that another source has left open. */
void sink_write(struct sink *sink, uint64_t source, const char *prefix, const char *bytes,
                size_t size);
bool sinks_idle(void);

/* One line of pmixrun's own on standard error, in order with the ranks' output. */
void say(const char *format, ...) PRINTF_LIKE(1);
/* The same, if the user wants to hear that much. */
void say_at(enum verbosity level, const char *format, ...) PRINTF_LIKE(2);

#endif
