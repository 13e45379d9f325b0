#include "server/core/job.h"

#include "base/hash.h"
#include "base/limits.h"
#include "server/core/module.h"

#include <stdlib.h>
#include <string.h>

/* Jobs that have ended, so that a call that needs one fails instead of waiting for it. A later job
 * with the same place in the table pushes an earlier one out. */
static struct ended_job {
    uint64_t hash; /* of its name */
    uint32_t size;
    uid_t owner;
} ended_jobs[LIMIT_ENDED_JOBS];

static uint64_t name_hash(const char *name)
{
    return hash_bytes(name, strlen(name), server.id);
}

/* NULL if none of that name is remembered. */
static const struct ended_job *find_ended(const char *name)
{
    uint64_t hash = name_hash(name);
    const struct ended_job *ended = &ended_jobs[hash % LIMIT_ENDED_JOBS];

    if (ended->hash != hash)
        return NULL;
    return ended;
}

struct job *jobs_find(const char *name)
{
    return map_get(&server.jobs, name, strlen(name));
}

bool jobs_departed(const char *name)
{
    return find_ended(name) && !jobs_find(name);
}

uint32_t jobs_size(const char *name)
{
    const struct job *job = jobs_find(name);

    if (job)
        return job_rank_count(job);

    const struct ended_job *ended = find_ended(name);
    if (ended)
        return ended->size;
    return 0;
}

bool jobs_owner(const char *name, uid_t *owner)
{
    const struct job *job = jobs_find(name);

    if (job) {
        *owner = job->uid;
        return job->data || job->uid != UNKNOWN_USER; /* else it is only awaited */
    }

    const struct ended_job *ended = find_ended(name);
    *owner = UNKNOWN_USER;
    if (!ended)
        return false;
    *owner = ended->owner;
    return true;
}

struct job *jobs_obtain(const char *name)
{
    static uint64_t last_serial;
    struct job *job = jobs_find(name);

    if (job)
        return job;
    job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    PMIx_Load_nspace(job->name, name);
    job->serial = ++last_serial;
    job->uid = UNKNOWN_USER;
    if (!map_put(&server.jobs, job->name, strlen(job->name), job)) {
        free(job);
        return NULL;
    }
    return job;
}

static void job_free(struct job *job)
{
    map_free(&job->clients, local_client_free);
    map_free(&job->awaited, NULL);
    map_free(&job->dmodex_queues, NULL);
    kv_stack_free(&job->stack);
    buf_free(&job->incoming);
    buf_free(&job->incoming_amendments);
    segment_unref(job->data);
    free(job);
}

void job_tidy(struct job *job)
{
    if (job->registered || job->data || job->clients.count || job->stack.depth ||
        job->awaited.count || job->dmodex_queues.count)
        return;
    if (map_remove(&server.jobs, job->name, strlen(job->name)))
        job_free(job);
}

void job_remove(struct job *job)
{
    uint64_t hash = name_hash(job->name);

    ended_jobs[hash % LIMIT_ENDED_JOBS] = (struct ended_job){hash, job_rank_count(job), job->uid};
    map_remove(&server.jobs, job->name, strlen(job->name));
    modules_job_removed(job);
    job_free(job);
}

void jobs_remove_all(void)
{
    for (size_t cursor = 0; server.jobs.count > 0;) {
        struct job *job = map_next(&server.jobs, &cursor);

        if (job)
            job_remove(job);
        else
            cursor = 0; /* a removal has shifted some back */
    }
    map_free(&server.jobs, NULL);
}

uint32_t job_rank_count(const struct job *job)
{
    if (!job->data)
        return 0;
    return job_size(job->data);
}

pmix_status_t job_datum(const struct job *job, pmix_rank_t rank, const char *key,
                        pmix_value_t *value)
{
    struct job_query query = job_query_of(key, rank, PMIX_RANK_UNDEF);

    if (!job->data)
        return PMIX_ERR_NOT_FOUND;
    return job_get(job->data, &query, value);
}

/* While clients are still to be registered, the map tells, if it agrees with the host's count. */
static enum place place_by_map(const struct job *job, pmix_rank_t rank)
{
    if (!job->data)
        return PLACE_UNKNOWN;

    uint32_t here = job_this_node(job->data);
    if (here == JOB_NONE || job_node_size(job->data, here) != job->local_count)
        return PLACE_UNKNOWN;
    if (job_node_of(job->data, rank) == here)
        return PLACE_HERE;
    return PLACE_ELSEWHERE;
}

enum place job_place(const struct job *job, pmix_rank_t rank)
{
    uint32_t size = job_rank_count(job);

    if (job_client(job, rank))
        return PLACE_HERE;
    if (size && rank >= size)
        return PLACE_NOWHERE;
    if (!job->registered && job->clients.count > 0)
        return PLACE_UNKNOWN;
    if (!job->registered)
        return PLACE_ELSEWHERE;
    if (job->clients.count >= job->local_count)
        return PLACE_ELSEWHERE;
    if (size == job->local_count)
        return PLACE_HERE;
    return place_by_map(job, rank);
}

struct local_client *job_client(const struct job *job, pmix_rank_t rank)
{
    return map_get(&job->clients, &rank, sizeof rank);
}

bool job_has_other(const struct job *job, const struct local_client *client)
{
    size_t cursor = 0;

    if (job->clients.count < job->local_count)
        return true;
    for (const struct local_client *other; (other = map_next(&job->clients, &cursor));) {
        if (other != client && !local_client_gone(other))
            return true;
    }
    return false;
}
