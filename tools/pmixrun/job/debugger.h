/* Ranks that run under an interactive debugger. */
#ifndef PMIXRUN_JOB_DEBUGGER_H
#define PMIXRUN_JOB_DEBUGGER_H

#include <stdbool.h>

/* Sends SIGINT to each such rank, and returns whether there was one. */
bool debuggers_interrupt(void);

#endif
