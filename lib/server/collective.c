#include "server/collective.h"

#include "base/hash.h"
#include "server/handlers.h"

#include <stdlib.h>
#include <string.h>

/* What a collective that needs a dead rank fails with. */
#define MEMBER_DIED PMIX_ERR_PROC_TERM_WO_SYNC

struct seat {
    uint64_t serial;       /* the member's */
    const struct job *job; /* and its job; only compared, since that may have gone */
    struct collective *collective;
    struct list queue;
    size_t left_behind;      /* calls that still count, of a member that has finalized since */
    size_t failures;         /* calls that failed here and that other nodes must hear of */
    struct request *playing; /* its call in the running round */
    bool vacant;             /* that call has timed out or been withdrawn */
};

static struct map collectives; /* by key */
static struct list yielded;

static void advance(struct task *task);

static void schedule(struct collective *collective)
{
    progress_post(&collective->task, advance);
}

static bool has_arrived(const struct seat *seat)
{
    return seat && (seat->left_behind || !list_empty(&seat->queue));
}

static struct seat *find_seat(const struct collective *collective, const struct member *member)
{
    return map_get(&collective->seats, &member->serial, sizeof member->serial);
}

static struct request *first_request(const struct list *list)
{
    struct list *node = list_first(list);

    return node ? CONTAINER_OF(node, struct request, waiting) : NULL;
}

static void collective_free(void *value)
{
    struct collective *collective = value;

    progress_cancel(&collective->task);
    progress_cancel(&collective->again);
    list_remove(&collective->yielding);
    request_release(collective->lead);
    free(collective->state);
    request_release(collective->last_failed);
    map_free(&collective->seats, free);
    buf_free(&collective->key.buf);
    free(collective->set.procs);
    free(collective);
}

static void count_job(struct collective *collective, const struct job *job)
{
    uint32_t size = job_rank_count(job);

    collective->expected += job->local_count;
    collective->crosses_nodes |= size ? size > job->local_count : collective->kind->host_can();
    for (struct list *node = list_first(&job->gone); node; node = list_next(&job->gone, node))
        collective->absent +=
            !has_arrived(find_seat(collective, CONTAINER_OF(node, struct member, gone_node)));
}

static void count_rank(struct collective *collective, const struct job *job, pmix_rank_t rank)
{
    enum place place = job_place(job, rank);
    const struct member *member = job_member(job, rank);

    collective->counted &= place != PLACE_UNKNOWN;
    collective->crosses_nodes |= place == PLACE_ELSEWHERE;
    collective->expected += place == PLACE_HERE || place == PLACE_NOWHERE;
    collective->absent += place == PLACE_NOWHERE || (member && member_gone(member) &&
                                                     !has_arrived(find_seat(collective, member)));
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
        } else if ((job && job->members.count) || !collective->kind->host_can()) {
            collective->counted = false; /* it can only be a job that is yet to be registered */
        } else {
            collective->crosses_nodes = true;
        }
    }
}

/* Returns how many calls that was. */
static size_t fail_seat(struct seat *seat, pmix_status_t status)
{
    struct collective *collective = seat->collective;
    size_t calls = seat->left_behind;

    collective->seated -= has_arrived(seat);
    for (struct request *req; (req = first_request(&seat->queue)); calls++) {
        request_hold(req);
        request_release(collective->last_failed);
        collective->last_failed = req;
        req->on_settled = NULL;
        request_reply(req, status);
    }
    seat->left_behind = 0;
    return calls;
}

static void fail_queued(struct collective *collective, pmix_status_t status, bool tell_others)
{
    size_t cursor = 0;

    for (struct seat *seat; (seat = map_next(&collective->seats, &cursor));) {
        size_t calls = fail_seat(seat, status);

        seat->failures += tell_others ? calls : 0;
        if (seat->failures > collective->failures)
            collective->failures = seat->failures;
    }
    collective->stale = true;
}

static void play(struct collective *collective, struct seat *seat, struct request *req)
{
    list_remove(&req->waiting);
    list_append(&collective->present, &req->waiting);
    seat->playing = req;
    seat->vacant = false;
}

