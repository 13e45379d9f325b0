/* A roll is a list of single processes in a chosen order, each with a state. */
#ifndef SERVER_CORE_PROC_LIST_H
#define SERVER_CORE_PROC_LIST_H

#include "server/core/procset.h"

/* All zeros is empty. A state is one or more bits, so that a mask can select several. */
struct proc_list {
    pmix_proc_t *procs;
    unsigned char *states;
    size_t count;
    struct budget *budget; /* which pays for it, or NULL */
    size_t charged;
};

/* Appends those that it lacks, with wildcards spelled out. PMIX_ERR_NOT_FOUND for a wildcard whose
 * job's size is not known. */
pmix_status_t proc_list_add(struct proc_list *roll, const pmix_proc_t *procs, size_t count,
                            unsigned char state);
/* The process's index, or the count. */
size_t proc_list_find(const struct proc_list *roll, const pmix_proc_t *proc);
size_t proc_list_count(const struct proc_list *roll, unsigned mask);
/* Those in the mask, in the roll's order. The list is the caller's even after a failure. */
pmix_status_t proc_list_select(const struct proc_list *roll, unsigned mask, struct procset *list);
void proc_list_free(struct proc_list *roll);

#endif
