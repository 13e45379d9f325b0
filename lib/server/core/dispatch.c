#include "server/core/dispatch.h"

#include "server/core/access.h"
#include "server/core/module.h"
#include "server/core/processed.h"
#include "wire/msg.h"

/* A host that is given the timeout too should be the first to act on it. */
enum {
    HOST_HEAD_START_MS = 200
};

static bool is_in_turn(const struct peer *peer, enum command command)
{
    if (command == CMD_HELLO)
        return !peer->greeted;
    return peer->role != ROLE_NONE;
}

struct request *dispatch_begin(struct peer *peer, enum command command, uint64_t id)
{
    struct request *req = NULL;

    if (id == 0 || !is_in_turn(peer, command))
        peer_close(peer);
    peer->greeted = true;
    if (peer->closed)
        return NULL;

    pmix_status_t status = request_create(peer, command, id, &req);
    if (status != PMIX_SUCCESS)
        peer_reply(peer, &(struct reply){command, id, status, .reason = shortage_reason(status)});
    return req;
}

void dispatch_take_directives(struct request *req, struct infos infos)
{
    const pmix_info_t sender[] = {
        {PMIX_USERID, .value = {PMIX_UINT32, .data.uint32 = req->peer->uid}},
        {PMIX_GRPID, .value = {PMIX_UINT32, .data.uint32 = req->peer->gid}},
    };
    uint64_t timeout = timeout_ms(infos);

    req->directives = arena_overlay(&req->arena, infos, (struct infos){sender, COUNT_OF(sender)});
    if (timeout)
        request_set_timeout(req, timeout + HOST_HEAD_START_MS);
}

static void prepare_list(struct request *req, const struct field_spec *field)
{
    struct any_list list = field_list(field, &req->args);

    if (field->type == PMIX_PROC && !(field->traits & FIELD_ANY_USER))
        request_check_access(req, list.items, list.count);
    if (field->type == PMIX_INFO)
        mark_processed(req->command, (pmix_info_t *)list.items, list.count);
    if (field->traits & FIELD_DIRECTIVES)
        dispatch_take_directives(req, (struct infos){list.items, list.count});
}

static pmix_status_t check_audience(const struct peer *peer, enum audience audience)
{
    if (peer->read_only && audience != AUDIENCE_EVERYONE)
        return PMIX_ERR_NO_PERMISSIONS;
    if (!peer->client && audience == AUDIENCE_RANKS)
        return PMIX_ERR_INVALID_OPERATION;
    return PMIX_SUCCESS;
}

static pmix_status_t route(struct request *req)
{
    const struct command_spec *spec = command_spec(req->command);
    handler_fn *handler = modules_handler(req->command);

    if (!handler)
        return request_refuse(req, PMIX_ERR_NOT_SUPPORTED,
                              "the server, uvpmix " UVPMIX_VERSION ", does not know this request");

    pmix_status_t status = check_audience(req->peer, spec->audience);
    if (status != PMIX_SUCCESS)
        return status;
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;

    modules_resolve_names(req);
    for (const struct field_spec *field = spec->request; field->kind != FIELD_END; field++) {
        if (field->kind == FIELD_LIST)
            prepare_list(req, field);
    }
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    return handler(req);
}

void dispatch_run(struct request *req)
{
    request_run(req, route);
}

void dispatch_copy(struct peer *peer, enum command command, uint64_t id, const union args *args)
{
    struct request *req = dispatch_begin(peer, command, id);

    if (!req)
        return;
    req->args = *args;
    args_keep(command, &req->args, &req->arena);
    dispatch_run(req);
}
