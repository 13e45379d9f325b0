/* Where events come from: peers, the host, and the server itself. Each goes to the listeners, and
 * all but the host's own go to the host for other nodes. */
#include "server/event/event.h"

#include "server/core/access.h"
#include "server/core/flow.h"
#include "server/core/job.h"
#include "server/core/quirks.h"
#include "server/event/subscriber.h"
#include "server/group/group.h"
#include "server/modules.h"

#include <stdlib.h>
#include <string.h>

/* The id of the server that gave an event to its host. A host may hand it to every server, as
 * Open MPI's does, and ours has delivered it already. */
#define EVENT_ORIGIN "uvpmix.event.origin"

/* The host's notification, while its receivers catch up. */
struct held_call {
    struct hold hold;
    struct request *req;
};

/* An event of the server's own on its way to the host. */
struct relay {
    struct task task;
    struct upcall upcall;
    struct event event;
    struct info_array infos;
};

static bool concerns_host(const struct event *event)
{
    size_t count;
    const pmix_proc_t *targets = event_targets(event, &count);

    if (!server.host.notify_event || event->range == PMIX_RANGE_LOCAL ||
        event->range == PMIX_RANGE_PROC_LOCAL)
        return false;
    if (!targets || event->range == PMIX_RANGE_RM)
        return true;
    while (count > 0 && local_client_find(&targets[count - 1]))
        count--;
    return count > 0;
}

/* Other nodes decide by these whom the event may reach, so the sender has no say in them. */
static bool is_ours_to_give(const pmix_info_t *info)
{
    return PMIx_Check_key(info->key, PMIX_USERID) || PMIx_Check_key(info->key, PMIX_GRPID) ||
           PMIx_Check_key(info->key, EVENT_ORIGIN);
}

static struct info_array infos_for_host(const struct event *event, uid_t user)
{
    struct info_array infos = {0};

    for (size_t i = 0; i < event->infos.count; i++) {
        if (!is_ours_to_give(&event->infos.items[i]))
            info_array_copy(&infos, (struct infos){&event->infos.items[i], 1});
    }
    if (!infos_find(event->infos, PMIX_EVENT_PROXY))
        info_array_add(&infos, PMIX_EVENT_PROXY, &server.proc, PMIX_PROC);
    info_array_add(&infos, PMIX_USERID, &(uint32_t){user == ANY_USER ? 0 : user}, PMIX_UINT32);
    info_array_add(&infos, EVENT_ORIGIN, &server.id, PMIX_UINT64);
    return infos;
}

static void relay_free(struct upcall *upcall)
{
    struct relay *relay = CONTAINER_OF(upcall, struct relay, upcall);

    info_array_free(&relay->infos);
    free(relay);
}

static void relay_to_host(struct task *task)
{
    struct relay *relay = CONTAINER_OF(task, struct relay, task);
    const struct event *event = &relay->event;

    if (!server.running || relay->infos.error != PMIX_SUCCESS) {
        relay_free(&relay->upcall);
        return;
    }

    void *ticket = upcall_begin(&relay->upcall, relay_free);
    upcall_returned(ticket, server.host.notify_event(event->code, &event->source, event->range,
                                                     relay->infos.items, relay->infos.count,
                                                     upcall_op, ticket));
}

/* What root says is not kept to its own processes. */
static uid_t audience_of(uid_t sender)
{
    return sender == 0 ? ANY_USER : sender;
}

pmix_status_t server_raise_to(uid_t user, pmix_status_t code, const pmix_proc_t *source,
                              pmix_data_range_t range, struct infos infos)
{
    struct event event = {code, source ? *source : server.proc, range,
                          EVENT_FROM_NODE | EVENT_FROM_HOST, infos};
    pmix_status_t status = server.running ? event_check(&event) : PMIX_ERR_INIT;

    if (status == PMIX_SUCCESS)
        status =
            listeners_tell(&event, user, range == PMIX_RANGE_RM || range == PMIX_RANGE_PROC_LOCAL);
    if (status != PMIX_SUCCESS || !concerns_host(&event))
        return status;

    struct relay *relay = malloc(sizeof *relay);
    if (!relay)
        return PMIX_ERR_NOMEM;
    *relay = (struct relay){.event = event, .infos = infos_for_host(&event, user)};
    progress_post(&relay->task, relay_to_host);
    return relay->infos.error;
}

pmix_status_t server_raise(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                           struct infos infos)
{
    return server_raise_to(ANY_USER, code, source, range, infos);
}

pmix_status_t server_raise_for(const struct peer *peer, pmix_status_t code, pmix_data_range_t range,
                               struct infos infos)
{
    return server_raise_to(audience_of(peer->uid), code, &peer->proc, range, infos);
}

/* The node's own processes have the event, whether or not the host can take it further. */
static pmix_status_t on_relayed(struct request *req)
{
    pmix_status_t status = req->upcall.status;

    return status == PMIX_SUCCESS || status == PMIX_ERR_NOT_SUPPORTED ? PMIX_OPERATION_SUCCEEDED
                                                                      : status;
}

