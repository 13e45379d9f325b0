/* The state machine of a Get that must wait. A get's state is the list of its rank that it is in.
 *
 *   State      It waits for              Event                                    Next state
 *   due        its rank's next review    the rule (get_rule.h) says to answer     ended
 *                                        it says to ask the host, a first time    unfetched
 *                                        it says anything else                    waiting
 *   unfetched  the host's first answer   a direct modex of its rank succeeds      due
 *                                        any event of `waiting`                   due
 *   waiting    its key                   its key is committed                     due
 *                                        a direct modex of its key ends, or one   due
 *                                          of its rank brings a new commit
 *                                        its grace ends                           due
 *                                        its rank commits for the first time,     due
 *                                          fences or goes; its job changes
 *                                        the host holds its key's direct modex    due
 *                                          too long: it now asks for all keys
 *   any                                  a direct modex of its key fails          ended
 *                                        its job is removed                       ended
 *                                        its request times out or loses its peer  ended
 *
 * A get begins as due. Events only move gets, and a review is a task of its own. So no event
 * replies, or calls the host, under a caller that is walking a job. */
#include "server/modex/pending_get.h"

#include "base/limits.h"
#include "server/modex/key_fetch.h"

#include <assert.h>

static void set_state(struct pending_get *get, struct list *state)
{
    list_remove(&get->state_node);
    list_append(state, &get->state_node);
}

static const char *key_name(const struct get_question *question)
{
    if (!question->key || question->proc.rank == PMIX_RANK_WILDCARD)
        return "";
    return question->key;
}

pmix_status_t pending_get_begin(struct pending_get *get, struct job *job)
{
    assert(!get->key);

    struct awaited_rank *rank = awaited_rank_obtain(job, &get->question.proc);
    if (!rank)
        return PMIX_ERR_NOMEM;
    pending_gets_schedule(rank); /* which also frees it, if it stays empty */

    get->key = awaited_key_obtain(rank, key_name(&get->question));
    if (!get->key)
        return PMIX_ERR_NOMEM;
    get->first_fetch = rank->fetches_begun + 1;
    list_append(&get->key->gets, &get->key_node);
    set_state(get, &rank->due);
    return PMIX_SUCCESS;
}

void pending_get_cancel(struct pending_get *get)
{
    if (!get->key)
        return;

    struct awaited_rank *rank = get->key->rank;
    list_remove(&get->key_node);
    list_remove(&get->state_node);
    timer_stop(&get->grace);
    timer_stop(&get->held);
    awaited_key_tidy(get->key);
    get->key = NULL;
    if (rank->keys.count == 0 && rank->job)
        pending_gets_schedule(rank); /* to free it */
}

void pending_get_fail(struct pending_get *get, pmix_status_t status)
{
    assert(get->key && status != PMIX_SUCCESS);
    pending_get_cancel(get);
    get->done(get, NULL, status);
}

void pending_get_describe(const struct pending_get *get, struct wait_description *description)
{
    if (!get->key)
        return;
    description->key = get->question.key;
    description->awaited = &get->question.proc;
    if (key_fetch_is_out(get->key))
        description->on_host = true;
}

static void on_grace_over(struct timer *timer)
{
    struct pending_get *get = CONTAINER_OF(timer, struct pending_get, grace);
    struct awaited_rank *rank = get->key->rank;

    get->question.grace_over = true;
    set_state(get, &rank->due);
    pending_gets_schedule(rank);
}

static void start_grace(struct pending_get *get)
{
    uint64_t ms = (uint64_t)LIMIT_LATER_COMMIT_SECONDS * 1000;

    if (get->grace.handle)
        return;
    if (timer_start(&get->grace, ms, on_grace_over) != PMIX_SUCCESS)
        pending_get_fail(get, PMIX_ERR_NOMEM);
}

static bool watch_for_hold(struct pending_get *get);

/* A host may hold a direct modex until the key exists, and so hide a commit that lacks it. A get
 * with no time limit must learn of that commit, so it goes on to ask for no key in particular. */
