/* What the server tells of its groups. To a peer that may not see a group, it does not exist. */
#include "server/group/answers.h"

#include "server/group/names.h"

#include <string.h>

static void answer_members(const struct question *question, const struct group *group)
{
    struct procs members;

    info_array_fail(question->results, proc_list_select(&group->members, GROUP_MEMBER, &members));
    answer_procs(question, members.items, members.count);
    procs_free(members);
}

bool group_fact(const struct question *question)
{
    const struct group *group = group_meant_by(question->peer, question->proc.nspace);
    const char *key = question->key;

    if (!group)
        return false;

    uint32_t size = (uint32_t)proc_list_size(&group->members);
    if (strcmp(key, PMIX_JOB_SIZE) == 0)
        info_array_add(question->results, key, &size, PMIX_UINT32);
    else if (strcmp(key, PMIX_GROUP_CONTEXT_ID) == 0 && group->has_id)
        info_array_add(question->results, key, &group->context_id, PMIX_SIZE);
    else if (strcmp(key, PMIX_GROUP_MEMBERSHIP) == 0)
        answer_members(question, group);
    return true;
}

/* Namesakes are listed once. */
static bool is_listed(const struct question *question, const struct group *group)
{
    return group == group_in_sight(question->peer, group->name);
}

static bool has_asked_proc(const struct question *question, const struct group *group)
{
    return group_has(group, &question->proc) && peer_may_see_group(question->peer, group);
}

/* The buffer holds pointers to the names of the groups that pass the test. The caller frees it. */
static struct buf collect_names(const struct question *question,
                                bool (*test)(const struct question *, const struct group *))
{
    struct list_walk walk = groups_walk();
    struct buf names = {0};

    for (const struct group *group; (group = list_walk_next(&walk));) {
        const char *name = group->name;

        if (test(question, group) && !buf_append(&names, &name, sizeof name))
            info_array_fail(question->results, PMIX_ERR_NOMEM);
    }
    return names;
}

pmix_status_t group_count(const struct question *question)
{
    struct list_walk walk = groups_walk();
    size_t count = 0;

    for (const struct group *group; (group = list_walk_next(&walk));) {
        if (is_listed(question, group))
            count++;
    }
    info_array_add(question->results, question->key, &count, PMIX_SIZE);
    return PMIX_SUCCESS;
}

pmix_status_t group_names(const struct question *question)
{
    struct buf names = collect_names(question, is_listed);

    answer_names(question, (char **)names.bytes, names.size / sizeof(char *));
    buf_free(&names);
    return PMIX_SUCCESS;
}

pmix_status_t groups_of_proc(const struct question *question)
{
    struct buf names = collect_names(question, has_asked_proc);

    if (names.size == 0)
        return PMIX_ERR_NOT_FOUND;
    answer_names(question, (char **)names.bytes, names.size / sizeof(char *));
    buf_free(&names);
    return PMIX_SUCCESS;
}

pmix_status_t group_membership(const struct question *question)
{
    const char *name = infos_string(question->qualifiers, PMIX_GROUP_ID);

    if (!name)
        return PMIX_ERR_BAD_PARAM;

    const struct group *group = group_meant_by(question->peer, name);
    if (group) {
        answer_members(question, group);
        return PMIX_SUCCESS;
    }
    if (server.host.query)
        return ASK_HOST; /* it may know a group with no member here */
    return PMIX_ERR_NOT_FOUND;
}
