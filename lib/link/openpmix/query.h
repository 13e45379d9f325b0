/* The keys of a query that the process cannot answer itself. */
#ifndef LINK_OPENPMIX_QUERY_H
#define LINK_OPENPMIX_QUERY_H

#include "link/openpmix/pending.h"

/* The first step of CMD_QUERY. */
pmix_status_t query_begin(struct pending_call *call);

#endif
