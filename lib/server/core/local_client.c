#include "server/core/local_client.h"

#include "base/limits.h"
#include "server/core/job.h"
#include "server/core/module.h"
#include "server/core/user.h"

#include <assert.h>
#include <stdlib.h>

struct local_client *local_client_find(const pmix_proc_t *proc)
{
    const struct job *job = jobs_find(proc->nspace);

    if (!job)
        return NULL;
    return job_client(job, proc->rank);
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
    job->uid = uid;
    client->uid = uid;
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
    assert(!client->peer && !peer->client);
    client->peer = peer;
    client->pid = peer->pid;
    client->state = CLIENT_CONNECTED;
    peer->client = client;
    list_remove(&client->gone_node);
}

void local_client_detach(struct local_client *client)
{
    assert(client->state == CLIENT_CONNECTED && client->peer->client == client);
    if (client->peer->finalized)
        client->state = CLIENT_FINALIZED;
    else
        client->state = CLIENT_LOST;
    client->peer->client = NULL;
    client->peer = NULL;
    if (local_client_gone(client))
        announce_gone(client);
}

void local_client_free(void *entry)
{
    struct local_client *client = entry;

    if (client->peer) {
        client->peer->client = NULL;
        client->peer->finalized = true; /* the host has ended it, and need not hear of that */
        peer_close(client->peer);
    }
    kv_table_free(&client->table);
    kv_table_free(&client->changes);
    map_free(&client->journal.by_key, free);
    free(client);
}