static void run_round(struct collective *collective, pmix_status_t status, struct request *lead)
{
    collective->running = true;
    collective->status = status;
    collective->lead = lead;
    if (lead) {
        request_hold(lead);
        collective->flags |= lead->flags;
    }
    collective->kind->run(collective);
}

static void begin_round(struct collective *collective)
{
    size_t cursor = 0;

    for (struct seat *seat; (seat = map_next(&collective->seats, &cursor));) {
        struct request *req = first_request(&seat->queue);

        if (seat->left_behind) {
            seat->left_behind--;
            collective->stale = true; /* if it has gone since, it is absent from now on */
        } else if (req) {
            play(collective, seat, req);
            collective->flags |= req->flags;
        } else {
            continue;
        }
        collective->seated -= !has_arrived(seat);
    }
    run_round(collective, PMIX_SUCCESS, first_request(&collective->present));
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
    if (collective->running)
        return;

    if (collective->failures_told < collective->failures) {
        collective->failures_told++;
        run_round(collective, MEMBER_DIED, collective->last_failed);
    } else if (collective->seated && collective->counted &&
               (collective->hurried ||
                collective->seated + collective->absent >= collective->expected)) {
        begin_round(collective);
    } else if (!collective->seated && !collective->failures &&
               !(collective->tolerant && collective->lost_flags)) {
        map_remove(&collectives, collective->key.buf.bytes, collective->key.buf.size);
        collective_free(collective);
    }
}

