/* PMI-2's node attributes: one table for a job's local ranks, which needs no barrier. A get may
 * wait for a put, for as long as somebody is left who could make it. */
#ifndef SERVER_PMI_NODE_ATTRIBUTES_H
#define SERVER_PMI_NODE_ATTRIBUTES_H

#include "server/pmi/call.h"

pmi_handler_fn pmi_put_node;
pmi_handler_fn pmi_get_node;

/* Ends each wait whose attribute is there, or that nobody is left to put. */
void pmi_attribute_waits_review(struct pmi_job *job);
/* Ends them all, when the job is removed. */
void pmi_attribute_waits_fail(struct pmi_job *job);

#endif
