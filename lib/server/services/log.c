/* PMIx_Log. The host writes the message, and the server only drops repeats. If the reply is
 * PMIX_ERR_NOT_SUPPORTED, the peer writes the message itself. */
#include "base/hash.h"
#include "base/limits.h"
#include "server/core/job.h"
#include "server/modules.h"

#include <string.h>

/* Hashes of a job and a topic. One that another has displaced is logged again, which loses nothing.
 */
static uint64_t logged[LIMIT_LOG_TOPICS];

/* Under PMIX_LOG_AGG, a job logs each topic once on a node. */
static bool is_repeated(const struct peer *peer, struct infos directives)
{
    const char *key = infos_string(directives, PMIX_LOG_KEY);
    const char *topic = infos_string(directives, PMIX_LOG_VAL);

    if (!key || !topic || !peer->client || !infos_flag(directives, PMIX_LOG_AGG))
        return false;

    uint64_t hash = hash_mix(server.id, peer->client->job->data->id);
    hash = hash_bytes(key, strlen(key), hash);
    hash = hash_bytes(topic, strlen(topic), hash);

    uint64_t *slot = &logged[hash % LIMIT_LOG_TOPICS];
    if (*slot == hash)
        return true;
    *slot = hash;
    return false;
}

static pmix_status_t on_log(struct request *req)
{
    struct infos data = req->args.log.data;
    struct infos directives = req->directives;

    if (is_repeated(req->peer, directives))
        return PMIX_OPERATION_SUCCEEDED;
    if (!server.host.log)
        return PMIX_ERR_NOT_SUPPORTED;
    server.host.log(&req->peer->proc, data.items, data.count, directives.items, directives.count,
                    upcall_op, request_ticket(req));
    return PMIX_SUCCESS;
}

const struct module log_module = {
    .routes = ROUTES({CMD_LOG, on_log}),
};
