/* Who has been through a fence with whom. A Get stops waiting for the first commit of such a rank.
 */
#ifndef SERVER_MODEX_FENCE_HISTORY_H
#define SERVER_MODEX_FENCE_HISTORY_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* Notes a fence that has succeeded, and copies the set. Returns whether that told anything new. */
bool fence_history_add(const struct procset *set);
/* Whether one fence has had both processes. They may be the same one. */
bool fence_history_has(const pmix_proc_t *one, const pmix_proc_t *other);
/* Drops the fences of a job that is being removed, since its name may be used again. */
void fence_history_forget(const struct job *job);
void fence_history_free(void);

#endif
