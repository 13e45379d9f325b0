/* Groups' names as those of processes, and the queries about groups. */
#include "base/limits.h"
#include "server/core/access.h"
#include "server/group/grouping.h"

#include <stdlib.h>
#include <string.h>

static bool may_see_group(const struct peer *peer, const struct group *group)
{
    if (user_sees_all(peer->uid) || (peer->client && group_has(group, &peer->proc)))
        return true;
    for (size_t i = 0; i < group->members.count; i++) {
        if (!peer_may_see_nspace(peer, group->members.procs[i].nspace))
            return false;
    }
    return true;
}

/* The newest of that name that the peer may see, or NULL. */
static const struct group *newest_in_sight(const struct peer *peer, const char *name)
{
    const struct group *group = group_named(name);

    while (group && !may_see_group(peer, group))
        group = group->namesake;
    return group;
}

/* The peer's own, if it is in one of that name. A job that has come since takes the name. */
static const struct group *group_for(const struct peer *peer, const char *name)
{
    const struct group *newest = peer->read_only ? NULL : newest_in_sight(peer, name);
    const struct group *own = newest && newest->namesake ? group_with(name, &peer->proc) : NULL;
    const struct job *job = newest ? jobs_find(name) : NULL;

    if (job && job->registered)
        return NULL;
    return own ? own : newest;
}

bool group_resolve(const struct peer *peer, pmix_proc_t *proc)
{
    const struct group *group = group_for(peer, proc->nspace);

    if (!group || proc->rank >= group->members.count)
        return false;
    *proc = group->members.procs[proc->rank];
    return true;
}

/* Returns how many processes the name stands for, and writes them to `out` unless that is NULL. */
static size_t spell_out(struct request *req, const pmix_proc_t *proc, pmix_proc_t *out)
{
    const struct group *group = group_for(req->peer, proc->nspace);
    size_t count = 0;

    if (group && proc->rank != PMIX_RANK_WILDCARD && proc->rank >= group->members.count)
        arena_fail(&req->arena, PMIX_ERR_BAD_PARAM);
    if (!group || proc->rank != PMIX_RANK_WILDCARD) {
        if (out) {
            *out = *proc;
            group_resolve(req->peer, out);
        }
        return 1;
    }
    for (size_t i = 0; i < group->members.count; i++) {
        if (out && group->members.states[i] & GROUP_MEMBER)
            out[count] = group->members.procs[i];
        count += group->members.states[i] & GROUP_MEMBER;
    }
    return count;
}

static bool names_group(const struct peer *peer, const pmix_proc_t *procs, size_t count)
{
    for (size_t i = 0; group_name_count() && i < count; i++) {
        if (group_for(peer, procs[i].nspace))
            return true;
    }
    return false;
}

static pmix_proc_t *translate(struct request *req, const pmix_proc_t *procs, size_t *count)
{
    size_t total = 0;

    for (size_t i = 0; i < *count && total <= LIMIT_GROUP_MEMBERS; i++)
        total += spell_out(req, &procs[i], NULL);
    if (total > LIMIT_GROUP_MEMBERS)
        arena_fail(&req->arena, PMIX_ERR_OUT_OF_RESOURCE);

    pmix_proc_t *native = arena_alloc(&req->arena, total, sizeof *native);
    total = 0;
    for (size_t i = 0; native && i < *count; i++)
        total += spell_out(req, &procs[i], &native[total]);
    *count = total;
    return native;
}

static void translate_procs(struct request *req, struct procs *procs)
{
    if (names_group(req->peer, procs->items, procs->count))
        procs->items = translate(req, procs->items, &procs->count);
}

/* Under these keys one process may stand for a list. */
static bool takes_list(const pmix_info_t *info)
{
    return info->value.type != PMIX_PROC || PMIx_Check_key(info->key, PMIX_EVENT_CUSTOM_RANGE) ||
           PMIx_Check_key(info->key, PMIX_EVENT_AFFECTED_PROCS);
}

