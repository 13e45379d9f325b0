/* Their servers spell out every rank, which takes kilobytes each as infos and next to nothing in a
 * segment. So the segment is built up from parts. */
#include "link/openpmix/job_data.h"

#include "openpmix/job.h"

#include <pmix.h>
#include <string.h>

enum {
    PART_INFOS = 1024
};

/* Replaces `*data`, which may be NULL, by a segment that has these infos as well. */
static pmix_status_t add_part(const struct openpmix_link *link, const char *name, struct infos part,
                              struct segment **data)
{
    /* Only the server can tell, when it is asked. */
    static const pmix_info_t host_logs = {KEY_HOST_LOGS, .value = {PMIX_BOOL, .data.flag = true}};
    struct job_source source = {
        .nspace = name,
        .hostname = link->hostname,
        .infos = part,
        .shared = {&host_logs, 1},
        .previous = *data,
    };
    struct buf bytes = {0};
    pmix_status_t status = job_build(&source, &bytes);

    segment_unref(*data);
    *data = NULL;
    if (status != PMIX_SUCCESS) {
        buf_free(&bytes);
        return status;
    }
    *data = segment_keep(&bytes);
    if (!*data)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t read_part(const struct openpmix_link *link, const char *name,
                               struct openpmix_reader *in, struct segment **data)
{
    size_t used = in->budget->used;
    size_t count;
    pmix_info_t *infos = openpmix_get_job_part(in, PART_INFOS, &count);
    pmix_status_t status = in->error;

    if (status == PMIX_SUCCESS)
        status = add_part(link, name, (struct infos){infos, count}, data);
    items_free(PMIX_INFO, infos, count);
    budget_refund(in->budget, in->budget->used - used);
    return status;
}

pmix_status_t job_data_read(struct openpmix_link *link, const char *name,
                            struct openpmix_reader *in)
{
    struct segment *data = NULL;
    struct known_job *job = NULL;
    pmix_status_t status;

    do {
        status = read_part(link, name, in, &data);
    } while (status == PMIX_SUCCESS && openpmix_more(in));

    if (status == PMIX_SUCCESS)
        job = known_job_ensure(link, name);
    if (job) {
        segment_unref(job->data);
        job->data = data;
        return PMIX_SUCCESS;
    }
    segment_unref(data);
    if (status == PMIX_SUCCESS)
        return PMIX_ERR_NOMEM;
    return status;
}

static pmix_status_t take_own_job(struct pending_call *call, struct openpmix_reader *in)
{
    openpmix_get_name(in, PMIX_MAX_NSLEN);

    pmix_status_t status = job_data_read(call->link, call->job, in);
    if (status != PMIX_SUCCESS)
        return status;
    return call->resume(call);
}

static pmix_status_t take_other_job(struct pending_call *call, struct openpmix_reader *in)
{
    pmix_status_t status = reply_status(in);
    pmix_proc_t name;

    if (status != PMIX_SUCCESS)
        return status;
    if (!openpmix_more(in))
        return PMIX_ERR_NOT_FOUND;

    struct openpmix_reader blob = openpmix_open_blob(in);
    openpmix_get_one(&blob, PMIX_PROC, &name);
    status = job_data_read(call->link, call->job, &blob);
    openpmix_close(in, &blob);
    if (status != PMIX_SUCCESS)
        return status;
    return call->resume(call);
}

pmix_status_t job_data_fetch(struct pending_call *call, const char *name, uint64_t flags,
                             step_fn *resume)
{
    union args args = {.get.flags = flags & GET_IMMEDIATE};

    PMIx_Load_nspace(call->job, name);
    call->resume = resume;
    if (strcmp(call->job, call->link->self.nspace) == 0)
        return pending_ask(call, CMD_JOBS, &args, take_own_job);
    PMIx_Load_procid(&args.get.proc, name, PMIX_RANK_WILDCARD);
    return pending_ask(call, CMD_GET, &args, take_other_job);
}

/* The wire has no list of jobs, so these are the ones that the process has met. */
static pmix_status_t list_all(struct pending_call *call)
{
    const struct map *jobs = &call->link->jobs;
    size_t cursor = 0;

    for (const struct known_job *job; (job = map_next(jobs, &cursor));) {
        if (job->data)
            known_job_attach(call, job, &call->reply.results.jobs, jobs->count);
    }
    return PMIX_SUCCESS;
}

pmix_status_t job_data_list(struct pending_call *call)
{
    const char *name = call->args.jobs.nspace;
    bool wants_all = !*name;

    if (wants_all)
        name = call->link->self.nspace;

    const struct known_job *job = known_job_find(call->link, name);
    if (!job || !job->data)
        return job_data_fetch(call, name, GET_IMMEDIATE, job_data_list);
    if (wants_all)
        return list_all(call);
    known_job_attach(call, job, &call->reply.results.jobs, 1);
    return PMIX_SUCCESS;
}
