/* Peers' registrations for events, and pushing events to them. A subscriber has a bit for each slot
 * of the cache, so that it gets no event twice however its interests change. */
#include "server/event/subscriber.h"

#include "base/limits.h"
#include "server/core/job.h"
#include "server/core/quirks.h"
#include "server/event/cache.h"
#include "server/event/subscription.h"
#include "server/modules.h"

#include <limits.h>
#include <stdlib.h>

struct subscriber {
    struct peer *peer; /* first, as its key */
    bool has_default_handler;
    struct map subscriptions; /* by code */
    unsigned char sent[EVENT_CACHE_SLOTS / CHAR_BIT + 1];
};

static struct map subscribers; /* by peer */

static unsigned char slot_bit(size_t slot)
{
    return (unsigned char)(1U << (slot % CHAR_BIT));
}

static bool was_sent(const struct subscriber *subscriber, size_t slot)
{
    return subscriber->sent[slot / CHAR_BIT] & slot_bit(slot);
}

static void note_sent(struct subscriber *subscriber, size_t slot, bool sent)
{
    if (sent)
        subscriber->sent[slot / CHAR_BIT] |= slot_bit(slot);
    else
        subscriber->sent[slot / CHAR_BIT] &= (unsigned char)~slot_bit(slot);
}

/* The event's flags as that peer gets them. */
static unsigned flags_for(const struct cached_event *cached, const struct peer *peer)
{
    unsigned flags = cached->audience.head.flags;

    if (peer->role == ROLE_HOST && quirks()->default_handler_kills && !cached->alarms_host)
        flags |= EVENT_NON_DEFAULT;
    if (peer->read_only) /* it watches everything with a default handler */
        flags &= ~(unsigned)EVENT_NON_DEFAULT;
    return flags;
}

static bool has_handler_for(const struct subscriber *subscriber, const struct cached_event *cached)
{
    pmix_status_t code = cached->audience.head.code;
    unsigned flags = flags_for(cached, subscriber->peer);

    if (subscriber->has_default_handler && !(flags & EVENT_NON_DEFAULT))
        return true;
    return map_get(&subscriber->subscriptions, &code, sizeof code) != NULL;
}

static bool should_get(const struct subscriber *subscriber, const struct cached_event *cached)
{
    return has_handler_for(subscriber, cached) &&
           audience_includes(&cached->audience, subscriber->peer);
}

static void push_event(struct peer *peer, const struct cached_event *cached, struct infos infos)
{
    union results push;

    push.event = cached->audience.head;
    push.event.flags = flags_for(cached, peer);
    push.event.infos = infos;
    peer_push(peer, CMD_EVENT, &push);
}

/* One that all of its few addressees have would only push others out. */
static bool is_worth_caching(const struct cached_event *cached, size_t receivers)
{
    if (cached->audience.head.flags & EVENT_NO_CACHE)
        return false;
    return audience_may_exceed(&cached->audience, receivers);
}

pmix_status_t subscribers_notify(const struct event *event, uid_t user, bool alarms_host)
{
    struct cached_event *cached;
    size_t receivers = 0;
    size_t cursor = 0;
    pmix_status_t status = cached_event_create(event, user, &cached);

    if (status != PMIX_SUCCESS)
        return status;
    cached->alarms_host = alarms_host;

    for (struct subscriber *subscriber; (subscriber = map_next(&subscribers, &cursor));) {
        bool gets_it = should_get(subscriber, cached);

        note_sent(subscriber, cached->slot, gets_it);
        if (!gets_it)
            continue;
        push_event(subscriber->peer, cached, event->infos);
        if (!subscriber->peer->read_only)
            receivers++;
    }

    if (is_worth_caching(cached, receivers))
        event_cache_add(cached);
    else
        cached_event_free(cached);
    return PMIX_SUCCESS;
}

static void send_cached_events(struct subscriber *subscriber)
{
    struct list_walk walk = event_cache_walk();

    for (const struct cached_event *cached; (cached = list_walk_next(&walk));) {
        pmix_info_t *infos;
        size_t count;

        if (was_sent(subscriber, cached->slot) || !should_get(subscriber, cached))
            continue;
        if (cached_event_infos(cached, &infos, &count) == PMIX_SUCCESS) {
            push_event(subscriber->peer, cached, (struct infos){infos, count});
            note_sent(subscriber, cached->slot, true);
        }
        items_free(PMIX_INFO, infos, count);
    }
}

