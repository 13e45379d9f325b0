/* A lookup that waits is filed under each of its keys, so that a publish looks only at those that
 * it may complete. */
#include "host/lookup.h"

#include "host/names.h"
#include "host/upcall.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* A key, and the lookups that wait for it, oldest first. */
struct awaited_key {
    TAILQ_ENTRY(awaited_key) link;
    const char *key;
    TAILQ_HEAD(key_waits, key_wait) waits;
};

struct key_wait {
    TAILQ_ENTRY(key_wait) link;
    struct awaited_key *awaited;
    struct waiter *waiter;
};

struct waiter {
    uv_timer_t timer;
    TAILQ_ENTRY(waiter) link;
    struct upcall call;
    size_t wanted;
    size_t wait_count;
    struct key_wait waits[];
};

static void *awaited_by_key;
static TAILQ_HEAD(, awaited_key) awaited_keys = TAILQ_HEAD_INITIALIZER(awaited_keys);
static TAILQ_HEAD(, waiter) waiters = TAILQ_HEAD_INITIALIZER(waiters);

/* The library puts the caller's true user and group among the directives. */
static struct name *find_for(const struct upcall *call, const char *key, bool *forbidden)
{
    struct name_reader reader = {
        .proc = &call->caller,
        .range = (pmix_data_range_t)upcall_number(call, PMIX_RANGE, PMIX_RANGE_UNDEF),
        .uid = upcall_number(call, PMIX_USERID, -1),
        .gid = upcall_number(call, PMIX_GRPID, -1),
    };

    return names_find(key, &reader, forbidden);
}

static size_t count_visible(const struct upcall *call)
{
    size_t count = 0;
    bool forbidden;

    for (char **key = call->keys; *key; key++) {
        if (find_for(call, *key, &forbidden))
            count++;
    }
    return count;
}

char **lookup_missing_keys(const struct upcall *call)
{
    char **missing = NULL;
    bool forbidden;

    for (char **key = call->keys; *key; key++) {
        if (!find_for(call, *key, &forbidden))
            must_succeed(PMIx_Argv_append_nosize(&missing, *key));
    }
    return missing;
}

static void answer(const struct upcall *call)
{
    size_t asked = (size_t)PMIx_Argv_count(call->keys);
    pmix_pdata_t *found = allocate(asked, sizeof(*found));
    size_t count = 0;
    bool forbidden = false;

    for (size_t i = 0; i < asked; i++) {
        struct name *name = find_for(call, call->keys[i], &forbidden);

        if (!name)
            continue;
        found[count].proc = name->publisher;
        PMIx_Load_key(found[count].key, name->key);
        must_succeed(PMIx_Value_xfer(&found[count].value, &name->value));
        count++;
        if (name->persistence == PMIX_PERSIST_FIRST_READ)
            name_remove(name);
    }

    if (count == 0)
        upcall_fail_lookup(call, forbidden ? PMIX_ERR_NO_PERMISSIONS : PMIX_ERR_NOT_FOUND);
    else if (count < asked)
        call->done.lookup(PMIX_ERR_PARTIAL_SUCCESS, found, count, call->cbdata);
    else
        call->done.lookup(PMIX_SUCCESS, found, count, call->cbdata);
    for (size_t i = 0; i < count; i++)
        PMIx_Value_destruct(&found[i].value);
    free(found);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct awaited_key *)a)->key, ((const struct awaited_key *)b)->key);
}

static struct awaited_key *find_awaited(const char *key)
{
    struct awaited_key **found =
        tfind(&(struct awaited_key){.key = key}, &awaited_by_key, compare_keys);

    return found ? *found : NULL;
}

static void wait_for_key(struct waiter *waiter, const char *key)
{
    struct awaited_key *awaited = find_awaited(key);

    /* A lookup may name a key twice. */
    if (awaited && TAILQ_LAST(&awaited->waits, key_waits)->waiter == waiter)
        return;
    if (!awaited) {
        awaited = allocate(1, sizeof(*awaited));
        awaited->key = text_copy(key);
        TAILQ_INIT(&awaited->waits);
        must(tsearch(awaited, &awaited_by_key, compare_keys));
        TAILQ_INSERT_TAIL(&awaited_keys, awaited, link);
    }

    struct key_wait *wait = &waiter->waits[waiter->wait_count++];

    wait->awaited = awaited;
    wait->waiter = waiter;
    TAILQ_INSERT_TAIL(&awaited->waits, wait, link);
}

