/* A member's own node notices its departure, and tells the others. Each node then tells the members
 * that remain on it. */
#include "server/group/departure.h"

#include "server/group/construct.h"
#include "server/group/destruct.h"
#include "server/group/names.h"
#include "server/group/notify.h"
#include "server/group/options.h"
#include "server/modules.h"
#include "types/support.h"

#include <string.h>

static void tell_members(const struct group *group, const pmix_proc_t *departed,
                         enum group_message_kind kind, struct procs remaining)
{
    struct group_event event = {PMIX_GROUP_LEFT, group->name, .about = departed};
    struct group_event update = {PMIX_GROUP_MEMBERSHIP_UPDATE, group->name, .members = &remaining,
                                 .uncached = true};

    if (kind == MESSAGE_DEAD)
        event.code = PMIX_GROUP_MEMBER_FAILED;
    if (kind == MESSAGE_LEFT || group->options & GROUP_NOTIFIES)
        group_raise(&event, remaining);
    group_raise(&update, remaining);
}

static void depart(struct group *group, size_t rank, enum group_message_kind kind)
{
    pmix_proc_t proc = proc_list_at(&group->members, rank);
    bool was_here = group->members.states[rank] & GROUP_MEMBER_HERE;
    struct group_message message = {kind, group->name, .about = proc, .bits = group->stamp};
    struct procs remaining;

    if (kind == MESSAGE_LEFT) {
        group->members.states[rank] = GROUP_MEMBER_LEFT;
        destructs_restart(group);
    } else {
        group->members.states[rank] = GROUP_MEMBER_DEAD;
    }
    if (proc_list_select(&group->members, GROUP_MEMBER, &remaining) != PMIX_SUCCESS)
        return;
    if (was_here)
        group_message_send(&message, remaining);
    tell_members(group, &proc, kind, remaining);
    procs_free(remaining);
}

/* In a group that does not survive deaths it stays a member, so that later collectives fail. */
static void lose_local_member(struct group *group, size_t rank)
{
    if (!(group->members.states[rank] & GROUP_MEMBER_HERE))
        return;
    if (group->options & GROUP_SURVIVES)
        depart(group, rank, MESSAGE_DEAD);
    group->members.states[rank] &= (unsigned char)~GROUP_MEMBER_HERE;
}

void departures_catch_up(struct group *group)
{
    for (size_t rank = 0; rank < proc_list_size(&group->members); rank++) {
        pmix_proc_t proc = proc_list_at(&group->members, rank);
        const struct local_client *client = local_client_find(&proc);

        if (client && local_client_gone(client))
            lose_local_member(group, rank);
    }
    group_tidy(group);
}

void departure_hear(const struct group_message *message)
{
    struct group *group = group_with(message->name, &message->about);
    size_t rank;

    /* It may be about a group that this node has yet to finish constructing. */
    if (!group || (group->stamp && group->stamp != message->bits)) {
        construct_keep_departure(message);
        return;
    }
    proc_list_find(&group->members, &message->about, &rank);
    depart(group, rank, message->kind);
    group_tidy(group);
}

static pmix_status_t on_group_leave(struct request *req)
{
    pmix_status_t status = support_check("PMIx_Group_leave", req->directives);
    struct group *group = group_with(req->args.group.group, &req->peer->proc);
    size_t rank;

    if (status != PMIX_SUCCESS)
        return status;
    if (!group)
        return PMIX_ERR_NOT_FOUND;
    if (group->crosses_nodes && !server.host.notify_event)
        return PMIX_ERR_NOT_SUPPORTED;
    proc_list_find(&group->members, &req->peer->proc, &rank);
    depart(group, rank, MESSAGE_LEFT);
    group_tidy(group);
    return PMIX_OPERATION_SUCCEEDED;
}

static void on_client_gone(struct local_client *client)
{
    struct list_walk walk = groups_walk();
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, client->job->name, client->rank);
    for (struct group *group; (group = list_walk_next(&walk));) {
        size_t rank;

        if (proc_list_find(&group->members, &proc, &rank)) {
            lose_local_member(group, rank);
            group_tidy(group);
        }
    }
}

static void on_job_removed(struct job *job)
{
    struct list_walk walk = groups_walk();

    for (struct group *group; (group = list_walk_next(&walk));) {
        for (size_t rank = 0; rank < proc_list_size(&group->members); rank++) {
            pmix_proc_t proc = proc_list_at(&group->members, rank);

            if (strcmp(proc.nspace, job->name) == 0)
                lose_local_member(group, rank);
        }
        group_tidy(group);
    }
}

const struct module group_module = {
    .routes = ROUTES({CMD_GROUP_LEAVE, on_group_leave}),
    .resolve_names = groups_resolve_names,
    .stop = groups_remove_all,
    .client_gone = on_client_gone,
    .job_removed = on_job_removed,
};
