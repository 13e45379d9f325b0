/* Runs of ranks. Each namespace's name is stored once, so ranges compare names by their pointers.
 */
#include "types/proc_ranges.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const char *find_name(const struct proc_ranges *procs, const char *nspace)
{
    return map_get(&procs->nspaces, nspace, strlen(nspace));
}

static const char *obtain_name(struct proc_ranges *procs, const char *nspace)
{
    const char *known = find_name(procs, nspace);

    if (known)
        return known;

    char *copy = strdup(nspace);
    if (copy && map_put(&procs->nspaces, copy, strlen(copy), copy))
        return copy;
    free(copy);
    return NULL;
}

static bool continues(const struct proc_range *range, const char *nspace, pmix_rank_t rank)
{
    if (rank >= PMIX_RANK_VALID || rank <= range->first)
        return false;
    return rank - range->first == range->count && strcmp(range->nspace, nspace) == 0;
}

static bool make_room(struct proc_ranges *procs)
{
    if (procs->range_count < procs->capacity)
        return true;

    size_t capacity = 2 * procs->capacity + 1;
    struct proc_range *ranges = reallocarray(procs->ranges, capacity, sizeof *ranges);
    if (!ranges)
        return false;
    procs->ranges = ranges;
    procs->capacity = capacity;
    return true;
}

bool proc_ranges_add(struct proc_ranges *procs, const char *nspace, pmix_rank_t rank)
{
    if (procs->range_count > 0) {
        struct proc_range *last = &procs->ranges[procs->range_count - 1];

        if (continues(last, nspace, rank)) {
            last->count++;
            procs->count++;
            return true;
        }
    }

    const char *name = obtain_name(procs, nspace);
    if (!name || !make_room(procs))
        return false;
    procs->ranges[procs->range_count] = (struct proc_range){name, rank, 1, procs->count};
    procs->range_count++;
    procs->count++;
    return true;
}

void proc_ranges_truncate(struct proc_ranges *procs, size_t count)
{
    assert(count <= procs->count);
    procs->count = count;
    while (procs->range_count > 0) {
        struct proc_range *last = &procs->ranges[procs->range_count - 1];

        if (last->index < count) {
            last->count = (uint32_t)(count - last->index);
            return;
        }
        procs->range_count--;
    }
}

void proc_ranges_remove_nspace(struct proc_ranges *procs, const char *nspace)
{
    const char *name = find_name(procs, nspace);
    size_t kept = 0;

    procs->count = 0;
    for (size_t i = 0; i < procs->range_count; i++) {
        struct proc_range range = procs->ranges[i];

        if (range.nspace == name)
            continue;
        range.index = procs->count;
        procs->count += range.count;
        procs->ranges[kept++] = range;
    }
    procs->range_count = kept;
}

void proc_ranges_free(struct proc_ranges *procs)
{
    map_free(&procs->nspaces, free);
    free(procs->ranges);
    *procs = (struct proc_ranges){0};
}

static int compare_index(const void *key, const void *item)
{
    size_t index = *(const size_t *)key;
    const struct proc_range *range = item;

    if (index < range->index)
        return -1;
    if (index >= range->index + range->count)
        return 1;
    return 0;
}

pmix_proc_t proc_ranges_at(const struct proc_ranges *procs, size_t index)
{
    pmix_proc_t proc = {0};

    assert(index < procs->count);
    const struct proc_range *range =
        bsearch(&index, procs->ranges, procs->range_count, sizeof *range, compare_index);
    memcpy(proc.nspace, range->nspace, strnlen(range->nspace, PMIX_MAX_NSLEN));
    proc.rank = range->first + (pmix_rank_t)(index - range->index);
    return proc;
}

size_t proc_ranges_find(const struct proc_ranges *procs, const char *nspace, pmix_rank_t rank)
{
    const char *name = find_name(procs, nspace);

    for (size_t i = 0; name && i < procs->range_count; i++) {
        const struct proc_range *range = &procs->ranges[i];

        if (range->nspace == name && rank >= range->first && rank - range->first < range->count)
            return range->index + (rank - range->first);
    }
    return procs->count;
}

bool proc_ranges_has(const struct proc_ranges *procs, const char *nspace, pmix_rank_t rank)
{
    if (proc_ranges_find(procs, nspace, rank) < procs->count)
        return true;
    return proc_ranges_find(procs, nspace, PMIX_RANK_WILDCARD) < procs->count;
}

/* A name stays stored when its ranges have gone, so it proves nothing by itself. */
bool proc_ranges_has_nspace(const struct proc_ranges *procs, const char *nspace)
{
    const char *name = find_name(procs, nspace);

    for (size_t i = 0; name && i < procs->range_count; i++) {
        if (procs->ranges[i].nspace == name)
            return true;
    }
    return false;
}

size_t proc_ranges_bytes(const struct proc_ranges *procs)
{
    size_t ranges = procs->capacity * sizeof *procs->ranges;
    size_t names = procs->nspaces.count * sizeof(pmix_nspace_t);
    size_t slots = procs->nspaces.capacity * sizeof *procs->nspaces.slots;

    return ranges + names + slots;
}
