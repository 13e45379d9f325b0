/* Resolve_peers and Resolve_nodes, from the maps in the jobs' data. */
#include "client/core/call.h"
#include "client/data/cache.h"

#include <stdlib.h>
#include <string.h>

typedef bool visit_fn(void *context, const char *nspace, const struct segment *job);

static pmix_status_t visit_servers_jobs(const char *nspace, visit_fn *visit, void *context)
{
    struct msg request = {.command = CMD_JOBS};
    struct msg reply;
    bool any = false;

    put_str(&request.out, nspace);
    pmix_status_t status = client_wait(&request, &reply);
    struct reader in = msg_reader(&reply);
    for (const char *name; status == PMIX_SUCCESS && (name = get_str(&in)); any = true) {
        const struct segment *job = msg_segment(&reply, get_uint(&in));

        if (!job || !job_segment_valid(job))
            status = PMIX_ERR_UNPACK_FAILURE;
        else if (!visit(context, name, job))
            status = PMIX_ERR_NOMEM;
    }
    msg_free(&reply);
    if (status != PMIX_SUCCESS || in.error != PMIX_SUCCESS)
        return status != PMIX_SUCCESS ? status : in.error;
    return any || !*nspace ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
}

/* Visits one job or, with no name, all that the server knows. A visit fails for lack of memory. */
static pmix_status_t visit_jobs(const char *nspace, visit_fn *visit, void *context)
{
    if (!self_ready())
        return PMIX_ERR_INIT;
    if (nspace && strnlen(nspace, PMIX_MAX_NSLEN + 1) > PMIX_MAX_NSLEN)
        return PMIX_ERR_BAD_PARAM;

    bool alone = client_is_singleton();
    if (!nspace || !*nspace)
        nspace = alone ? self.proc.nspace : "";

    /* Another job's name may have been used again, so the cache serves only once the job or the
     * server has ended. */
    bool own_job = self.role == ROLE_CLIENT && strcmp(nspace, self.proc.nspace) == 0;
    pmix_status_t status = PMIX_ERR_NOT_FOUND;
    if (!own_job && !alone)
        status = visit_servers_jobs(nspace, visit, context);
    if (status != PMIX_ERR_NOT_FOUND && status != PMIX_ERR_LOST_CONNECTION)
        return status;

    struct segment *job = cache_job_data(nspace);
    if (!job)
        return status;

    bool visited = visit(context, nspace, job);
    segment_unref(job);
    return visited ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
}

struct peers {
    const char *node; /* NULL for this one */
    struct buf procs;
};

static bool add_peers(void *context, const char *nspace, const struct segment *job)
{
    struct peers *peers = context;
    uint32_t node = peers->node ? job_node_named(job, peers->node) : job_this_node(job);
    pmix_proc_t proc;

    for (uint32_t i = 0; node != JOB_NONE && i < job_node_size(job, node); i++) {
        PMIx_Load_procid(&proc, nspace, job_node_rank(job, node, i));
        if (!buf_append(&peers->procs, &proc, sizeof proc))
            return false;
    }
    return true;
}

pmix_status_t PMIx_Resolve_peers(const char *nodename, const pmix_nspace_t nspace,
                                 pmix_proc_t **procs, size_t *nprocs)
{
    struct peers peers = {.node = nodename};

    if (!procs || !nprocs)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = visit_jobs(nspace, add_peers, &peers);
    if (status != PMIX_SUCCESS)
        buf_free(&peers.procs);
    *procs = (pmix_proc_t *)peers.procs.bytes;
    *nprocs = peers.procs.size / sizeof **procs;
    return status;
}

struct nodes {
    struct map seen;
    struct buf list;
};

static bool add_nodes(void *context, const char *nspace, const struct segment *job)
{
    struct nodes *nodes = context;

    (void)nspace;
    for (uint32_t i = 0; i < job_node_count(job); i++) {
        const char *name = job_node_name(job, i);
        if (!name || !*name || !job_node_size(job, i) || map_get(&nodes->seen, name, strlen(name)))
            continue;

        char *copy = strdup(name);
        if (!copy || !map_put(&nodes->seen, copy, strlen(copy), copy)) {
            free(copy);
            return false;
        }
        if (!buf_printf(&nodes->list, "%s%s", nodes->list.size ? "," : "", name))
            return false;
    }
    return true;
}

pmix_status_t PMIx_Resolve_nodes(const pmix_nspace_t nspace, char **nodelist)
{
    struct nodes nodes = {0};

    if (!nodelist)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t status = visit_jobs(nspace, add_nodes, &nodes);
    map_free(&nodes.seen, free);
    if (status != PMIX_SUCCESS)
        buf_free(&nodes.list);
    *nodelist = nodes.list.bytes;
    return status;
}
