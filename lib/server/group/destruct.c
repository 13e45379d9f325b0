/* Destructing a group: a collective over the members that have not left. */
#include "server/group/contribution.h"
#include "server/group/grouping.h"
#include "server/modules.h"
#include "types/support.h"

#include <string.h>

static void finish_destruct(struct collective *round, pmix_status_t status)
{
    struct group *group = round->lead ? group_with(round->label, &round->lead->peer->proc) : NULL;

    for (const struct request *req = NULL; !group && (req = collective_next_call(round, req));)
        group = group_with(round->label, &req->peer->proc);
    if (group && status == PMIX_SUCCESS && round->status == PMIX_SUCCESS)
        group_remove(group);
    collective_finish(round, status);
}

static void on_destructed(struct collective *round, const struct exchange_answer *answer)
{
    bool spared = answer->status == PMIX_ERR_PARTIAL_SUCCESS ||
                  (answer->status == PMIX_ERR_NOT_SUPPORTED && !round->crosses_nodes);

    finish_destruct(round, spared ? PMIX_SUCCESS : answer->status);
}

static void ask_host(struct collective *round)
{
    const pmix_info_t ours[] = {
        {PMIX_GROUP_LOCAL_ONLY, .value = {PMIX_BOOL, .data.flag = !round->crosses_nodes}},
        {PMIX_GROUP_FT_COLLECTIVE, .value = {PMIX_BOOL, .data.flag = true}},
    };
    struct exchange_request request = {
        .route = &exchange_by_destruct,
        .given = collective_directives(round),
        .ours = {ours, round->tolerant ? 2 : 1},
        .done = on_destructed,
    };

    /* A node that cannot confirm sends no part, so only the construct can have told us of one. */
    if (round->flags & GROUP_CONFIRMS)
        request.data = part_of_blob(exchange_blob(round, &(struct writer){0}));
    exchange_begin(round, request);
}

static void run_destruct(struct collective *round)
{
    if (server.host.group)
        ask_host(round);
    else
        finish_destruct(round, PMIX_SUCCESS);
}

/* The dead still count, since the nodes do not hear of a death at the same time. */
static pmix_status_t join_destruct(struct request *req)
{
    static const struct collective_kind kind = {"group-destruct", group_host_can,
                                                .run = run_destruct};
    const struct group *group = group_with(req->key, &req->peer->proc);
    struct procset set;

    if (!group)
        return PMIX_ERR_NOT_FOUND;
    req->flags = group->options & GROUP_CONFIRMS;
    if (group->options & GROUP_SURVIVES)
        req->flags |= COLLECTIVE_TOLERANT;
    req->arena.error = proc_list_select(&group->members, GROUP_MEMBER | GROUP_MEMBER_DEAD, &set);
    if (req->arena.error == PMIX_SUCCESS)
        req->arena.error = procset_normalize(&set);
    return collective_join(req, &kind, req->key, set);
}

static pmix_status_t on_group_destruct(struct request *req)
{
    req->key = req->args.group.group;
    struct infos directives = req->directives;

    if (req->arena.error == PMIX_SUCCESS && !server.host.group)
        req->arena.error = support_check("PMIx_Group_destruct", directives);
    return req->arena.error != PMIX_SUCCESS ? req->arena.error : join_destruct(req);
}

void destructs_restart(const struct group *group)
{
    for (size_t i = 0; i < group->members.count; i++) {
        const struct local_client *client = local_client_find(&group->members.procs[i]);
        const struct list *requests = client && client->peer ? &client->peer->requests : NULL;

        for (struct list *node = requests ? list_first(requests) : NULL; node;
             node = list_next(requests, node)) {
            struct request *req = CONTAINER_OF(node, struct request, node);

            if (req->command == CMD_GROUP_DESTRUCT && strcmp(req->key, group->name) == 0) {
                collective_withdraw(req);
                request_resume(req, join_destruct);
            }
        }
    }
}

const struct module destruct_module = {
    .routes = ROUTES({CMD_GROUP_DESTRUCT, on_group_destruct}),
};
