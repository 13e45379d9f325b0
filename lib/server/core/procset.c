#include "server/core/procset.h"

#include "server/core/access.h"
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

    return order ? order : (left->rank > right->rank) - (left->rank < right->rank);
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

bool procset_is_local(const struct procset *set)
{
    for (size_t i = 0; i < set->count; i++) {
        const struct job *job = jobs_find(set->procs[i].nspace);
        pmix_rank_t rank = set->procs[i].rank;

        if (!job || !job->registered ||
            (rank < PMIX_RANK_VALID ? job_place(job, rank) != PLACE_HERE
                                    : job_rank_count(job) != job->local_count))
            return false;
    }
    return true;
}

size_t procset_next_nspace(const struct procset *set, size_t index)
{
    size_t next = index + 1;

    while (next < set->count && compare_nspaces(&set->procs[index], &set->procs[next]) == 0)
        next++;
    return next;
}

static bool add(struct buf *procs, const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, rank);
    return buf_append(procs, &proc, sizeof proc);
}

static bool add_local_ranks(struct buf *procs, const struct job *job)
{
    uint32_t here = job->data ? job_this_node(job->data) : JOB_NONE;
    size_t cursor = 0;
    bool added = true;

    for (uint32_t i = 0; here != JOB_NONE && i < job_node_size(job->data, here) && added; i++)
        added = add(procs, job->name, job_node_rank(job->data, here, i));
    for (const struct local_client *client; added && (client = map_next(&job->clients, &cursor));)
        added = add(procs, job->name, client->rank);
    return added;
}

static bool means_this_node(pmix_rank_t rank)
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
        const struct job *job = jobs_find(proc->nspace);

        if (i > 0 && compare_procs(proc - 1, proc) == 0)
            continue;
        if (means_this_node(proc->rank) && !job)
            status = PMIX_ERR_NOT_FOUND;
        else if (means_this_node(proc->rank) ? !add_local_ranks(&procs, job)
                                             : !add(&procs, proc->nspace, proc->rank))
            status = PMIX_ERR_NOMEM;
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

/* Moves one namespace's processes, from `first` to before `end`, down to `*kept`. */
static pmix_status_t fold(pmix_proc_t *procs, size_t first, size_t end, size_t *kept)
{
    uint32_t size = jobs_size(procs[first].nspace);
    size_t start = *kept;
    bool whole = false;

    for (size_t i = first; i < end; i++) {
        pmix_rank_t rank = procs[i].rank;

        if (rank == PMIX_RANK_WILDCARD || rank == PMIX_RANK_UNDEF)
            whole = true;
        else if (rank >= (size ? size : PMIX_RANK_VALID))
            return PMIX_ERR_BAD_PARAM;
        if (*kept == start || procs[*kept - 1].rank != rank)
            memmove(&procs[(*kept)++], &procs[i], sizeof *procs);
    }
    if (whole || *kept - start == size) {
        procs[start].rank = PMIX_RANK_WILDCARD;
        *kept = start + 1;
    }
    return procs[start].nspace[0] ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM;
}

pmix_status_t procset_normalize(struct procset *set)
{
    pmix_status_t status = PMIX_SUCCESS;
    size_t kept = 0;

    procs_sort(set->procs, set->count);
    for (size_t i = 0; i < set->count; i++) {
        if (means_this_node(set->procs[i].rank)) {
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
    *set = (struct procset){count ? reallocarray(NULL, count, sizeof *procs) : NULL, 0};
    if (!set->procs)
        return count ? PMIX_ERR_NOMEM : PMIX_SUCCESS;
    memcpy(set->procs, procs, count * sizeof *procs);
    set->count = count;
    return procset_normalize(set);
}

struct procset request_take_procset(struct request *req)
{
    struct procs *listed = &req->args.collective.procs;
    struct procs procs = *listed;
    pmix_proc_t own_job;
    struct procset set;

    if (procs.count == 0) {
        PMIx_Load_procid(&own_job, req->peer->proc.nspace, PMIX_RANK_WILDCARD);
        procs = (struct procs){&own_job, 1};
    }
    arena_fail(&req->arena, procset_copy(&set, procs.items, procs.count));

    /* Open MPI lists every rank of a job, and each waiting rank would otherwise keep the list. */
    if (set.count > 0 && set.count < procs.count) {
        pmix_proc_t *fewer = realloc(set.procs, set.count * sizeof *fewer);

        if (fewer)
            set.procs = fewer;
    }
    arena_drop_procs(&req->arena, listed->items);
    *listed = (struct procs){0};
    if (!budget_charge(&req->budget, set.count * sizeof *set.procs))
        arena_fail(&req->arena, PMIX_ERR_OUT_OF_RESOURCE);
    return set;
}
