/* The queries by which a tool looks into the server. <uvpmix.h> gives the shape of each answer. */
#ifndef SERVER_QUERY_INSPECT_H
#define SERVER_QUERY_INSPECT_H

#include "server/query/query.h"

answer_fn inspect_jobs, inspect_ranks, inspect_waiting, inspect_uri, inspect_attributes;

#endif
