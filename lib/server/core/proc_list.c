/* Filling a proc list from the names that users give, and reading it by state. */
#include "server/core/proc_list.h"

#include "base/limits.h"
#include "server/core/job.h"

#include <stdlib.h>
#include <string.h>

/* How many ranks the name stands for. 0 if that is not known. */
static uint32_t count_ranks(const pmix_proc_t *name)
{
    if (name->rank < PMIX_RANK_VALID)
        return 1;
    if (!rank_means_this_node(name->rank))
        return jobs_size(name->nspace);

    const struct job *job = jobs_find(name->nspace);
    if (!job || !job->data || job_this_node(job->data) == JOB_NONE)
        return 0;
    return job_node_size(job->data, job_this_node(job->data));
}

static pmix_rank_t nth_rank(const pmix_proc_t *name, uint32_t n)
{
    if (name->rank < PMIX_RANK_VALID)
        return name->rank;
    if (!rank_means_this_node(name->rank))
        return n;

    const struct segment *data = jobs_find(name->nspace)->data;
    return job_node_rank(data, job_this_node(data), n);
}

/* Adds to `total` how many ranks the names stand for. */
static pmix_status_t count_all(struct procs names, size_t *total)
{
    for (size_t i = 0; i < names.count; i++) {
        uint32_t ranks = count_ranks(&names.items[i]);

        if (ranks == 0)
            return PMIX_ERR_NOT_FOUND;
        *total += ranks;
        if (*total > LIMIT_GROUP_MEMBERS)
            return PMIX_ERR_OUT_OF_RESOURCE;
    }
    return PMIX_SUCCESS;
}

/* The processes met so far, by which repeats are found in linear time. */
struct seen {
    struct map map;
    pmix_proc_t *keys; /* the map's, with room for all */
};

static bool remember(struct seen *seen, const pmix_proc_t *proc)
{
    pmix_proc_t *key = &seen->keys[seen->map.count];

    *key = *proc;
    return map_put(&seen->map, key, sizeof *key, key);
}

/* False if memory is short. */
static bool append_new(struct proc_list *list, struct seen *seen, const pmix_proc_t *name,
                       unsigned char state)
{
    uint32_t ranks = count_ranks(name);

    for (uint32_t n = 0; n < ranks; n++) {
        pmix_proc_t proc = {0};

        PMIx_Load_procid(&proc, name->nspace, nth_rank(name, n));
        if (map_get(&seen->map, &proc, sizeof proc))
            continue;
        list->states[list->procs.count] = state;
        if (!remember(seen, &proc) || !proc_ranges_add(&list->procs, proc.nspace, proc.rank))
            return false;
    }
    return true;
}

/* `total` is the most processes that the list can come to have. */
static pmix_status_t append_all(struct proc_list *list, struct procs names, unsigned char state,
                                size_t total)
{
    unsigned char *states = realloc(list->states, total + 1);

    if (!states)
        return PMIX_ERR_NOMEM;
    list->states = states;

    struct seen seen = {.keys = reallocarray(NULL, total + 1, sizeof *seen.keys)};
    bool has_room = seen.keys != NULL;
    for (size_t i = 0; has_room && i < list->procs.count; i++) {
        pmix_proc_t known = proc_list_at(list, i);

        has_room = remember(&seen, &known);
    }
    for (size_t i = 0; has_room && i < names.count; i++)
        has_room = append_new(list, &seen, &names.items[i], state);
    map_free(&seen.map, NULL);
    free(seen.keys);
    return has_room ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

static pmix_status_t charge_up_to(struct proc_list *list, size_t bytes)
{
    if (bytes <= list->charged)
        return PMIX_SUCCESS;
    if (!budget_charge(list->budget, bytes - list->charged))
        return PMIX_ERR_OUT_OF_RESOURCE;
    list->charged = bytes;
    return PMIX_SUCCESS;
}

pmix_status_t proc_list_add(struct proc_list *list, struct procs procs, unsigned char state)
{
    size_t known = list->procs.count;
    size_t total = known;
    pmix_status_t status = count_all(procs, &total);

    /* Events and replies spell the list out again, so the budget must bear that form. */
    if (status == PMIX_SUCCESS)
        status = charge_up_to(list, (total + 1) * (sizeof(pmix_proc_t) + sizeof *list->states));
    if (status == PMIX_SUCCESS)
        status = append_all(list, procs, state, total);
    if (status != PMIX_SUCCESS)
        proc_ranges_truncate(&list->procs, known);
    return status;
}

void proc_list_free(struct proc_list *list)
{
    budget_refund(list->budget, list->charged);
    proc_ranges_free(&list->procs);
    free(list->states);
    *list = (struct proc_list){0};
}

size_t proc_list_size(const struct proc_list *list)
{
    return list->procs.count;
}

pmix_proc_t proc_list_at(const struct proc_list *list, size_t index)
{
    return proc_ranges_at(&list->procs, index);
}

bool proc_list_find(const struct proc_list *list, const pmix_proc_t *proc, size_t *index)
{
    *index = proc_ranges_find(&list->procs, proc->nspace, proc->rank);
    return *index < list->procs.count;
}

bool proc_list_has_state(const struct proc_list *list, unsigned char state)
{
    return list->procs.count > 0 && memchr(list->states, state, list->procs.count);
}

size_t proc_list_count(const struct proc_list *list, unsigned mask)
{
    size_t count = 0;

    for (size_t i = 0; i < list->procs.count; i++) {
        if (list->states[i] & mask)
            count++;
    }
    return count;
}

pmix_status_t proc_list_select(const struct proc_list *list, unsigned mask, struct procs *selected)
{
    pmix_proc_t *procs = calloc(proc_list_count(list, mask) + 1, sizeof *procs);

    *selected = (struct procs){procs, 0};
    if (!procs)
        return PMIX_ERR_NOMEM;
    for (size_t i = 0; i < list->procs.count; i++) {
        if (list->states[i] & mask)
            procs[selected->count++] = proc_list_at(list, i);
    }
    return PMIX_SUCCESS;
}
