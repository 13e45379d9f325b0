/* Leaving nothing behind if pmixrun is killed. */
#ifndef PMIXRUN_CLEANUP_WATCHDOG_H
#define PMIXRUN_CLEANUP_WATCHDOG_H

#include "util.h"

/* Call it after descendants_init, and before there is a second thread. The watchdog ends by calling
 * `last_duty`. */
void watchdog_start(char **argv, void (*last_duty)(void));
/* The folder and all in it are removed if pmixrun dies. */
void watchdog_guard(const char *folder);
void watchdog_dismiss(void);

#endif
