/* Reading ahead, for a rank that goes through its peers on this node. */
#ifndef LINK_OPENPMIX_AHEAD_H
#define LINK_OPENPMIX_AHEAD_H

#include "link/openpmix/jobs.h"

/* Call it just before asking for that rank's values. A failure costs only the head start. */
void ahead_of(struct openpmix_link *link, struct known_job *job, pmix_rank_t rank);

#endif
