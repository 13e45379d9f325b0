/* Two runs of one program publish the same names, and must not find each other's by chance. So a
 * name passes only between pmixruns that both have --share-names. Otherwise the search is made only
 * now and then, to tell the user why a lookup fails.
 *
 * A lookup that does not wait has a search of its own. One search at a time, over and over, serves
 * all that wait. What is found is in our table only while those lookups are looked at. */
#include "join/shared_names.h"

#include "host/lookup.h"
#include "host/names.h"
#include "host/upcall.h"
#include "io/sink.h"
#include "join/ports.h"
#include "join/rpc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

/* In a request: the asker has --share-names. */
#define ASKER_SHARES "pmix.pmixrun.shares"

enum {
    SHARING_INTERVAL_MILLISECONDS = 100,
    PROBING_INTERVAL_MILLISECONDS = 1000,
    /* The other pmixrun may be suspended. */
    SHARING_TIMEOUT_MILLISECONDS = 5000,
    PROBING_TIMEOUT_MILLISECONDS = 500,
};

struct name_search {
    struct upcall *call; /* NULL if it is for those that wait */
    size_t replies_due;
    struct infos found; /* a PMIX_PROCID before each name */
};

static bool sharing;
static bool has_explained;
static uint64_t next_probe_at;
static uv_timer_t timer;
static bool searching_for_waiters;

static void on_timer(uv_timer_t *handle);

static void search_again_soon(void)
{
    uint64_t interval = sharing ? SHARING_INTERVAL_MILLISECONDS : PROBING_INTERVAL_MILLISECONDS;

    if (searching_for_waiters || uv_is_active((uv_handle_t *)&timer))
        return;
    if (sharing || !has_explained)
        uv_timer_start(&timer, on_timer, interval, 0);
}

static void borrow(const pmix_info_t *name, const pmix_proc_t *publisher)
{
    struct name *borrowed = name_add(name->key, PMIX_RANGE_GLOBAL, publisher);

    if (!borrowed)
        return;
    borrowed->persistence = PMIX_PERSIST_INDEF;
    must_succeed(PMIx_Value_xfer(&borrowed->value, &name->value));
}

/* Our own names may go meanwhile, if they are for one reader, so the borrowed go one by one. */
static void finish_search(struct name_search *search)
{
    const pmix_info_t *found = search->found.items;

    for (size_t i = 0; i < search->found.count; i += 2)
        borrow(&found[i + 1], info_proc(&found[i]));
    if (search->call)
        lookup_start(search->call);
    for (size_t i = 0; i < search->found.count; i += 2)
        lookups_wake(found[i + 1].key);
    for (size_t i = 0; i < search->found.count; i += 2)
        names_withdraw(found[i + 1].key, PMIX_RANGE_GLOBAL, info_proc(&found[i]));

    if (!search->call) {
        searching_for_waiters = false;
        search_again_soon();
    }
    infos_free(&search->found);
    free(search->call);
    free(search);
}

static void on_reply(pmix_status_t status, const struct infos *results, void *context)
{
    struct name_search *search = context;
    const char *withheld = info_text(infos_find(results, PMIX_REQUIRED_KEY));

    if (status == PMIX_ERR_NO_PERMISSIONS && withheld && !has_explained) {
        say("\"%s\" is published under another pmixrun; to find it, give both --share-names",
            withheld);
        has_explained = true;
    }
    for (size_t i = 0; status == PMIX_SUCCESS && i + 1 < results->count; i += 2) {
        if (!info_proc(&results->items[i]))
            break;
        infos_copy(&search->found, &results->items[i]);
        infos_copy(&search->found, &results->items[i + 1]);
    }
    if (--search->replies_due == 0)
        finish_search(search);
}

/* Consumes the keys, and the call, which may be NULL. */
static void start_search(struct infos *keys, struct upcall *call)
{
    uint64_t timeout = sharing ? SHARING_TIMEOUT_MILLISECONDS : PROBING_TIMEOUT_MILLISECONDS;
    struct name_search *search = allocate(1, sizeof(*search));
    char **sessions = rpc_sessions();

    search->call = call;
    infos_add(keys, ASKER_SHARES, &sharing, PMIX_BOOL);
    for (char **name = sessions; name && *name; name++) {
        struct infos args = {0};

        for (size_t i = 0; i < keys->count; i++)
            infos_copy(&args, &keys->items[i]);
        rpc_call(*name, RPC_FIND_NAMES, &args, timeout, on_reply, search);
        search->replies_due++;
    }
    PMIx_Argv_free(sessions);
    infos_free(keys);
    if (search->replies_due == 0)
        finish_search(search);
}

static void add_key(const char *key, void *keys)
{
    if (!is_port_key(key))
        infos_add(keys, PMIX_REQUIRED_KEY, key, PMIX_STRING);
}

static void on_timer(uv_timer_t *handle)
{
    struct infos keys = {0};

    (void)handle;
    lookups_visit_keys(add_key, &keys);
    if (keys.count == 0)
        return;
    searching_for_waiters = true;
    start_search(&keys, NULL);
}

static bool may_search_now(void)
{
    return sharing || (!has_explained && uv_now(uv_default_loop()) >= next_probe_at);
}

void shared_names_look_up(const struct upcall *call)
{
    if (lookup_waits(call)) {
        lookup_start(call);
        search_again_soon();
        return;
    }

    char **missing = may_search_now() ? lookup_missing_keys(call) : NULL;
    if (!missing) {
        lookup_start(call);
        return;
    }

    struct infos keys = {0};

    for (char **key = missing; *key; key++)
        add_key(*key, &keys);
    PMIx_Argv_free(missing);
    next_probe_at = uv_now(uv_default_loop()) + PROBING_INTERVAL_MILLISECONDS;
    start_search(&keys, upcall_copy(call));
}

void on_find_names(struct rpc_request *request)
{
    /* The asker is of our user, and in none of our jobs. */
    const struct name_reader asker = {
        .proc = &(pmix_proc_t){.rank = 0}, .uid = geteuid(), .gid = getegid()};
    bool both_share = sharing && info_true(infos_find(&request->args, ASKER_SHARES));
    struct infos results = {0};
    bool forbidden;

    for (size_t i = 0; i < request->args.count; i++) {
        const char *key = info_text(&request->args.items[i]);
        struct name *name = key ? names_find(key, &asker, &forbidden) : NULL;

        if (!name)
            continue;
        if (!both_share) {
            infos_add(&results, PMIX_REQUIRED_KEY, key, PMIX_STRING);
            rpc_reply(request, PMIX_ERR_NO_PERMISSIONS, &results);
            return;
        }
        infos_add(&results, PMIX_PROCID, &name->publisher, PMIX_PROC);
        infos_add_value(&results, key, &name->value);
        if (name->persistence == PMIX_PERSIST_FIRST_READ)
            name_remove(name);
    }
    rpc_reply(request, PMIX_SUCCESS, &results);
}

void shared_names_init(bool share)
{
    sharing = share;
    uv_timer_init(uv_default_loop(), &timer);
}
