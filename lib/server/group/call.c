/* What the calls on groups have in common. */
#include "server/group/grouping.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *key;
    unsigned options;
} switches[] = {
    {PMIX_GROUP_ASSIGN_CONTEXT_ID, GROUP_ASSIGNS_ID},
    {PMIX_GROUP_LEADER, GROUP_LEADS},
    {PMIX_GROUP_OPTIONAL, COLLECTIVE_TOLERANT | GROUP_OPTIONAL},
    {PMIX_GROUP_FT_COLLECTIVE, COLLECTIVE_TOLERANT | GROUP_SURVIVES},
    {PMIX_GROUP_NOTIFY_TERMINATION, COLLECTIVE_TOLERANT | GROUP_SURVIVES | GROUP_NOTIFIES},
};

/* Each of these changes who the members are, so passing over one would make another group. */
static const char *const refused[] = {PMIX_GROUP_ADD_MEMBERS, PMIX_GROUP_BOOTSTRAP,
                                      PMIX_GROUP_FINAL_MEMBERSHIP_ORDER};

static const char *function_of(const struct request *req)
{
    if (req->command == CMD_GROUP_INVITE)
        return "PMIx_Group_invite";
    return req->command == CMD_GROUP_JOIN ? "PMIx_Group_join" : "PMIx_Group_construct";
}

static pmix_status_t check(struct request *req, const struct group_call *call)
{
    const struct job *namesake = jobs_find(call->name);

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        if (infos_find(req->directives, refused[i]))
            return request_refuse(req, PMIX_ERR_NOT_SUPPORTED,
                                  "groups do not support the directive %s", refused[i]);
    }
    if (!*call->name || call->members.count == 0)
        return PMIX_ERR_BAD_PARAM;
    if ((namesake && (namesake->data || namesake->clients.count)) ||
        group_overlaps(call->name, &(struct procset){&req->peer->proc, 1}))
        return PMIX_ERR_EXISTS;
    return server.host.group ? PMIX_SUCCESS : support_check(function_of(req), req->directives);
}

struct group_call *group_call_read(struct request *req)
{
    struct group_call *call = arena_alloc(&req->arena, 1, sizeof *call);

    if (!call)
        return NULL;
    req->key = call->name = req->args.group.group;
    call->members.procs = (pmix_proc_t *)req->args.group.procs.items;
    call->members.count = req->args.group.procs.count;
    call->askable = req->args.group.askable;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        call->options |= infos_flag(req->directives, switches[i].key) ? switches[i].options : 0;
    req->state = call;
    if (req->arena.error == PMIX_SUCCESS)
        req->arena.error = check(req, call);
    return req->arena.error == PMIX_SUCCESS ? call : NULL;
}

void group_call_set_members(struct request *req, const struct procset *members)
{
    struct group_call *call = req->state;
    pmix_proc_t *copy = arena_alloc(&req->arena, members->count, sizeof *copy);

    if (copy)
        memcpy(copy, members->procs, members->count * sizeof *copy);
    call->members = (struct procset){copy, copy ? members->count : 0};
}

static pmix_status_t on_fetched(struct job_fetch *fetch)
{
    const struct group_call *call = CONTAINER_OF(fetch, struct group_call, fetch);

    return call->after_fetch(fetch->wait.req);
}

pmix_status_t group_call_prepare(struct request *req, handler_fn *then)
{
    struct group_call *call = req->state;
    struct procset set;

    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    req->arena.error = procset_copy(&set, call->members.procs, call->members.count);

    pmix_proc_t *kept = arena_alloc(&req->arena, set.count, sizeof *kept);
    if (kept)
        memcpy(kept, set.procs, set.count * sizeof *kept);
    free(set.procs);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    call->after_fetch = then;
    return job_fetch_begin(&call->fetch, req, (struct procset){kept, set.count}, on_fetched);
}

bool group_host_can(void)
{
    return server.host.group;
}
