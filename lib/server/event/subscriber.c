/* Peers' interests in events, and the cache. Each cached event has a slot, and each listener has a
 * bit for each slot, so that it gets no event twice however its interests change. */
#include "server/event/subscriber.h"

#include "base/limits.h"
#include "server/collective/connect.h"
#include "server/core/access.h"
#include "server/core/job.h"
#include "server/core/quirks.h"
#include "server/modules.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The slot for the next event is always empty, so its bits can be written before it is known
 * whether the event will be kept. */
enum {
    SLOTS = LIMIT_CACHED_EVENTS + 1
};

/* A code that some peer listens for. */
struct topic {
    pmix_status_t code; /* first, as its key */
    size_t listeners;   /* the host is none: it need not be told what it asked for */
    bool host_told;
    size_t references;
    struct list idle; /* in `unwanted` while the host is yet to hear that nobody listens */
};

struct listener {
    struct peer *peer; /* first, as its key */
    bool defaults;
    struct map topics; /* by code */
    unsigned char sent[SLOTS / CHAR_BIT + 1];
};

/* An event, encoded, with what it takes to say whom it is for. */
struct notice {
    struct event event;        /* of its infos it has only `targets` */
    struct info_array targets; /* the PMIX_EVENT_CUSTOM_RANGE */
    struct writer infos;
    size_t size;
    uid_t user;            /* whom it is for */
    pmix_nspace_t subject; /* the job that it tells of, or empty */
    uid_t owner;           /* of that job, which may end while the event is kept */
    bool alarm_host;
    struct list node; /* in the cache */
    size_t slot;
};

/* Codes on their way to the host's deregister_events. */
struct withdrawal {
    struct upcall upcall;
    pmix_status_t codes[];
};

static struct map listeners; /* by peer */
static struct map topics;    /* by code */
static struct list unwanted;
static struct task withdrawing;
static struct {
    struct notice *slots[SLOTS];
    struct list notices; /* oldest first */
    size_t next, count, bytes;
} cache;

static int64_t session_of(const char *nspace)
{
    const struct job *job = jobs_find(nspace);
    pmix_value_t value;
    int64_t id = -1;

    if (job && job_datum(job, PMIX_RANK_WILDCARD, PMIX_SESSION_ID, &value) == PMIX_SUCCESS) {
        value_integer(&value, &id);
        PMIx_Value_destruct(&value);
    }
    return id;
}

static bool in_other_session(const struct event *event, const struct peer *peer)
{
    int64_t theirs = session_of(event->source.nspace);
    int64_t own = theirs < 0 ? -1 : session_of(peer->proc.nspace);

    return own >= 0 && own != theirs;
}

static uid_t owner_of(const struct notice *notice)
{
    const struct job *job = notice->owner == UNKNOWN_USER ? jobs_find(notice->subject) : NULL;

    return job ? job->uid : notice->owner;
}

/* Whether the rules between users let the peer have it. */
static bool may_hear(const struct notice *notice, const struct peer *peer)
{
    if (notice->user == peer->uid)
        return true;
    /* Another user speaks only for a job of its own, and only to ranks connected with that. */
    if (notice->user != ANY_USER)
        return notice->owner == notice->user && peer->client &&
               is_connected_with(&peer->proc, notice->subject);
    /* Whom the host or root has addressed is meant to know. */
    if (notice->targets.count > 0 || !notice->subject[0])
        return true;
    return peer_may_see_owned(peer, notice->subject, owner_of(notice));
}

static bool is_for(const struct notice *notice, const struct peer *peer)
{
    const struct event *event = &notice->event;
    bool is_tool = peer->role == ROLE_TOOL;
    uid_t user = notice->user == ANY_USER ? owner_of(notice) : notice->user;
    bool oversees = is_tool && (user_sees_all(peer->uid) || peer->uid == user);

    if (peer->role == ROLE_HOST)
        return event_reaches(event, &peer->proc, true);
    if (peer->read_only) /* it is there to watch, whoever is addressed */
        return oversees;
    if (!oversees && !may_hear(notice, peer))
        return false;
    if (event->range == PMIX_RANGE_SESSION && !event->infos.count && in_other_session(event, peer))
        return false;
    /* A tool is in no job, and follows those of its user. */
    if (oversees && event->range == PMIX_RANGE_NAMESPACE && !event->infos.count)
        return true;
    return event_reaches(event, &peer->proc, false);
}

