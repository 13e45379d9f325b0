/* A proc list holds single processes in a chosen order, each once and each with a state. Groups
 * and invitations keep their members in one. */
#ifndef SERVER_CORE_PROC_LIST_H
#define SERVER_CORE_PROC_LIST_H

#include "server/core/procset.h"
#include "types/proc_ranges.h"

/* All zeros is empty. A state is one or more bits, so that a mask can select several. */
struct proc_list {
    struct proc_ranges procs;
    unsigned char *states; /* by the processes' indices */
    struct budget *budget; /* which pays for it, or NULL */
    size_t charged;
};

/* The mask that selects every process whose state is not 0. */
#define ANY_STATE (~0U)

/* Appends those that it lacks, with wildcards spelled out. PMIX_ERR_NOT_FOUND for a wildcard whose
 * job's size is not known. After a failure it has the processes that it had before. */
pmix_status_t proc_list_add(struct proc_list *list, struct procs procs, unsigned char state);
void proc_list_free(struct proc_list *list);

size_t proc_list_size(const struct proc_list *list);
pmix_proc_t proc_list_at(const struct proc_list *list, size_t index);
/* False if the process is not in it. */
bool proc_list_find(const struct proc_list *list, const pmix_proc_t *proc, size_t *index);
/* Whether some process has just that state. It is much faster than a count. */
bool proc_list_has_state(const struct proc_list *list, unsigned char state);
size_t proc_list_count(const struct proc_list *list, unsigned mask);
/* Those in the mask, in the list's order, for procs_free. Empty after a failure. */
pmix_status_t proc_list_select(const struct proc_list *list, unsigned mask, struct procs *selected);

#endif
