/* Most fences are over one whole job, which takes a flag in that job and covers all its subsets.
 * Any other set is kept once, however often it fences. */
#include "server/modex/fence_history.h"

#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

struct past_fence {
    struct list node;
    struct procset set;
    pmix_proc_t procs[];
};

static struct map by_set;
static struct list by_age; /* oldest first */
static size_t proc_count;  /* of all sets */

static size_t bytes_of(const struct procset *set)
{
    return set->count * sizeof *set->procs;
}

static void drop(struct past_fence *fence)
{
    map_remove(&by_set, fence->procs, bytes_of(&fence->set));
    list_remove(&fence->node);
    proc_count -= fence->set.count;
    free(fence);
}

static bool keep(const struct procset *set)
{
    struct past_fence *fence = calloc(1, sizeof *fence + bytes_of(set));

    if (!fence)
        return false;
    memcpy(fence->procs, set->procs, bytes_of(set));
    fence->set = (struct procset){fence->procs, set->count};
    if (!map_put(&by_set, fence->procs, bytes_of(set), fence)) {
        free(fence);
        return false;
    }
    while (proc_count > 0 && proc_count + set->count > LIMIT_FENCED_PROCS)
        drop(LIST_FIRST_ITEM(&by_age, struct past_fence, node));
    list_append(&by_age, &fence->node);
    proc_count += set->count;
    return true;
}

bool fence_history_add(const struct procset *set)
{
    struct job *job = jobs_find(set->procs[0].nspace);

    if (job && procset_next_nspace(set, 0) == set->count) {
        if (job->fenced)
            return false;
        job->fenced = set->procs[0].rank == PMIX_RANK_WILDCARD;
        if (job->fenced)
            return true;
    }
    if (map_get(&by_set, set->procs, bytes_of(set)))
        return false;
    return keep(set);
}

bool fence_history_has(const pmix_proc_t *one, const pmix_proc_t *other)
{
    const struct job *job = jobs_find(one->nspace);

    if (job && job->fenced && strcmp(one->nspace, other->nspace) == 0)
        return true;

    struct list_walk walk = LIST_WALK(&by_age, struct past_fence, node);
    for (const struct past_fence *fence; (fence = list_walk_next(&walk));) {
        const struct procset *set = &fence->set;

        if (procset_has(set, one->nspace, one->rank) &&
            procset_has(set, other->nspace, other->rank))
            return true;
    }
    return false;
}

void fence_history_forget(const struct job *job)
{
    struct list_walk walk = LIST_WALK(&by_age, struct past_fence, node);

    for (struct past_fence *fence; (fence = list_walk_next(&walk));) {
        if (procset_has_nspace(&fence->set, job->name))
            drop(fence);
    }
}

void fence_history_free(void)
{
    map_free(&by_set, free);
    by_age = (struct list){0};
    proc_count = 0;
}
