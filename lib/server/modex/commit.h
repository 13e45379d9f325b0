/* What local ranks commit, on its way to the job's stack, which clients map. */
#ifndef SERVER_MODEX_COMMIT_H
#define SERVER_MODEX_COMMIT_H

#include "server/core/job.h"
#include "server/core/procset.h"

/* Brings the job's stack up to date with all that its local ranks have committed, and with the
 * records that are incoming. */
pmix_status_t modex_publish(struct job *job);
/* Whether a fence that collects nothing is to do that: clients may hold a record out of date, or
 * what is new is small, and likely to be asked for next. */
bool modex_is_due(const struct job *job);
/* modex_publish for each job of the set, and wakes the Gets that wait for any of them. */
pmix_status_t modex_publish_set(const struct procset *set);

#endif
