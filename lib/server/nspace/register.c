/* Registering and deregistering namespaces and clients. A new job's data is built on the caller's
 * thread, and all else takes effect on ours, in the order of the calls. */
#include "base/limits.h"
#include "base/section.h"
#include "server/core/host_call.h"
#include "server/core/host_module.h"
#include "server/core/job.h"
#include "server/modules.h"
#include "server/nspace/job_summary.h"
#include "server/nspace/resource_table.h"
#include "server/nspace/topology_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct nspace_call {
    struct host_call host_call;
    pmix_proc_t proc;
    int local_count;
    struct buf data;     /* a new job's, built by the caller */
    struct writer infos; /* an update's, which builds on data that only our thread may touch */
    uid_t uid;
    gid_t gid;
    void *host_object;
};

static void destruct(struct host_call *host_call)
{
    struct nspace_call *call = CONTAINER_OF(host_call, struct nspace_call, host_call);

    buf_free(&call->data);
    buf_free(&call->infos.buf);
}

static struct nspace_call *call_create(const char *nspace, pmix_rank_t rank,
                                       struct host_call host_call)
{
    struct nspace_call *call = calloc(1, sizeof *call);

    if (call) {
        call->host_call = host_call;
        call->host_call.destruct = destruct;
        PMIx_Load_procid(&call->proc, nspace, rank);
    }
    return call;
}

/* With shared_lock held. */
static pmix_status_t build(struct nspace_call *call, struct infos infos,
                           const struct segment *previous)
{
    struct job_source source = {
        .nspace = call->proc.nspace,
        .hostname = server.hostname,
        .local_count = (uint32_t)call->local_count,
        .infos = infos,
        .shared = resource_table_infos(),
        .previous = previous,
    };

    return job_build(&source, &call->data);
}

static pmix_status_t build_update(struct nspace_call *call)
{
    const struct job *job = jobs_find(call->proc.nspace);
    struct reader in = reader_of(call->infos.buf.bytes, call->infos.buf.size);
    const struct segment *previous = NULL;
    size_t count;

    in.own_pointers = true;
    pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);
    if (job)
        previous = job->data;
    /* A negative count leaves the job's as it is. */
    if (call->local_count < 0 && job)
        call->local_count = (int)job->local_count;
    if (call->local_count < 0)
        call->local_count = 0;
    section_lock(&server.shared_lock);
    if (in.error == PMIX_SUCCESS)
        in.error = build(call, (struct infos){infos, count}, previous);
    /* Unless a later call has deregistered it. */
    if (in.error == PMIX_SUCCESS && job_summary_find(call->proc.nspace, &(struct job_summary){0}))
        in.error = job_summary_set(call->proc.nspace, &call->data);
    section_unlock(&server.shared_lock);
    items_free(PMIX_INFO, infos, count);
    return in.error;
}

/* For a job that has no client here, or none yet. */
static void read_owner(struct job *job)
{
    pmix_value_t value;
    int64_t uid;

    if (job_datum(job, PMIX_RANK_WILDCARD, PMIX_USERID, &value) != PMIX_SUCCESS)
        return;
    if (value_integer(&value, &uid))
        job->uid = (uid_t)uid;
    PMIx_Value_destruct(&value);
}

/* If this fails, the job's ranks still have the XML. */
static void add_topology_file(struct nspace_call *call, struct job *job)
{
    struct info_array keys = {0};
    struct segment *data = NULL;

    topology_file_describe(job, &keys);
    if (keys.count > 0 && keys.error == PMIX_SUCCESS) {
        section_lock(&server.shared_lock);
        pmix_status_t status = build(call, info_array_view(&keys), job->data);
        section_unlock(&server.shared_lock);
        if (status == PMIX_SUCCESS)
            data = segment_seal(&call->data);
    }
    info_array_free(&keys);
    if (!data)
        return;
    segment_unref(job->data);
    job->data = data;
}

