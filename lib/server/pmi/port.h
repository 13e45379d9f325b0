/* PMI on a loopback port, for a job of one task. */
#ifndef SERVER_PMI_PORT_H
#define SERVER_PMI_PORT_H

#include "server/core/job.h"

/* Listens for the programs of that job's one task, unless a port is open already. */
void pmi_port_open(const struct job *job);
/* The job's port, or 0 if it has none. For a forked child too. */
uint16_t pmi_port_of(const char *nspace);
void pmi_port_close(void);

#endif
