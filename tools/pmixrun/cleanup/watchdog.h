/* Leaving nothing behind if pmixrun is killed. */
#ifndef PMIXRUN_CLEANUP_WATCHDOG_H
#define PMIXRUN_CLEANUP_WATCHDOG_H

#include "util.h"

/* Call it before there is a second thread. The watchdog ends by calling `last_duty`. */
void watchdog_start(char **argv, uint64_t unique, void (*last_duty)(void));
/* The folder and all in it are removed if pmixrun dies. */
void watchdog_guard(const char *folder);
/* Marks the calling process and its descendants as ours. Safe between vfork and exec. */
void watchdog_mark(void);
void watchdog_kill_marked(void);
void watchdog_dismiss(void);
void remove_tree(const char *path);

#endif