static pmix_status_t take_from_peer(struct request *req, struct event *event)
{
    event->flags = EVENT_FROM_NODE;

    pmix_status_t status = listeners_tell(event, audience_of(req->peer->uid), false);
    if (status != PMIX_SUCCESS)
        return status;
    if (!concerns_host(event))
        return PMIX_OPERATION_SUCCEEDED;

    struct info_array infos = infos_for_host(event, req->peer->uid);
    info_array_add(&infos, PMIX_GRPID, &(uint32_t){req->peer->gid}, PMIX_UINT32);

    pmix_proc_t *source = arena_alloc(&req->arena, 1, sizeof *source);
    if (!arena_own(&req->arena, PMIX_INFO, infos.items, infos.count) || infos.error || !source)
        return PMIX_ERR_NOMEM;
    *source = event->source;
    return server.host.notify_event(event->code, source, event->range, infos.items, infos.count,
                                    upcall_op, request_ticket_then(req, on_relayed));
}

static void answer_host(struct hold *hold)
{
    struct request *req = CONTAINER_OF(hold, struct held_call, hold)->req;

    request_reply(req, PMIX_SUCCESS);
    request_release(req);
}

/* The host has no socket that could be left unread, so it is slowed by a late answer. */
static pmix_status_t tell_at_readers_pace(struct request *req, const struct event *event,
                                          uid_t user, bool alarm_host)
{
    struct held_call *call = arena_alloc(&req->arena, 1, sizeof *call);

    if (!call)
        return req->arena.error;
    flow_begin();

    pmix_status_t status = listeners_tell(event, user, alarm_host);
    if (status != PMIX_SUCCESS)
        return status;
    if (req->cannot_wait || !flow_hold(&call->hold, answer_host))
        return PMIX_OPERATION_SUCCEEDED;
    call->req = req;
    request_hold(req);
    return PMIX_SUCCESS;
}

static pmix_status_t take_from_host(struct request *req, struct event *event, pmix_info_t *infos)
{
    const pmix_value_t *origin = infos_find(event->infos, EVENT_ORIGIN);
    bool relayed = origin != NULL;

    if (relayed && origin->type == PMIX_UINT64 && origin->data.uint64 == server.id)
        return PMIX_OPERATION_SUCCEEDED;
    if (relayed) { /* moved out of sight, where the request still owns it */
        pmix_info_t *found = &infos[CONTAINER_OF(origin, pmix_info_t, value) - infos];
        pmix_info_t mark = *found;

        memmove(found, found + 1, (size_t)(infos + --event->infos.count - found) * sizeof *found);
        infos[event->infos.count] = mark;
    }
    event->flags = relayed ? 0 : EVENT_FROM_HOST;
    if (local_client_find(&event->source) || procs_overlap(&event->source, 1, &server.proc, 1))
        event->flags |= EVENT_FROM_NODE;

    uid_t sender = relayed ? (uid_t)infos_integer(event->infos, PMIX_USERID, 0) : 0;
    return tell_at_readers_pace(req, event, audience_of(sender), !relayed);
}

static pmix_status_t on_event_notify(struct request *req)
{
    struct event event = req->args.event;
    pmix_info_t *infos = (pmix_info_t *)event.infos.items;

    request_check_access(req, &event.source, 1);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    if (event_check(&event) != PMIX_SUCCESS || event.range == PMIX_RANGE_PROC_LOCAL)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t taken = groups_intercept(req->peer, &event);
    if (taken != PMIX_SUCCESS)
        return taken;
    return req->peer->role == ROLE_HOST ? take_from_host(req, &event, infos)
                                        : take_from_peer(req, &event);
}

static void report_loss(pmix_proc_t proc, bool alarming)
{
    const pmix_info_t infos[] = {
        {PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, .data.proc = &proc}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
    };

    server_raise(PMIX_ERR_LOST_CONNECTION, &proc, PMIX_RANGE_PROC_LOCAL,
                 (struct infos){infos, alarming ? 1 : 2});
}

void server_report_lost_rank(const pmix_proc_t *proc)
{
    report_loss(*proc, true);
}

/* The host has no upcall for a tool's Finalize, and may hold its names or other state. */
static void report_finalized_tool(pmix_proc_t proc)
{
    const pmix_info_t infos[] = {
        {PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, .data.proc = &proc}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
        {PMIX_EVENT_DO_NOT_CACHE, .value = {PMIX_BOOL, .data.flag = true}},
    };

    server_raise(PMIX_EVENT_PROC_TERMINATED, &proc, PMIX_RANGE_PROC_LOCAL,
                 (struct infos){infos, COUNT_OF(infos)});
}

static void peer_closed(struct peer *peer)
{
    const struct local_client *client = peer->client;
    bool is_hosts_tool = peer->role == ROLE_TOOL && !peer->read_only;

    if (peer->finalized && is_hosts_tool)
        report_finalized_tool(peer->proc);
    if (peer->finalized || (client && client->deregistered))
        return;
    if (client && quirks()->take_lost_rank && quirks()->take_lost_rank(&peer->proc))
        return;
    if (client || is_hosts_tool)
        report_loss(peer->proc, client != NULL);
}

const struct module event_module = {
    .routes = ROUTES({CMD_EVENT_NOTIFY, on_event_notify}),
    .peer_closed = peer_closed,
};