/* Only under the Standard's keys. Other keys' values are the user's data. */
static void translate_infos(struct request *req, struct infos given)
{
    pmix_info_t *infos = (pmix_info_t *)given.items;

    for (size_t i = 0; i < given.count && req->arena.error == PMIX_SUCCESS; i++) {
        pmix_value_t *value = &infos[i].value;
        pmix_data_array_t array = {.type = PMIX_PROC};
        const pmix_proc_t *procs = value_procs(value, &array.size);

        if (!names_group(req->peer, procs, array.size) || !PMIx_Check_reserved_key(infos[i].key))
            continue;
        if (!takes_list(&infos[i])) {
            group_resolve(req->peer, value->data.proc);
        } else if ((array.array = translate(req, procs, &array.size))) {
            PMIx_Value_destruct(value);
            req->arena.error = PMIx_Value_load(value, &array, PMIX_DATA_ARRAY);
        }
    }
}

void groups_resolve_names(struct request *req)
{
    const struct field_spec *field = command_spec(req->command)->request;

    if (group_name_count() == 0)
        return;
    for (; field->kind != FIELD_END; field++) {
        if (field->kind == FIELD_LIST && field->type == PMIX_PROC)
            translate_procs(req, field_member(field, &req->args));
        else if (field->traits & FIELD_DIRECTIVES)
            translate_infos(req, *(struct infos *)field_member(field, &req->args));
    }
    if (req->command == CMD_EVENT_NOTIFY) {
        translate_infos(req, req->args.event.infos);
        group_resolve(req->peer, &req->args.event.source);
    }
}

/* Queries */

static void answer_members(const struct question *question, const struct group *group)
{
    struct procset members;

    info_array_fail(question->results, proc_list_select(&group->members, GROUP_MEMBER, &members));
    answer_procs(question, members.procs, members.count);
    free(members.procs);
}

bool group_fact(const struct question *question)
{
    const struct group *group = group_for(question->peer, question->proc.nspace);
    const char *key = question->key;

    if (group && strcmp(key, PMIX_JOB_SIZE) == 0)
        info_array_add(question->results, key, &(uint32_t){(uint32_t)group->members.count},
                       PMIX_UINT32);
    else if (group && strcmp(key, PMIX_GROUP_CONTEXT_ID) == 0 && group->has_id)
        info_array_add(question->results, key, &group->context_id, PMIX_SIZE);
    else if (group && strcmp(key, PMIX_GROUP_MEMBERSHIP) == 0)
        answer_members(question, group);
    return group;
}

pmix_status_t group_count(const struct question *question)
{
    size_t count = 0;

    for (const struct group *group = NULL; (group = group_after(group));) {
        if (group == newest_in_sight(question->peer, group->name))
            count++;
    }
    info_array_add(question->results, question->key, &count, PMIX_SIZE);
    return PMIX_SUCCESS;
}

/* The names of all groups, or of those that the question's process is in. */
static pmix_status_t list_names(const struct question *question, bool all)
{
    struct buf names = {0};

    for (const struct group *group = NULL; (group = group_after(group));) {
        const char *name = group->name;
        bool listed;

        if (all)
            listed = group == newest_in_sight(question->peer, name);
        else
            listed = group_has(group, &question->proc) && may_see_group(question->peer, group);
        if (listed && !buf_append(&names, &name, sizeof name))
            info_array_fail(question->results, PMIX_ERR_NOMEM);
    }

    bool found = names.size || all;
    if (found)
        answer_names(question, (char **)names.bytes, names.size / sizeof(char *));
    buf_free(&names);
    return found ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
}

pmix_status_t group_names(const struct question *question)
{
    return list_names(question, true);
}

pmix_status_t groups_of_proc(const struct question *question)
{
    return list_names(question, false);
}

pmix_status_t group_membership(const struct question *question)
{
    const char *name = infos_string(question->qualifiers, PMIX_GROUP_ID);
    const struct group *group = name ? group_for(question->peer, name) : NULL;

    if (!group)
        return !name ? PMIX_ERR_BAD_PARAM : server.host.query ? ASK_HOST : PMIX_ERR_NOT_FOUND;
    answer_members(question, group);
    return PMIX_SUCCESS;
}
