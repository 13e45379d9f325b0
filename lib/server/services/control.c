/* Job control, allocations, sessions, logs and fabrics: what the host does, the library passes on.
 */
#include "base/hash.h"
#include "base/limits.h"
#include "server/core/job.h"
#include "server/core/procset.h"
#include "server/modules.h"
#include "server/services/cleanup.h"
#include "types/info_array.h"
#include "types/support.h"

#include <string.h>

static bool is_among(const pmix_info_t *info, const char *const *keys)
{
    while (*keys && !PMIx_Check_key(info->key, *keys))
        keys++;
    return *keys != NULL;
}

static pmix_status_t on_job_control(struct request *req)
{
    static const char *const cleanup[] = {PMIX_REGISTER_CLEANUP,
                                          PMIX_REGISTER_CLEANUP_DIR,
                                          PMIX_CLEANUP_RECURSIVE,
                                          PMIX_CLEANUP_EMPTY,
                                          PMIX_CLEANUP_IGNORE,
                                          PMIX_CLEANUP_LEAVE_TOPDIR,
                                          NULL};
    static const char *const no_action[] = {PMIX_USERID, PMIX_GRPID, PMIX_JOB_CTRL_ID, PMIX_TIMEOUT,
                                            NULL};
    size_t actions = 0;
    size_t count = req->args.job_control.targets.count;
    const pmix_proc_t *targets = req->args.job_control.targets.items;
    struct infos all = req->directives;
    struct info_array rest = {0};

    for (size_t i = 0; i < all.count; i++) {
        if (!req->peer->client || !is_among(&all.items[i], cleanup)) {
            info_array_copy(&rest, (struct infos){&all.items[i], 1});
            actions += !is_among(&all.items[i], no_action);
        }
    }
    arena_own(&req->arena, PMIX_INFO, rest.items, rest.count);
    if (req->arena.error != PMIX_SUCCESS || rest.error != PMIX_SUCCESS)
        return req->arena.error ? req->arena.error : rest.error;

    bool for_host = actions > 0 || rest.count == all.count;
    /* Before any file is doomed by a call that fails. */
    if (for_host ? !server.host.job_control
                 : support_check("PMIx_Job_control", all) != PMIX_SUCCESS)
        return PMIX_ERR_NOT_SUPPORTED;

    pmix_status_t status =
        rest.count < all.count ? cleanup_register(req, targets, count) : PMIX_SUCCESS;
    if (status != PMIX_SUCCESS || !for_host)
        return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
    return server.host.job_control(&req->peer->proc, targets, count, rest.items, rest.count,
                                   upcall_infos, request_ticket(req));
}

static pmix_status_t on_allocate(struct request *req)
{
    pmix_alloc_directive_t directive = req->args.allocate.directive;
    struct infos infos = req->directives;

    if (!server.host.allocate)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.allocate(&req->peer->proc, directive, infos.items, infos.count, upcall_infos,
                                request_ticket(req));
}

static pmix_status_t on_session_control(struct request *req)
{
    uint32_t session = req->args.session_control.session;
    struct infos infos = req->directives;

    if (!server.host.session_control)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.session_control(&req->peer->proc, session, infos.items, infos.count,
                                       upcall_infos, request_ticket(req));
}

static pmix_status_t on_fabric(struct request *req)
{
    pmix_fabric_operation_t operation = (pmix_fabric_operation_t)req->args.fabric.operation;
    struct infos infos = req->directives;

    if (operation > PMIX_FABRIC_UPDATE_INFO)
        return PMIX_ERR_UNPACK_FAILURE;
    if (!server.host.fabric)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.fabric(&req->peer->proc, operation, infos.items, infos.count, upcall_infos,
                              request_ticket(req));
}

/* Under PMIX_LOG_AGG, a job logs each topic once on a node. One that has been crowded out of the
 * table is logged again, which loses nothing. */
static bool is_repeated(const struct peer *peer, struct infos directives)
{
    static uint64_t seen[LIMIT_LOG_TOPICS];
    const char *key = infos_string(directives, PMIX_LOG_KEY);
    const char *topic = infos_string(directives, PMIX_LOG_VAL);

    if (!key || !topic || !peer->client || !infos_flag(directives, PMIX_LOG_AGG))
        return false;

    uint64_t job = hash_mix(server.id, peer->client->job->data->id);
    uint64_t hash = hash_bytes(topic, strlen(topic), hash_bytes(key, strlen(key), job));
    bool repeated = seen[hash % LIMIT_LOG_TOPICS] == hash;
    seen[hash % LIMIT_LOG_TOPICS] = hash;
    return repeated;
}

/* On PMIX_ERR_NOT_SUPPORTED the peer writes the message itself. */
static pmix_status_t on_log(struct request *req)
{
    size_t count = req->args.log.data.count;
    const pmix_info_t *data = req->args.log.data.items;
    struct infos directives = req->directives;

    if (is_repeated(req->peer, directives))
        return PMIX_OPERATION_SUCCEEDED;
    if (!server.host.log)
        return PMIX_ERR_NOT_SUPPORTED;
    server.host.log(&req->peer->proc, data, count, directives.items, directives.count, upcall_op,
                    request_ticket(req));
    return PMIX_SUCCESS;
}

const struct module control_module = {
    .routes = ROUTES({CMD_JOB_CONTROL, on_job_control}, {CMD_ALLOCATE, on_allocate},
                     {CMD_SESSION_CONTROL, on_session_control}, {CMD_LOG, on_log},
                     {CMD_FABRIC, on_fabric}),
};
