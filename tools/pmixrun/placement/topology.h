/* The machine's topology, and each rank's CPUs. */
#ifndef PMIXRUN_PLACEMENT_TOPOLOGY_H
#define PMIXRUN_PLACEMENT_TOPOLOGY_H

#include "job/job.h"

/* Call it before there is a second thread. */
void topology_open(void);
void topology_close(void);
const char *topology_xml(void);
/* Both count only what pmixrun itself may run on. The first needs no discovery. */
uint32_t topology_cpus(void);
uint32_t topology_count(enum binding level);
/* Chooses each rank's CPUs, or says why not. */
pmix_status_t topology_bind(struct job *job);
void topology_report(const struct rank *rank);

#endif
