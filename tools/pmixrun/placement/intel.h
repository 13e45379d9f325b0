/* Intel MPI's pinning. */
#ifndef PMIXRUN_PLACEMENT_INTEL_H
#define PMIXRUN_PLACEMENT_INTEL_H

#include "placement/policy.h"

/* The values of I_MPI_PIN and the rest, or NULL for those that are not set. */
struct intel_pinning {
    const char *pin;
    const char *domain;
    const char *processor_list;
    const char *order;
    const char *omp_num_threads;
};

/* Says the same in the policy's terms. Returns NULL, or a problem for the caller to free. */
char *intel_pin(struct policy *policy, const struct intel_pinning *pinning);

#endif
