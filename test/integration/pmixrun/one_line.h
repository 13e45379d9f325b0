/* How pmixrun refuses a job: with one line, and nothing started. */
#ifndef PMIXRUN_ONE_LINE_H
#define PMIXRUN_ONE_LINE_H

#include "support/command.h"

static inline void check_one_line(const struct command *command, int status, const char *part)
{
    CHECK_CONTAINS(command->err, part);
    CHECK_EQ(command->status, status);
    CHECK_EQ(occurrences(command->err, "\n"), 1);
    CHECK_STR(command->out, "");
}

#endif
