/* The state machine of collectives. A collective exists while it has a call, a round, a failure to
 * report or a member that is behind. Only `advance` begins a round or frees a collective, and it
 * runs in a task of its own. */
#include "server/collective/collective.h"

#include "base/hash.h"
#include "server/modules.h"
#include "wire/msg.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum transition {
    ALL_ARRIVED,  /* every local member has a call queued, or need not be waited for */
    LOCAL_FAILED, /* a member has died, and the local calls have been failed */
    CONFIRM,      /* the host has answered, and some node had a time limit */
    VOID,         /* a call has timed out, here or on another node */
    FINISH,
};

static const struct {
    enum collective_state from;
    enum transition by;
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

/* What has become of a participant's call in the round. */
enum call_state {
    CALL_NONE,
    CALL_WAITING,
    CALL_ORPHANED,  /* its member has finalized; it still counts */
    CALL_LOST,      /* its member has died; it counts unless the round is voided */
    CALL_WITHDRAWN, /* the member's next call takes its place */
    CALL_EXPIRED,   /* so it does here, but the round is voided if it can be */
};

struct participant {
    uint64_t serial;       /* the member's */
    const struct job *job; /* and its job; only compared, since that may have gone */
    struct collective *collective;
    struct list queue;
    size_t orphans;  /* queued calls that still count, though the member has finalized since */
    size_t failures; /* calls that failed here and that other nodes must hear of */
    size_t behind;   /* rounds that succeeded after its call had timed out */
    bool hurries;    /* its oldest call has asked for collective_hurry */

    enum call_state call_state;
    struct collective_call *call; /* while that is CALL_WAITING */
    unsigned call_flags;
};

/* What a collective that needs a dead rank fails with. */
#define MEMBER_DIED PMIX_ERR_PROC_TERM_WO_SYNC

/* How long past its time limit a call waits for the confirmation. It must stay below the grace that
 * a client gives its server (patience_ms). */
enum {
    CONFIRMATION_MS = 1000
};

static struct map collectives; /* by key */
static struct list yielded;

static void advance(struct task *task);

static void change_state(struct collective *collective, enum transition by)
{
    for (size_t i = 0; i < COUNT_OF(transitions); i++) {
        if (transitions[i].from == collective->state && transitions[i].by == by) {
            collective->state = transitions[i].to;
            return;
        }
    }
    assert(!"the collective's state has no such transition");
}

static void schedule(struct collective *collective)
{
    progress_post(&collective->task, advance);
}

static bool has_arrived(const struct participant *participant)
{
    return participant && (participant->orphans || !list_empty(&participant->queue));
}

static struct participant *find_participant(const struct collective *collective,
                                            const struct local_client *client)
{
    return map_get(&collective->participants, &client->serial, sizeof client->serial);
}

static struct collective_call *first_call(const struct list *calls)
{
    return LIST_FIRST_ITEM(calls, struct collective_call, wait.node);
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

static bool is_absent(const struct collective *collective, const struct local_client *client)
{
    return client && local_client_gone(client) &&
           !has_arrived(find_participant(collective, client));
}

static void count_job(struct collective *collective, const struct job *job)
{
    uint32_t size = job_rank_count(job);

    collective->expected += job->local_count;
    if (size > job->local_count)
        collective->crosses_nodes = true;
    if (size == 0 && collective->kind->host_can())
        collective->crosses_nodes = true; /* only the host knows */
    for (struct list *node = list_first(&job->gone); node; node = list_next(&job->gone, node)) {
        if (!has_arrived(
                find_participant(collective, CONTAINER_OF(node, struct local_client, gone_node))))
            collective->absent++;
    }
}

static void count_rank(struct collective *collective, const struct job *job, pmix_rank_t rank)
{
    enum place place = job_place(job, rank);

    if (place == PLACE_UNKNOWN)
        collective->counted = false;
    else if (place == PLACE_ELSEWHERE)
        collective->crosses_nodes = true;
    else
        collective->expected++;
    if (place == PLACE_NOWHERE || is_absent(collective, job_client(job, rank)))
        collective->absent++;
}

static void count_members(struct collective *collective)
{
    collective->expected = collective->absent = 0;
    collective->counted = true;
    collective->crosses_nodes = collective->stale = false;
    for (size_t i = 0; i < collective->set.count; i++) {
        const pmix_proc_t *proc = &collective->set.procs[i];
        const struct job *job = jobs_find(proc->nspace);

        if (job && job->registered && proc->rank == PMIX_RANK_WILDCARD) {
            count_job(collective, job);
        } else if (job && job->registered) {
            count_rank(collective, job, proc->rank);
        } else if (jobs_departed(proc->nspace)) {
            collective->expected++;
            collective->absent++;
        } else if ((job && job->clients.count) || !collective->kind->host_can()) {
            collective->counted = false; /* it can only be a job that is yet to be registered */
        } else {
            collective->crosses_nodes = true;
        }
    }
}

/* Returns how many calls that was. */
static size_t fail_participant(struct participant *participant, pmix_status_t status)
{
    struct collective *collective = participant->collective;
    size_t calls = participant->orphans;

    if (has_arrived(participant))
        collective->arrived--;
    for (struct collective_call *call; (call = first_call(&participant->queue));) {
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

static void enter_round(struct participant *participant, struct collective_call *call)
{
    assert(collective_has_round(participant->collective));
    list_remove(&call->wait.node);
    list_append(&participant->collective->present, &call->wait.node);
    participant->call_state = CALL_WAITING;
    participant->call = call;
    participant->call_flags = call->flags;
}

/* Moves the oldest call of a participant that has arrived into the round. */
static void take_call(struct participant *participant)
{
    struct collective *collective = participant->collective;

    if (participant->orphans) {
        participant->orphans--;
        participant->call_state = CALL_ORPHANED;
        collective->stale = true; /* if it has gone since, it is absent from now on */
    } else {
        enter_round(participant, first_call(&participant->queue));
    }
    if (!has_arrived(participant))
        collective->arrived--;
}

/* The reverse, for whatever is left of the call. */
static void return_call(struct participant *participant)
{
    struct collective *collective = participant->collective;
    bool had_arrived = has_arrived(participant);

    if (participant->call_state == CALL_WAITING) {
        list_remove(&participant->call->wait.node);
        if (list_empty(&participant->queue))
            list_append(&participant->queue, &participant->call->wait.node);
        else
            list_append(list_first(&participant->queue), &participant->call->wait.node);
    } else if (participant->call_state == CALL_ORPHANED) {
        participant->orphans++;
    } else if (participant->call_state == CALL_LOST) {
        collective->lost_flags |= participant->call_flags;
    }
    if (!had_arrived && has_arrived(participant))
        collective->arrived++;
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
        if (has_arrived(participant))
            take_call(participant);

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

    for (struct list *node; (node = list_pop(&yielded));)
        collective_run_again(CONTAINER_OF(node, struct collective, yielding));
    if (collective->stale)
        count_members(collective);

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

static void end_round(struct collective *collective, enum transition by)
{
    size_t cursor = 0;

    change_state(collective, by);
    collective->hurried = false;
    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));) {
        participant->call_state = CALL_NONE;
        participant->call = NULL;
        collective->hurried |= participant->hurries;
    }
    exchange_clear(&collective->exchange);
    buf_free(&collective->scratch);
    hold_call(&collective->lead, NULL);
    collective->flags = 0;
    collective->timed = false;
    collective->expired = false;
    collective->goes_first = false;
    schedule(collective);
}

/* The round has succeeded on other nodes, so each call that timed out is made up for by the next.
 */
static void catch_up(struct collective *collective)
{
    size_t cursor = 0;

    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));) {
        if (participant->call_state != CALL_EXPIRED)
            continue;
        if (has_arrived(participant)) {
            take_call(participant);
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
    for (const struct collective_call *call; (call = first_call(&collective->present));) {
        struct request *req = call->wait.req;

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
        return_call(participant);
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

static bool is_busy(const struct collective *collective)
{
    if (collective_has_round(collective) || collective->failures_reported < collective->failures)
        return true;
    return collective->arrived &&
           (collective->stale || collective->arrived >= collective->expected);
}

/* For kinds that use no label. */
static struct collective *find(const char *kind_name, const struct procset *set)
{
    size_t cursor = 0;

    for (struct collective *collective; (collective = collectives_next(&cursor));) {
        if (strcmp(collective->kind->name, kind_name) == 0 && procset_equals(&collective->set, set))
            return collective;
    }
    return NULL;
}

struct collective *collective_rival(const struct collective *collective, const char *kind_name)
{
    struct collective *rival = find(kind_name, &collective->set);

    return rival && is_busy(rival) ? rival : NULL;
}

bool collective_is_behind(const struct local_client *client, const struct collective_kind *kind,
                          const struct procset *set)
{
    const struct collective *collective = find(kind->name, set);
    const struct participant *participant =
        collective ? find_participant(collective, client) : NULL;

    return participant && participant->behind;
}

static void forget_behind(struct collective *collective)
{
    size_t cursor = 0;

    for (struct participant *participant;
         (participant = map_next(&collective->participants, &cursor));)
        participant->behind = 0;
    collective->behind = 0;
    schedule(collective);
}

void collective_forget_behind(const struct collective_kind *kind, const struct procset *set)
{
    struct collective *collective = find(kind->name, set);

    if (collective)
        forget_behind(collective);
}

void collective_yield(struct collective *collective)
{
    list_append(&yielded, &collective->yielding);
}

void collective_put_first(struct collective *collective)
{
    collective->goes_first = true;
    schedule(collective); /* it may have yielded */
}

static enum call_state fate_of(const struct request *req)
{
    if (!req->settled)
        return CALL_WITHDRAWN;
    if (req->status == PMIX_ERR_TIMEOUT)
        return CALL_EXPIRED;
    if (!req->peer->closed)
        return CALL_NONE;
    return req->peer->finalized ? CALL_ORPHANED : CALL_LOST;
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
        collective->expired |= participant->call_state == CALL_EXPIRED;
    } else if (req->peer->closed && req->peer->finalized) {
        participant->orphans++;
    } else {
        if (req->peer->closed)
            collective->lost_flags |= call->flags;
        if (!has_arrived(participant))
            collective->arrived--;
        collective->stale = true;
        schedule(collective);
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
        schedule(participant->collective);
    }
}

/* Consumes the set. */
static struct collective *obtain(const struct collective_kind *kind, const char *label,
                                 struct procset set)
{
    struct writer key = {0};

    put_str(&key, label);
    put_str(&key, kind->name);
    put_items(&key, PMIX_PROC, set.procs, set.count);

    struct collective *known = NULL;
    struct collective *fresh = NULL;
    if (key.error == PMIX_SUCCESS)
        known = map_get(&collectives, key.buf.bytes, key.buf.size);
    if (key.error == PMIX_SUCCESS && !known)
        fresh = calloc(1, sizeof *fresh);
    if (!fresh || !map_put(&collectives, key.buf.bytes, key.buf.size, fresh)) {
        free(fresh);
        free(set.procs);
        buf_free(&key.buf);
        return known;
    }

    struct reader in = reader_of(key.buf.bytes, key.buf.size);
    fresh->kind = kind;
    fresh->label = get_str(&in);
    fresh->set = set;
    fresh->key = key;
    fresh->hash = hash_bytes(key.buf.bytes, key.buf.size, 0) | 1;
    fresh->stale = true;
    return fresh;
}

static struct participant *obtain_participant(struct collective *collective,
                                              const struct local_client *client)
{
    struct participant *participant = map_ensure(&collective->participants, &client->serial,
                                                 sizeof client->serial, sizeof *participant);

    if (participant) {
        participant->job = client->job;
        participant->collective = collective;
    }
    return participant;
}

static bool has_vacancy(const struct participant *participant)
{
    return participant->call_state == CALL_WITHDRAWN || participant->call_state == CALL_EXPIRED;
}

static pmix_status_t answer_behind(struct participant *participant, struct request *req)
{
    struct collective *collective = participant->collective;

    participant->behind--;
    collective->behind--;
    if (collective->kind->fill)
        collective->kind->fill(collective, req);
    schedule(collective);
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
    struct participant *participant = obtain_participant(collective, client);
    if (collective->stale || collective->absent || collective->arrived + 1 >= collective->expected)
        schedule(collective);
    if (!participant)
        return PMIX_ERR_NOMEM;
    if (participant->behind)
        return answer_behind(participant, req);

    wait_begin(&call->wait, &call_ops, req);
    call->participant = participant;
    call->timed = timeout_ms(req->directives) > 0;
    if (collective->absent > 0)
        collective->stale = true; /* a lost member may be back */
    if (call->flags & COLLECTIVE_TOLERANT)
        collective->tolerant = true;
    if (has_arrived(participant)) {
        list_append(&participant->queue, &call->wait.node);
    } else if (has_vacancy(participant)) {
        enter_round(participant, call);
    } else {
        list_append(&participant->queue, &call->wait.node);
        collective->arrived++;
    }
    return PMIX_SUCCESS;
}

struct collective *collectives_next(size_t *cursor)
{
    return map_next(&collectives, cursor);
}

const struct request *collective_arrival(const struct collective *collective,
                                         const struct local_client *client)
{
    const struct participant *participant = find_participant(collective, client);

    if (!participant || list_empty(&participant->queue))
        return NULL;
    return first_call(&participant->queue)->wait.req;
}

static void recount(struct job *job)
{
    size_t cursor = 0;

    for (struct collective *collective; (collective = collectives_next(&cursor));) {
        if (procset_has_nspace(&collective->set, job->name)) {
            collective->stale = true;
            schedule(collective);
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
        collective->failures = collective->failures_reported = 0;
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

static void stop(void)
{
    map_free(&collectives, collective_free);
}

const struct module collective_module = {
    .stop = stop,
    .client_gone = on_client_gone,
    .job_changed = recount,
    .job_removed = on_job_removed,
};
