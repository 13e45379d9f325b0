#include "server/modex/basis.h"

#include "base/hash.h"
#include "base/limits.h"
#include "server/core/job.h"

#include <stdlib.h>

struct kept_basis {
    uint64_t fence; /* first, as its key */
    uint64_t name;
    uint64_t jobs; /* as jobs_stamp gave it */
    struct buf versions;
    struct list node;
};

static struct map by_fence;
static struct list by_age; /* oldest first */

/* It changes if a job of the set is removed, and its records with it. */
static uint64_t jobs_stamp(const struct procset *set)
{
    uint64_t stamp = 0;

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const struct job *job = jobs_find(set->procs[i].nspace);

        if (job)
            stamp = hash_mix(stamp, job->serial);
    }
    return stamp;
}

static void kept_basis_free(void *value)
{
    struct kept_basis *kept = value;

    list_remove(&kept->node);
    buf_free(&kept->versions);
    free(kept);
}

void basis_forget(uint64_t fence)
{
    struct kept_basis *kept = map_remove(&by_fence, &fence, sizeof fence);

    if (kept)
        kept_basis_free(kept);
}

void basis_forget_all(void)
{
    map_free(&by_fence, kept_basis_free);
}

struct basis basis_find(const struct procset *set, uint64_t fence)
{
    const struct kept_basis *kept = map_get(&by_fence, &fence, sizeof fence);

    if (!kept)
        return (struct basis){0};
    if (kept->jobs != jobs_stamp(set)) {
        basis_forget(fence);
        return (struct basis){0};
    }
    return (struct basis){kept->name, (const struct sent_version *)kept->versions.bytes,
                          kept->versions.size / sizeof(struct sent_version)};
}

void basis_advance(const struct procset *set, const struct blob_survey *survey,
                   struct buf *versions)
{
    uint64_t fence = survey->fence;

    if (basis_find(set, fence).name != survey->basis)
        return; /* it was lost during the round, and perhaps what the blobs left out too */

    struct kept_basis *kept = map_ensure(&by_fence, &fence, sizeof fence, sizeof *kept);
    if (!kept)
        return;
    kept->name = hash_mix(survey->basis, survey->collector_ids);
    if (kept->name == 0)
        kept->name = 1;
    kept->jobs = jobs_stamp(set);
    buf_free(&kept->versions);
    kept->versions = *versions;
    *versions = (struct buf){0};

    list_remove(&kept->node);
    list_append(&by_age, &kept->node);
    if (by_fence.count > LIMIT_REMEMBERED_SETS)
        basis_forget(LIST_FIRST_ITEM(&by_age, struct kept_basis, node)->fence);
}
