/* A set of processes in its one canonical form, which is a collective's identity on every node:
 * sorted, each once, and a whole namespace as its wildcard. It is an array, since that is what the
 * host's upcalls take. What is kept for long is a `struct proc_ranges`.
 *
 * A list in any other order is a `struct procs`. */
#ifndef SERVER_CORE_PROCSET_H
#define SERVER_CORE_PROCSET_H

#include "server/core/request.h"

struct procset {
    pmix_proc_t *procs; /* from malloc */
    size_t count;
};

/* Puts any list in that form. PMIX_ERR_BAD_PARAM for a rank that its job does not have. */
pmix_status_t procset_normalize(struct procset *set);
/* The same for a copy of the list, which is the caller's even after a failure. */
pmix_status_t procset_copy(struct procset *set, const pmix_proc_t *procs, size_t count);
/* Takes the processes out of a collective's arguments; none means the peer's namespace. The set is
 * the caller's, and is empty after a failure. */
pmix_status_t procset_take_from_request(struct procset *set, struct request *req);

bool procset_has(const struct procset *set, const char *nspace, pmix_rank_t rank);
bool procset_has_nspace(const struct procset *set, const char *nspace);
bool procset_equals(const struct procset *set, const struct procset *other);
/* Whether each process is known to be on this node. */
bool procset_is_local(const struct procset *set);
/* The index of the first process after `index` that is in another namespace, or the count. */
size_t procset_next_nspace(const struct procset *set, size_t index);

/* Lists in any order. */

void procs_sort(pmix_proc_t *procs, size_t count);
bool procs_are_local(struct procs procs);
/* For a list from malloc. */
void procs_free(struct procs procs);
/* The same processes, borrowed, as an info's value takes them. */
pmix_data_array_t procs_as_array(struct procs procs);

/* Unlike PMIx_Check_procid, this takes a wildcard to match only itself. */
bool proc_equals(const pmix_proc_t *proc, const pmix_proc_t *other);
/* Whether it stands for a job's ranks on this node. */
bool rank_means_this_node(pmix_rank_t rank);

#endif
