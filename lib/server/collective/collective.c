/* The state machine of collectives. A collective exists while it has a call, a round, a failure to
 * report or a member that is behind. Only `advance` begins a round or frees a collective, and it
 * runs in a task of its own. */
#include "server/collective/collective.h"

#include "base/hash.h"
#include "server/collective/count.h"
#include "server/collective/participant.h"
#include "server/collective/rival.h"
#include "server/modules.h"
#include "wire/msg.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum collective_event {
    ALL_ARRIVED,  /* every local member has a call queued, or need not be waited for */
    LOCAL_FAILED, /* a member has died, and the local calls have been failed */
    CONFIRM,      /* the host has answered, and some node had a time limit */
    VOID,         /* a call has timed out, here or on another node */
    FINISH,
};

static const struct {
    enum collective_state from;
    enum collective_event by;
    enum collective_state to;
} transitions[] = {
    {COLLECTIVE_GATHERING, ALL_ARRIVED, COLLECTIVE_RUNNING},
    {COLLECTIVE_GATHERING, LOCAL_FAILED, COLLECTIVE_REPORTING},
    {COLLECTIVE_RUNNING, CONFIRM, COLLECTIVE_CONFIRMING},
    {COLLECTIVE_RUNNING, VOID, COLLECTIVE_GATHERING},
    {COLLECTIVE_RUNNING, FINISH, COLLECTIVE_GATHERING},
    {COLLECTIVE_CONFIRMING, VOID, COLLECTIVE_GATHERING},
    {COLLECTIVE_CONFIRMING, FINISH, COLLECTIVE_GATHERING},
    {COLLECTIVE_REPORTING, FINISH, COLLECTIVE_GATHERING},
};

/* What a collective that needs a dead rank fails with. */
#define MEMBER_DIED PMIX_ERR_PROC_TERM_WO_SYNC

/* How long past its time limit a call waits for the confirmation. It must stay below the grace that
 * a client gives its server. */
enum {
    CONFIRMATION_MS = 1000
};

static struct map collectives; /* by key */

static void advance(struct task *task);

static void change_state(struct collective *collective, enum collective_event by)
{
    for (size_t i = 0; i < COUNT_OF(transitions); i++) {
        if (transitions[i].from == collective->state && transitions[i].by == by) {
            collective->state = transitions[i].to;
            return;
        }
    }
    assert(!"the collective's state has no such transition");
}

void collective_schedule(struct collective *collective)
{
    progress_post(&collective->task, advance);
}

/* Makes `*slot` the call, or NULL. A call lasts as long as its request, so that is held. */
static void hold_call(struct collective_call **slot, struct collective_call *call)
{
    if (call)
        request_hold(call->wait.req);
    if (*slot)
        request_release((*slot)->wait.req);
    *slot = call;
}

static void collective_free(void *value)
{
    struct collective *collective = value;

    progress_cancel(&collective->task);
    progress_cancel(&collective->again);
    list_remove(&collective->yielding);
    exchange_clear(&collective->exchange);
    buf_free(&collective->scratch);
    hold_call(&collective->lead, NULL);
    hold_call(&collective->last_failed, NULL);
    map_free(&collective->participants, free);
    buf_free(&collective->key.buf);
    free(collective->set.procs);
    free(collective);
}

/* Returns how many calls that was. */
static size_t fail_participant(struct participant *participant, pmix_status_t status)
{
    struct collective *collective = participant->collective;
    size_t calls = participant->orphans;

    if (participant_has_arrived(participant))
        collective->arrived--;
    for (struct collective_call *call; (call = participant_oldest_call(participant));) {
        hold_call(&collective->last_failed, call);
        wait_end(&call->wait);
        request_reply(call->wait.req, status);
        calls++;
    }
    participant->orphans = 0;
    return calls;
}

static void fail_queued(struct collective *collective, pmix_status_t status, bool tell_others)
{
    size_t cursor = 0;

    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));) {
        size_t calls = fail_participant(participant, status);

        if (tell_others)
            participant->failures += calls;
        if (participant->failures > collective->failures)
            collective->failures = participant->failures;
    }
    collective->stale = true;
}

static void run_round(struct collective *collective, pmix_status_t status,
                      struct collective_call *lead)
{
    collective->status = status;
    hold_call(&collective->lead, lead);
    if (lead)
        collective->flags |= lead->flags;
    collective->kind->run(collective);
}

