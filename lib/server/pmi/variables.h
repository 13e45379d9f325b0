/* The variables by which a program finds PMI. These take no lock, so a forked child may call them.
 */
#ifndef SERVER_PMI_VARIABLES_H
#define SERVER_PMI_VARIABLES_H

#include "server/nspace/job_summary.h"

pmix_status_t pmi_offer_descriptor(const pmix_proc_t *proc, struct job_summary job, int fd,
                                   char ***env);
pmix_status_t pmi_offer_port(const pmix_proc_t *proc, struct job_summary job, uint16_t port,
                             char ***env);

#endif
