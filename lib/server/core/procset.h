/* A set of processes in its one canonical form, which is a collective's identity on every node:
 * sorted, each once, and a whole namespace as its wildcard. */
#ifndef SERVER_CORE_PROCSET_H
#define SERVER_CORE_PROCSET_H

#include "server/core/request.h"

struct procset {
    pmix_proc_t *procs; /* from malloc */
    size_t count;
};

/* Takes the processes out of a collective's arguments; none means the peer's namespace. The set is
 * the caller's even after a failure, which goes to the request's arena. */
struct procset request_take_procset(struct request *req);
void procs_sort(pmix_proc_t *procs, size_t count);
/* Puts any list in that form. PMIX_ERR_BAD_PARAM for a rank that its job does not have. */
pmix_status_t procset_normalize(struct procset *set);
/* The same for a copy of the list, which is the caller's even after a failure. */
pmix_status_t procset_copy(struct procset *set, const pmix_proc_t *procs, size_t count);

bool procset_has(const struct procset *set, const char *nspace, pmix_rank_t rank);
/* Whether each process is known to be on this node. It takes any list. */
bool procset_is_local(const struct procset *set);
bool procset_has_nspace(const struct procset *set, const char *nspace);
/* The index of the first process after `index` that is in another namespace, or the count. */
size_t procset_next_nspace(const struct procset *set, size_t index);

#endif
