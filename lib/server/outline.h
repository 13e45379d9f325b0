/* The jobs that are registered once every call so far has taken effect, with the little that a
 * launch must know of each before our thread has caught up. All under server.shared_lock. */
#ifndef SERVER_OUTLINE_H
#define SERVER_OUTLINE_H

#include "store/job.h"

struct outline {
    uint32_t size; /* 0 if unknown */
    bool spawned;
};

/* Adds or replaces the outline, from what job_build has made. */
pmix_status_t outline_set(const char *nspace, const struct buf *data);
bool outline_find(const char *nspace, struct outline *outline);
/* For a forked child, whose copy of the lock may be held for good. */
bool outline_find_unlocked(const char *nspace, struct outline *outline);
void outline_remove(const char *nspace);
void outlines_free(void);

#endif
