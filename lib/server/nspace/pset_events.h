/* The events that tell processes when a process set begins and ends. */
#ifndef SERVER_NSPACE_PSET_EVENTS_H
#define SERVER_NSPACE_PSET_EVENTS_H

#include "server/core/job.h"

struct pset {
    char *name;
    pmix_data_array_t members; /* as the host gave them */
};

/* For a set that the host has defined or deleted. */
void pset_announce(pmix_status_t code, struct pset *pset);
/* For a set that a job's data names. Each user hears of a name once, until that set has ended. */
void pset_announce_launched(const struct job *job, char *name);

/* Each of these announces the end of the sets that no job of that user is left in. */
void pset_events_job_ended(struct job *job);
void pset_events_client_gone(struct local_client *client);
void pset_events_free(void);

#endif