/* A call with a time limit leads if there is one, so that the host is told of a limit. */
static void begin_round(struct collective *collective)
{
    struct collective_call *lead = NULL;
    size_t cursor = 0;

    change_state(collective, ALL_ARRIVED);
    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));) {
        if (participant_has_arrived(participant))
            participant_take_call(participant);

        struct collective_call *call = participant->call;
        if (!call)
            continue;
        collective->flags |= call->flags;
        if (call->timed) {
            collective->timed = true;
            lead = call;
        } else if (!lead) {
            lead = call;
        }
    }
    run_round(collective, PMIX_SUCCESS, lead);
}

static void report_failure(struct collective *collective)
{
    change_state(collective, LOCAL_FAILED);
    collective->failures_reported++;
    run_round(collective, MEMBER_DIED, collective->last_failed);
}

static bool is_complete(const struct collective *collective)
{
    if (!collective->arrived || !collective->counted)
        return false;
    return collective->hurried || collective->arrived + collective->absent >= collective->expected;
}

static bool is_needed(const struct collective *collective)
{
    if (collective->tolerant && collective->lost_flags)
        return true;
    return collective->arrived || collective->failures || collective->behind;
}

static void advance(struct task *task)
{
    struct collective *collective = CONTAINER_OF(task, struct collective, task);

    collectives_wake_yielded();
    if (collective->stale)
        collective_count_members(collective);

    if (collective->crosses_nodes && !collective->kind->host_can())
        fail_queued(collective, PMIX_ERR_NOT_SUPPORTED, false);
    else if (collective->absent && !collective->tolerant)
        fail_queued(collective, MEMBER_DIED, collective->crosses_nodes);
    if (collective_has_round(collective))
        return;

    if (collective->failures_reported < collective->failures) {
        report_failure(collective);
    } else if (is_complete(collective)) {
        begin_round(collective);
    } else if (!is_needed(collective)) {
        map_remove(&collectives, collective->key.buf.bytes, collective->key.buf.size);
        collective_free(collective);
    }
}

static void end_round(struct collective *collective, enum collective_event by)
{
    size_t cursor = 0;

    change_state(collective, by);
    collective->hurried = false;
    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));) {
        participant->call_state = CALL_NONE;
        participant->call = NULL;
        if (participant->hurries)
            collective->hurried = true;
    }
    exchange_clear(&collective->exchange);
    buf_free(&collective->scratch);
    hold_call(&collective->lead, NULL);
    collective->flags = 0;
    collective->timed = false;
    collective->expired = false;
    collective->goes_first = false;
    collective_schedule(collective);
}

/* The round has succeeded on other nodes, so the next call makes up for one that timed out. */
static void catch_up(struct collective *collective)
{
    size_t cursor = 0;

    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));) {
        if (participant->call_state != CALL_EXPIRED)
            continue;
        if (participant_has_arrived(participant)) {
            participant_take_call(participant);
        } else {
            participant->behind++;
            collective->behind++;
        }
    }
}

void collective_finish(struct collective *collective, pmix_status_t status)
{
    const struct collective_kind *kind = collective->kind;

    if (status == PMIX_SUCCESS && collective->expired && kind->catches_up)
        catch_up(collective);
    while (!list_empty(&collective->present)) {
        struct request *req = LIST_FIRST_ITEM(&collective->present, struct wait, node)->req;

        if (status == PMIX_SUCCESS && kind->fill)
            kind->fill(collective, req);
        request_reply(req, status);
    }
    collective->lost_flags = 0;
    end_round(collective, FINISH);
}

void collective_void(struct collective *collective)
{
    size_t cursor = 0;

    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));)
        participant_return_call(participant);
    collective->stale = true;
    end_round(collective, VOID);
}

void collective_confirm(struct collective *collective)
{
    uint64_t now = now_ms();

    change_state(collective, CONFIRM);
    if (collective->expired || collective->tolerant)
        return; /* the round is void anyway, or the kind keeps its own clock */

    struct list_walk walk = collective_walk(collective);
    for (const struct collective_call *call; (call = list_walk_next(&walk));) {
        struct request *req = call->wait.req;
        uint64_t limit = timeout_ms(req->directives);
        uint64_t deadline = req->began + limit + CONFIRMATION_MS;

        if (limit && deadline > now)
            request_set_timeout(req, deadline - now);
    }
}

struct list_walk collective_walk(const struct collective *collective)
{
    return LIST_WALK(&collective->present, struct collective_call, wait.node);
}

struct infos collective_directives(const struct collective *collective)
{
    if (!collective->lead)
        return (struct infos){0};
    return collective->lead->wait.req->directives;
}

static void run_again(struct task *task)
{
    struct collective *collective = CONTAINER_OF(task, struct collective, again);

    collective->kind->run(collective);
}

void collective_run_again(struct collective *collective)
{
    progress_post(&collective->again, run_again);
}