/* If so, `shown` is the event as that listener gets it, but for its infos. */
static bool is_wanted(const struct notice *notice, const struct listener *listener,
                      struct event *shown)
{
    struct event event = notice->event;

    if (listener->peer->role == ROLE_HOST && quirks()->default_handler_kills && !notice->alarm_host)
        event.flags |= EVENT_NON_DEFAULT;
    if (listener->peer->read_only)
        event.flags &= ~(unsigned)EVENT_NON_DEFAULT;
    if (!(listener->defaults && !(event.flags & EVENT_NON_DEFAULT)) &&
        !map_get(&listener->topics, &event.code, sizeof event.code))
        return false;
    *shown = event;
    return is_for(notice, listener->peer);
}

/* These two return whether it was sent. */
static bool offer(const struct notice *notice, struct infos infos, const struct listener *listener)
{
    union results push;

    if (!is_wanted(notice, listener, &push.event))
        return false;
    push.event.infos = infos;
    peer_push(listener->peer, CMD_EVENT, &push);
    return true;
}

static bool offer_cached(const struct notice *notice, const struct listener *listener)
{
    struct reader in = reader_of(notice->infos.buf.bytes, notice->infos.buf.size);
    size_t count;

    if (!is_wanted(notice, listener, &(struct event){0}))
        return false;
    in.own_pointers = true;

    pmix_info_t *infos = get_items(&in, PMIX_INFO, &count);
    bool sent = in.error == PMIX_SUCCESS && offer(notice, (struct infos){infos, count}, listener);
    items_free(PMIX_INFO, infos, count);
    return sent;
}

static void mark_sent(struct listener *listener, size_t slot, bool sent)
{
    listener->sent[slot / CHAR_BIT] &= (unsigned char)~(1U << slot % CHAR_BIT);
    listener->sent[slot / CHAR_BIT] |= (unsigned char)((unsigned)sent << slot % CHAR_BIT);
}

static void notice_free(struct notice *notice)
{
    info_array_free(&notice->targets);
    buf_free(&notice->infos.buf);
    free(notice);
}

static struct notice *notice_after(const struct notice *notice)
{
    struct list *node = list_next(&cache.notices, notice ? &notice->node : &cache.notices);

    return node ? CONTAINER_OF(node, struct notice, node) : NULL;
}

static void evict(size_t slot)
{
    struct notice *notice = cache.slots[slot];

    if (!notice)
        return;
    cache.slots[slot] = NULL;
    cache.count--;
    cache.bytes -= notice->size;
    list_remove(&notice->node);
    notice_free(notice);
}

/* The oldest gives way. But a user who has half of the cache displaces only its own events. */
static size_t slot_to_free_for(uid_t user)
{
    const struct notice *oldest = notice_after(NULL);
    const struct notice *oldest_own = NULL;
    size_t count = 0;
    size_t bytes = 0;

    if (oldest->user == user)
        return oldest->slot;
    for (const struct notice *notice = oldest; notice; notice = notice_after(notice)) {
        if (notice->user != user)
            continue;
        if (!oldest_own)
            oldest_own = notice;
        count++;
        bytes += notice->size;
        if (count > LIMIT_CACHED_EVENTS / 2 || bytes > LIMIT_CACHED_EVENT_BYTES / 2)
            return oldest_own->slot;
    }
    return oldest->slot;
}

static void keep(struct notice *notice)
{
    uid_t user = notice->user;

    notice->slot = cache.next;
    cache.slots[notice->slot] = notice;
    cache.count++;
    cache.bytes += notice->size;
    list_append(&cache.notices, &notice->node);
    while (cache.count > LIMIT_CACHED_EVENTS || cache.bytes > LIMIT_CACHED_EVENT_BYTES) {
        cache.next = slot_to_free_for(user);
        evict(cache.next);
    }
    while (cache.slots[cache.next])
        cache.next = (cache.next + 1) % SLOTS;
}

/* False if the name is no job's, or that of the host's daemons. */
static bool take_as_subject(struct notice *notice, const char *nspace)
{
    uid_t owner;

    if (!nspace || strcmp(nspace, server.proc.nspace) == 0 || !jobs_owner(nspace, &owner))
        return false;
    PMIx_Load_nspace(notice->subject, nspace);
    notice->owner = owner;
    return true;
}

