/* A construct sends the members as the program has listed them. Its results name each one, for
 * which the size of every job that is given by its wildcard must be known. */
#include "link/openpmix/group.h"

#include "link/openpmix/collective.h"
#include "link/openpmix/commit.h"
#include "link/openpmix/job_data.h"
#include "openpmix/layout.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct known_group {
    pmix_nspace_t name;
    struct arena arena;   /* owns the rest */
    struct procs listed;  /* as the server has them */
    struct procs members; /* by rank */
    struct infos facts;   /* what a Get of its wildcard finds */
};

static void known_group_free(void *value)
{
    struct known_group *group = value;

    if (group)
        arena_free(&group->arena);
    free(group);
}

void known_groups_free(struct openpmix_link *link)
{
    map_free(&link->groups, known_group_free);
}

static const struct known_group *find_group(const struct openpmix_link *link, const char *name)
{
    return map_get(&link->groups, name, strnlen(name, PMIX_MAX_NSLEN));
}

/* Consumes the buffer. */
static struct procs own_procs(struct arena *arena, struct buf *list)
{
    size_t count = list->size / sizeof(pmix_proc_t);
    const pmix_proc_t *items = arena_own(arena, PMIX_PROC, list->bytes, count);

    *list = (struct buf){0};
    if (!items)
        return (struct procs){0};
    return (struct procs){items, count};
}

static pmix_status_t append_named(const struct openpmix_link *link, const pmix_proc_t *name,
                                  struct buf *list)
{
    const struct known_group *group = find_group(link, name->nspace);
    struct procs named = {name, 1};

    if (!nspace_valid(name->nspace))
        return PMIX_ERR_BAD_PARAM;
    if (group && name->rank == PMIX_RANK_WILDCARD)
        named = group->listed;
    else if (group && name->rank < group->members.count)
        named.items = &group->members.items[name->rank];
    else if (group)
        return PMIX_ERR_BAD_PARAM;
    if (!buf_append(list, named.items, named.count * sizeof *name))
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

pmix_status_t group_spell_out(struct pending_call *call, struct procs *procs)
{
    struct buf list = {0};
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < procs->count && status == PMIX_SUCCESS; i++)
        status = append_named(call->link, &procs->items[i], &list);
    *procs = own_procs(&call->reply.arena, &list);
    if (status != PMIX_SUCCESS)
        return status;
    return call->reply.arena.error;
}

/* 0 if it has yet to be fetched. */
static uint32_t size_of_job(struct openpmix_link *link, const char *name)
{
    return known_job_size(link, known_job_find(link, name));
}

static struct procs each_member(struct openpmix_link *link, struct procs listed,
                                struct arena *arena)
{
    struct buf list = {0};

    for (size_t i = 0; i < listed.count; i++) {
        pmix_proc_t member = listed.items[i];
        uint32_t count = 1;

        if (member.rank == PMIX_RANK_WILDCARD) {
            count = size_of_job(link, member.nspace);
            member.rank = 0;
        }
        if (list.size / sizeof member + count > LIMIT_GROUP_MEMBERS)
            arena_fail(arena, PMIX_ERR_OUT_OF_RESOURCE);
        for (; count > 0 && arena->error == PMIX_SUCCESS; count--, member.rank++) {
            if (!buf_append(&list, &member, sizeof member))
                arena_fail(arena, PMIX_ERR_NOMEM);
        }
    }
    return own_procs(arena, &list);
}

/* The results of a construct, and the group's size. */
static void describe(struct known_group *group, struct infos results)
{
    pmix_data_array_t members = {PMIX_PROC, group->members.count, (void *)group->members.items};
    uint32_t size = (uint32_t)group->members.count;
    struct info_array facts = {0};

    for (size_t i = 0; i < results.count; i++) {
        if (PMIx_Check_key(results.items[i].key, PMIX_GROUP_MEMBERSHIP))
            info_array_add(&facts, PMIX_GROUP_MEMBERSHIP, &members, PMIX_DATA_ARRAY);
        else
            info_array_copy(&facts, (struct infos){&results.items[i], 1});
    }
    info_array_add(&facts, PMIX_JOB_SIZE, &size, PMIX_UINT32);
    group->facts = arena_take_infos(&group->arena, &facts);
}

static struct procs listed_in(struct infos results)
{
    struct procs listed;

    listed.items = value_procs(infos_find(results, PMIX_GROUP_MEMBERSHIP), &listed.count);
    return listed;
}

static pmix_status_t add_group(struct pending_call *call)
{
    struct openpmix_link *link = call->link;
    struct infos *results = &call->reply.results.group.results;
    struct procs listed = listed_in(*results);
    struct known_group *group = calloc(1, sizeof *group);

    if (!group)
        return PMIX_ERR_NOMEM;
    PMIx_Load_nspace(group->name, call->args.group.group);
    group->listed.items = arena_copy(&group->arena, PMIX_PROC, listed.items, listed.count);
    group->listed.count = listed.count;
    group->members = each_member(link, listed, &group->arena);
    describe(group, *results);

    known_group_free(map_remove(&link->groups, group->name, strlen(group->name)));
    pmix_status_t status = group->arena.error;
    if (status == PMIX_SUCCESS && !map_put(&link->groups, group->name, strlen(group->name), group))
        status = PMIX_ERR_NOMEM;
    if (status != PMIX_SUCCESS) {
        known_group_free(group);
        return status;
    }
    results->items = arena_copy(&call->reply.arena, PMIX_INFO, group->facts.items, results->count);
    return call->reply.arena.error;
}

