/* Joining the OpenPMIx server that the environment names. */
#ifndef LINK_OPENPMIX_JOIN_H
#define LINK_OPENPMIX_JOIN_H

#include "link/choose.h"

bool openpmix_is_offered(const struct launch_environment *environment);
pmix_status_t openpmix_join(const struct launch_environment *environment,
                            struct link_admission *admission);

#endif