/* An event tells of its source's job or, if it has none, of the first that it names. */
static void find_subject(struct notice *notice, const struct event *event)
{
    static const char *const keys[] = {PMIX_EVENT_AFFECTED_PROC, PMIX_EVENT_AFFECTED_PROCS,
                                       PMIX_PROCID};

    notice->owner = server.uid;
    if (take_as_subject(notice, event->source.nspace))
        return;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t count;
        const pmix_proc_t *procs = value_procs(infos_find(event->infos, keys[i]), &count);

        if (count && take_as_subject(notice, procs->nspace))
            return;
    }
    take_as_subject(notice, infos_string(event->infos, PMIX_NSPACE));
}

static void fill_notice(struct notice *notice, const struct event *event)
{
    size_t count;

    if (event_targets(event, &count)) {
        pmix_info_t targets = {PMIX_EVENT_CUSTOM_RANGE,
                               .value = *infos_find(event->infos, PMIX_EVENT_CUSTOM_RANGE)};

        info_array_copy(&notice->targets, (struct infos){&targets, 1});
        notice->size = count * sizeof(pmix_proc_t);
    }
    notice->event = *event;
    notice->event.flags = event_flags(event);
    notice->event.infos = info_array_view(&notice->targets);
    find_subject(notice, event);
    put_items(&notice->infos, PMIX_INFO, event->infos.items, event->infos.count);
    notice->size += notice->infos.buf.capacity;
    if (notice->targets.error != PMIX_SUCCESS)
        writer_fail(&notice->infos, notice->targets.error);
}

/* One that all of its few addressees have would only push others out. */
static bool is_worth_keeping(const struct notice *notice, size_t receivers)
{
    size_t count = 0;
    const pmix_proc_t *targets = event_targets(&notice->event, &count);
    bool open_ended = !targets;

    for (size_t i = 0; targets && i < count; i++)
        open_ended |= targets[i].rank == PMIX_RANK_WILDCARD;
    return (open_ended || receivers < count) && !(notice->event.flags & EVENT_NO_CACHE) &&
           notice->size <= LIMIT_CACHED_EVENT_BYTES;
}

pmix_status_t listeners_tell(const struct event *event, uid_t user, bool alarm_host)
{
    struct notice *notice = calloc(1, sizeof *notice);
    size_t receivers = 0, cursor = 0;

    if (!notice)
        return PMIX_ERR_NOMEM;
    notice->user = user;
    notice->alarm_host = alarm_host;
    fill_notice(notice, event);

    pmix_status_t status = notice->infos.error;
    for (struct listener *listener;
         status == PMIX_SUCCESS && (listener = map_next(&listeners, &cursor));) {
        bool sent = offer(notice, event->infos, listener);

        mark_sent(listener, cache.next, sent);
        receivers += sent && !listener->peer->read_only;
    }
    if (status == PMIX_SUCCESS && is_worth_keeping(notice, receivers))
        keep(notice);
    else
        notice_free(notice);
    return status;
}

static void catch_up(struct listener *listener)
{
    for (const struct notice *notice = NULL; (notice = notice_after(notice));) {
        size_t slot = notice->slot;

        if (!(listener->sent[slot / CHAR_BIT] >> slot % CHAR_BIT & 1))
            mark_sent(listener, slot, offer_cached(notice, listener));
    }
}

static void topic_tidy(struct topic *topic)
{
    if (topic->references == 0 && !topic->host_told)
        free(map_remove(&topics, &topic->code, sizeof topic->code));
}

static void withdrawal_free(struct upcall *upcall)
{
    free(CONTAINER_OF(upcall, struct withdrawal, upcall));
}

static void withdraw(struct task *task)
{
    struct withdrawal *call = malloc(sizeof *call + topics.count * sizeof *call->codes);
    size_t count = 0;

    (void)task;
    for (struct list *node; call && (node = list_pop(&unwanted));) {
        struct topic *topic = CONTAINER_OF(node, struct topic, idle);

        call->codes[count++] = topic->code;
        topic->host_told = false;
        topic_tidy(topic);
    }
    if (count == 0 || !server.host.deregister_events) {
        free(call);
        return;
    }

    void *ticket = upcall_begin(&call->upcall, withdrawal_free);
    upcall_returned(ticket, server.host.deregister_events(call->codes, count, upcall_op, ticket));
}

static void leave_topic(struct listener *listener, struct topic *topic)
{
    budget_refund(&listener->peer->budget, sizeof *topic);
    topic->references--;
    if (listener->peer->role != ROLE_HOST && --topic->listeners == 0 && topic->host_told) {
        list_append(&unwanted, &topic->idle);
        progress_post(&withdrawing, withdraw);
    }
    topic_tidy(topic);
}