static void on_held(struct timer *timer)
{
    struct pending_get *get = CONTAINER_OF(timer, struct pending_get, held);
    struct awaited_key *key = get->key;
    struct awaited_rank *rank = key->rank;

    if (!key_fetch_is_out(key) || key->is_brief) {
        watch_for_hold(get);
        return;
    }

    struct awaited_key *all_keys = awaited_key_obtain(rank, "");
    if (!all_keys) {
        pending_get_fail(get, PMIX_ERR_NOMEM);
        return;
    }
    list_remove(&get->key_node); /* the key stays, for its direct modex */
    list_append(&all_keys->gets, &get->key_node);
    get->key = all_keys;
    get->first_fetch = rank->fetches_begun + 1;
    set_state(get, &rank->due);
    pending_gets_schedule(rank);
}

/* False if that has failed the get. */
static bool watch_for_hold(struct pending_get *get)
{
    uint64_t ms = (uint64_t)LIMIT_LATER_COMMIT_SECONDS * 1000;

    if (get->held.handle || !get->key->name[0])
        return true;
    if (get->question.flags & GET_PATIENT || !get_requires_key(&get->question))
        return true;
    if (timer_start(&get->held, ms, on_held) == PMIX_SUCCESS)
        return true;
    pending_get_fail(get, PMIX_ERR_NOMEM);
    return false;
}

static void review_get(struct pending_get *get)
{
    struct awaited_rank *rank = get->key->rank;

    if (rank->fetch_answered >= get->first_fetch)
        get->question.fetched = true;

    struct get_verdict verdict = get_judge(&get->question, rank->job);
    if (verdict.answer) {
        pending_get_cancel(get);
        get->done(get, rank->job, PMIX_SUCCESS);
        return;
    }
    get->brief = verdict.brief;
    if (verdict.fetch && !get->question.fetched)
        set_state(get, &rank->unfetched);
    else
        set_state(get, &rank->waiting);
    if (verdict.fetch)
        key_fetch_queue(get->key);
    if (verdict.fetch && !watch_for_hold(get))
        return;
    if (verdict.grace)
        start_grace(get);
}

static struct pending_get *pop_due(struct awaited_rank *rank)
{
    return LIST_POP_ITEM(&rank->due, struct pending_get, state_node);
}

static void review(struct task *task)
{
    struct awaited_rank *rank = CONTAINER_OF(task, struct awaited_rank, review);
    struct job *job = rank->job;

    assert(job);
    timer_stop(&rank->review_delay);
    for (struct pending_get *get; (get = pop_due(rank));)
        review_get(get);

    if (rank->keys.count > 0) {
        key_fetch_next(rank);
        return;
    }
    awaited_rank_free(rank);
    job_tidy(job);
}

void pending_gets_schedule(struct awaited_rank *rank)
{
    progress_post(&rank->review, review);
}

void pending_gets_make_due(struct awaited_key *key)
{
    struct list_walk walk = LIST_WALK(&key->gets, struct pending_get, key_node);

    for (struct pending_get *get; (get = list_walk_next(&walk));)
        set_state(get, &key->rank->due);
}

static void make_all_due(struct awaited_rank *rank)
{
    list_move(&rank->due, &rank->unfetched);
    list_move(&rank->due, &rank->waiting);
}

void pending_gets_wake(struct awaited_rank *rank)
{
    if (!rank)
        return;
    make_all_due(rank);
    pending_gets_schedule(rank);
}

/* The rank stays for as long as the host has a direct modex of it. */
static void abandon_rank(void *value)
{
    struct awaited_rank *rank = value;

    rank->job = NULL;
    make_all_due(rank);
    for (struct pending_get *get; (get = pop_due(rank));)
        pending_get_fail(get, PMIX_ERR_NOT_FOUND);
    if (rank->keys.count == 0)
        awaited_rank_free(rank);
    else
        awaited_rank_stop(rank);
}

void pending_gets_abandon(struct job *job)
{
    map_free(&job->awaited, abandon_rank);
}
