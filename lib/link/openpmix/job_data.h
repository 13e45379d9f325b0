/* Fetching a job's data whole, and making a segment of it. */
#ifndef LINK_OPENPMIX_JOB_DATA_H
#define LINK_OPENPMIX_JOB_DATA_H

#include "link/openpmix/jobs.h"

/* Reads KVAL... to the end, as the data of that job. */
pmix_status_t job_data_read(struct openpmix_link *link, const char *name,
                            struct openpmix_reader *in);
/* Asks for it, and goes on with `resume` if it comes. With GET_IMMEDIATE among the flags, the
 * server does not ask its host. */
pmix_status_t job_data_fetch(struct pending_call *call, const char *name, uint64_t flags,
                             step_fn *resume);

/* The first step of CMD_JOBS. */
pmix_status_t job_data_list(struct pending_call *call);

#endif
