/* The link to a launcher that offers only PMI-1: Hydra, Flux, and Slurm's pmi2 plugin. */
#ifndef LINK_PMI_JOIN_H
#define LINK_PMI_JOIN_H

#include "link/choose.h"

/* Whether such a launcher has started this process, and no PMIx launcher since. */
bool pmi_link_is_offered(const struct launch_environment *environment);
pmix_status_t pmi_link_join(const struct launch_environment *environment,
                            struct link_admission *admission);

#endif
