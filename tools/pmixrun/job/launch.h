/* Starting a job. */
#ifndef PMIXRUN_JOB_LAUNCH_H
#define PMIXRUN_JOB_LAUNCH_H

#include "job/job.h"

/* Consumes the spec. On failure it has said why, and no process is left. */
pmix_status_t launch(struct spec *spec, struct job **launched);

#endif
