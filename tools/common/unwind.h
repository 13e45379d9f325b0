/* Reading the call stacks of other processes, through elfutils' libdw. */
#ifndef COMMON_UNWIND_H
#define COMMON_UNWIND_H

#include <stddef.h>
#include <sys/types.h>

/* Each text is empty if it is not known. */
struct call_site {
    const char *function;
    const char *file;
    int line;
    const char *module;
};

/* A process, and what has been found of it. */
struct backtrace {
    pid_t pid;
    const struct call_site **sites; /* innermost first; the caller frees the array alone */
    size_t depth;
    const char *problem; /* why there are none */
};

/* Stops the main threads of all the processes, so that their stacks are of one instant, and leaves
 * each as it was. The sites last until symbols_forget. */
void unwind_all(struct backtrace *processes, size_t count);

#endif
