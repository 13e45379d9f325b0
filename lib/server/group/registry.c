/* The table of groups: by name, with those of one name chained from the newest, and by age. */
#include "server/group/registry.h"

#include "server/core/job.h"
#include "server/core/user.h"

#include <stdlib.h>
#include <string.h>

static struct map newest_by_name;
static struct list groups;

struct list_walk groups_walk(void)
{
    return LIST_WALK(&groups, struct group, node);
}

bool groups_exist(void)
{
    return !list_empty(&groups);
}

struct group *group_named(const char *name)
{
    return map_get(&newest_by_name, name, strlen(name));
}

bool group_has(const struct group *group, const pmix_proc_t *proc)
{
    size_t rank;

    if (!proc_list_find(&group->members, proc, &rank))
        return false;
    return group->members.states[rank] & GROUP_MEMBER;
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
        for (size_t rank = 0; rank < proc_list_size(&group->members); rank++) {
            pmix_proc_t proc = proc_list_at(&group->members, rank);
            bool is_member = group->members.states[rank] & GROUP_MEMBER;

            if (is_member && procset_has(set, proc.nspace, proc.rank))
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

static bool make_newest(struct group *group)
{
    return map_put(&newest_by_name, group->name, strlen(group->name), group);
}

static void locate_members(struct group *group)
{
    for (size_t rank = 0; rank < proc_list_size(&group->members); rank++) {
        pmix_proc_t proc = proc_list_at(&group->members, rank);

        if (local_client_find(&proc))
            group->members.states[rank] |= GROUP_MEMBER_HERE;
        else if (!jobs_departed(proc.nspace))
            group->crosses_nodes = true;
    }
}

pmix_status_t group_add(const char *name, struct procs members, struct group **added)
{
    struct group *group = calloc(1, sizeof *group);

    if (!group)
        return PMIX_ERR_NOMEM;
    PMIx_Load_nspace(group->name, name);
    group->namesake = group_named(name);
    group->members.budget = user_budget_of(members.items, members.count);

    pmix_status_t status = proc_list_add(&group->members, members, GROUP_MEMBER);
    if (status == PMIX_SUCCESS && !make_newest(group))
        status = PMIX_ERR_NOMEM;
    if (status != PMIX_SUCCESS) {
        group_free(group);
        return status;
    }
    list_append(&groups, &group->node);
    locate_members(group);
    *added = group;
    return PMIX_SUCCESS;
}

void group_remove(struct group *group)
{
    struct group *newer = group_named(group->name);

    if (newer != group) {
        while (newer->namesake != group)
            newer = newer->namesake;
        newer->namesake = group->namesake;
    } else if (group->namesake) {
        make_newest(group->namesake); /* a replacement cannot fail */
    } else {
        map_remove(&newest_by_name, group->name, strlen(group->name));
    }
    group_free(group);
}

void group_tidy(struct group *group)
{
    if (proc_list_count(&group->members, GROUP_MEMBER_HERE) == 0)
        group_remove(group);
}

void groups_remove_all(void)
{
    map_free(&newest_by_name, NULL);
    for (struct group *group; (group = LIST_POP_ITEM(&groups, struct group, node));)
        group_free(group);
}
