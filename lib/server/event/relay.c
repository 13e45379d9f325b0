/* Giving events to the host, marked with their user and with this server as their origin. */
#include "server/event/relay.h"

#include "server/core/job.h"

#include <stdlib.h>

struct event_relay {
    struct task task;
    struct upcall upcall;
    struct event head; /* without its infos */
    struct info_array infos;
};

bool relay_is_needed(const struct event *event)
{
    size_t count;
    const pmix_proc_t *targets = event_targets(event, &count);

    if (!server.host.notify_event)
        return false;
    if (event->range == PMIX_RANGE_LOCAL || event->range == PMIX_RANGE_PROC_LOCAL)
        return false;
    if (!targets || event->range == PMIX_RANGE_RM)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (!local_client_find(&targets[i]))
            return true;
    }
    return false;
}

/* Other nodes decide by these whom the event may reach, so the sender has no say in them. */
static bool is_ours_to_give(const pmix_info_t *info)
{
    return PMIx_Check_key(info->key, PMIX_USERID) || PMIx_Check_key(info->key, PMIX_GRPID) ||
           PMIx_Check_key(info->key, EVENT_ORIGIN);
}

struct info_array relay_infos(const struct event *event, uid_t user)
{
    struct info_array infos = {0};
    uint32_t sender = user;

    if (user == ANY_USER)
        sender = 0; /* which user_addressed_by turns back on the other node */
    for (size_t i = 0; i < event->infos.count; i++) {
        if (!is_ours_to_give(&event->infos.items[i]))
            info_array_copy(&infos, (struct infos){&event->infos.items[i], 1});
    }
    if (!infos_find(event->infos, PMIX_EVENT_PROXY))
        info_array_add(&infos, PMIX_EVENT_PROXY, &server.proc, PMIX_PROC);
    info_array_add(&infos, PMIX_USERID, &sender, PMIX_UINT32);
    info_array_add(&infos, EVENT_ORIGIN, &server.id, PMIX_UINT64);
    return infos;
}

static void relay_free(struct event_relay *relay)
{
    info_array_free(&relay->infos);
    free(relay);
}

static void on_relayed(struct upcall *upcall)
{
    relay_free(CONTAINER_OF(upcall, struct event_relay, upcall));
}

static void call_host(struct task *task)
{
    struct event_relay *relay = CONTAINER_OF(task, struct event_relay, task);
    const struct event *head = &relay->head;

    if (!server.running) {
        relay_free(relay);
        return;
    }

    void *ticket = upcall_begin(&relay->upcall, on_relayed);
    pmix_status_t status =
        server.host.notify_event(head->code, &head->source, head->range, relay->infos.items,
                                 relay->infos.count, upcall_op, ticket);
    upcall_returned(ticket, status);
}

pmix_status_t relay_later(const struct event *event, uid_t user)
{
    struct event_relay *relay = calloc(1, sizeof *relay);

    if (!relay)
        return PMIX_ERR_NOMEM;
    relay->head = (struct event){event->code, event->source, .range = event->range};
    relay->infos = relay_infos(event, user);

    pmix_status_t status = relay->infos.error;
    if (status == PMIX_SUCCESS)
        status = progress_post(&relay->task, call_host);
    if (status != PMIX_SUCCESS)
        relay_free(relay);
    return status;
}
