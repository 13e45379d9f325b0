/* The calls after which this process knows other jobs, or must read its peers' values anew. Each
 * function is the first step of its command. */
#ifndef LINK_OPENPMIX_COLLECTIVE_H
#define LINK_OPENPMIX_COLLECTIVE_H

#include "link/openpmix/pending.h"

pmix_status_t collective_fence(struct pending_call *call);
pmix_status_t collective_connect(struct pending_call *call);
pmix_status_t collective_disconnect(struct pending_call *call);
pmix_status_t collective_spawn(struct pending_call *call);

/* These processes have met. Forgets the values of their jobs, which it adds to the list. */
pmix_status_t collective_renew_jobs(struct pending_call *call, struct procs procs,
                                    struct job_refs *list);

#endif
