/* Registering and deregistering namespaces and clients. */
#include "base/limits.h"
#include "base/section.h"
#include "server/handlers.h"
#include "server/jobs.h"
#include "server/outline.h"
#include "server/shared.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct registration {
    struct errand errand;
    pmix_proc_t proc;
    int local_count;
    struct buf data;     /* a new job's, built by the caller */
    struct writer infos; /* an update's, which builds on data that only our thread may touch */
    uid_t uid;
    gid_t gid;
    void *host_object;
};

static void destruct(struct errand *errand)
{
    struct registration *call = CONTAINER_OF(errand, struct registration, errand);

    buf_free(&call->data);
    buf_free(&call->infos.buf);
}

static struct registration *registration_create(const char *nspace, pmix_rank_t rank,
                                                struct errand errand)
{
    struct registration *call = calloc(1, sizeof *call);

    if (call) {
        call->errand = errand;
        call->errand.destruct = destruct;
        PMIx_Load_procid(&call->proc, nspace, rank);
    }
    return call;
}

/* With shared_lock held. */
static pmix_status_t build(struct registration *call, struct infos infos,
                           const struct segment *previous)
{
    struct job_source source = {
        .nspace = call->proc.nspace,
        .hostname = server.hostname,
        .local_count = (uint32_t)call->local_count,
        .infos = infos,
        .shared = shared_infos(),
        .previous = previous,
    };

    return job_build(&source, &call->data);
}

static pmix_status_t build_update(struct registration *call)
{
    const struct job *job = jobs_find(call->proc.nspace);
    struct reader in = reader_of(call->infos.buf.bytes, call->infos.buf.size);
    size_t count;

    in.own_pointers = true;
    pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);
    if (call->local_count < 0)
        call->local_count = job ? (int)job->local_count : 0;
    section_lock(&server.shared_lock);
    if (in.error == PMIX_SUCCESS)
        in.error = build(call, (struct infos){infos, count}, job ? job->data : NULL);
    /* Unless a later call has deregistered it. */
    if (in.error == PMIX_SUCCESS && outline_find(call->proc.nspace, &(struct outline){0}))
        in.error = outline_set(call->proc.nspace, &call->data);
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

static pmix_status_t add_job(struct errand *errand)
{
    struct registration *call = CONTAINER_OF(errand, struct registration, errand);
    pmix_status_t status = call->infos.buf.size ? build_update(call) : PMIX_SUCCESS;

    if (status != PMIX_SUCCESS)
        return status;

    struct segment *data = segment_seal(&call->data);
    struct job *job = data ? jobs_obtain(call->proc.nspace) : NULL;
    if (!job) {
        segment_unref(data);
        return PMIX_ERR_NOMEM;
    }
    segment_unref(job->data);
    job->data = data;
    job->local_count = (uint32_t)call->local_count;
    job->registered = true;
    server_review_module();
    if (job->members.count == 0)
        read_owner(job);
    chapters_job_changed(job);
    return PMIX_SUCCESS;
}

