/* Sets of ranks, of any jobs. */
#ifndef PMIXCTL_RANK_SET_H
#define PMIXCTL_RANK_SET_H

#include <hwloc.h>
#include <pmix_common.h>

struct job_ranks {
    pmix_nspace_t job;
    hwloc_bitmap_t ranks;
};

/* All zeros is none. */
struct rank_set {
    struct job_ranks *items;
    size_t count;
};

/* Finds or adds the job. The bitmap stays the set's. */
hwloc_bitmap_t rank_set_obtain(struct rank_set *set, const char *job);
/* Adds a set as UVPMIX_QUERY_WAITING gives it, or none for NULL. `whole` has each job's ranks. */
void rank_set_add(struct rank_set *set, const pmix_value_t *value, const struct rank_set *whole);
void rank_set_subtract(struct rank_set *set, const struct rank_set *other);
bool rank_sets_equal(const struct rank_set *a, const struct rank_set *b);
/* The set in that query's form. The caller destructs it. */
pmix_info_t rank_set_describe(const char *key, const struct rank_set *set);
void rank_set_free(struct rank_set *set);

#endif
