/* What PMI adds to a job, from its first channel until the job is removed. */
#ifndef SERVER_PMI_JOB_H
#define SERVER_PMI_JOB_H

#include "pmi/mapping.h"
#include "server/pmi/channel.h"
#include "server/pmi/linger.h"

struct pmi_job {
    struct job *job;
    struct map channels; /* by rank */
    struct map ports;    /* likewise, if the host has asked for them */
    struct budget budget;
    struct kv_table preput;      /* from the spawn that made the job */
    struct kv_table attributes;  /* of this node */
    struct list attribute_waits; /* for those that are still to be put */
    struct pmi_linger linger;

    /* job_data.c's. */
    bool mapped;
    char mapping[PMI_MAPPING_BYTES]; /* empty if there is none */
    char *topology_path;
};

/* Finds or adds it. NULL if memory is short. */
struct pmi_job *pmi_job_obtain(struct job *job);
/* These two give NULL if there is none. */
struct pmi_job *pmi_job_find(const struct job *job);
struct pmi_channel *pmi_job_channel(const struct pmi_job *job, pmix_rank_t rank);
void pmi_job_close_port(struct pmi_job *job, pmix_rank_t rank);

#endif