struct construct_state {
    pmix_status_t status; /* the server's */
    bool has_added_id;    /* the program has not asked for a context id */
    size_t sized;         /* how many of the listed members need no job's size any more */
};

static pmix_status_t conclude_construct(struct pending_call *call)
{
    struct group_results *results = &call->reply.results.group;
    struct construct_state *state = call->state;
    struct procs listed = listed_in(results->results);

    while (state->sized < listed.count) {
        const pmix_proc_t *member = &listed.items[state->sized++];

        if (member->rank == PMIX_RANK_WILDCARD && size_of_job(call->link, member->nspace) == 0)
            return job_data_fetch(call, member->nspace, 0, conclude_construct);
    }

    pmix_status_t status = collective_renew_jobs(call, listed, &results->jobs);
    if (status == PMIX_SUCCESS)
        status = add_group(call);
    if (status != PMIX_SUCCESS)
        return status;
    return state->status;
}

static pmix_status_t take_construct(struct pending_call *call, struct openpmix_reader *in)
{
    struct construct_state *state = call->state;

    state->status = pending_read_results(call, in);
    if (state->status != PMIX_SUCCESS && state->status != PMIX_ERR_PARTIAL_SUCCESS)
        return state->status;
    if (state->has_added_id)
        infos_drop(&call->reply.results.group.results, PMIX_GROUP_CONTEXT_ID);
    return conclude_construct(call);
}

static void ask_for_id_if_needed(struct pending_call *call, struct construct_state *state)
{
    static const pmix_info_t assign = {PMIX_GROUP_ASSIGN_CONTEXT_ID,
                                       .value = {PMIX_BOOL, .data.flag = true}};
    struct infos *directives = &call->args.group.infos;

    if (!call->link->host.needs_context_id || infos_flag(*directives, assign.key))
        return;
    *directives = arena_overlay(&call->reply.arena, *directives, (struct infos){&assign, 1});
    state->has_added_id = true;
}

pmix_status_t group_begin_construct(struct pending_call *call)
{
    call->state = arena_alloc(&call->reply.arena, 1, sizeof(struct construct_state));
    if (!call->state)
        return call->reply.arena.error;
    ask_for_id_if_needed(call, call->state);

    pmix_status_t status = group_spell_out(call, &call->args.group.procs);
    if (status == PMIX_SUCCESS)
        status = commit_at_least_once(call->link);
    if (status != PMIX_SUCCESS)
        return status;
    return pending_ask(call, CMD_GROUP_CONSTRUCT, &call->args, take_construct);
}

pmix_status_t group_begin_destruct(struct pending_call *call)
{
    struct group_args *args = &call->args.group;
    struct known_group *group = map_remove(&call->link->groups, args->group, strlen(args->group));
    pmix_status_t status;

    if (!group)
        return PMIX_ERR_NOT_FOUND;
    args->procs = group->listed;
    if (call->link->host.hangs_in_destruct) {
        union args fence = {.collective = {.procs = args->procs, .infos = args->infos}};

        status = pending_ask(call, CMD_FENCE, &fence, pending_read_results);
    } else {
        status = pending_forward(call);
    }
    known_group_free(group);
    return status;
}

static bool asks_for_own_groups(const struct pending_call *call)
{
    const struct get_args *get = &call->args.get;
    const pmix_proc_t *self = &call->link->self;

    if (!get->key || strcmp(get->key, PMIX_GROUP_NAMES) != 0)
        return false;
    return get->proc.rank == self->rank && strcmp(get->proc.nspace, self->nspace) == 0;
}

bool group_has_answer(const struct pending_call *call)
{
    return asks_for_own_groups(call) || find_group(call->link, call->args.get.proc.nspace);
}

static pmix_status_t give_value(struct pending_call *call, const pmix_value_t *value)
{
    call->reply.results.get.value = arena_copy(&call->reply.arena, PMIX_VALUE, value, 1);
    return call->reply.arena.error;
}

static pmix_status_t give_names(struct pending_call *call)
{
    const struct map *groups = &call->link->groups;
    char **names = arena_alloc(&call->reply.arena, groups->count, sizeof *names);
    pmix_data_array_t array = {PMIX_STRING, 0, names};
    size_t cursor = 0;

    if (!names)
        return PMIX_ERR_NOT_FOUND;
    for (struct known_group *group; (group = map_next(groups, &cursor));)
        names[array.size++] = group->name;
    return give_value(call, &(pmix_value_t){PMIX_DATA_ARRAY, .data.darray = &array});
}

pmix_status_t group_answer_get(struct pending_call *call)
{
    const struct get_args *get = &call->args.get;
    const struct known_group *group = find_group(call->link, get->proc.nspace);

    if (!group)
        return give_names(call);
    if (!get->key || get->proc.rank != PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_FOUND;

    const pmix_value_t *value = infos_find(group->facts, get->key);
    if (!value)
        return PMIX_ERR_NOT_FOUND;
    return give_value(call, value);
}
