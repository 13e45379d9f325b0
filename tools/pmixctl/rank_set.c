/* A set of ranks is a bitmap for each job. */
#include "rank_set.h"

#include "common/query.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static hwloc_bitmap_t ranks_of(const struct rank_set *set, const char *job)
{
    for (size_t i = 0; i < set->count; i++) {
        if (strcmp(set->items[i].job, job) == 0)
            return set->items[i].ranks;
    }
    return NULL;
}

hwloc_bitmap_t rank_set_obtain(struct rank_set *set, const char *job)
{
    if (ranks_of(set, job))
        return ranks_of(set, job);
    set->items = must(reallocarray(set->items, set->count + 1, sizeof *set->items));

    struct job_ranks *added = &set->items[set->count++];
    PMIx_Load_nspace(added->job, job);
    added->ranks = must(hwloc_bitmap_alloc());
    return added->ranks;
}

void rank_set_free(struct rank_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        hwloc_bitmap_free(set->items[i].ranks);
    free(set->items);
}

bool rank_sets_equal(const struct rank_set *a, const struct rank_set *b)
{
    for (size_t i = 0; i < a->count; i++) {
        hwloc_bitmap_t other = ranks_of(b, a->items[i].job);

        if (!other || !hwloc_bitmap_isequal(a->items[i].ranks, other))
            return false;
    }
    return a->count == b->count;
}

/* A node that has no rank of a job names it whole, as "*". */
void rank_set_add(struct rank_set *set, const pmix_value_t *value, const struct rank_set *whole)
{
    struct attributes listed = attributes_of(value);
    hwloc_bitmap_t more = must(hwloc_bitmap_alloc());

    for (size_t i = 0; i < listed.count; i++) {
        const char *job = listed.items[i].key;
        hwloc_bitmap_t ranks = rank_set_obtain(set, job);

        if (strcmp(attribute_text(listed, job), "*") != 0)
            hwloc_bitmap_list_sscanf(more, attribute_text(listed, job));
        else if (ranks_of(whole, job))
            hwloc_bitmap_copy(more, ranks_of(whole, job));
        else
            hwloc_bitmap_fill(more);
        hwloc_bitmap_or(ranks, ranks, more);
    }
    hwloc_bitmap_free(more);
}

void rank_set_subtract(struct rank_set *set, const struct rank_set *other)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct job_ranks *job = &set->items[i];
        hwloc_bitmap_t theirs = ranks_of(other, job->job);

        if (theirs)
            hwloc_bitmap_andnot(job->ranks, job->ranks, theirs);
    }
}

pmix_info_t rank_set_describe(const char *key, const struct rank_set *set)
{
    void *list = must(PMIx_Info_list_start());
    pmix_data_array_t array = {.type = PMIX_INFO};
    pmix_info_t info = {0};

    for (size_t i = 0; i < set->count; i++) {
        const struct job_ranks *job = &set->items[i];
        char *text = NULL;

        hwloc_bitmap_list_asprintf(&text, job->ranks);
        if (hwloc_bitmap_isfull(job->ranks))
            PMIx_Info_list_add(list, job->job, "*", PMIX_STRING);
        else if (!hwloc_bitmap_iszero(job->ranks))
            PMIx_Info_list_add(list, job->job, must(text), PMIX_STRING);
        free(text);
    }
    PMIx_Info_list_convert(list, &array);
    PMIx_Info_list_release(list);
    PMIx_Info_load(&info, key, &array, PMIX_DATA_ARRAY);
    PMIx_Data_array_destruct(&array);
    return info;
}
