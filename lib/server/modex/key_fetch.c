/* The gets for one key of a remote rank share a direct modex, and its answer serves all keys. A
 * host may hold the answer back until the key exists, or may answer without it. So for as long as
 * keys are missing they take turns, at growing intervals, at a direct modex of their own. */
#include "server/modex/key_fetch.h"

#include "base/limits.h"
#include "server/modex/node_data.h"
#include "server/modex/pending_get.h"
#include "wire/msg.h"

#include <assert.h>
#include <stdlib.h>

enum {
    FIRST_INTERVAL_MS = 20,
    LAST_INTERVAL_MS = 250,
    MOST_OWN_DIRECTIVES = 4,
};

/* 0 if no commit of the rank has reached this node. */
static uint64_t version_at_hand(const struct awaited_rank *rank)
{
    struct kv_record record = {0};

    kv_stack_record(&rank->job->stack, rank->proc.rank, &record);
    return record.version;
}

static pmix_status_t take_answer(struct awaited_key *key)
{
    struct awaited_rank *rank = key->rank;
    struct procset set = {&rank->proc, 1};
    uint64_t version = version_at_hand(rank);
    size_t nodes;

    pmix_status_t status = modex_take_blobs(&set, 0, key->fetch.data, key->fetch.size, &nodes);
    if (status != PMIX_SUCCESS)
        return status;
    if (key->fetch_number > rank->fetch_answered)
        rank->fetch_answered = key->fetch_number;
    list_move(&rank->due, &rank->unfetched);
    if (version_at_hand(rank) != version) {
        pending_gets_wake(rank);
        pending_gets_wake(awaited_rank_find(rank->job, PMIX_RANK_UNDEF));
    }
    return PMIX_SUCCESS;
}

/* Passes the failure of a direct modex to the gets for its key that had come when it began. */
static void take_failure(struct awaited_key *key, pmix_status_t status)
{
    /* Slurm reports a rank that has nothing as PMIX_ERROR, and Flux implements no fetch. */
    if (status == PMIX_ERROR || status == PMIX_ERR_NOT_SUPPORTED ||
        status == PMIX_ERR_NOT_IMPLEMENTED)
        status = PMIX_ERR_NOT_FOUND;

    struct list_walk walk = LIST_WALK(&key->gets, struct pending_get, key_node);
    for (struct pending_get *get; (get = list_walk_next(&walk));) {
        if (get->first_fetch > key->fetch_number)
            break;
        if (status == PMIX_ERR_TIMEOUT && key->has_timeout)
            get->question.fetched = true; /* the key did not come; each get has its own deadline */
        else
            pending_get_fail(get, status);
    }
    /* Other keys are likely to fail too, and need not wait for that. */
    timer_stop(&key->rank->interval);
}

static void on_fetched(struct upcall *fetch)
{
    struct awaited_key *key = CONTAINER_OF(fetch, struct awaited_key, fetch);
    struct awaited_rank *rank = key->rank;

    assert(key_fetch_is_out(key) && rank->fetches_out > 0);
    if (rank->job) {
        pmix_status_t status = fetch->status;

        if (status == PMIX_SUCCESS)
            status = take_answer(key);
        if (status != PMIX_SUCCESS)
            take_failure(key, status);
        pending_gets_make_due(key);
        pending_gets_schedule(rank);
    }
    rank->fetches_out--;
    free(key->infos);
    request_release(key->lead);
    key->lead = NULL;
    awaited_key_tidy(key);
    if (!rank->job && rank->keys.count == 0)
        awaited_rank_free(rank);
}

/* The server has the last word on who asks, and for what. */
static bool is_ours_to_give(const pmix_info_t *info)
{
    return PMIx_Check_key(info->key, PMIX_USERID) || PMIx_Check_key(info->key, PMIX_GRPID) ||
           PMIx_Check_key(info->key, PMIX_REQUIRED_KEY);
}

/* Sets key->infos to our directives and the get's. Returns their count: 0 if memory is short. */
static size_t list_directives(struct awaited_key *key, const struct pending_get *get)
{
    struct infos given = get->req->directives;
    const struct peer *asker = get->req->peer;
    pmix_info_t *infos = calloc(given.count + MOST_OWN_DIRECTIVES, sizeof *infos);
    size_t count = 0;

    key->infos = infos;
    if (!infos)
        return 0;
    PMIx_Info_load(&infos[count++], PMIX_USERID, &(uint32_t){asker->uid}, PMIX_UINT32);
    PMIx_Info_load(&infos[count++], PMIX_GRPID, &(uint32_t){asker->gid}, PMIX_UINT32);
    if (key->name[0] && get_requires_key(&get->question)) {
        pmix_value_t name = {PMIX_STRING, {.string = key->name}};

        infos[count++] = (pmix_info_t){PMIX_REQUIRED_KEY, .value = name};
    }
    key->is_brief = key->name[0] && get->brief;
    if (key->is_brief)
        PMIx_Info_load(&infos[count++], PMIX_TIMEOUT, &(int){LIMIT_LATER_COMMIT_SECONDS}, PMIX_INT);

    for (size_t i = 0; i < given.count; i++) {
        if (is_ours_to_give(&given.items[i]))
            continue;
        infos[count] = given.items[i];
        infos[count].flags &= ~(pmix_info_directives_t)PMIX_INFO_ARRAY_END;
        count++;
    }
    key->has_timeout = timeout_ms((struct infos){infos, count}) > 0;
    return count;
}

static void on_interval(struct timer *timer)
{
    pending_gets_schedule(CONTAINER_OF(timer, struct awaited_rank, interval));
}

static pmix_status_t start_interval(struct awaited_rank *rank)
{
    rank->interval_ms *= 2;
    if (rank->interval_ms < FIRST_INTERVAL_MS)
        rank->interval_ms = FIRST_INTERVAL_MS;
    if (rank->interval_ms > LAST_INTERVAL_MS)
        rank->interval_ms = LAST_INTERVAL_MS;
    return timer_start(&rank->interval, rank->interval_ms, on_interval);
}

/* The host gets the directives of the key's oldest get. */
static void ask_host(struct awaited_key *key)
{
    struct awaited_rank *rank = key->rank;
    const struct pending_get *get = LIST_FIRST_ITEM(&key->gets, struct pending_get, key_node);

    assert(get && !key_fetch_is_out(key));
    size_t count = list_directives(key, get);
    void *ticket = upcall_begin(&key->fetch, on_fetched);

    key->lead = get->req;
    request_hold(key->lead);
    key->fetch_number = ++rank->fetches_begun;
    rank->fetches_out++;

    pmix_status_t status = PMIX_ERR_NOMEM;
    if (count > 0 && start_interval(rank) == PMIX_SUCCESS)
        status = server.host.direct_modex(&rank->proc, key->infos, count, upcall_modex, ticket);
    upcall_returned(ticket, status);
}

void key_fetch_queue(struct awaited_key *key)
{
    if (!key_fetch_is_out(key) && list_empty(&key->turn))
        list_append(&key->rank->turns, &key->turn);
}

static bool is_time_to_fetch(const struct awaited_rank *rank)
{
    if (list_empty(&rank->turns))
        return false;
    if (!rank->interval.handle)
        return true;
    /* The interval is between repeats. A new get need not wait for it. */
    return rank->fetches_out == 0 && !list_empty(&rank->unfetched);
}

void key_fetch_next(struct awaited_rank *rank)
{
    if (is_time_to_fetch(rank))
        ask_host(LIST_POP_ITEM(&rank->turns, struct awaited_key, turn));
}
