/* What the library is told about a job. From the two maps and the applications it derives sizes,
 * local ranks, peers and the like, so a rank needs data of its own only if it is bound or shares
 * the machine with another job. */
#include "host/registration.h"

#include "job/job.h"
#include "job/session.h"
#include "placement/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void add_u32(struct infos *infos, const char *key, uint32_t value)
{
    infos_add(infos, key, &value, PMIX_UINT32);
}

/* Open MPI takes a flag that is present for one that is set, so a false one is left out. */
static void add_flag(struct infos *infos, const char *key, bool set)
{
    if (set)
        infos_add(infos, key, &set, PMIX_BOOL);
}

static void add_and_free(struct infos *infos, const char *key, char *text)
{
    if (text)
        infos_add(infos, key, text, PMIX_STRING);
    free(text);
}

static pmix_status_t add_maps(struct infos *infos, const char *node, uint32_t size)
{
    char *ranks = text_format(size > 1 ? "0-%u" : "%u", size - 1);
    char *node_map = NULL;
    char *proc_map = NULL;
    pmix_status_t status = PMIx_generate_regex(node, &node_map);

    if (status == PMIX_SUCCESS)
        status = PMIx_generate_ppn(ranks, &proc_map);
    add_and_free(infos, PMIX_NODE_MAP, node_map);
    add_and_free(infos, PMIX_PROC_MAP, proc_map);
    free(ranks);
    return status;
}

uint32_t job_universe_size(const struct job *job)
{
    uint32_t slots = job->spec.slots ? job->spec.slots : topology_cpus();

    if (job->spec.universe_size)
        return job->spec.universe_size;
    return job->size > slots ? job->size : slots;
}

static void add_job(struct infos *infos, const struct job *job)
{
    const struct spec *spec = &job->spec;
    bool all_stop = true;

    add_u32(infos, PMIX_SESSION_ID, (uint32_t)getpid());
    add_u32(infos, PMIX_UNIV_SIZE, job_universe_size(job));
    add_u32(infos, PMIX_JOB_SIZE, job->size);
    add_u32(infos, PMIX_NODE_SIZE, ranks_alive() + job->size);
    infos_add(infos, PMIX_NPROC_OFFSET, &job->first_global, PMIX_PROC_RANK);
    add_u32(infos, PMIX_JOB_NUM_APPS, (uint32_t)spec->app_count);
    infos_add(infos, PMIX_JOBID, job->nspace, PMIX_STRING);
    infos_add(infos, PMIX_RM_NAME, "pmixrun", PMIX_STRING);
    infos_add(infos, PMIX_RM_VERSION, UVPMIX_VERSION, PMIX_STRING);
    infos_add(infos, PMIX_TMPDIR, session.folder, PMIX_STRING);
    infos_add(infos, PMIX_NSDIR, job->folder, PMIX_STRING);
    add_flag(infos, PMIX_TDIR_RMCLEAN, true);
    add_flag(infos, PMIX_NODE_OVERSUBSCRIBED, job->oversubscribed);
    add_flag(infos, PMIX_JOB_RECOVERABLE, spec->keep_going);
    add_flag(infos, PMIX_DEBUG_STOP_IN_APP, spec->stop_in_app);
    for (size_t i = 0; i < spec->app_count; i++)
        all_stop &= spec->apps[i].stop_in_init;
    add_flag(infos, PMIX_DEBUG_STOP_IN_INIT, all_stop);
    if (spec->debug_target.nspace[0])
        infos_add(infos, PMIX_DEBUG_TARGET, &spec->debug_target, PMIX_PROC);
    if (spec->policy.cpus_per_rank)
        add_u32(infos, PMIX_CPUS_PER_PROC, spec->policy.cpus_per_rank);
    if (spec->parent.nspace[0]) {
        add_flag(infos, PMIX_SPAWNED, true);
        infos_add(infos, PMIX_PARENT_ID, &spec->parent, PMIX_PROC);
    }
}

