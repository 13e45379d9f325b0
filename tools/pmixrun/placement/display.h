/* Shows where ranks run. */
#ifndef PMIXRUN_PLACEMENT_DISPLAY_H
#define PMIXRUN_PLACEMENT_DISPLAY_H

#include "job/job.h"

/* Both print to standard output, and are for a job that has a plan but has not started. */
void display_allocation(const struct spec *spec);
void display_map(const struct spec *spec);
/* One line on standard error, for a rank that has started. */
void display_binding(const struct rank *rank);

#endif
