/* Killing what the ranks have left running. */
#ifndef PMIXRUN_CLEANUP_LEFTOVERS_H
#define PMIXRUN_CLEANUP_LEFTOVERS_H

#include <stdbool.h>

/* Returns whether any was running. It may have forked meanwhile, so that calls for another round.
 */
bool leftovers_kill(void);
/* One line on those that have been killed, if there are any. */
void leftovers_report(void);

#endif