static void end_wait(struct key_wait *wait)
{
    struct awaited_key *awaited = wait->awaited;

    TAILQ_REMOVE(&awaited->waits, wait, link);
    if (!TAILQ_EMPTY(&awaited->waits))
        return;
    tdelete(awaited, &awaited_by_key, compare_keys);
    TAILQ_REMOVE(&awaited_keys, awaited, link);
    free((char *)awaited->key);
    free(awaited);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void waiter_finish(struct waiter *waiter, pmix_status_t status)
{
    for (size_t i = 0; i < waiter->wait_count; i++)
        end_wait(&waiter->waits[i]);
    TAILQ_REMOVE(&waiters, waiter, link);
    if (status == PMIX_SUCCESS)
        answer(&waiter->call);
    else
        upcall_fail_lookup(&waiter->call, status);
    uv_close((uv_handle_t *)&waiter->timer, on_closed);
}

static void on_timeout(uv_timer_t *timer)
{
    waiter_finish(timer->data, PMIX_ERR_TIMEOUT);
}

static void waiter_start(const struct upcall *call, size_t wanted)
{
    size_t key_count = (size_t)PMIx_Argv_count(call->keys);
    struct waiter *waiter = allocate(1, sizeof(*waiter) + key_count * sizeof(*waiter->waits));
    int64_t seconds = upcall_number(call, PMIX_TIMEOUT, 0);

    waiter->call = *call;
    waiter->wanted = wanted;
    TAILQ_INSERT_TAIL(&waiters, waiter, link);
    for (size_t i = 0; i < key_count; i++)
        wait_for_key(waiter, call->keys[i]);

    uv_timer_init(uv_default_loop(), &waiter->timer);
    waiter->timer.data = waiter;
    uv_update_time(uv_default_loop());
    if (seconds > 0 && seconds <= INT32_MAX)
        uv_timer_start(&waiter->timer, on_timeout, (uint64_t)seconds * 1000, 0);
}

/* The Standard makes PMIX_WAIT a count, with 0 for all. Open MPI gives a bool. */
static size_t keys_to_wait_for(const struct upcall *call)
{
    const pmix_info_t *wait = upcall_info(call, PMIX_WAIT);
    int64_t all = PMIx_Argv_count(call->keys);
    int64_t count;

    if (!info_number(wait, &count))
        return info_true(wait) ? (size_t)all : 0;
    if (count > 0 && count < all)
        return (size_t)count;
    return (size_t)all;
}

bool lookup_waits(const struct upcall *call)
{
    return keys_to_wait_for(call) > 0;
}

void lookup_start(const struct upcall *call)
{
    size_t wanted = keys_to_wait_for(call);

    if (wanted == 0 || count_visible(call) >= wanted)
        answer(call);
    else
        waiter_start(call, wanted);
}

void lookups_wake(const char *key)
{
    struct awaited_key *awaited = find_awaited(key);
    struct key_wait *next;

    if (!awaited)
        return;
    for (struct key_wait *wait = TAILQ_FIRST(&awaited->waits); wait; wait = next) {
        next = TAILQ_NEXT(wait, link);
        if (count_visible(&wait->waiter->call) >= wait->waiter->wanted)
            waiter_finish(wait->waiter, PMIX_SUCCESS);
    }
}

void lookups_cancel(const pmix_proc_t *callers)
{
    struct waiter *next;

    for (struct waiter *waiter = TAILQ_FIRST(&waiters); waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (proc_matches(callers, &waiter->call.caller))
            waiter_finish(waiter, PMIX_ERR_UNREACH);
    }
}

void lookups_visit_keys(void (*visit)(const char *key, void *context), void *context)
{
    const struct awaited_key *awaited = TAILQ_FIRST(&awaited_keys);

    for (; awaited; awaited = TAILQ_NEXT(awaited, link))
        visit(awaited->key, context);
}