/* The infos are only lent, and may be huge, so they are folded here rather than copied. */
static pmix_status_t prepare(struct registration *call, struct infos infos)
{
    const char *nspace = call->proc.nspace;
    pmix_status_t status;

    struct section section = section_begin(); /* building writes to a file */
    pthread_mutex_lock(&server.shared_lock);
    if (outline_find(nspace, &(struct outline){0})) {
        put_items(&call->infos, PMIX_INFO, infos.items, infos.count);
        status = call->infos.error;
    } else {
        if (call->local_count < 0)
            call->local_count = 0;
        status = build(call, infos, NULL);
        if (status == PMIX_SUCCESS)
            status = outline_set(nspace, &call->data);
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

    struct errand errand = {add_job, .cbfunc = cbfunc, .cbdata = cbdata};
    struct registration *call = registration_create(nspace, PMIX_RANK_WILDCARD, errand);
    if (!call)
        return PMIX_ERR_NOMEM;
    call->local_count = nlocalprocs;

    pmix_status_t status = prepare(call, (struct infos){info, ninfo});
    if (status == PMIX_SUCCESS)
        return errand_send(&call->errand);
    destruct(&call->errand);
    free(call);
    return status;
}

static pmix_status_t add_client(struct errand *errand)
{
    const struct registration *call = CONTAINER_OF(errand, struct registration, errand);
    struct job *job = jobs_obtain(call->proc.nspace);
    struct member *member =
        job ? member_register(job, call->proc.rank, call->uid, call->gid) : NULL;

    if (!member)
        return PMIX_ERR_NOMEM;
    member->host_object = call->host_object;
    chapters_job_changed(job);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_server_register_client(const pmix_proc_t *proc, uid_t uid, gid_t gid,
                                          void *server_object, pmix_op_cbfunc_t cbfunc,
                                          void *cbdata)
{
    if (!proc || !nspace_valid(proc->nspace) || proc->rank >= PMIX_RANK_VALID)
        return PMIX_ERR_BAD_PARAM;

    struct errand errand = {add_client, .cbfunc = cbfunc, .cbdata = cbdata};
    struct registration *call = registration_create(proc->nspace, proc->rank, errand);
    if (!call)
        return PMIX_ERR_NOMEM;
    call->uid = uid;
    call->gid = gid;
    call->host_object = server_object;
    return errand_send(&call->errand);
}

static pmix_status_t run_errand(void *errand)
{
    return server.running ? ((struct errand *)errand)->run(errand) : PMIX_ERR_INIT;
}

static pmix_status_t remove_job(struct errand *errand)
{
    struct job *job = jobs_find(CONTAINER_OF(errand, struct registration, errand)->proc.nspace);

    if (job)
        job_remove(job);
    return PMIX_SUCCESS;
}

static pmix_status_t remove_client(struct errand *errand)
{
    struct member *member = members_find(&CONTAINER_OF(errand, struct registration, errand)->proc);

    if (member)
        member_deregister(member);
    return PMIX_SUCCESS;
}

/* These calls return nothing, so even a failure has to reach the callback. Without one there is
 * nobody to tell, so that form allocates nothing. */
static void deregister(const char *nspace, pmix_rank_t rank, struct errand errand)
{
    pmix_status_t status = PMIX_ERR_BAD_PARAM;

    if (nspace_valid(nspace) && !errand.cbfunc) {
        struct registration call = {.errand = errand};

        PMIx_Load_procid(&call.proc, nspace, rank);
        if (server_ready())
            progress_call(run_errand, &call.errand);
    } else if (nspace_valid(nspace)) {
        struct registration *call = registration_create(nspace, rank, errand);

        status = call ? errand_send(&call->errand) : PMIX_ERR_NOMEM;
    }
    if (status != PMIX_SUCCESS && errand.cbfunc)
        errand.cbfunc(status, errand.cbdata);
}

void PMIx_server_deregister_nspace(const pmix_nspace_t nspace, pmix_op_cbfunc_t cbfunc,
                                   void *cbdata)
{
    if (server_ready() && nspace_valid(nspace)) {
        section_lock(&server.shared_lock);
        outline_remove(nspace);
        section_unlock(&server.shared_lock);
    }
    deregister(nspace, 0, (struct errand){remove_job, .cbfunc = cbfunc, .cbdata = cbdata});
}

void PMIx_server_deregister_client(const pmix_proc_t *proc, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    deregister(proc ? proc->nspace : NULL, proc ? proc->rank : 0,
               (struct errand){remove_client, .cbfunc = cbfunc, .cbdata = cbdata});
}

/* PMIX_SINGLETON names, as "namespace.rank", a process that started this host and will connect. */
static pmix_status_t start(struct infos directives)
{
    const char *singleton = infos_string(directives, PMIX_SINGLETON);
    if (!singleton)
        return PMIX_SUCCESS;

    const char *dot = strrchr(singleton, '.');
    char *end = NULL;
    unsigned long rank = dot ? strtoul(dot + 1, &end, 10) : 0;
    if (!dot || dot == singleton || dot - singleton > PMIX_MAX_NSLEN || end == dot + 1 || *end ||
        rank >= PMIX_RANK_VALID)
        return PMIX_ERR_BAD_PARAM;

    struct registration call = {.local_count = 1, .uid = geteuid(), .gid = getegid()};
    pmix_info_t size = {PMIX_JOB_SIZE, .value = {PMIX_UINT32, .data.uint32 = (uint32_t)rank + 1}};
    memcpy(call.proc.nspace, singleton, (size_t)(dot - singleton));
    call.proc.rank = (pmix_rank_t)rank;

    pmix_status_t status = prepare(&call, (struct infos){&size, 1});
    if (status == PMIX_SUCCESS)
        status = add_job(&call.errand);
    destruct(&call.errand);
    return status == PMIX_SUCCESS ? add_client(&call.errand) : status;
}

static void stop(void)
{
    section_lock(&server.shared_lock);
    outlines_free();
    section_unlock(&server.shared_lock);
}

const struct chapter register_chapter = {.start = start, .stop = stop};
