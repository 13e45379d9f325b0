/* Process sets, as queries see them. */
#ifndef SERVER_NSPACE_PSET_H
#define SERVER_NSPACE_PSET_H

#include "server/query/answer.h"

answer_fn pset_count, pset_names, pset_membership, psets_of_proc;
/* Of the set that the qualifiers name, or else the first that the process was launched into. A
 * wildcard stands for the asker in its own job, and for rank 0 in another. */
answer_fn pset_members;

#endif
