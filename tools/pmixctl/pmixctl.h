/* pmixctl finds this machine's servers and their jobs (jobs.h), and runs one command (commands.h)
 * on those that the user has chosen (options.h). It looks as a read-only tool, and asks a host to
 * admit it only to act. This header has what all of them need: how the program reports, and ends.
 */
#ifndef PMIXCTL_PMIXCTL_H
#define PMIXCTL_PMIXCTL_H

#include "common/table.h"

#include <pmix_tool.h>
#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    EXIT_USAGE = 2
};

/* One line on standard error. A complaint also makes the exit status a failure. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void quit(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Exits, with a failure if there has been a complaint. */
_Noreturn void finish(void);

/* Prints the table as the whole of the output. */
void show_table(struct table *table);

#endif
