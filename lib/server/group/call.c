/* What the calls on groups have in common: their directives, their waits, and the questions that
 * the server puts to a waiting process's event handlers. */
#include "server/group/call.h"

#include "server/group/registry.h"
#include "server/modules.h"
#include "types/support.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *key;
    unsigned options;
} switches[] = {
    {PMIX_GROUP_ASSIGN_CONTEXT_ID, GROUP_ASSIGNS_ID},
    {PMIX_GROUP_LEADER, GROUP_LEADS},
    {PMIX_GROUP_OPTIONAL, COLLECTIVE_TOLERANT | GROUP_OPTIONAL},
    {PMIX_GROUP_FT_COLLECTIVE, COLLECTIVE_TOLERANT | GROUP_SURVIVES},
    {PMIX_GROUP_NOTIFY_TERMINATION, COLLECTIVE_TOLERANT | GROUP_SURVIVES | GROUP_NOTIFIES},
};

/* Each of these changes who the members are, so passing over one would make another group. */
static const char *const refused[] = {
    PMIX_GROUP_ADD_MEMBERS,
    PMIX_GROUP_BOOTSTRAP,
    PMIX_GROUP_FINAL_MEMBERSHIP_ORDER,
};

static const char *function_of(const struct request *req)
{
    switch (req->command) {
    case CMD_GROUP_INVITE:
        return "PMIx_Group_invite";
    case CMD_GROUP_JOIN:
        return "PMIx_Group_join";
    default:
        return "PMIx_Group_construct";
    }
}

/* A group's name is used as a namespace, so a job must not have it. */
static bool is_name_taken(const struct group_call *call)
{
    const struct job *job = jobs_find(call->name);

    if (job && (job->data || job->clients.count))
        return true;
    return group_with(call->name, &call->req->peer->proc) != NULL;
}

static pmix_status_t check(const struct group_call *call)
{
    struct request *req = call->req;

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        if (infos_find(req->directives, refused[i]))
            return request_refuse(req, PMIX_ERR_NOT_SUPPORTED,
                                  "groups do not support the directive %s", refused[i]);
    }
    if (!*call->name || call->members.count == 0)
        return PMIX_ERR_BAD_PARAM;
    if (is_name_taken(call))
        return PMIX_ERR_EXISTS;
    if (server.host.group)
        return PMIX_SUCCESS; /* it may know directives that we do not */
    return support_check(function_of(req), req->directives);
}

struct group_call *group_call_create(struct request *req)
{
    struct group_call *call = arena_alloc(&req->arena, 1, sizeof *call);

    if (call) {
        call->req = req;
        call->name = req->args.group.group;
    }
    return call;
}

pmix_status_t group_call_read(struct request *req, struct group_call **created)
{
    struct group_call *call = group_call_create(req);

    *created = call;
    if (!call)
        return req->arena.error;
    call->members = req->args.group.procs;
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (infos_flag(req->directives, switches[i].key))
            call->options |= switches[i].options;
    }
    return check(call);
}

void group_call_set_members(struct group_call *call, struct procs members)
{
    pmix_proc_t *copy = arena_alloc(&call->req->arena, members.count, sizeof *copy);

    call->members = (struct procs){0};
    if (!copy)
        return;
    memcpy(copy, members.items, members.count * sizeof *copy);
    call->members = (struct procs){copy, members.count};
}

/* Waits */

static pmix_status_t on_fetched(struct job_fetch *fetch)
{
    struct group_call *call = CONTAINER_OF(fetch, struct group_call, fetch);

    return call->next_step(call);
}

pmix_status_t group_call_fetch_jobs(struct group_call *call, group_step_fn *then)
{
    struct arena *arena = &call->req->arena;
    struct procset set;
    pmix_status_t status = procset_copy(&set, call->members.items, call->members.count);

    if (status != PMIX_SUCCESS) {
        free(set.procs);
        return status;
    }

    /* The canonical form is often far shorter than the block that it was made in. */
    struct procset kept = {arena_copy(arena, PMIX_PROC, set.procs, set.count), set.count};
    free(set.procs);
    if (arena->error != PMIX_SUCCESS)
        return arena->error;
    call->next_step = then;
    return job_fetch_begin(&call->fetch, call->req, kept, on_fetched);
}

static void cancel_wait(struct wait *wait, pmix_status_t status)
{
    struct group_call *call = CONTAINER_OF(wait, struct group_call, wait);

    (void)status;
    if (call->stage && call->stage->cancel)
        call->stage->cancel(call);
}

static void describe_wait(const struct wait *wait, struct wait_description *description)
{
    description->key = CONTAINER_OF(wait, struct group_call, wait)->name;
}

static const struct wait_ops wait_ops = {.cancel = cancel_wait, .describe = describe_wait};

void group_call_wait(struct group_call *call, const struct group_stage *stage)
{
    wait_begin(&call->wait, &wait_ops, call->req);
    call->stage = stage;
    call->questions = 0;
}

static pmix_status_t on_resumed(struct request *req)
{
    struct group_call *call = group_call_of(req);

    assert(call);
    wait_end(&call->wait);
    return call->next_step(call);
}

void group_call_resume(struct group_call *call, group_step_fn *then)
{
    group_call_wait(call, NULL);
    call->next_step = then;
    request_resume(call->req, on_resumed);
}

struct group_call *group_call_of(const struct request *req)
{
    struct wait *wait = wait_of(req, &wait_ops);

    if (!wait)
        return NULL;
    return CONTAINER_OF(wait, struct group_call, wait);
}

struct group_call *group_call_in(const struct collective_call *collective)
{
    return CONTAINER_OF(collective, struct group_call, collective);
}

/* Questions */

void group_call_ask(struct group_call *call, const struct group_event *event)
{
    struct request *req = call->req;

    assert(call->stage && call->stage->on_verdict);
    if (!req->args.group.askable)
        return;

    struct info_array infos = group_event_infos(event);
    struct event asked = {
        .code = event->code,
        .source = server.proc,
        .range = PMIX_RANGE_PROC_LOCAL,
        .flags = EVENT_FROM_NODE | EVENT_FROM_HOST,
        .infos = info_array_view(&infos),
    };
    if (event->about)
        asked.source = *event->about;
    asked.flags = event_flags(&asked);
    if (infos.error == PMIX_SUCCESS && request_index(req)) {
        call->questions++;
        peer_push(req->peer, CMD_GROUP_QUESTION, &(union results){.question = {req->id, asked}});
    }
    info_array_free(&infos);
}

static struct group_call *find_asked(const struct peer *peer, uint64_t id)
{
    const struct request *req = request_find(peer, id);

    if (!req)
        return NULL;

    struct group_call *call = group_call_of(req);
    if (!call || call->questions == 0)
        return NULL;
    return call;
}

static pmix_status_t on_verdict(struct request *req)
{
    const struct verdict_args *verdict = &req->args.verdict;
    struct group_call *call = find_asked(req->peer, verdict->call);

    if (!call)
        return PMIX_ERR_NOT_FOUND;
    if (verdict->aborts)
        call->options |= GROUP_ABORTS;
    if (verdict->leads && call->options & GROUP_ELECTING)
        call->options |= GROUP_LEADS;
    call->questions--;
    if (call->questions == 0)
        call->stage->on_verdict(call);
    return PMIX_OPERATION_SUCCEEDED;
}

const struct module group_call_module = {
    .routes = ROUTES({CMD_GROUP_QUESTION, on_verdict}),
};
