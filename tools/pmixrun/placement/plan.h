/* Settles how many ranks a job has, and where they run. */
#ifndef PMIXRUN_PLACEMENT_PLAN_H
#define PMIXRUN_PLACEMENT_PLAN_H

#include "cli/spec.h"

/* Fills in the applications' sizes and spec->plan, beside `running` ranks of other jobs. On failure
 * it gives one line in `*problem`, for the caller to free. */
pmix_status_t plan_make(struct spec *spec, uint32_t running, char **problem);

#endif
