/* The events that pmixrun raises: a failed rank, to all who survive it, and the course of a spawned
 * job, to the parent that asked. None reaches a default handler, where Open MPI aborts on any. */
#include "host/events.h"

#include "job/job.h"
#include "job/session.h"

#include <string.h>
#include <time.h>

/* Consumes `details`. Without `target` the event goes to every process. */
static void raise_event(pmix_status_t code, const pmix_proc_t *about, const pmix_proc_t *target,
                        struct infos *details)
{
    pmix_proc_t self;
    time_t when = time(NULL);
    pmix_data_range_t range = PMIX_RANGE_LOCAL;
    bool yes = true;

    PMIx_Load_procid(&self, session.name, 0);
    infos_add(details, PMIX_EVENT_AFFECTED_PROC, about, PMIX_PROC);
    infos_add(details, PMIX_NSPACE, about->nspace, PMIX_STRING);
    infos_add(details, PMIX_EVENT_TIMESTAMP, &when, PMIX_TIME);
    infos_add(details, PMIX_EVENT_NON_DEFAULT, &yes, PMIX_BOOL);
    if (target) {
        range = PMIX_RANGE_CUSTOM;
        infos_add(details, PMIX_EVENT_CUSTOM_RANGE, target, PMIX_PROC);
    }
    PMIx_Notify_event(code, &self, range, details->items, details->count, ignore_result, NULL);
    infos_free(details);
}

static pmix_status_t status_of(const struct rank *rank)
{
    switch (rank->state) {
    case PMIX_PROC_STATE_TERMINATED:
        return PMIX_SUCCESS;
    case PMIX_PROC_STATE_ABORTED_BY_SIG:
    case PMIX_PROC_STATE_KILLED_BY_CMD:
        return PMIX_ERR_PROC_ABORTED_BY_SIG;
    case PMIX_PROC_STATE_CALLED_ABORT:
        return PMIX_ERR_PROC_ABORTED;
    default:
        return PMIX_ERR_PROC_TERM_WO_SYNC;
    }
}

static struct infos describe(const struct rank *rank)
{
    pmix_proc_t proc = job_proc(rank->job, rank->number);
    pmix_status_t status = status_of(rank);
    struct infos details = {0};

    infos_add(&details, PMIX_PROCID, &proc, PMIX_PROC);
    infos_add(&details, PMIX_EXIT_CODE, &rank->exit_code, PMIX_INT);
    infos_add(&details, PMIX_PROC_STATE_STATUS, &rank->state, PMIX_PROC_STATE);
    infos_add(&details, PMIX_PROC_TERM_STATUS, &status, PMIX_STATUS);
    return details;
}

void announce_start(const struct job *job)
{
    pmix_proc_t all = job_proc(job, PMIX_RANK_WILDCARD);

    if (!job->spec.notify_start)
        return;
    raise_event(PMIX_EVENT_JOB_START, &all, &job->spec.parent, &(struct infos){0});
    raise_event(PMIX_LAUNCH_COMPLETE, &all, &job->spec.parent, &(struct infos){0});
}

/* In Init, only the applications that were told to stop there are waited for. */
static bool all_have_stopped(const struct job *job, bool in_init)
{
    for (const struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (rank->process != PROCESS_RUNNING || rank->at_breakpoint)
            continue;
        if (!in_init || rank->app->stop_in_init)
            return false;
    }
    return true;
}

void announce_ready(struct rank *rank, const char *breakpoint)
{
    struct job *job = rank->job;
    pmix_proc_t all = job_proc(job, PMIX_RANK_WILDCARD);
    struct infos details = {0};

    rank->at_breakpoint = true;
    if (!all_have_stopped(job, strcmp(breakpoint, "pmix-init") == 0))
        return;
    for (uint32_t i = 0; i < job->size; i++)
        job->ranks[i].at_breakpoint = false;
    infos_add(&details, PMIX_BREAKPOINT, breakpoint, PMIX_STRING);
    raise_event(PMIX_READY_FOR_DEBUG, &all, NULL, &details);
}

void announce_exit(const struct rank *rank)
{
    const struct spec *spec = &rank->job->spec;

    if (spec->notify_exits || (spec->notify_failures && status_of(rank) != PMIX_SUCCESS)) {
        pmix_proc_t proc = job_proc(rank->job, rank->number);
        struct infos details = describe(rank);

        raise_event(PMIX_EVENT_PROC_TERMINATED, &proc, &spec->parent, &details);
    }
}

void announce_failure(const struct rank *rank)
{
    pmix_proc_t proc = job_proc(rank->job, rank->number);
    struct infos details = describe(rank);

    raise_event(status_of(rank), &proc, NULL, &details);
}

void announce_end(const struct job *job)
{
    if (!job->spec.notify_end || (job->spec.silent_success && job->status == PMIX_SUCCESS))
        return;

    pmix_proc_t all = job_proc(job, PMIX_RANK_WILDCARD);
    struct infos details = {0};

    if (job->culprit)
        details = describe(job->culprit);
    infos_add(&details, PMIX_JOB_TERM_STATUS, &job->status, PMIX_STATUS);
    raise_event(PMIX_EVENT_JOB_END, &all, &job->spec.parent, &details);
}
