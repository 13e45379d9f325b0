#include "server/core/proc_list.h"

#include "base/limits.h"
#include "server/core/job.h"

#include <stdlib.h>
#include <string.h>

/* How many ranks the name stands for. 0 if that is not known. */
static size_t extent(const pmix_proc_t *proc)
{
    const struct job *job = proc->rank < PMIX_RANK_VALID ? NULL : jobs_find(proc->nspace);
    uint32_t here = job && job->data ? job_this_node(job->data) : JOB_NONE;

    if (proc->rank == PMIX_RANK_LOCAL_PEERS || proc->rank == PMIX_RANK_LOCAL_NODE)
        return here == JOB_NONE ? 0 : job_node_size(job->data, here);
    return proc->rank < PMIX_RANK_VALID ? 1 : jobs_size(proc->nspace);
}

static pmix_rank_t nth_rank(const pmix_proc_t *proc, uint32_t index)
{
    if (proc->rank != PMIX_RANK_LOCAL_PEERS && proc->rank != PMIX_RANK_LOCAL_NODE)
        return proc->rank < PMIX_RANK_VALID ? proc->rank : index;

    const struct segment *data = jobs_find(proc->nspace)->data;
    return job_node_rank(data, job_this_node(data), index);
}

static pmix_status_t make_room(struct proc_list *roll, const pmix_proc_t *procs, size_t count)
{
    size_t total = roll->count;

    for (size_t i = 0; i < count; i++) {
        if (extent(&procs[i]) == 0)
            return PMIX_ERR_NOT_FOUND;
        total += extent(&procs[i]);
        if (total > LIMIT_GROUP_MEMBERS)
            return PMIX_ERR_OUT_OF_RESOURCE;
    }

    size_t size = (total + 1) * (sizeof *roll->procs + sizeof *roll->states);
    if (size > roll->charged) {
        if (!budget_charge(roll->budget, size - roll->charged))
            return PMIX_ERR_OUT_OF_RESOURCE;
        roll->charged = size;
    }

    pmix_proc_t *longer = reallocarray(roll->procs, total + 1, sizeof *longer);
    if (longer)
        roll->procs = longer;
    unsigned char *states = longer ? realloc(roll->states, total + 1) : NULL;
    if (!states)
        return PMIX_ERR_NOMEM;
    roll->states = states;
    return PMIX_SUCCESS;
}

pmix_status_t proc_list_add(struct proc_list *roll, const pmix_proc_t *procs, size_t count,
                            unsigned char state)
{
    pmix_status_t status = make_room(roll, procs, count);
    struct map seen = {0};
    bool room = status == PMIX_SUCCESS;

    for (size_t i = 0; i < roll->count && room; i++)
        room = map_put(&seen, &roll->procs[i], sizeof *procs, roll);
    for (size_t i = 0; i < count && room; i++) {
        for (uint32_t n = 0, ranks = (uint32_t)extent(&procs[i]); n < ranks && room; n++) {
            pmix_proc_t *next = memset(&roll->procs[roll->count], 0, sizeof *next);

            PMIx_Load_procid(next, procs[i].nspace, nth_rank(&procs[i], n));
            if (map_get(&seen, next, sizeof *next))
                continue;
            room = map_put(&seen, next, sizeof *next, roll);
            roll->states[roll->count++] = state;
        }
    }
    map_free(&seen, NULL);
    return status == PMIX_SUCCESS && !room ? PMIX_ERR_NOMEM : status;
}

size_t proc_list_find(const struct proc_list *roll, const pmix_proc_t *proc)
{
    size_t index = 0;

    while (index < roll->count && (roll->procs[index].rank != proc->rank ||
                                   strcmp(roll->procs[index].nspace, proc->nspace) != 0))
        index++;
    return index;
}

size_t proc_list_count(const struct proc_list *roll, unsigned mask)
{
    size_t count = 0;

    for (size_t i = 0; i < roll->count; i++)
        count += (roll->states[i] & mask) != 0;
    return count;
}

pmix_status_t proc_list_select(const struct proc_list *roll, unsigned mask, struct procset *list)
{
    *list = (struct procset){calloc(proc_list_count(roll, mask) + 1, sizeof *list->procs), 0};
    for (size_t i = 0; list->procs && i < roll->count; i++) {
        if (roll->states[i] & mask)
            list->procs[list->count++] = roll->procs[i];
    }
    return list->procs ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

void proc_list_free(struct proc_list *roll)
{
    budget_refund(roll->budget, roll->charged);
    free(roll->procs);
    free(roll->states);
    *roll = (struct proc_list){0};
}
