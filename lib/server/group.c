/* The groups that exist: their names as those of processes, queries, leaving and destruction. A
 * member keeps its rank when others leave or fail. */
#include "base/limits.h"
#include "server/grouping.h"
#include "server/handlers.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

/* Groups with no member in common may share a name, as Open MPI's do when their tags are equal. */
struct group {
    pmix_nspace_t name;
    struct group *namesake;
    struct list node;
    struct roll members;
    unsigned options, stamp;
    bool crosses_nodes;
    bool has_id;
    size_t context_id;
    size_t charged;
};

static struct map groups; /* the newest of each name */
static struct list group_list;

static struct group *group_after(const struct group *group)
{
    struct list *node = list_next(&group_list, group ? &group->node : &group_list);

    return node ? CONTAINER_OF(node, struct group, node) : NULL;
}

static struct group *group_named(const char *name)
{
    return map_get(&groups, name, strlen(name));
}

static bool has_member(const struct group *group, const pmix_proc_t *proc)
{
    size_t rank = roll_find(&group->members, proc);

    return rank < group->members.count && group->members.states[rank] & GROUP_MEMBER;
}

static struct group *group_with(const char *name, const pmix_proc_t *proc)
{
    struct group *group = group_named(name);

    while (group && !has_member(group, proc))
        group = group->namesake;
    return group;
}

/* The peer's own, if it is in one of that name. A job that has come since takes the name. */
static const struct group *group_for(const struct peer *peer, const char *name)
{
    const struct group *newest = peer->guest ? NULL : group_named(name);
    const struct group *own = newest && newest->namesake ? group_with(name, &peer->proc) : NULL;
    const struct job *job = newest ? jobs_find(name) : NULL;

    if (job && job->registered)
        return NULL;
    return own ? own : newest;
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
    budget_refund(&server.budget, group->charged);
    list_remove(&group->node);
    roll_free(&group->members);
    free(group);
}

static void group_remove(struct group *group)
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

pmix_status_t group_add(const char *name, struct roll *members, unsigned options, unsigned stamp,
                        const size_t *context_id)
{
    struct group *group = malloc(sizeof *group);
    size_t size = sizeof *group + members->count * sizeof *members->procs;

    if (!group || !budget_charge(&server.budget, size)) {
        pmix_status_t status = group ? PMIX_ERR_OUT_OF_RESOURCE : PMIX_ERR_NOMEM;

        free(group);
        roll_free(members);
        return status;
    }
    *group = (struct group){.namesake = group_named(name),
                            .members = *members,
                            .options = options,
                            .stamp = stamp,
                            .has_id = context_id != NULL,
                            .context_id = context_id ? *context_id : 0,
                            .charged = size};
    *members = (struct roll){0};
    PMIx_Load_nspace(group->name, name);
    if (!map_put(&groups, group->name, strlen(group->name), group)) {
        group_free(group);
        return PMIX_ERR_NOMEM;
    }
    list_append(&group_list, &group->node);
    for (size_t i = 0; i < group->members.count; i++) {
        const struct member *member = members_find(&group->members.procs[i]);

        group->members.states[i] = GROUP_MEMBER | (member ? GROUP_MEMBER_HERE : 0);
        group->crosses_nodes |= !member && !jobs_departed(group->members.procs[i].nspace);
        if (member && member_gone(member)) /* since it came to the collective */
            die(group, i);
    }
    if (!roll_count(&group->members, GROUP_MEMBER_HERE))
        group_remove(group);
    return PMIX_SUCCESS;
}

/* Names */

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
        reader_fail(&req->in, PMIX_ERR_BAD_PARAM);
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
    for (size_t i = 0; groups.count && i < count; i++) {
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
        reader_fail(&req->in, PMIX_ERR_OUT_OF_RESOURCE);

    pmix_proc_t *native = reader_alloc(&req->in, total, sizeof *native);
    total = 0;
    for (size_t i = 0; native && i < *count; i++)
        total += spell_out(req, &procs[i], &native[total]);
    *count = total;
    return native;
}

pmix_proc_t *groups_translate(struct request *req, pmix_proc_t *procs, size_t *count)
{
    if (!names_group(req->peer, procs, *count))
        return procs;

    pmix_proc_t *native = translate(req, procs, count);
    free(procs);
    return native;
}

