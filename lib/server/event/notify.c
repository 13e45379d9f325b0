/* PMIx_Notify_event. A peer's event goes to the subscribers here, and then to the host for other
 * nodes. The host's goes to the subscribers alone; it may be one that another server has relayed.
 */
#include "server/core/access.h"
#include "server/core/flow.h"
#include "server/core/job.h"
#include "server/event/relay.h"
#include "server/event/subscriber.h"
#include "server/group/message.h"
#include "server/modules.h"

#include <string.h>

/* The host's request, while the receivers of its event catch up. */
struct paced_notify {
    struct wait wait;
    struct hold hold;
};

/* The node's own processes have the event, whether or not the host can take it further. */
static pmix_status_t on_relayed(struct request *req)
{
    if (req->upcall.status == PMIX_ERR_NOT_SUPPORTED)
        return PMIX_OPERATION_SUCCEEDED;
    return request_relay_status(req);
}

static pmix_status_t notify_from_peer(struct request *req, struct event *event)
{
    event->flags = EVENT_FROM_NODE;

    pmix_status_t status = subscribers_notify(event, user_addressed_by(req->peer->uid), false);
    if (status != PMIX_SUCCESS)
        return status;
    if (!relay_is_needed(event))
        return PMIX_OPERATION_SUCCEEDED;

    struct info_array infos = relay_infos(event, req->peer->uid);
    info_array_add(&infos, PMIX_GRPID, &(uint32_t){req->peer->gid}, PMIX_UINT32);
    if (!arena_own(&req->arena, PMIX_INFO, infos.items, infos.count) || infos.error != PMIX_SUCCESS)
        return PMIX_ERR_NOMEM;

    /* The host may read the source until it answers, so it gets the request's own. */
    return server.host.notify_event(event->code, &req->args.event.source, event->range, infos.items,
                                    infos.count, upcall_op, request_ticket_then(req, on_relayed));
}

static void on_receivers_caught_up(struct hold *hold)
{
    struct paced_notify *paced = CONTAINER_OF(hold, struct paced_notify, hold);

    request_reply(paced->wait.req, PMIX_SUCCESS);
}

static void cancel_paced(struct wait *wait, pmix_status_t status)
{
    (void)status;
    hold_cancel(&CONTAINER_OF(wait, struct paced_notify, wait)->hold);
}

static const struct wait_ops paced_ops = {.cancel = cancel_paced};

/* The host has no socket that could be left unread, so it is slowed by a late answer. */
static pmix_status_t notify_at_receivers_pace(struct request *req, const struct event *event,
                                              uid_t user, bool alarms_host)
{
    struct paced_notify *paced = arena_alloc(&req->arena, 1, sizeof *paced);

    if (!paced)
        return req->arena.error;
    flow_begin();

    pmix_status_t status = subscribers_notify(event, user, alarms_host);
    if (status != PMIX_SUCCESS)
        return status;
    if (req->cannot_wait || !flow_hold(&paced->hold, on_receivers_caught_up))
        return PMIX_OPERATION_SUCCEEDED;
    wait_begin(&paced->wait, &paced_ops, req);
    return PMIX_SUCCESS;
}

/* Moves the info past the end of the event's list, where the request still owns it. */
static void hide_info(struct event *event, const pmix_value_t *value)
{
    pmix_info_t *info = CONTAINER_OF(value, pmix_info_t, value);
    pmix_info_t *last = (pmix_info_t *)&event->infos.items[event->infos.count - 1];
    pmix_info_t hidden = *info;

    memmove(info, info + 1, (size_t)(last - info) * sizeof *info);
    *last = hidden;
    event->infos.count--;
}

static pmix_status_t notify_from_host(struct request *req, struct event *event)
{
    const pmix_value_t *origin = infos_find(event->infos, EVENT_ORIGIN);

    event->flags = 0;
    if (local_client_find(&event->source) || procs_overlap(&event->source, 1, &server.proc, 1))
        event->flags = EVENT_FROM_NODE;
    if (!origin) {
        event->flags |= EVENT_FROM_HOST;
        return notify_at_receivers_pace(req, event, ANY_USER, true);
    }

    if (origin->type == PMIX_UINT64 && origin->data.uint64 == server.id)
        return PMIX_OPERATION_SUCCEEDED;
    hide_info(event, origin);

    uid_t sender = (uid_t)infos_integer(event->infos, PMIX_USERID, 0);
    return notify_at_receivers_pace(req, event, user_addressed_by(sender), false);
}

static pmix_status_t on_event_notify(struct request *req)
{
    struct event event = req->args.event;

    /* The dispatcher checks only lists of processes. */
    request_check_access(req, &event.source, 1);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    if (event_check(&event) != PMIX_SUCCESS || event.range == PMIX_RANGE_PROC_LOCAL)
        return PMIX_ERR_BAD_PARAM;

    pmix_status_t taken = groups_intercept(req->peer, &event);
    if (taken != PMIX_SUCCESS)
        return taken;
    if (req->peer->role == ROLE_HOST)
        return notify_from_host(req, &event);
    return notify_from_peer(req, &event);
}

const struct module notify_module = {
    .routes = ROUTES({CMD_EVENT_NOTIFY, on_event_notify}),
};