static struct writer key_of(const char *kind_name, const char *label, const struct procset *set)
{
    struct writer key = {0};

    put_str(&key, label);
    put_str(&key, kind_name);
    put_items(&key, PMIX_PROC, set->procs, set->count);
    return key;
}

/* For when there is no memory for a key. */
static struct collective *search(const char *kind_name, const struct procset *set)
{
    size_t cursor = 0;

    for (struct collective *collective; (collective = collectives_next(&cursor));) {
        if (strcmp(collective->kind->name, kind_name) == 0 && procset_equals(&collective->set, set))
            return collective;
    }
    return NULL;
}

struct collective *collective_find(const char *kind_name, const struct procset *set)
{
    struct writer key = key_of(kind_name, "", set);
    struct collective *collective;

    if (key.error == PMIX_SUCCESS)
        collective = map_get(&collectives, key.buf.bytes, key.buf.size);
    else
        collective = search(kind_name, set);
    buf_free(&key.buf);
    return collective;
}

bool collective_is_behind(const struct local_client *client, const struct collective_kind *kind,
                          const struct procset *set)
{
    const struct collective *collective = collective_find(kind->name, set);

    if (!collective)
        return false;

    const struct participant *participant = participant_find(collective, client);
    return participant && participant->behind > 0;
}

static void forget_behind(struct collective *collective)
{
    size_t cursor = 0;

    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));)
        participant->behind = 0;
    collective->behind = 0;
    collective_schedule(collective);
}

void collective_forget_behind(const struct collective_kind *kind, const struct procset *set)
{
    struct collective *collective = collective_find(kind->name, set);

    if (collective)
        forget_behind(collective);
}

static enum call_state fate_of(const struct request *req)
{
    if (!req->settled)
        return CALL_WITHDRAWN;
    if (req->status == PMIX_ERR_TIMEOUT)
        return CALL_EXPIRED;
    if (!req->peer->closed)
        return CALL_NONE;
    if (req->peer->finalized)
        return CALL_ORPHANED;
    return CALL_LOST;
}

/* Accounts for a call whose wait has ended. */
static void leave(struct collective_call *call)
{
    const struct request *req = call->wait.req;
    struct participant *participant = call->participant;
    struct collective *collective = participant->collective;

    participant->hurries = false;
    if (participant->call == call) {
        participant->call = NULL;
        participant->call_state = fate_of(req);
        if (participant->call_state == CALL_EXPIRED)
            collective->expired = true;
    } else if (req->peer->closed && req->peer->finalized) {
        participant->orphans++;
    } else {
        if (req->peer->closed)
            collective->lost_flags |= call->flags;
        if (!participant_has_arrived(participant))
            collective->arrived--;
        collective->stale = true;
        collective_schedule(collective);
    }
}

static void cancel_call(struct wait *wait, pmix_status_t status)
{
    (void)status;
    leave(CONTAINER_OF(wait, struct collective_call, wait));
}

static void describe_call(const struct wait *wait, struct wait_description *description)
{
    const struct collective_call *call = CONTAINER_OF(wait, struct collective_call, wait);
    const struct collective *collective = call->participant->collective;

    description->key = collective->label;
    description->on_host = collective_has_round(collective);
    description->in_collective = true;
}

static const struct wait_ops call_ops = {.cancel = cancel_call, .describe = describe_call};

struct collective_call *collective_call_of(const struct request *req)
{
    struct wait *wait = wait_of(req, &call_ops);

    if (!wait)
        return NULL;
    return CONTAINER_OF(wait, struct collective_call, wait);
}

void collective_withdraw(struct request *req)
{
    struct collective_call *call = collective_call_of(req);

    if (!call)
        return;
    wait_end(&call->wait);
    leave(call);
}

void collective_hurry(struct request *req)
{
    const struct collective_call *call = collective_call_of(req);

    if (!call)
        return;

    struct participant *participant = call->participant;
    participant->hurries = true;
    if (participant->call != call) {
        participant->collective->hurried = true;
        collective_schedule(participant->collective);
    }
}

/* If it succeeds, it has taken the key and the set. */
static struct collective *create(const struct collective_kind *kind, struct writer key,
                                 struct procset set)
{
    struct collective *collective = calloc(1, sizeof *collective);

    if (!collective || !map_put(&collectives, key.buf.bytes, key.buf.size, collective)) {
        free(collective);
        return NULL;
    }

    struct reader in = reader_of(key.buf.bytes, key.buf.size);
    collective->kind = kind;
    collective->label = get_str(&in); /* the key starts with it, and keeps it */
    collective->set = set;
    collective->key = key;
    collective->hash = hash_bytes(key.buf.bytes, key.buf.size, 0) | 1; /* 0 is a direct modex's */
    collective->stale = true;
    return collective;
}

