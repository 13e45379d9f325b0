/* The link of a process that no launcher has started, and which is so a job of its own. */
#ifndef LINK_SINGLETON_H
#define LINK_SINGLETON_H

#include "link/choose.h"

bool singleton_is_offered(const struct launch_environment *environment);
pmix_status_t singleton_join(const struct launch_environment *environment,
                             struct link_admission *admission);

#endif