/* Harmless if it has subscribed already. NULL if there is no room. */
static struct subscription *subscribe(struct subscriber *subscriber, pmix_status_t code)
{
    struct subscription *subscription = map_get(&subscriber->subscriptions, &code, sizeof code);

    if (subscription)
        return subscription;
    if (subscriber->subscriptions.count >= LIMIT_EVENT_CODES)
        return NULL;
    subscription = subscription_join(subscriber->peer, code);
    if (!subscription)
        return NULL;
    if (!map_put(&subscriber->subscriptions, &subscription->code, sizeof code, subscription)) {
        subscription_leave(subscription, subscriber->peer);
        return NULL;
    }
    return subscription;
}

/* False if there is no room for all. Either way, the codes that the host must be told of are moved
 * to the front of the list, and counted in `new_count`. */
static bool subscribe_all(struct subscriber *subscriber, pmix_status_t *codes, size_t count,
                          size_t *new_count)
{
    const struct peer *peer = subscriber->peer;
    bool tells_host = server.host.register_events && peer->role != ROLE_HOST && !peer->read_only;

    for (size_t i = 0; i < count; i++) {
        struct subscription *subscription = subscribe(subscriber, codes[i]);

        if (!subscription)
            return false;
        if (tells_host && subscription_claim_telling_host(subscription)) {
            codes[*new_count] = subscription->code;
            *new_count += 1;
        }
    }
    return true;
}

static pmix_status_t on_event_register(struct request *req)
{
    const struct subscription_args *args = &req->args.subscription;
    pmix_status_t *codes = (pmix_status_t *)args->codes.items; /* the request's own */
    size_t new_count = 0;
    pmix_status_t status = PMIX_SUCCESS;
    struct subscriber *subscriber =
        map_ensure(&subscribers, &req->peer, sizeof req->peer, sizeof *subscriber);

    if (subscriber && subscribe_all(subscriber, codes, args->codes.count, &new_count)) {
        if (args->defaults)
            subscriber->has_default_handler = true;
        send_cached_events(subscriber);
    } else {
        /* Nobody waits for this reply, so only its reason is seen. */
        status = request_refuse(req, PMIX_ERR_OUT_OF_RESOURCE,
                                "the server has no room for an event handler");
    }

    /* The registration holds whatever the host answers. */
    request_reply(req, status);
    if (new_count == 0)
        return PMIX_SUCCESS;
    return server.host.register_events(codes, new_count, req->directives.items,
                                       req->directives.count, upcall_op, request_ticket(req));
}

static pmix_status_t on_event_deregister(struct request *req)
{
    const struct subscription_args *args = &req->args.subscription;
    struct subscriber *subscriber = map_get(&subscribers, &req->peer, sizeof req->peer);

    if (!subscriber)
        return PMIX_OPERATION_SUCCEEDED;
    if (args->defaults)
        subscriber->has_default_handler = false;
    for (size_t i = 0; i < args->codes.count; i++) {
        pmix_status_t code = args->codes.items[i];
        struct subscription *subscription =
            map_remove(&subscriber->subscriptions, &code, sizeof code);

        if (subscription)
            subscription_leave(subscription, req->peer);
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static void peer_closed(struct peer *peer)
{
    struct subscriber *subscriber = map_remove(&subscribers, &peer, sizeof peer);
    struct subscription *subscription;
    size_t cursor = 0;

    if (!subscriber)
        return;
    while ((subscription = map_next(&subscriber->subscriptions, &cursor)))
        subscription_leave(subscription, peer);
    map_free(&subscriber->subscriptions, NULL);
    free(subscriber);
}

/* A later job may have the same name. */
static void job_removed(struct job *job)
{
    event_cache_drop_job(job->name);
}

static void stop(void)
{
    event_cache_clear();
    subscriptions_stop();
    map_free(&subscribers, NULL);
}

const struct module subscriber_module = {
    .routes = ROUTES({CMD_EVENT_REGISTER, on_event_register},
                     {CMD_EVENT_DEREGISTER, on_event_deregister}),
    .stop = stop,
    .peer_closed = peer_closed,
    .job_removed = job_removed,
};
