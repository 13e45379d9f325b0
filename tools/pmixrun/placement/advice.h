/* The command that runs a job on several nodes. */
#ifndef PMIXRUN_PLACEMENT_ADVICE_H
#define PMIXRUN_PLACEMENT_ADVICE_H

#include "cli/spec.h"

/* For `size` ranks of a job from the command line, with `per_node` on each node, or 0 for any
 * number. The caller frees it. */
char *advice_command(const struct spec *spec, uint32_t size, uint64_t per_node);

#endif
