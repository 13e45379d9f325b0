/* MPICH 5 has two races that a busy machine brings out. For each, one PMI request waits until the
 * danger has passed, or else for a second.
 *
 * It has no barrier at the end of a spawn or in a disconnect. One side can reach MPI_Finalize and
 * close its shared memory while a rank of the other is still making its endpoints, and UCX then
 * fails that rank. Between the two lies one PMI barrier, which on a single node is the job's first
 * and follows no put. So that barrier waits until the job's parent and children have come to
 * theirs.
 *
 * It lets go of its shared memory after its last barrier. A rank that begins a new session or
 * program before the others have done so opens the old memory, and the job hangs. So its `init`
 * waits until each of them has sent its next request. */
#include "server/pmi/linger.h"

#include "server/collective/connection.h"
#include "server/pmi/job.h"
#include "server/pmi/keys.h"

#include <pmix.h>
#include <string.h>

enum {
    LINGER_MS = 1000,
    REVIEW_MS = 5,
};

static struct list children;

void pmi_linger_note_child(struct pmi_job *job)
{
    pmix_proc_t parent;

    if (job->linger.parent[0] || !job_parent(job->job, &parent))
        return;
    PMIx_Load_nspace(job->linger.parent, parent.nspace);
    list_append(&children, &job->linger.child_node);
}

void pmi_linger_free(struct pmi_job *job)
{
    list_remove(&job->linger.child_node);
    timer_stop(&job->linger.timer);
}

/* A put and a barrier both commit. */
static bool has_committed(const struct pmi_channel *channel)
{
    return channel->peer && channel->peer->client && channel->peer->client->version > 0;
}

static bool may_be_connecting(const struct pmi_job *job)
{
    size_t cursor = 0;

    for (const struct pmi_channel *channel; (channel = map_next(&job->channels, &cursor));) {
        if (channel->peer && !channel->lingering && !has_committed(channel))
            return true;
    }
    return false;
}

static bool any_has_committed(const struct pmi_job *job)
{
    size_t cursor = 0;

    for (const struct pmi_channel *channel; (channel = map_next(&job->channels, &cursor));) {
        if (has_committed(channel))
            return true;
    }
    return false;
}

static bool relative_may_be_connecting(const struct pmi_job *job)
{
    const struct job *parent = jobs_find(job->linger.parent);
    const struct pmi_job *pmi_parent = parent ? pmi_job_find(parent) : NULL;

    if (pmi_parent && may_be_connecting(pmi_parent))
        return true;

    struct list_walk walk = LIST_WALK(&children, struct pmi_job, linger.child_node);
    for (const struct pmi_job *child; (child = list_walk_next(&walk));) {
        if (strcmp(child->linger.parent, job->job->name) == 0 && may_be_connecting(child))
            return true;
    }
    return false;
}

static bool any_may_be_closing(const struct pmi_job *job)
{
    size_t cursor = 0;

    for (const struct pmi_channel *channel; (channel = map_next(&job->channels, &cursor));) {
        if (channel->has_left_barrier && !channel->lingering)
            return true;
    }
    return false;
}

static bool is_needed(const struct pmi_job *job)
{
    if (any_may_be_closing(job))
        return true;
    /* After a put, it is a barrier that exchanges addresses. */
    return !any_has_committed(job) && relative_may_be_connecting(job);
}

static void release(struct pmi_job *job)
{
    size_t cursor = 0;

    job->linger.until = 0;
    for (struct pmi_channel *channel; (channel = map_next(&job->channels, &cursor));) {
        if (channel->lingering)
            pmi_resume(channel->lingering, channel->after_lingering);
        channel->lingering = NULL;
    }
}

static void review(struct timer *timer)
{
    struct pmi_job *job = CONTAINER_OF(timer, struct pmi_job, linger.timer);

    if (now_ms() >= job->linger.until || !is_needed(job)) {
        release(job);
        return;
    }
    if (timer_start(timer, REVIEW_MS, review) != PMIX_SUCCESS)
        release(job);
}

static void begin_lingering(struct pmi_call *call, pmi_handler_fn *then)
{
    struct pmi_linger *linger = &call->channel->job->linger;

    if (linger->until == 0 && timer_start(&linger->timer, 0, review) != PMIX_SUCCESS) {
        then(call);
        return;
    }
    if (linger->until == 0)
        linger->until = now_ms() + LINGER_MS;
    call->channel->lingering = call;
    call->channel->after_lingering = then;
}

static bool may_end_a_spawn(const struct pmi_call *barrier)
{
    const struct job *job = barrier->channel->job->job;

    if (list_empty(&children) || barrier->request->version != 1)
        return false;
    return !has_committed(barrier->channel) && job_rank_count(job) == job->local_count;
}

void pmi_linger_and_fence(struct pmi_call *call)
{
    if (may_end_a_spawn(call))
        begin_lingering(call, pmi_fence);
    else
        pmi_fence(call);
}

static bool begins_again(const struct pmi_call *init)
{
    const struct pmi_channel *channel = init->channel;
    const struct local_client *client = job_client(channel->job->job, channel->proc.rank);

    return init->request->number == 1 && client && client->version > 0;
}

void pmi_linger_and_init(struct pmi_call *call, pmi_handler_fn *init)
{
    if (begins_again(call))
        begin_lingering(call, init);
    else
        init(call);
}