static void add_app(struct infos *infos, const struct app *app, uint32_t number, pmix_rank_t first)
{
    struct infos attributes = {0};

    add_u32(&attributes, PMIX_APPNUM, number);
    add_u32(&attributes, PMIX_APP_SIZE, app->size);
    infos_add(&attributes, PMIX_APPLDR, &first, PMIX_PROC_RANK);
    add_and_free(&attributes, PMIX_APP_ARGV, must(PMIx_Argv_join(app->argv, ' ')));
    add_and_free(&attributes, PMIX_WDIR, app->wdir ? text_copy(app->wdir) : getcwd(NULL, 0));
    add_flag(&attributes, PMIX_DEBUG_STOP_IN_INIT, app->stop_in_init);
    add_flag(&attributes, PMIX_DEBUGGER_DAEMONS, app->is_daemon);
    if (app->psets)
        add_and_free(&attributes, PMIX_PSET_NAME, must(PMIx_Argv_join(app->psets, ',')));
    infos_nest(infos, PMIX_APP_INFO_ARRAY, &attributes);
}

static void add_binding(struct infos *infos, const struct rank *rank)
{
    pmix_cpuset_t cpuset = {.source = "hwloc", .bitmap = rank->cpus};
    struct infos attributes = {0};
    char *text;

    infos_add(&attributes, PMIX_RANK, &rank->number, PMIX_PROC_RANK);
    if (PMIx_server_generate_cpuset_string(&cpuset, &text) == PMIX_SUCCESS)
        add_and_free(&attributes, PMIX_CPUSET, text);
    if (PMIx_server_generate_locality_string(&cpuset, &text) == PMIX_SUCCESS)
        add_and_free(&attributes, PMIX_LOCALITY_STRING, text);
    infos_nest(infos, PMIX_PROC_INFO_ARRAY, &attributes);
}

static void add_node_rank(struct infos *infos, const struct rank *rank)
{
    struct infos attributes = {0};

    infos_add(&attributes, PMIX_RANK, &rank->number, PMIX_PROC_RANK);
    infos_add(&attributes, PMIX_NODE_RANK, &rank->node_rank, PMIX_UINT16);
    infos_nest(infos, PMIX_PROC_INFO_ARRAY, &attributes);
}

/* Calls take effect in order, so waiting for the last one waits for them all. */
static pmix_status_t register_ranks(const struct job *job)
{
    pmix_proc_t proc = job_proc(job, 0);
    uid_t uid = geteuid();
    gid_t gid = getegid();
    pmix_status_t status = PMIX_SUCCESS;

    for (; proc.rank < job->size && succeeded(status); proc.rank++) {
        bool is_last = proc.rank == job->size - 1;

        status = PMIx_server_register_client(&proc, uid, gid, NULL, is_last ? NULL : ignore_result,
                                             NULL);
    }
    return status;
}

pmix_status_t job_register(const struct job *job)
{
    struct infos infos = {0};
    pmix_status_t status = add_maps(&infos, session.hostname, job->size);
    pmix_rank_t first = 0;

    add_job(&infos, job);
    for (uint32_t i = 0; i < job->spec.app_count; i++) {
        add_app(&infos, &job->spec.apps[i], i, first);
        first += job->spec.apps[i].size;
    }
    for (const struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (rank->cpus)
            add_binding(&infos, rank);
        if (rank->node_rank != rank->number)
            add_node_rank(&infos, rank);
    }

    if (succeeded(status))
        status = PMIx_server_register_nspace(job->nspace, (int)job->size, infos.items, infos.count,
                                             NULL, NULL);
    infos_free(&infos);
    if (succeeded(status))
        status = register_ranks(job);
    return succeeded(status) ? PMIX_SUCCESS : status;
}

pmix_status_t remote_job_register(const char *nspace, uint32_t size, const char *node)
{
    struct infos infos = {0};
    pmix_status_t status = add_maps(&infos, node, size);

    add_u32(&infos, PMIX_JOB_SIZE, size);
    if (succeeded(status))
        status = PMIx_server_register_nspace(nspace, 0, infos.items, infos.count, NULL, NULL);
    infos_free(&infos);
    return succeeded(status) ? PMIX_SUCCESS : status;
}

/* Registering a namespace again adds to its data. */
pmix_status_t job_share_topology(struct job *job)
{
    if (job->has_topology)
        return PMIX_SUCCESS;

    pmix_info_t xml = {.key = PMIX_HWLOC_XML_V2,
                       .value = {PMIX_STRING, .data.string = (char *)topology_xml()}};

    job->has_topology =
        succeeded(PMIx_server_register_nspace(job->nspace, (int)job->size, &xml, 1, NULL, NULL));
    return job->has_topology ? PMIX_SUCCESS : PMIX_ERR_OUT_OF_RESOURCE;
}
