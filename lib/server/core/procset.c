/* Putting lists of processes in the canonical form, and searching sets. */
#include "server/core/procset.h"

#include "server/core/job.h"

#include <stdlib.h>
#include <string.h>

static int compare_nspaces(const void *a, const void *b)
{
    return strcmp(a, b); /* a process starts with its namespace */
}

static int compare_procs(const void *a, const void *b)
{
    const pmix_proc_t *left = a;
    const pmix_proc_t *right = b;
    int order = compare_nspaces(a, b);

    if (order != 0)
        return order;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

bool proc_equals(const pmix_proc_t *proc, const pmix_proc_t *other)
{
    return proc->rank == other->rank && strcmp(proc->nspace, other->nspace) == 0;
}

void procs_free(struct procs procs)
{
    free((pmix_proc_t *)procs.items);
}

pmix_data_array_t procs_as_array(struct procs procs)
{
    return (pmix_data_array_t){PMIX_PROC, procs.count, (pmix_proc_t *)procs.items};
}

bool procset_equals(const struct procset *set, const struct procset *other)
{
    if (set->count != other->count)
        return false;
    for (size_t i = 0; i < set->count; i++) {
        if (!proc_equals(&set->procs[i], &other->procs[i]))
            return false;
    }
    return true;
}

bool procset_has_nspace(const struct procset *set, const char *nspace)
{
    return set->count &&
           bsearch(nspace, set->procs, set->count, sizeof *set->procs, compare_nspaces);
}

bool procset_has(const struct procset *set, const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t proc;

    if (set->count == 0)
        return false;
    PMIx_Load_procid(&proc, nspace, PMIX_RANK_WILDCARD);
    if (bsearch(&proc, set->procs, set->count, sizeof proc, compare_procs))
        return true;
    proc.rank = rank;
    return bsearch(&proc, set->procs, set->count, sizeof proc, compare_procs);
}

static bool is_local(const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (!job || !job->registered)
        return false;
    if (proc->rank < PMIX_RANK_VALID)
        return job_place(job, proc->rank) == PLACE_HERE;
    return job_rank_count(job) == job->local_count;
}

bool procs_are_local(struct procs procs)
{
    for (size_t i = 0; i < procs.count; i++) {
        if (!is_local(&procs.items[i]))
            return false;
    }
    return true;
}

bool procset_is_local(const struct procset *set)
{
    return procs_are_local((struct procs){set->procs, set->count});
}

size_t procset_next_nspace(const struct procset *set, size_t index)
{
    size_t next = index + 1;

    while (next < set->count && compare_nspaces(&set->procs[index], &set->procs[next]) == 0)
        next++;
    return next;
}

static pmix_status_t append(struct buf *procs, const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, rank);
    return buf_append(procs, &proc, sizeof proc) ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

/* The host may name them in the job's data, by registering them, or both. */
static pmix_status_t append_local_ranks(struct buf *procs, const char *nspace)
{
    const struct job *job = jobs_find(nspace);
    pmix_status_t status = PMIX_SUCCESS;
    size_t cursor = 0;

    if (!job)
        return PMIX_ERR_NOT_FOUND;
    if (job->data && job_this_node(job->data) != JOB_NONE) {
        uint32_t here = job_this_node(job->data);

        for (uint32_t i = 0; i < job_node_size(job->data, here) && status == PMIX_SUCCESS; i++)
            status = append(procs, nspace, job_node_rank(job->data, here, i));
    }
    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        if (status == PMIX_SUCCESS)
            status = append(procs, nspace, client->rank);
    }
    return status;
}

bool rank_means_this_node(pmix_rank_t rank)
{
    return rank == PMIX_RANK_LOCAL_PEERS || rank == PMIX_RANK_LOCAL_NODE;
}

/* Spells out each mention of a job's ranks on this node. The set is sorted, so repeats adjoin. */
static pmix_status_t expand_local(struct procset *set)
{
    struct buf procs = {0};
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < set->count && status == PMIX_SUCCESS; i++) {
        const pmix_proc_t *proc = &set->procs[i];

        if (i > 0 && compare_procs(proc - 1, proc) == 0)
            continue;
        if (rank_means_this_node(proc->rank))
            status = append_local_ranks(&procs, proc->nspace);
        else
            status = append(&procs, proc->nspace, proc->rank);
    }
    free(set->procs);
    *set = (struct procset){(pmix_proc_t *)procs.bytes, procs.size / sizeof *set->procs};
    return status;
}

