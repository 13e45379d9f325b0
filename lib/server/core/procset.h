/* A set of processes in its one canonical form, which is a collective's identity on every node:
 * sorted, each once, and a whole namespace as its wildcard. */
#ifndef SERVER_CORE_PROCSET_H
#define SERVER_CORE_PROCSET_H

#include "server/core/request.h"

struct procset {
    pmix_proc_t *procs; /* from malloc */
    size_t count;
};

/* Reads a list of processes; an empty one means the peer's namespace. The set is the caller's even
 * after a failure, which goes to `in.error`. */
struct procset request_get_procset(struct request *req);
/* Reads a list as it is, but for the names of groups. The request owns it. */
pmix_proc_t *request_get_procs(struct request *req, size_t *count);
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
