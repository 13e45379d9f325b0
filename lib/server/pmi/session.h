/* PMI for the many programs of a job's one task. */
#ifndef SERVER_PMI_SESSION_H
#define SERVER_PMI_SESSION_H

#include "server/core/job.h"

/* Listens for the programs of that job's one task, unless a job has that already. */
void pmi_sessions_open(const struct job *job);
/* The port that they are to use, or 0 for another job. For a forked child too. */
uint16_t pmi_sessions_port(const char *nspace);
void pmi_sessions_close(void);

#endif
