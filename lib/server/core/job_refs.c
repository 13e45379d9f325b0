#include "server/core/job_refs.h"

#include "server/core/access.h"

#include <string.h>

enum {
    PROTOCOL_AMENDMENTS = 2 /* the first whose peers read them */
};

static struct segment_ref segment_ref_of(struct segment *segment)
{
    if (!segment)
        return (struct segment_ref){0};
    return (struct segment_ref){segment->id, segment};
}

/* A peer of protocol 1 or of OpenPMIx takes a rank's newest record for all that it has. */
static pmix_status_t suit_stack(const struct peer *peer, const struct job *seen)
{
    if (peer->protocol >= PROTOCOL_AMENDMENTS || !kv_stack_is_amended(&seen->stack))
        return PMIX_SUCCESS;

    struct job *job = jobs_find(seen->name);
    job->whole_records = true;
    return kv_stack_flatten(&job->stack);
}

/* False if the job is left out. */
static bool refer(struct request *req, const struct job *job, struct job_ref *ref)
{
    if (!job || !peer_may_see(req->peer, job))
        return false;

    pmix_status_t status = suit_stack(req->peer, job);
    if (status != PMIX_SUCCESS) {
        arena_fail(&req->arena, status);
        return false;
    }
    ref->nspace = job->name;
    ref->data = segment_ref_of(job->data);
    ref->depth = job->stack.depth;
    for (size_t level = 0; level < ref->depth; level++)
        ref->stack[level] = segment_ref_of(job->stack.segments[level]);
    return true;
}

struct job_refs job_refs_of(struct request *req, const struct job *const jobs[], size_t count)
{
    struct job_ref *refs = arena_alloc(&req->arena, count, sizeof *refs);
    size_t kept = 0;

    for (size_t i = 0; refs && i < count; i++) {
        if (refer(req, jobs[i], &refs[kept]))
            kept++;
    }
    return (struct job_refs){refs, kept};
}

struct job_refs job_refs_of_set(struct request *req, const struct procset *set)
{
    size_t count = 0;
    size_t kept = 0;

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i))
        count++;

    struct job_ref *refs = arena_alloc(&req->arena, count, sizeof *refs);
    for (size_t i = 0; refs && i < set->count; i = procset_next_nspace(set, i)) {
        if (refer(req, jobs_find(set->procs[i].nspace), &refs[kept]))
            kept++;
    }
    return (struct job_refs){refs, kept};
}

struct job_refs job_refs_named(struct request *req, const char *nspace)
{
    size_t most = 1;
    size_t kept = 0;
    size_t cursor = 0;

    if (!*nspace)
        most = server.jobs.count;

    struct job_ref *refs = arena_alloc(&req->arena, most, sizeof *refs);
    for (const struct job *job; refs && (job = map_next(&server.jobs, &cursor));) {
        bool is_named = !*nspace || strcmp(nspace, job->name) == 0;

        if (job->data && is_named && refer(req, job, &refs[kept])) {
            refs[kept].depth = 0;
            kept++;
        }
    }
    return (struct job_refs){refs, kept};
}
