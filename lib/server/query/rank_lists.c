/* Writing out ranges of ranks. */
#include "server/query/rank_lists.h"

#include <string.h>

static bool repeats_last(const struct proc_ranges *procs, const char *nspace, pmix_rank_t rank)
{
    if (procs->range_count == 0)
        return false;

    const struct proc_range *last = &procs->ranges[procs->range_count - 1];
    return rank == last->first + (last->count - 1) && strcmp(nspace, last->nspace) == 0;
}

void rank_lists_add(struct rank_lists *lists, const char *nspace, pmix_rank_t rank)
{
    if (repeats_last(&lists->procs, nspace, rank))
        return;
    if (!proc_ranges_add(&lists->procs, nspace, rank))
        lists->lacks_memory = true;
}

static bool write_range(struct buf *text, const struct proc_range *range)
{
    if (text->size > 0 && !buf_printf(text, ","))
        return false;
    if (range->first >= PMIX_RANK_VALID)
        return buf_printf(text, "*");
    if (range->count == 1)
        return buf_printf(text, "%u", range->first);
    return buf_printf(text, "%u-%u", range->first, range->first + (range->count - 1));
}

/* Adds the job whose ranges begin at `first`, and returns where the next job's do. */
static size_t add_job(struct info_array *jobs, const struct proc_ranges *procs, size_t first)
{
    const char *nspace = procs->ranges[first].nspace;
    struct buf text = {0};
    size_t next = first;

    for (; next < procs->range_count && procs->ranges[next].nspace == nspace; next++) {
        if (!write_range(&text, &procs->ranges[next]))
            info_array_fail(jobs, PMIX_ERR_NOMEM);
    }
    info_array_add(jobs, nspace, text.bytes, PMIX_STRING);
    buf_free(&text);
    return next;
}

void rank_lists_end(struct rank_lists *lists, struct info_array *into, const char *key)
{
    struct info_array jobs = {0};

    for (size_t next = 0; next < lists->procs.range_count;)
        next = add_job(&jobs, &lists->procs, next);
    if (lists->procs.count > 0)
        info_array_nest(into, key, &jobs);
    if (lists->lacks_memory)
        info_array_fail(into, PMIX_ERR_NOMEM);
    proc_ranges_free(&lists->procs);
}