void collective_finish(struct collective *collective, pmix_status_t status, const char *reason)
{
    size_t cursor = 0;

    for (struct request *req; (req = first_request(&collective->present));) {
        if (status == PMIX_SUCCESS && collective->kind->fill)
            collective->kind->fill(collective, req);
        request_reply(req, reason ? request_refuse(req, status, "%s", reason) : status);
    }
    for (struct seat *seat; (seat = map_next(&collective->seats, &cursor));)
        seat->vacant = false;
    request_release(collective->lead);
    free(collective->state);
    collective->lead = NULL;
    collective->state = NULL;
    collective->flags = collective->lost_flags = 0;
    collective->hurried = collective->goes_first = false;
    collective->running = false;
    schedule(collective);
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

static bool is_busy_with(const struct collective *collective, const struct procset *set)
{
    bool busy =
        collective->set.count == set->count &&
        (collective->running || collective->failures_told < collective->failures ||
         (collective->seated && (collective->stale || collective->seated >= collective->expected)));

    for (size_t i = 0; busy && i < set->count; i++)
        busy = collective->set.procs[i].rank == set->procs[i].rank &&
               strcmp(collective->set.procs[i].nspace, set->procs[i].nspace) == 0;
    return busy;
}

struct collective *collective_rival(const struct collective *collective, const char *kind_name)
{
    size_t cursor = 0;
    struct collective *other;

    while ((other = collectives_next(&cursor))) {
        if (strcmp(other->kind->name, kind_name) == 0 && is_busy_with(other, &collective->set))
            break;
    }
    return other;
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

static void on_settled(struct request *req)
{
    struct seat *seat = req->context;
    struct collective *collective = seat->collective;

    if (seat->playing == req) {
        seat->playing = NULL;
        seat->vacant = !req->settled || req->reply.status == PMIX_ERR_TIMEOUT;
    } else if (req->peer->closed && req->peer->finalized) {
        seat->left_behind++;
    } else {
        collective->lost_flags |= req->peer->closed ? req->flags : 0;
        collective->seated -= !has_arrived(seat);
        collective->stale = true;
        schedule(collective);
    }
}

void collective_withdraw(struct request *req)
{
    if (req->on_settled != on_settled)
        return;
    list_remove(&req->waiting);
    req->on_settled = NULL;
    on_settled(req);
}

void collective_hurry(struct request *req)
{
    const struct seat *seat = req->on_settled == on_settled ? req->context : NULL;

    if (seat && seat->playing != req) {
        seat->collective->hurried = true;
        schedule(seat->collective);
    }
}

struct infos collective_directives(struct collective *collective, struct infos ours)
{
    struct request *lead = collective->lead;
    pmix_info_t status = {PMIX_LOCAL_COLLECTIVE_STATUS,
                          .value = {PMIX_STATUS, .data.status = collective->status}};

    if (!lead)
        return (struct infos){0};
    if (collective->status != PMIX_SUCCESS)
        ours = request_overlay(lead, ours, (struct infos){&status, 1});
    return request_overlay(lead, lead->directives, ours);
}

/* Consumes the set. */
static struct collective *obtain(const struct collective_kind *kind, const char *label,
                                 struct procset set)
{
    struct writer key = {0};

    put_str(&key, label);
    put_str(&key, kind->name);
    put_items(&key, PMIX_PROC, set.procs, set.count);

    struct collective *collective = map_get(&collectives, key.buf.bytes, key.buf.size);
    struct collective *fresh = collective || key.error ? NULL : calloc(1, sizeof *fresh);
    if (!fresh || !map_put(&collectives, key.buf.bytes, key.buf.size, fresh)) {
        free(fresh);
        free(set.procs);
        buf_free(&key.buf);
        return key.error ? NULL : collective;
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

static struct seat *obtain_seat(struct collective *collective, const struct member *member)
{
    struct seat *seat =
        map_ensure(&collective->seats, &member->serial, sizeof member->serial, sizeof *seat);

    if (seat) {
        seat->job = member->job;
        seat->collective = collective;
    }
    return seat;
}

pmix_status_t collective_join(struct request *req, const struct collective_kind *kind,
                              const char *label, struct procset set)
{
    const struct member *member = req->peer->member;

    if (req->in.error != PMIX_SUCCESS || !procset_has(&set, member->job->name, member->rank)) {
        free(set.procs);
        return req->in.error != PMIX_SUCCESS ? req->in.error : PMIX_ERR_BAD_PARAM;
    }

    struct collective *collective = obtain(kind, label, set);
    if (!collective)
        return PMIX_ERR_NOMEM;
    struct seat *seat = obtain_seat(collective, member);
    if (collective->stale || collective->absent || collective->seated + 1 >= collective->expected)
        schedule(collective);
    if (!seat)
        return PMIX_ERR_NOMEM;

    req->context = seat;
    req->on_settled = on_settled;
    collective->stale |= collective->absent > 0; /* a lost member may be back */
    collective->tolerant |= req->flags & COLLECTIVE_TOLERANT;
    if (seat->vacant && !has_arrived(seat)) {
        play(collective, seat, req);
    } else {
        collective->seated += !has_arrived(seat);
        list_append(&seat->queue, &req->waiting);
    }
    return PMIX_SUCCESS;
}

bool collective_has(const struct request *req)
{
    return req->on_settled == on_settled;
}

struct collective *collectives_next(size_t *cursor)
{
    return map_next(&collectives, cursor);
}

const struct request *collective_arrival(const struct collective *collective,
                                         const struct member *member)
{
    const struct seat *seat = find_seat(collective, member);

    return seat ? first_request(&seat->queue) : NULL;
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

static void on_member_gone(struct member *member)
{
    recount(member->job);
}

/* The count of failures has kept these alive, and nobody is left to add to it. In a tolerant one
 * the other jobs' calls go on waiting for each other. */
static void on_job_removed(struct job *job)
{
    size_t cursor = 0;

    for (struct collective *collective; (collective = collectives_next(&cursor));) {
        size_t seat_cursor = 0;

        if (!procset_has_nspace(&collective->set, job->name))
            continue;
        collective->failures = collective->failures_told = 0;
        for (struct seat *seat; (seat = map_next(&collective->seats, &seat_cursor));) {
            seat->failures = 0;
            if (!collective->tolerant || seat->job == job)
                fail_seat(seat, MEMBER_DIED);
        }
        if (!collective->seated)
            collective->lost_flags = 0;
        collective->stale = true;
        schedule(collective);
    }
}

static void stop(void)
{
    map_free(&collectives, collective_free);
}

const struct chapter collective_chapter = {
    .stop = stop,
    .member_gone = on_member_gone,
    .job_changed = recount,
    .job_removed = on_job_removed,
};
