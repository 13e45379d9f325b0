/* Turning groups' names and ranks into those of processes, before a request's handler sees them. */
#include "server/group/names.h"

#include "base/limits.h"
#include "server/core/access.h"
#include "server/core/job.h"

bool peer_may_see_group(const struct peer *peer, const struct group *group)
{
    const struct proc_ranges *members = &group->members.procs;

    if (user_sees_all(peer->uid))
        return true;
    if (peer->client && group_has(group, &peer->proc))
        return true;
    for (size_t i = 0; i < members->range_count; i++) {
        if (!peer_may_see_nspace(peer, members->ranges[i].nspace))
            return false;
    }
    return true;
}

const struct group *group_in_sight(const struct peer *peer, const char *name)
{
    const struct group *group = group_named(name);

    while (group && !peer_may_see_group(peer, group))
        group = group->namesake;
    return group;
}

const struct group *group_meant_by(const struct peer *peer, const char *name)
{
    if (peer->read_only)
        return NULL;

    const struct group *newest = group_in_sight(peer, name);
    if (!newest)
        return NULL;

    /* A job that has come since takes the name. */
    const struct job *job = jobs_find(name);
    if (job && job->registered)
        return NULL;

    /* Among namesakes, the peer's own comes first. */
    if (newest->namesake) {
        const struct group *own = group_with(name, &peer->proc);

        if (own)
            return own;
    }
    return newest;
}

bool group_resolve(const struct peer *peer, pmix_proc_t *proc)
{
    const struct group *group = group_meant_by(peer, proc->nspace);

    if (!group || proc->rank >= proc_list_size(&group->members))
        return false;
    *proc = proc_list_at(&group->members, proc->rank);
    return true;
}

static bool names_group(const struct peer *peer, struct procs names)
{
    for (size_t i = 0; i < names.count; i++) {
        if (group_meant_by(peer, names.items[i].nspace))
            return true;
    }
    return false;
}

/* Adds to `total` how many processes the names stand for. */
static pmix_status_t count_processes(const struct peer *peer, struct procs names, size_t *total)
{
    for (size_t i = 0; i < names.count; i++) {
        const pmix_proc_t *name = &names.items[i];
        const struct group *group = group_meant_by(peer, name->nspace);

        if (group && name->rank == PMIX_RANK_WILDCARD)
            *total += proc_list_count(&group->members, GROUP_MEMBER);
        else if (group && name->rank >= proc_list_size(&group->members))
            return PMIX_ERR_BAD_PARAM;
        else
            *total += 1;
        if (*total > LIMIT_GROUP_MEMBERS)
            return PMIX_ERR_OUT_OF_RESOURCE;
    }
    return PMIX_SUCCESS;
}

/* Writes the processes that the name stands for, and returns their number. */
static size_t spell_out(const struct peer *peer, const pmix_proc_t *name, pmix_proc_t *out)
{
    const struct group *group = group_meant_by(peer, name->nspace);
    size_t count = 0;

    if (!group || name->rank != PMIX_RANK_WILDCARD) {
        *out = *name;
        group_resolve(peer, out);
        return 1;
    }
    for (size_t rank = 0; rank < proc_list_size(&group->members); rank++) {
        if (group->members.states[rank] & GROUP_MEMBER)
            out[count++] = proc_list_at(&group->members, rank);
    }
    return count;
}

/* The list is in the request's arena. It is empty if that has failed. */
static struct procs translate(struct request *req, struct procs names)
{
    size_t total = 0;
    size_t count = 0;

    arena_fail(&req->arena, count_processes(req->peer, names, &total));

    pmix_proc_t *procs = arena_alloc(&req->arena, total, sizeof *procs);
    if (!procs)
        return (struct procs){0};
    for (size_t i = 0; i < names.count; i++)
        count += spell_out(req->peer, &names.items[i], &procs[count]);
    return (struct procs){procs, count};
}

static void translate_procs(struct request *req, struct procs *procs)
{
    if (names_group(req->peer, *procs))
        *procs = translate(req, *procs);
}

static bool takes_list(const pmix_info_t *info)
{
    if (info->value.type != PMIX_PROC)
        return true;
    /* Under these keys one process may stand for a list. */
    return PMIx_Check_key(info->key, PMIX_EVENT_CUSTOM_RANGE) ||
           PMIx_Check_key(info->key, PMIX_EVENT_AFFECTED_PROCS);
}

static void translate_info(struct request *req, pmix_info_t *info)
{
    struct procs names;

    names.items = value_procs(&info->value, &names.count);
    if (!names_group(req->peer, names))
        return;
    if (!PMIx_Check_reserved_key(info->key))
        return; /* its value is the user's data */
    if (!takes_list(info)) {
        group_resolve(req->peer, info->value.data.proc);
        return;
    }

    pmix_data_array_t procs = procs_as_array(translate(req, names));
    if (procs.array) {
        PMIx_Value_destruct(&info->value);
        arena_fail(&req->arena, PMIx_Value_load(&info->value, &procs, PMIX_DATA_ARRAY));
    }
}

/* The request owns the infos, so they may be changed in place. */
static void translate_infos(struct request *req, struct infos infos)
{
    for (size_t i = 0; i < infos.count && req->arena.error == PMIX_SUCCESS; i++)
        translate_info(req, (pmix_info_t *)&infos.items[i]);
}

void groups_resolve_names(struct request *req)
{
    if (!groups_exist())
        return;

    const struct field_spec *field = command_spec(req->command)->request;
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
