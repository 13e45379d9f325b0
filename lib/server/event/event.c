/* The server's own events: those that other modules raise, and those that tell the host of a peer's
 * end. */
#include "server/event/event.h"

#include "server/core/job.h"
#include "server/core/quirks.h"
#include "server/event/relay.h"
#include "server/event/subscriber.h"
#include "server/modules.h"

pmix_status_t server_raise_to(uid_t user, pmix_status_t code, const pmix_proc_t *source,
                              pmix_data_range_t range, struct infos infos)
{
    if (!server.running)
        return PMIX_ERR_INIT;
    if (!source)
        source = &server.proc;

    struct event event = {code, *source, range, EVENT_FROM_NODE | EVENT_FROM_HOST, infos};
    pmix_status_t status = event_check(&event);
    if (status != PMIX_SUCCESS)
        return status;

    bool is_for_host = range == PMIX_RANGE_RM || range == PMIX_RANGE_PROC_LOCAL;
    status = subscribers_notify(&event, user, is_for_host);
    if (status != PMIX_SUCCESS || !relay_is_needed(&event))
        return status;
    return relay_later(&event, user);
}

pmix_status_t server_raise(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                           struct infos infos)
{
    return server_raise_to(ANY_USER, code, source, range, infos);
}

pmix_status_t server_raise_for(const struct peer *peer, pmix_status_t code, pmix_data_range_t range,
                               struct infos infos)
{
    return server_raise_to(user_addressed_by(peer->uid), code, &peer->proc, range, infos);
}

void server_report_lost_rank(const pmix_proc_t *proc)
{
    pmix_proc_t lost = *proc;
    const pmix_info_t affected = {PMIX_EVENT_AFFECTED_PROC,
                                  .value = {PMIX_PROC, .data.proc = &lost}};

    server_raise(PMIX_ERR_LOST_CONNECTION, &lost, PMIX_RANGE_PROC_LOCAL,
                 (struct infos){&affected, 1});
}

/* Not for default handlers, which might end a job for it. */
static void report_lost_tool(pmix_proc_t proc)
{
    const pmix_info_t infos[] = {
        {PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, .data.proc = &proc}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
    };

    server_raise(PMIX_ERR_LOST_CONNECTION, &proc, PMIX_RANGE_PROC_LOCAL,
                 (struct infos){infos, COUNT_OF(infos)});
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

static void rank_closed(const struct peer *peer)
{
    if (peer->finalized || peer->client->deregistered)
        return;
    if (quirks()->take_lost_rank && quirks()->take_lost_rank(&peer->proc))
        return;
    server_report_lost_rank(&peer->proc);
}

static void tool_closed(const struct peer *peer)
{
    if (peer->read_only) /* the host has never heard of it */
        return;
    if (peer->finalized)
        report_finalized_tool(peer->proc);
    else
        report_lost_tool(peer->proc);
}

static void peer_closed(struct peer *peer)
{
    if (peer->client)
        rank_closed(peer);
    else if (peer->role == ROLE_TOOL)
        tool_closed(peer);
}

const struct module event_module = {
    .peer_closed = peer_closed,
};
