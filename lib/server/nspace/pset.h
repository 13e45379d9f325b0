/* Process sets, as queries see them. */
#ifndef SERVER_NSPACE_PSET_H
#define SERVER_NSPACE_PSET_H

#include "server/query/query.h"

answer_fn pset_count, pset_names, pset_membership, psets_of_proc;

#endif