static pmix_status_t add_job(struct host_call *host_call)
{
    struct nspace_call *call = CONTAINER_OF(host_call, struct nspace_call, host_call);
    pmix_status_t status = PMIX_SUCCESS;

    if (call->infos.buf.size > 0)
        status = build_update(call);
    if (status != PMIX_SUCCESS)
        return status;

    struct segment *data = segment_seal(&call->data);
    if (!data)
        return PMIX_ERR_NOMEM;

    struct job *job = jobs_obtain(call->proc.nspace);
    if (!job) {
        segment_unref(data);
        return PMIX_ERR_NOMEM;
    }
    segment_unref(job->data);
    job->data = data;
    job->local_count = (uint32_t)call->local_count;
    job->registered = true;
    add_topology_file(call, job);
    host_module_review();
    if (job->clients.count == 0)
        read_owner(job);
    modules_job_changed(job);
    return PMIX_SUCCESS;
}

/* The infos are only lent, and may be huge, so they are folded here rather than copied. */
static pmix_status_t prepare(struct nspace_call *call, struct infos infos)
{
    const char *nspace = call->proc.nspace;
    pmix_status_t status;

    struct section section = section_begin(); /* building writes to a file */
    pthread_mutex_lock(&server.shared_lock);
    if (job_summary_find(nspace, &(struct job_summary){0})) {
        put_items(&call->infos, PMIX_INFO, infos.items, infos.count);
        status = call->infos.error;
    } else {
        if (call->local_count < 0)
            call->local_count = 0;
        status = build(call, infos, NULL);
        if (status == PMIX_SUCCESS)
            status = job_summary_set(nspace, &call->data);
    }
    pthread_mutex_unlock(&server.shared_lock);
    section_end(section);
    return status;
}

pmix_status_t PMIx_server_register_nspace(const pmix_nspace_t nspace, int nlocalprocs,
                                          pmix_info_t info[], size_t ninfo, pmix_op_cbfunc_t cbfunc,
                                          void *cbdata)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!nspace_valid(nspace) || (ninfo && !info))
        return PMIX_ERR_BAD_PARAM;
    if (nlocalprocs > LIMIT_LOCAL_RANKS)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct host_call host_call = {add_job, .cbfunc = cbfunc, .cbdata = cbdata};
    struct nspace_call *call = call_create(nspace, PMIX_RANK_WILDCARD, host_call);
    if (!call)
        return PMIX_ERR_NOMEM;
    call->local_count = nlocalprocs;

    pmix_status_t status = prepare(call, (struct infos){info, ninfo});
    if (status == PMIX_SUCCESS)
        return host_call_send(&call->host_call);
    destruct(&call->host_call);
    free(call);
    return status;
}