void groups_translate_event(struct request *req, pmix_info_t *infos, size_t count)
{
    for (pmix_info_t *info = infos; groups.count && info < infos + count; info++) {
        pmix_data_array_t array = {.type = PMIX_PROC};
        const pmix_proc_t *procs = value_procs(&info->value, &array.size);

        if (PMIx_Check_key(info->key, PMIX_EVENT_AFFECTED_PROC) && array.size) {
            group_resolve(req->peer, (pmix_proc_t *)procs);
        } else if ((PMIx_Check_key(info->key, PMIX_EVENT_CUSTOM_RANGE) ||
                    PMIx_Check_key(info->key, PMIX_EVENT_AFFECTED_PROCS)) &&
                   names_group(req->peer, procs, array.size) &&
                   (array.array = translate(req, procs, &array.size))) {
            PMIx_Value_destruct(&info->value);
            req->in.error = PMIx_Value_load(&info->value, &array, PMIX_DATA_ARRAY);
            free(array.array);
        }
    }
}

/* Queries */

static void answer_members(const struct question *question, const struct group *group)
{
    struct procset members;

    info_array_fail(question->results, roll_select(&group->members, GROUP_MEMBER, &members));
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
    info_array_add(question->results, question->key, &groups.count, PMIX_SIZE);
    return PMIX_SUCCESS;
}

/* The names of all groups, or of those that the question's process is in. */
static pmix_status_t list_names(const struct question *question, bool all)
{
    struct buf names = {0};

    for (const struct group *group = NULL; (group = group_after(group));) {
        const char *name = group->name;

        if ((all ? group == group_named(name) : has_member(group, &question->proc)) &&
            !buf_append(&names, &name, sizeof name))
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

/* Destruction */

bool group_host_can(void)
{
    return server.host.group;
}

void group_ask_host(struct collective *round, pmix_group_operation_t operation, struct infos ours,
                    void (*done)(struct upcall *))
{
    struct infos infos = collective_directives(round, ours);

    if (round->lead && !infos.items) {
        collective_finish(round, PMIX_ERR_NOMEM, NULL);
        return;
    }
    void *ticket = upcall_begin(&round->upcall, done);
    upcall_returned(ticket, server.host.group(operation, (char *)round->label, round->set.procs,
                                              round->set.count, infos.items, infos.count,
                                              upcall_infos, ticket));
}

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

/* Departures */

/* Destructs that wait for a member that has left begin again without it. */
static void restart_destructs(const struct group *group)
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

/* Tells the remaining members on this node and, if it happened here, the other nodes. */
static void depart(struct group *group, size_t rank, enum news_kind kind)
{
    const pmix_proc_t *proc = &group->members.procs[rank];
    bool here = group->members.states[rank] & GROUP_MEMBER_HERE;
    struct procset rest;

    group->members.states[rank] = kind == NEWS_LEFT ? GROUP_MEMBER_LEFT : GROUP_MEMBER_DEAD;
    if (kind == NEWS_LEFT)
        restart_destructs(group);
    roll_select(&group->members, GROUP_MEMBER, &rest);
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

    if (!group) {
        construct_hear(news);
        return;
    }
    depart(group, roll_find(&group->members, &news->about), news->kind);
    if (!roll_count(&group->members, GROUP_MEMBER_HERE))
        group_remove(group);
}

pmix_status_t on_group_leave(struct request *req)
{
    const char *name = get_name(&req->in, PMIX_MAX_NSLEN);
    pmix_status_t status = support_check("PMIx_Group_leave", request_get_directives(req));

    if (req->in.error != PMIX_SUCCESS || status != PMIX_SUCCESS)
        return req->in.error != PMIX_SUCCESS ? req->in.error : status;

    const struct group *group = group_with(name, &req->peer->proc);
    if (!group)
        return PMIX_ERR_NOT_FOUND;
    if (group->crosses_nodes && !server.host.notify_event)
        return PMIX_ERR_NOT_SUPPORTED;
    group_hear(&(struct news){NEWS_LEFT, name, .about = req->peer->proc});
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
        if (!roll_count(&group->members, GROUP_MEMBER_HERE))
            group_remove(group);
    }
}

static void on_member_gone(struct member *member)
{
    bury(member->job, member->rank);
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

const struct chapter group_chapter = {
    .stop = stop,
    .member_gone = on_member_gone,
    .job_removed = on_job_removed,
};
