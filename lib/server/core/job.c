#include "server/core/job.h"

#include "base/hash.h"
#include "base/limits.h"
#include "server/core/module.h"
#include "server/core/user.h"

#include <stdlib.h>
#include <string.h>

/* Late jobs, so that a call that needs one fails instead of waiting for it. */
static struct late_job {
    uint64_t hash; /* of its name */
    uint32_t size;
    uid_t owner;
} departed[LIMIT_ENDED_JOBS];

static uint64_t name_hash(const char *name)
{
    return hash_bytes(name, strlen(name), server.id);
}

struct job *jobs_find(const char *name)
{
    return map_get(&server.jobs, name, strlen(name));
}

bool jobs_departed(const char *name)
{
    uint64_t hash = name_hash(name);

    return departed[hash % LIMIT_ENDED_JOBS].hash == hash && !jobs_find(name);
}

uint32_t jobs_size(const char *name)
{
    const struct job *job = jobs_find(name);

    if (job)
        return job_rank_count(job);
    return jobs_departed(name) ? departed[name_hash(name) % LIMIT_ENDED_JOBS].size : 0;
}

bool jobs_owner(const char *name, uid_t *owner)
{
    const struct job *job = jobs_find(name);

    if (job) {
        *owner = job->uid;
        return job->data || job->uid != UNKNOWN_USER; /* else it is only awaited */
    }
    *owner = departed[name_hash(name) % LIMIT_ENDED_JOBS].owner;
    return jobs_departed(name);
}

struct job *jobs_obtain(const char *name)
{
    struct job *job = jobs_find(name);

    if (job)
        return job;
    job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    PMIx_Load_nspace(job->name, name);
    job->uid = UNKNOWN_USER;
    if (!map_put(&server.jobs, job->name, strlen(job->name), job)) {
        free(job);
        return NULL;
    }
    return job;
}

static void local_client_free(void *value)
{
    struct local_client *client = value;

    if (client->peer) {
        client->peer->client = NULL;
        client->peer->finalized = true; /* the host has ended it, and needs no news of that */
        peer_close(client->peer);
    }
    kv_table_free(&client->table);
    free(client);
}

static void job_free(struct job *job)
{
    map_free(&job->clients, local_client_free);
    map_free(&job->awaited, NULL);
    map_free(&job->dmodex_queues, NULL);
    kv_stack_free(&job->stack);
    buf_free(&job->incoming);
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

    departed[hash % LIMIT_ENDED_JOBS] = (struct late_job){hash, job_rank_count(job), job->uid};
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
    return job->data ? job_size(job->data) : 0;
}

pmix_status_t job_datum(const struct job *job, pmix_rank_t rank, const char *key,
                        pmix_value_t *value)
{
    struct job_query query = job_query_of(key, rank, PMIX_RANK_UNDEF);

    return job->data ? job_get(job->data, &query, value) : PMIX_ERR_NOT_FOUND;
}

enum place job_place(const struct job *job, pmix_rank_t rank)
{
    uint32_t size = job_rank_count(job);

    if (job_client(job, rank))
        return PLACE_HERE;
    if (size && rank >= size)
        return PLACE_NOWHERE;
    if (!job->registered)
        return job->clients.count ? PLACE_UNKNOWN : PLACE_ELSEWHERE;
    if (job->clients.count >= job->local_count)
        return PLACE_ELSEWHERE;
    if (size == job->local_count)
        return PLACE_HERE;

    /* Some clients are still to be registered. The map tells, if it agrees with the host's count.
     */
    uint32_t here = job->data ? job_this_node(job->data) : JOB_NONE;
    if (here == JOB_NONE || job_node_size(job->data, here) != job->local_count)
        return PLACE_UNKNOWN;
    return job_node_of(job->data, rank) == here ? PLACE_HERE : PLACE_ELSEWHERE;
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

struct local_client *local_client_find(const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    return job ? job_client(job, proc->rank) : NULL;
}

struct local_client *local_client_register(struct job *job, pmix_rank_t rank, uid_t uid, gid_t gid)
{
    static uint64_t last_serial;
    struct local_client *client = map_ensure(&job->clients, &rank, sizeof rank, sizeof *client);

    if (!client)
        return NULL;
    if (!client->job) {
        client->job = job;
        client->serial = ++last_serial;
        client->budget = (struct budget){.limit = LIMIT_PEER_BYTES};
        client->table.budget = &client->budget;
    }
    if (!budget_move(&client->budget, user_budget(uid)))
        return NULL;
    job->uid = client->uid = uid;
    client->gid = gid;
    client->deregistered = false;
    if (!client->peer)
        client->state = CLIENT_EXPECTED;
    list_remove(&client->gone_node);
    return client;
}

static void announce_gone(struct local_client *client)
{
    if (list_empty(&client->gone_node)) {
        list_append(&client->job->gone, &client->gone_node);
        modules_client_gone(client);
    }
}

void local_client_deregister(struct local_client *client)
{
    client->deregistered = true;
    if (client->peer)
        peer_close(client->peer); /* which comes to local_client_detach */
    else
        announce_gone(client);
}

void local_client_attach(struct local_client *client, struct peer *peer)
{
    client->peer = peer;
    client->pid = peer->pid;
    client->state = CLIENT_CONNECTED;
    peer->client = client;
    list_remove(&client->gone_node);
}

void local_client_detach(struct local_client *client)
{
    client->state = client->peer->finalized ? CLIENT_FINALIZED : CLIENT_LOST;
    client->peer->client = NULL;
    client->peer = NULL;
    if (local_client_gone(client))
        announce_gone(client);
}
