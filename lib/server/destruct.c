/* Destructing a group: a collective over the members that have not left. */
#include "server/grouping.h"
#include "server/handlers.h"
#include "types/support.h"

#include <string.h>

static void finish_destruct(struct collective *round, pmix_status_t status)
{
    struct group *group = round->lead ? group_with(round->label, &round->lead->peer->proc) : NULL;

    for (struct list *node = NULL;
         !group && (node = list_next(&round->present, node ? node : &round->present));)
        group = group_with(round->label, &CONTAINER_OF(node, struct request, waiting)->peer->proc);
    if (group && status == PMIX_SUCCESS && round->status == PMIX_SUCCESS)
        group_remove(group);
    collective_finish(round, status, NULL);
}

static void on_destructed(struct upcall *answer)
{
    struct collective *round = CONTAINER_OF(answer, struct collective, upcall);
    bool spared = answer->status == PMIX_ERR_PARTIAL_SUCCESS ||
                  (answer->status == PMIX_ERR_NOT_SUPPORTED && !round->crosses_nodes);

    finish_destruct(round, spared ? PMIX_SUCCESS : answer->status);
}

static void run_destruct(struct collective *round)
{
    const pmix_info_t ours[] = {
        {PMIX_GROUP_LOCAL_ONLY, .value = {PMIX_BOOL, .data.flag = !round->crosses_nodes}},
        {PMIX_GROUP_FT_COLLECTIVE, .value = {PMIX_BOOL, .data.flag = true}},
    };

    if (server.host.group)
        group_ask_host(round, PMIX_GROUP_DESTRUCT, (struct infos){ours, round->tolerant ? 2 : 1},
                       on_destructed);
    else
        finish_destruct(round, PMIX_SUCCESS);
}

/* The dead still count, since the nodes do not hear of a death at the same time. */
static pmix_status_t join_destruct(struct request *req)
{
    static const struct collective_kind kind = {"group-destruct", group_host_can, run_destruct,
                                                NULL};
    const struct group *group = group_with(req->key, &req->peer->proc);
    struct procset set;

    if (!group)
        return PMIX_ERR_NOT_FOUND;
    req->flags = group->options & GROUP_SURVIVES ? COLLECTIVE_TOLERANT : 0;
    req->in.error = roll_select(&group->members, GROUP_MEMBER | GROUP_MEMBER_DEAD, &set);
    if (req->in.error == PMIX_SUCCESS)
        req->in.error = procset_normalize(&set);
    return collective_join(req, &kind, req->key, set);
}

pmix_status_t on_group_destruct(struct request *req)
{
    req->key = get_name(&req->in, PMIX_MAX_NSLEN);
    struct infos directives = request_get_directives(req);

    if (req->in.error == PMIX_SUCCESS && !server.host.group)
        req->in.error = support_check("PMIx_Group_destruct", directives);
    return req->in.error != PMIX_SUCCESS ? req->in.error : join_destruct(req);
}

void destructs_restart(const struct group *group)
{
    for (size_t i = 0; i < group->members.count; i++) {
        const struct member *member = members_find(&group->members.procs[i]);
        const struct list *requests = member && member->peer ? &member->peer->requests : NULL;

        for (struct list *node = requests ? list_first(requests) : NULL; node;
             node = list_next(requests, node)) {
            struct request *req = CONTAINER_OF(node, struct request, node);

            if (req->msg.command == CMD_GROUP_DESTRUCT && strcmp(req->key, group->name) == 0) {
                collective_withdraw(req);
                request_resume(req, join_destruct);
            }
        }
    }
}