/* NULL if there is no room. */
static struct topic *join_topic(struct listener *listener, pmix_status_t code)
{
    struct topic *topic = map_get(&listener->topics, &code, sizeof code);

    if (topic || listener->topics.count >= LIMIT_EVENT_CODES ||
        !(topic = map_ensure(&topics, &code, sizeof code, sizeof *topic)))
        return topic;
    if (!budget_charge(&listener->peer->budget, sizeof *topic)) {
        topic_tidy(topic);
        return NULL;
    }
    topic->references++;
    if (listener->peer->role != ROLE_HOST) {
        topic->listeners++;
        list_remove(&topic->idle);
    }
    if (map_put(&listener->topics, &topic->code, sizeof code, topic))
        return topic;
    leave_topic(listener, topic);
    return NULL;
}

/* The host passes down all other events unasked. */
static bool must_be_asked_for(pmix_status_t code)
{
    return PMIX_SYSTEM_EVENT(code) || code > 0 || code < PMIX_EXTERNAL_ERR_BASE;
}

static pmix_status_t on_event_register(struct request *req)
{
    struct peer *peer = req->peer;
    bool defaults = req->args.subscription.defaults;
    bool tells_host = server.host.register_events && peer->role != ROLE_HOST && !peer->read_only;
    size_t news = 0;
    size_t count = req->args.subscription.codes.count;
    pmix_status_t *codes = (pmix_status_t *)req->args.subscription.codes.items;
    struct infos directives = req->directives;

    struct listener *listener = map_ensure(&listeners, &peer, sizeof peer, sizeof *listener);
    for (size_t i = 0; listener && i < count; i++) {
        struct topic *topic = join_topic(listener, codes[i]);

        if (!topic) {
            listener = NULL;
        } else if (tells_host && !topic->host_told && must_be_asked_for(topic->code)) {
            topic->host_told = true;
            codes[news++] = topic->code;
        }
    }
    if (listener) {
        listener->defaults |= defaults;
        catch_up(listener);
    }
    /* Nobody waits for this reply, so only its reason is seen. */
    request_reply(req, listener ? PMIX_SUCCESS
                                : request_refuse(req, PMIX_ERR_OUT_OF_RESOURCE,
                                                 "the server has no room for an event handler"));
    if (news == 0)
        return PMIX_SUCCESS;
    return server.host.register_events(codes, news, directives.items, directives.count, upcall_op,
                                       request_ticket(req));
}

static pmix_status_t on_event_deregister(struct request *req)
{
    struct listener *listener = map_get(&listeners, &req->peer, sizeof req->peer);
    bool defaults = req->args.subscription.defaults;
    size_t count = req->args.subscription.codes.count;
    const pmix_status_t *codes = req->args.subscription.codes.items;

    if (listener && defaults)
        listener->defaults = false;
    for (size_t i = 0; listener && i < count; i++) {
        struct topic *topic = map_remove(&listener->topics, &codes[i], sizeof *codes);

        if (topic)
            leave_topic(listener, topic);
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static void peer_closed(struct peer *peer)
{
    struct listener *listener = map_remove(&listeners, &peer, sizeof peer);
    size_t cursor = 0;

    if (!listener)
        return;
    for (struct topic *topic; (topic = map_next(&listener->topics, &cursor));)
        leave_topic(listener, topic);
    map_free(&listener->topics, NULL);
    free(listener);
}

static bool is_only_for(const struct event *event, const char *nspace)
{
    size_t count;
    const pmix_proc_t *targets = event_targets(event, &count);

    if (!targets)
        return event->range == PMIX_RANGE_NAMESPACE && strcmp(event->source.nspace, nspace) == 0;
    while (count > 0 && strcmp(targets[count - 1].nspace, nspace) == 0)
        count--;
    return count == 0;
}

/* A later job may have the same name. */
static void job_removed(struct job *job)
{
    for (size_t slot = 0; cache.bytes && slot < SLOTS; slot++) {
        if (cache.slots[slot] && is_only_for(&cache.slots[slot]->event, job->name))
            evict(slot);
    }
}

static void stop(void)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        evict(slot);
    progress_cancel(&withdrawing);
    unwanted = (struct list){0};
    map_free(&topics, free);
    map_free(&listeners, NULL);
}

const struct module listener_module = {
    .routes = ROUTES({CMD_EVENT_REGISTER, on_event_register},
                     {CMD_EVENT_DEREGISTER, on_event_deregister}),
    .stop = stop,
    .peer_closed = peer_closed,
    .job_removed = job_removed,
};
