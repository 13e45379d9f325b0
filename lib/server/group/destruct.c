/* Destructing a group: a collective over the members that have not left. */
#include "server/group/destruct.h"

#include "server/group/call.h"
#include "server/group/contribution.h"
#include "server/group/upcall.h"
#include "server/modules.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

static struct group *group_of_caller(const struct collective *round,
                                     const struct collective_call *call)
{
    return group_with(round->label, &call->wait.req->peer->proc);
}

/* Several groups may have the name, and any caller may have left its own by now. */
static struct group *group_of_round(const struct collective *round)
{
    struct list_walk walk = collective_walk(round);
    struct group *group = NULL;

    if (round->lead)
        group = group_of_caller(round, round->lead);
    for (const struct collective_call *call; !group && (call = list_walk_next(&walk));)
        group = group_of_caller(round, call);
    return group;
}

static void finish(struct collective *round, pmix_status_t status)
{
    struct group *group = group_of_round(round);

    if (group && status == PMIX_SUCCESS && round->status == PMIX_SUCCESS)
        group_remove(group);
    collective_finish(round, status);
}

static void on_answer(struct collective *round, const struct exchange_answer *answer)
{
    bool left_to_us = answer->status == PMIX_ERR_NOT_SUPPORTED && !round->crosses_nodes;

    if (left_to_us || answer->status == PMIX_ERR_PARTIAL_SUCCESS)
        finish(round, PMIX_SUCCESS);
    else
        finish(round, answer->status);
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
        .ours = {ours, 1},
        .done = on_answer,
    };

    if (round->tolerant)
        request.ours.count = COUNT_OF(ours);
    /* A node that cannot confirm sends nothing, so only the construct can have told us of one. */
    if (round->flags & GROUP_CONFIRMS)
        request.data = contribution_of_blob(exchange_blob(round, &(struct writer){0}));
    exchange_begin(round, request);
}

static void run(struct collective *round)
{
    if (server.host.group)
        ask_host(round);
    else
        finish(round, PMIX_SUCCESS);
}

static const struct collective_kind destruct_kind = {
    .name = "group-destruct",
    .host_can = group_host_can,
    .run = run,
};

/* The dead still count, since the nodes do not hear of a death at the same time. */
static pmix_status_t list_participants(const struct group *group, struct procset *set)
{
    struct procs members;
    pmix_status_t status =
        proc_list_select(&group->members, GROUP_MEMBER | GROUP_MEMBER_DEAD, &members);

    *set = (struct procset){(pmix_proc_t *)members.items, members.count};
    if (status != PMIX_SUCCESS)
        return status;
    return procset_normalize(set);
}

static pmix_status_t join(struct group_call *call)
{
    const struct group *group = group_with(call->name, &call->req->peer->proc);
    struct procset set;

    if (!group)
        return PMIX_ERR_NOT_FOUND;

    pmix_status_t status = list_participants(group, &set);
    if (status != PMIX_SUCCESS) {
        free(set.procs);
        return status;
    }
    call->collective.flags = group->options & GROUP_CONFIRMS;
    if (group->options & GROUP_SURVIVES)
        call->collective.flags |= COLLECTIVE_TOLERANT;
    return collective_join(&call->collective, call->req, &destruct_kind, call->name, set);
}

static pmix_status_t on_group_destruct(struct request *req)
{
    struct group_call *call = group_call_create(req);

    if (!call)
        return req->arena.error;
    if (!server.host.group) {
        pmix_status_t status = support_check("PMIx_Group_destruct", req->directives);

        if (status != PMIX_SUCCESS)
            return status;
    }
    return join(call);
}

/* A destruct that is in no collective is about to begin again already. */
static void restart_calls(const struct peer *peer, const char *name)
{
    struct list_walk walk = LIST_WALK(&peer->requests, struct request, node);

    for (struct request *req; (req = list_walk_next(&walk));) {
        const struct collective_call *waiting = collective_call_of(req);

        if (req->command != CMD_GROUP_DESTRUCT || !waiting)
            continue;

        struct group_call *call = group_call_in(waiting);
        if (strcmp(call->name, name) == 0) {
            collective_withdraw(req);
            group_call_resume(call, join);
        }
    }
}

void destructs_restart(const struct group *group)
{
    for (size_t rank = 0; rank < proc_list_size(&group->members); rank++) {
        pmix_proc_t proc = proc_list_at(&group->members, rank);
        const struct local_client *client = local_client_find(&proc);

        if (client && client->peer)
            restart_calls(client->peer, group->name);
    }
}

const struct module destruct_module = {
    .routes = ROUTES({CMD_GROUP_DESTRUCT, on_group_destruct}),
};
