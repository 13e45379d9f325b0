/* Many processes, held as runs of consecutive ranks that share their namespace's name. A job's
 * ranks in order cost one range, where an array of pmix_proc_t costs 260 bytes for each.
 *
 * The processes keep the order in which they were added, and each has an index. A special rank,
 * such as the wildcard, is a range of its own and counts as one process. */
#ifndef TYPES_PROC_RANGES_H
#define TYPES_PROC_RANGES_H

#include "base/map.h"

#include <pmix_common.h>

struct proc_range {
    const char *nspace; /* the same pointer in every range of a namespace */
    pmix_rank_t first;
    uint32_t count;
    size_t index; /* of its first process */
};

/* All zeros is empty. */
struct proc_ranges {
    struct proc_range *ranges;
    size_t range_count;
    size_t count; /* of processes */

    /* The rest is proc_ranges.c's. */
    size_t capacity;
    struct map nspaces; /* owns the names */
};

/* Appends a process, without looking whether it is there already. False if memory is short. */
bool proc_ranges_add(struct proc_ranges *procs, const char *nspace, pmix_rank_t rank);
/* Keeps only the first `count` processes. */
void proc_ranges_truncate(struct proc_ranges *procs, size_t count);
/* Takes out all of a namespace. Later processes get lower indices. */
void proc_ranges_remove_nspace(struct proc_ranges *procs, const char *nspace);
void proc_ranges_free(struct proc_ranges *procs);

/* The process with that index. Its name is padded with zeros. */
pmix_proc_t proc_ranges_at(const struct proc_ranges *procs, size_t index);
/* The index of the process, or `count` if it is not there. A wildcard matches only itself. */
size_t proc_ranges_find(const struct proc_ranges *procs, const char *nspace, pmix_rank_t rank);
/* Whether the process is there, itself or by its namespace's wildcard. */
bool proc_ranges_has(const struct proc_ranges *procs, const char *nspace, pmix_rank_t rank);
bool proc_ranges_has_nspace(const struct proc_ranges *procs, const char *nspace);
/* The bytes that it holds, for a budget. */
size_t proc_ranges_bytes(const struct proc_ranges *procs);

#endif
