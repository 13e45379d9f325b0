/* Ranks of several jobs as text, such as "0-3,7", with one info for each job. */
#ifndef SERVER_QUERY_RANK_LISTS_H
#define SERVER_QUERY_RANK_LISTS_H

#include "types/info_array.h"
#include "types/proc_ranges.h"

/* All zeros is empty. */
struct rank_lists {
    struct proc_ranges procs;
    bool lacks_memory;
};

/* Ranks must come sorted, by job and then by number. Repeats are dropped. */
void rank_lists_add(struct rank_lists *lists, const char *nspace, pmix_rank_t rank);
/* Consumes the lists, and adds them to `into` under the key, unless they are empty. */
void rank_lists_end(struct rank_lists *lists, struct info_array *into, const char *key);

#endif
