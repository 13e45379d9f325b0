/* Commit, Fence and Get over PMI-1's keys. */
#ifndef LINK_PMI_VALUES_H
#define LINK_PMI_VALUES_H

#include "link/pmi/state.h"

pmi_step_fn pmi_link_commit, pmi_link_fence, pmi_link_get, pmi_link_jobs;

/* Whether the call's first step is sure to be its last. */
bool pmi_link_can_answer(const struct pmi_link *pmi, const struct pmi_link_call *call);
/* The job as the link has it now, kept alive by the reply. A failure goes to the reply's arena. */
struct job_refs pmi_link_job_refs(const struct pmi_link *pmi, struct link_reply *reply);
void pmi_link_forget_values(struct pmi_link *pmi);

#endif
