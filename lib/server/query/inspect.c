/* What the server itself knows of its jobs and their ranks. None of it needs the host, so it is
 * there under any host, and for read-only tools. */
#include "server/query/inspect.h"

#include "server/core/access.h"
#include "wire/rendezvous.h"

#include <string.h>
#include <uvpmix.h>

/* Stricter than a Get: a connection does not show what another user's ranks are doing. */
bool inspect_may_see(const struct question *question, const struct job *job)
{
    const struct peer *peer = question->peer;

    if (!job)
        return false;
    return user_sees_all(peer->uid) || peer->uid == job->uid;
}

bool inspect_is_asked_about(const struct question *question, const struct job *job)
{
    if (!inspect_may_see(question, job))
        return false;
    return !question->names_job || strcmp(job->name, question->proc.nspace) == 0;
}

pmix_status_t inspect_uri(const struct question *question)
{
    struct buf uri = {0};

    if (!buf_printf(&uri, URI_SCHEME "%s", server.socket_path))
        return PMIX_ERR_NOMEM;
    info_array_add(question->results, question->key, uri.bytes, PMIX_STRING);
    buf_free(&uri);
    return PMIX_SUCCESS;
}

static uint32_t ranks_left(const struct job *job)
{
    uint32_t left = job->local_count;
    size_t cursor = 0;

    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        if (left > 0 && local_client_gone(client))
            left--;
    }
    return left;
}

static void describe_job(struct info_array *list, const struct job *job)
{
    struct info_array attributes = {0};
    uint32_t left = ranks_left(job);

    info_array_add(&attributes, PMIX_NSPACE, job->name, PMIX_STRING);
    info_array_add(&attributes, PMIX_JOB_SIZE, &(uint32_t){job_rank_count(job)}, PMIX_UINT32);
    info_array_add(&attributes, PMIX_LOCAL_SIZE, &job->local_count, PMIX_UINT32);
    info_array_add(&attributes, UVPMIX_RANKS_LEFT, &left, PMIX_UINT32);
    if (job->clients.count)
        info_array_add(&attributes, PMIX_USERID, &(uint32_t){job->uid}, PMIX_UINT32);
    info_array_nest(list, PMIX_JOB_INFO_ARRAY, &attributes);
}

pmix_status_t inspect_jobs(const struct question *question)
{
    struct info_array list = {0};
    size_t cursor = 0;

    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (job->registered && inspect_is_asked_about(question, job))
            describe_job(&list, job);
    }
    info_array_nest(question->results, question->key, &list);
    return PMIX_SUCCESS;
}

static const char *state_of(const struct local_client *client)
{
    static const char names[][12] = {
        [CLIENT_EXPECTED] = "before-init",
        [CLIENT_CONNECTED] = "connected",
        [CLIENT_FINALIZED] = "finalized",
        [CLIENT_LOST] = "lost",
    };

    if (client->deregistered && client->state != CLIENT_LOST)
        return "ended";
    if (client->peer && client->peer->held_since)
        return "held";
    if (client->peer && !list_empty(&client->peer->requests))
        return "waiting";
    return names[client->state];
}

pmix_status_t inspect_ranks(const struct question *question)
{
    const struct job *job = jobs_find(question->proc.nspace);
    struct info_array list = {0};
    size_t cursor = 0;

    if (!inspect_may_see(question, job))
        return PMIX_ERR_NOT_FOUND;
    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        struct info_array attributes = {0};

        info_array_add(&attributes, PMIX_RANK, &client->rank, PMIX_PROC_RANK);
        info_array_add(&attributes, UVPMIX_RANK_STATE, state_of(client), PMIX_STRING);
        if (client->pid)
            info_array_add(&attributes, PMIX_PROC_PID, &client->pid, PMIX_PID);
        info_array_nest(&list, PMIX_PROC_INFO_ARRAY, &attributes);
    }
    info_array_nest(question->results, question->key, &list);
    return PMIX_SUCCESS;
}