static pmix_status_t add_client(struct host_call *host_call)
{
    const struct nspace_call *call = CONTAINER_OF(host_call, struct nspace_call, host_call);
    struct job *job = jobs_obtain(call->proc.nspace);

    if (!job)
        return PMIX_ERR_NOMEM;

    struct local_client *client = local_client_register(job, call->proc.rank, call->uid, call->gid);
    if (!client)
        return PMIX_ERR_NOMEM;
    client->host_object = call->host_object;
    modules_job_changed(job);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_server_register_client(const pmix_proc_t *proc, uid_t uid, gid_t gid,
                                          void *server_object, pmix_op_cbfunc_t cbfunc,
                                          void *cbdata)
{
    if (!proc || !nspace_valid(proc->nspace) || proc->rank >= PMIX_RANK_VALID)
        return PMIX_ERR_BAD_PARAM;

    struct host_call host_call = {add_client, .cbfunc = cbfunc, .cbdata = cbdata};
    struct nspace_call *call = call_create(proc->nspace, proc->rank, host_call);
    if (!call)
        return PMIX_ERR_NOMEM;
    call->uid = uid;
    call->gid = gid;
    call->host_object = server_object;
    return host_call_send(&call->host_call);
}

static pmix_status_t run_host_call(void *argument)
{
    struct host_call *host_call = argument;

    if (!server.running)
        return PMIX_ERR_INIT;
    return host_call->run(host_call);
}

static pmix_status_t remove_job(struct host_call *host_call)
{
    struct job *job =
        jobs_find(CONTAINER_OF(host_call, struct nspace_call, host_call)->proc.nspace);

    if (job)
        job_remove(job);
    return PMIX_SUCCESS;
}

static pmix_status_t remove_client(struct host_call *host_call)
{
    struct local_client *client =
        local_client_find(&CONTAINER_OF(host_call, struct nspace_call, host_call)->proc);

    if (client)
        local_client_deregister(client);
    return PMIX_SUCCESS;
}

/* These calls return nothing, so even a failure has to reach the callback. Without one there is
 * nobody to tell, so that form allocates nothing. */
static void deregister(const char *nspace, pmix_rank_t rank, struct host_call host_call)
{
    if (!host_call.cbfunc) {
        struct nspace_call call = {.host_call = host_call};

        if (!nspace_valid(nspace) || !server_ready())
            return;
        PMIx_Load_procid(&call.proc, nspace, rank);
        progress_call(run_host_call, &call.host_call);
        return;
    }
    if (!nspace_valid(nspace)) {
        host_call.cbfunc(PMIX_ERR_BAD_PARAM, host_call.cbdata);
        return;
    }

    struct nspace_call *call = call_create(nspace, rank, host_call);
    pmix_status_t status = PMIX_ERR_NOMEM;
    if (call)
        status = host_call_send(&call->host_call);
    if (status != PMIX_SUCCESS)
        host_call.cbfunc(status, host_call.cbdata);
}

void PMIx_server_deregister_nspace(const pmix_nspace_t nspace, pmix_op_cbfunc_t cbfunc,
                                   void *cbdata)
{
    if (server_ready() && nspace_valid(nspace)) {
        section_lock(&server.shared_lock);
        job_summary_remove(nspace);
        section_unlock(&server.shared_lock);
    }
    deregister(nspace, 0, (struct host_call){remove_job, .cbfunc = cbfunc, .cbdata = cbdata});
}

void PMIx_server_deregister_client(const pmix_proc_t *proc, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct host_call host_call = {remove_client, .cbfunc = cbfunc, .cbdata = cbdata};

    if (proc)
        deregister(proc->nspace, proc->rank, host_call);
    else if (cbfunc)
        cbfunc(PMIX_ERR_BAD_PARAM, cbdata);
}

/* Reads "namespace.rank" into a zeroed process. */
static bool read_proc(const char *text, pmix_proc_t *proc)
{
    const char *dot = strrchr(text, '.');
    char *end;

    if (!dot || dot == text || dot - text > PMIX_MAX_NSLEN)
        return false;

    unsigned long rank = strtoul(dot + 1, &end, 10);
    if (end == dot + 1 || *end || rank >= PMIX_RANK_VALID)
        return false;
    memcpy(proc->nspace, text, (size_t)(dot - text));
    proc->rank = (pmix_rank_t)rank;
    return true;
}

/* PMIX_SINGLETON names a process that started this host and will connect. */
static pmix_status_t start(struct infos directives)
{
    const char *singleton = infos_string(directives, PMIX_SINGLETON);
    struct nspace_call call = {.local_count = 1, .uid = geteuid(), .gid = getegid()};

    if (!singleton)
        return PMIX_SUCCESS;
    if (!read_proc(singleton, &call.proc))
        return PMIX_ERR_BAD_PARAM;

    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = call.proc.rank + 1}};
    pmix_status_t status = prepare(&call, (struct infos){&size, 1});
    if (status == PMIX_SUCCESS)
        status = add_job(&call.host_call);
    if (status == PMIX_SUCCESS)
        status = add_client(&call.host_call);
    destruct(&call.host_call);
    return status;
}

static void stop(void)
{
    section_lock(&server.shared_lock);
    job_summaries_free();
    section_unlock(&server.shared_lock);
}

const struct module register_module = {.start = start, .stop = stop};