/* Finds or adds it. Consumes the set. NULL if memory is short. */
static struct collective *obtain(const struct collective_kind *kind, const char *label,
                                 struct procset set)
{
    struct collective *known = NULL;
    struct collective *created = NULL;
    struct writer key = key_of(kind->name, label, &set);

    if (key.error == PMIX_SUCCESS) {
        known = map_get(&collectives, key.buf.bytes, key.buf.size);
        if (!known)
            created = create(kind, key, set);
    }
    if (created)
        return created;
    free(set.procs);
    buf_free(&key.buf);
    return known;
}

static pmix_status_t answer_behind(struct participant *participant, struct request *req)
{
    struct collective *collective = participant->collective;

    participant->behind--;
    collective->behind--;
    if (collective->kind->fill)
        collective->kind->fill(collective, req);
    collective_schedule(collective);
    return PMIX_OPERATION_SUCCEEDED;
}

pmix_status_t collective_join(struct collective_call *call, struct request *req,
                              const struct collective_kind *kind, const char *label,
                              struct procset set)
{
    const struct local_client *client = req->peer->client;

    if (!procset_has(&set, client->job->name, client->rank)) {
        free(set.procs);
        return PMIX_ERR_BAD_PARAM;
    }

    struct collective *collective = obtain(kind, label, set);
    if (!collective)
        return PMIX_ERR_NOMEM;
    struct participant *participant = participant_obtain(collective, client);
    if (collective->stale || collective->absent || collective->arrived + 1 >= collective->expected)
        collective_schedule(collective);
    if (!participant)
        return PMIX_ERR_NOMEM;
    if (participant->behind)
        return answer_behind(participant, req);

    wait_begin(&call->wait, &call_ops, req);
    call->timed = timeout_ms(req->directives) > 0;
    if (collective->absent > 0)
        collective->stale = true; /* a lost member may be back */
    if (call->flags & COLLECTIVE_TOLERANT)
        collective->tolerant = true;
    participant_add_call(participant, call);
    return PMIX_SUCCESS;
}

struct collective *collectives_next(size_t *cursor)
{
    return map_next(&collectives, cursor);
}

const struct request *collective_arrival(const struct collective *collective,
                                         const struct local_client *client)
{
    const struct participant *participant = participant_find(collective, client);

    if (!participant || list_empty(&participant->queue))
        return NULL;
    return participant_oldest_call(participant)->wait.req;
}

static void recount(struct job *job)
{
    size_t cursor = 0;

    for (struct collective *collective; (collective = collectives_next(&cursor));) {
        if (procset_has_nspace(&collective->set, job->name)) {
            collective->stale = true;
            collective_schedule(collective);
        }
    }
}

static void on_client_gone(struct local_client *client)
{
    recount(client->job);
}

/* Frees the collectives that only their failures, or members that are behind, have kept: no
 * participant is left to call again. In a tolerant one the other jobs' calls go on waiting. */
static void on_job_removed(struct job *job)
{
    size_t cursor = 0;

    for (struct collective *collective; (collective = collectives_next(&cursor));) {
        size_t participant_cursor = 0;

        if (!procset_has_nspace(&collective->set, job->name))
            continue;
        collective->failures = 0;
        collective->failures_reported = 0;
        for (struct participant *participant;
             (participant = map_next(&collective->participants, &participant_cursor));) {
            participant->failures = 0;
            if (!collective->tolerant || participant->job == job)
                fail_participant(participant, MEMBER_DIED);
        }
        if (!collective->arrived)
            collective->lost_flags = 0;
        collective->stale = true;
        forget_behind(collective);
    }
}

/* A caller gives up by itself if this server is stalled. Its word is then read along with its call,
 * before the task that would begin a round. */
static pmix_status_t on_give_up(struct request *req)
{
    struct list_walk walk = LIST_WALK(&req->peer->requests, struct request, node);

    for (struct request *call; (call = list_walk_next(&walk));) {
        if (call != req && call->id == req->args.give_up.call) {
            request_reply(call, PMIX_ERR_TIMEOUT);
            break;
        }
    }
    return PMIX_OPERATION_SUCCEEDED;
}

static void stop(void)
{
    map_free(&collectives, collective_free);
}

const struct module collective_module = {
    .routes = ROUTES({CMD_GIVE_UP, on_give_up}),
    .stop = stop,
    .client_gone = on_client_gone,
    .job_changed = recount,
    .job_removed = on_job_removed,
};
