/* Finding the ranks and all that they have started. */
#ifndef PMIXRUN_CLEANUP_DESCENDANTS_H
#define PMIXRUN_CLEANUP_DESCENDANTS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct descendant {
    pid_t pid;
    pid_t group;
    char name[16];
    /* It may have threads that still run, but cannot be told from one that has ended. */
    bool zombie;
};

typedef void descendant_fn(const struct descendant *descendant, void *context);

/* Chooses the mark, and makes pmixrun the parent of its descendants' orphans. */
void descendants_init(uint64_t unique);
/* Marks the calling process and its descendants as ours. Safe between vfork and exec. */
void descendants_mark(void);
/* Takes the mark of any pmixrun off the calling process. */
void descendants_unmark(void);
/* One pass over all processes, which may miss one that is forked meanwhile. */
void descendants_visit(descendant_fn *visit, void *context);

#endif
