/* The groups that exist, and their members' departures. A member keeps its rank when others leave
 * or fail. */
#include "server/core/user.h"
#include "server/group/grouping.h"
#include "server/modules.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

static struct map groups; /* the newest of each name */
static struct list group_list;

struct group *group_after(const struct group *group)
{
    struct list *node = list_next(&group_list, group ? &group->node : &group_list);

    return node ? CONTAINER_OF(node, struct group, node) : NULL;
}

struct group *group_named(const char *name)
{
    return map_get(&groups, name, strlen(name));
}

size_t group_name_count(void)
{
    return groups.count;
}

bool group_has(const struct group *group, const pmix_proc_t *proc)
{
    size_t rank = proc_list_find(&group->members, proc);

    return rank < group->members.count && group->members.states[rank] & GROUP_MEMBER;
}

struct group *group_with(const char *name, const pmix_proc_t *proc)
{
    struct group *group = group_named(name);

    while (group && !group_has(group, proc))
        group = group->namesake;
    return group;
}

bool group_overlaps(const char *name, const struct procset *set)
{
    for (const struct group *group = group_named(name); group; group = group->namesake) {
        for (size_t i = 0; i < group->members.count; i++) {
            const pmix_proc_t *proc = &group->members.procs[i];

            if (group->members.states[i] & GROUP_MEMBER &&
                procset_has(set, proc->nspace, proc->rank))
                return true;
        }
    }
    return false;
}

static void group_free(struct group *group)
{
    list_remove(&group->node);
    proc_list_free(&group->members);
    free(group);
}

void group_remove(struct group *group)
{
    struct group *newer = group_named(group->name);

    if (newer == group && group->namesake) {
        map_put(&groups, group->namesake->name, strlen(group->name), group->namesake);
    } else if (newer == group) {
        map_remove(&groups, group->name, strlen(group->name));
    } else {
        while (newer->namesake != group)
            newer = newer->namesake;
        newer->namesake = group->namesake;
    }
    group_free(group);
}

static void die(struct group *group, size_t rank);

pmix_status_t group_add(const char *name, const struct procset *members, unsigned options,
                        unsigned stamp, const size_t *context_id)
{
    struct group *group = malloc(sizeof *group);

    if (!group)
        return PMIX_ERR_NOMEM;
    *group = (struct group){.namesake = group_named(name),
                            .members.budget = user_budget_of(members->procs, members->count),
                            .options = options,
                            .stamp = stamp,
                            .has_id = context_id != NULL,
                            .context_id = context_id ? *context_id : 0};
    PMIx_Load_nspace(group->name, name);

    pmix_status_t status =
        proc_list_add(&group->members, members->procs, members->count, GROUP_MEMBER);
    if (status == PMIX_SUCCESS && !map_put(&groups, group->name, strlen(group->name), group))
        status = PMIX_ERR_NOMEM;
    if (status != PMIX_SUCCESS) {
        group_free(group);
        return status;
    }
    list_append(&group_list, &group->node);
    for (size_t i = 0; i < group->members.count; i++) {
        const struct local_client *client = local_client_find(&group->members.procs[i]);

        group->members.states[i] |= client ? GROUP_MEMBER_HERE : 0;
        group->crosses_nodes |= !client && !jobs_departed(group->members.procs[i].nspace);
        if (client && local_client_gone(client)) /* since it came to the collective */
            die(group, i);
    }
    if (!proc_list_count(&group->members, GROUP_MEMBER_HERE))
        group_remove(group);
    return PMIX_SUCCESS;
}

/* Departures */

/* Tells the remaining members on this node and, if it happened here, the other nodes. */
static void depart(struct group *group, size_t rank, enum news_kind kind)
{
    const pmix_proc_t *proc = &group->members.procs[rank];
    bool here = group->members.states[rank] & GROUP_MEMBER_HERE;
    struct procset rest;

    group->members.states[rank] = kind == NEWS_LEFT ? GROUP_MEMBER_LEFT : GROUP_MEMBER_DEAD;
    if (kind == NEWS_LEFT)
        destructs_restart(group);
    proc_list_select(&group->members, GROUP_MEMBER, &rest);
    if (here)
        news_send(&(struct news){kind, group->name, .about = *proc, .bits = group->stamp}, &rest);
    if (kind == NEWS_LEFT || group->options & GROUP_NOTIFIES) {
        pmix_status_t code = kind == NEWS_LEFT ? PMIX_GROUP_LEFT : PMIX_GROUP_MEMBER_FAILED;

        group_raise(&(struct group_event){code, group->name, .about = proc}, &rest);
    }
    group_raise(&(struct group_event){PMIX_GROUP_MEMBERSHIP_UPDATE, group->name, .members = &rest,
                                      .fleeting = true},
                &rest);
    free(rest.procs);
}

static void die(struct group *group, size_t rank)
{
    if (group->options & GROUP_SURVIVES)
        depart(group, rank, NEWS_DEAD);
    group->members.states[rank] &= (unsigned char)~GROUP_MEMBER_HERE;
}

void group_hear(const struct news *news)
{
    struct group *group = group_with(news->name, &news->about);

    if (!group || (group->stamp && group->stamp != news->bits)) {
        construct_hear(news);
        return;
    }
    depart(group, proc_list_find(&group->members, &news->about), news->kind);
    if (!proc_list_count(&group->members, GROUP_MEMBER_HERE))
        group_remove(group);
}

static pmix_status_t on_group_leave(struct request *req)
{
    const char *name = req->args.group.group;
    pmix_status_t status = support_check("PMIx_Group_leave", req->directives);

    if (req->arena.error != PMIX_SUCCESS || status != PMIX_SUCCESS)
        return req->arena.error != PMIX_SUCCESS ? req->arena.error : status;

    const struct group *group = group_with(name, &req->peer->proc);
    if (!group)
        return PMIX_ERR_NOT_FOUND;
    if (group->crosses_nodes && !server.host.notify_event)
        return PMIX_ERR_NOT_SUPPORTED;
    group_hear(&(struct news){NEWS_LEFT, name, .about = req->peer->proc, .bits = group->stamp});
    return PMIX_OPERATION_SUCCEEDED;
}

/* A member, or with the wildcard all of a job's, has gone from this node. */
static void bury(const struct job *job, pmix_rank_t rank)
{
    for (struct group *group = group_after(NULL), *next; group; group = next) {
        next = group_after(group);
        for (size_t i = 0; i < group->members.count; i++) {
            const pmix_proc_t *proc = &group->members.procs[i];

            if (group->members.states[i] & GROUP_MEMBER_HERE &&
                (rank == PMIX_RANK_WILDCARD || rank == proc->rank) &&
                strcmp(proc->nspace, job->name) == 0)
                die(group, i);
        }
        if (!proc_list_count(&group->members, GROUP_MEMBER_HERE))
            group_remove(group);
    }
}

static void on_client_gone(struct local_client *client)
{
    bury(client->job, client->rank);
}

static void on_job_removed(struct job *job)
{
    bury(job, PMIX_RANK_WILDCARD);
}

static void stop(void)
{
    map_free(&groups, NULL);
    for (struct list *node; (node = list_pop(&group_list));)
        group_free(CONTAINER_OF(node, struct group, node));
}

const struct module group_module = {
    .routes = ROUTES({CMD_GROUP_LEAVE, on_group_leave}),
    .resolve_names = groups_resolve_names,
    .stop = stop,
    .client_gone = on_client_gone,
    .job_removed = on_job_removed,
};
