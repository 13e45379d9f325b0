/* What PMI tells a rank from its job's data. */
#ifndef SERVER_PMI_JOB_DATA_H
#define SERVER_PMI_JOB_DATA_H

#include "server/pmi/channel.h"

/* A number from the job's data, as it is for the channel's rank. */
int pmi_job_number(const struct pmi_channel *channel, const char *key, int otherwise);
int pmi_job_universe(const struct pmi_channel *channel);
/* Gives false unless the job was spawned. */
bool pmi_job_parent(const struct pmi_channel *channel, pmix_nspace_t parent);
/* What the server itself has to say under that key, borrowed, or NULL. */
const char *pmi_job_attribute(const struct pmi_channel *channel, const char *key);

/* Removes the file that PMI_hwloc_xmlfile names, if a rank has asked for that. */
void pmi_job_remove_topology(struct pmi_job *pmi);

#endif