void procs_sort(pmix_proc_t *procs, size_t count)
{
    if (count > 1)
        qsort(procs, count, sizeof *procs, compare_procs);
}

/* Moves one namespace's processes, from `first` to before `end`, down to `*kept`. Repeats are
 * dropped, and all of a job's ranks become its wildcard. */
static pmix_status_t fold(pmix_proc_t *procs, size_t first, size_t end, size_t *kept)
{
    uint32_t size = jobs_size(procs[first].nspace);
    pmix_rank_t bound = size ? size : PMIX_RANK_VALID;
    size_t start = *kept;
    bool whole = false;

    for (size_t i = first; i < end; i++) {
        pmix_rank_t rank = procs[i].rank;

        if (rank == PMIX_RANK_WILDCARD || rank == PMIX_RANK_UNDEF)
            whole = true;
        else if (rank >= bound)
            return PMIX_ERR_BAD_PARAM;
        if (*kept == start || procs[*kept - 1].rank != rank)
            memmove(&procs[(*kept)++], &procs[i], sizeof *procs);
    }
    if (whole || *kept - start == size) {
        procs[start].rank = PMIX_RANK_WILDCARD;
        *kept = start + 1;
    }
    if (procs[start].nspace[0] == '\0')
        return PMIX_ERR_BAD_PARAM;
    return PMIX_SUCCESS;
}

pmix_status_t procset_normalize(struct procset *set)
{
    pmix_status_t status = PMIX_SUCCESS;
    size_t kept = 0;

    procs_sort(set->procs, set->count);
    for (size_t i = 0; i < set->count; i++) {
        if (rank_means_this_node(set->procs[i].rank)) {
            status = expand_local(set);
            procs_sort(set->procs, set->count);
            break;
        }
    }
    for (size_t first = 0, end; first < set->count && status == PMIX_SUCCESS; first = end) {
        end = procset_next_nspace(set, first);
        status = fold(set->procs, first, end, &kept);
    }
    set->count = kept;
    return status;
}

pmix_status_t procset_copy(struct procset *set, const pmix_proc_t *procs, size_t count)
{
    *set = (struct procset){0};
    if (count == 0)
        return PMIX_SUCCESS;
    set->procs = reallocarray(NULL, count, sizeof *procs);
    if (!set->procs)
        return PMIX_ERR_NOMEM;
    memcpy(set->procs, procs, count * sizeof *procs);
    set->count = count;
    return procset_normalize(set);
}

static void shrink_to_fit(struct procset *set)
{
    pmix_proc_t *fewer = realloc(set->procs, set->count * sizeof *fewer);

    if (fewer)
        set->procs = fewer;
}

pmix_status_t procset_take_from_request(struct procset *set, struct request *req)
{
    struct procs *listed = &req->args.collective.procs;
    struct procs procs = *listed;
    pmix_proc_t own_job;

    if (procs.count == 0) {
        PMIx_Load_procid(&own_job, req->peer->proc.nspace, PMIX_RANK_WILDCARD);
        procs = (struct procs){&own_job, 1};
    }
    pmix_status_t status = procset_copy(set, procs.items, procs.count);

    /* Open MPI lists every rank of a job, and each waiting rank would otherwise keep the list. */
    if (set->count > 0 && set->count < procs.count)
        shrink_to_fit(set);
    arena_drop_procs(&req->arena, listed->items);
    *listed = (struct procs){0};

    if (status == PMIX_SUCCESS && !budget_charge(&req->budget, set->count * sizeof *set->procs)) {
        status = PMIX_ERR_OUT_OF_RESOURCE;
        request_refuse(req, status, "%s", shortage_reason(status));
    }
    if (status != PMIX_SUCCESS) {
        free(set->procs);
        *set = (struct procset){0};
    }
    return status;
}
