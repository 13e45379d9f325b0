/* Resolve_peers and Resolve_nodes, from the maps in the jobs' data. */
#include "client/core/call.h"
#include "client/data/cache.h"

#include <stdlib.h>
#include <string.h>

typedef bool visit_fn(void *context, const char *nspace, const struct segment *job);

static pmix_status_t visit_servers_jobs(const char *nspace, visit_fn *visit, void *context)
{
    struct link_request request = {.command = CMD_JOBS, .args.jobs.nspace = nspace};
    struct link_reply reply;
    pmix_status_t status = client_wait(&request, &reply);
    struct job_refs jobs = reply.results.jobs;

    if (status == PMIX_SUCCESS && *nspace && jobs.count == 0)
        status = PMIX_ERR_NOT_FOUND;
    for (size_t i = 0; i < jobs.count && status == PMIX_SUCCESS; i++) {
        const struct segment *data = jobs.items[i].data.segment;

        if (!data || !job_segment_valid(data))
            status = PMIX_ERR_UNPACK_FAILURE;
        else if (!visit(context, jobs.items[i].nspace, data))
            status = PMIX_ERR_NOMEM;
    }
    link_reply_free(&reply);
    return status;
}

static bool is_own_job_at_hand(const char *nspace)
{
    if (self.role != ROLE_CLIENT || strcmp(nspace, self.proc.nspace) != 0)
        return false;

    struct segment *job = cache_job_data(nspace);
    bool is_at_hand = job != NULL;
    segment_unref(job);
    return is_at_hand;
}

/* Visits one job or, with no name, all that the server knows. A visit fails for lack of memory. */
static pmix_status_t visit_jobs(const char *nspace, visit_fn *visit, void *context)
{
    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!nspace)
        nspace = "";
    if (strnlen(nspace, PMIX_MAX_NSLEN + 1) > PMIX_MAX_NSLEN)
        return PMIX_ERR_BAD_PARAM;

    bool can_ask = !self_link_lacks(LINK_FETCHES);
    if (!*nspace && !can_ask)
        nspace = self.proc.nspace;

    /* Another job's name may have been used again, so the cache serves only once the job or the
     * server has ended. */
    pmix_status_t status = PMIX_ERR_NOT_FOUND;
    if (can_ask && !is_own_job_at_hand(nspace))
        status = visit_servers_jobs(nspace, visit, context);
    if (status != PMIX_ERR_NOT_FOUND && status != PMIX_ERR_LOST_CONNECTION)
        return status;

    struct segment *job = cache_job_data(nspace);
    if (!job)
        return status;
    status = PMIX_SUCCESS;
    if (!visit(context, nspace, job))
        status = PMIX_ERR_NOMEM;
    segment_unref(job);
    return status;
}

struct found_peers {
    const char *node; /* NULL for this one */
    struct buf procs;
};

static bool add_peers(void *context, const char *nspace, const struct segment *job)
{
    struct found_peers *peers = context;
    uint32_t node = job_this_node(job);
    pmix_proc_t proc;

    if (peers->node)
        node = job_node_named(job, peers->node);
    if (node == JOB_NONE)
        return true;
    for (uint32_t i = 0; i < job_node_size(job, node); i++) {
        PMIx_Load_procid(&proc, nspace, job_node_rank(job, node, i));
        if (!buf_append(&peers->procs, &proc, sizeof proc))
            return false;
    }
    return true;
}

pmix_status_t PMIx_Resolve_peers(const char *nodename, const pmix_nspace_t nspace,
                                 pmix_proc_t **procs, size_t *nprocs)
{
    struct found_peers peers = {.node = nodename};

    if (!procs || !nprocs)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = visit_jobs(nspace, add_peers, &peers);
    if (status != PMIX_SUCCESS)
        buf_free(&peers.procs);
    *procs = (pmix_proc_t *)peers.procs.bytes;
    *nprocs = peers.procs.size / sizeof **procs;
    return status;
}

struct found_nodes {
    struct map seen;
    struct buf list;
};

static bool add_nodes(void *context, const char *nspace, const struct segment *job)
{
    struct found_nodes *nodes = context;

    (void)nspace;
    for (uint32_t i = 0; i < job_node_count(job); i++) {
        const char *name = job_node_name(job, i);

        if (!name || !*name || job_node_size(job, i) == 0)
            continue;
        if (map_get(&nodes->seen, name, strlen(name)))
            continue;

        char *copy = strdup(name);
        if (!copy || !map_put(&nodes->seen, copy, strlen(copy), copy)) {
            free(copy);
            return false;
        }
        if (nodes->list.size > 0 && !buf_printf(&nodes->list, ","))
            return false;
        if (!buf_printf(&nodes->list, "%s", name))
            return false;
    }
    return true;
}

pmix_status_t PMIx_Resolve_nodes(const pmix_nspace_t nspace, char **nodelist)
{
    struct found_nodes nodes = {0};

    if (!nodelist)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = visit_jobs(nspace, add_nodes, &nodes);
    map_free(&nodes.seen, free);
    if (status != PMIX_SUCCESS)
        buf_free(&nodes.list);
    *nodelist = nodes.list.bytes;
    return status;
}
