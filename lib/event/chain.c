/* A chain is one event on its way through the handlers that want it. Each handler says when it is
 * done, from any thread and at any time: perhaps never, as Slurm's, or after Finalize. So it is
 * given a number for its chain and not a pointer. */
#include "event/chain.h"

#include "base/limits.h"
#include "base/map.h"
#include "event/listen.h"
#include "progress/progress.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct chain {
    uintptr_t number;
    struct event event;
    struct info_array infos, results;
    struct chain_watcher *watcher; /* or NULL */
    bool in_handler, answered, ended;
    size_t next, count;
    struct handler *handlers[];
};

/* What a handler said when it was done. */
struct answer {
    struct task task;
    uintptr_t number;
    pmix_status_t status;
    struct info_array results;
};

/* An event that waits for a handler, encoded. */
struct kept {
    struct list node;
    bool own;
    size_t size;
    char bytes[];
};

static struct map chains;
static struct {
    struct list events;
    size_t count, bytes;
} cache;

static void chain_free(void *pointer)
{
    struct chain *chain = pointer;

    for (size_t i = 0; i < chain->count; i++)
        handler_unref(chain->handlers[i]);
    if (chain->watcher)
        chain->watcher->ended(chain->watcher);
    info_array_free(&chain->infos);
    info_array_free(&chain->results);
    free(chain);
}

static void handler_done(pmix_status_t status, pmix_info_t *results, size_t count,
                         pmix_op_cbfunc_t release, void *release_data, void *number);

static void call_handler(struct chain *chain, struct handler *handler)
{
    struct info_array *infos = &chain->infos;

    /* An object is for the handler that registered it, and for no other. */
    if (infos->count > chain->event.infos.count)
        info_array_remove(infos, infos->count - 1);
    if (handler->object) {
        pmix_info_t object = {.key = PMIX_EVENT_RETURN_OBJECT, .value = *handler->object};

        info_array_copy(infos, (struct infos){&object, 1});
        if (infos->error != PMIX_SUCCESS)
            return;
    }
    if (handler->one_shot)
        listen_remove(handler);
    chain->answered = false;
    chain->in_handler = true;
    handler->notify(handler->id, chain->event.code, &chain->event.source,
                    infos->count ? infos->items : NULL, infos->count, chain->results.items,
                    chain->results.count, handler_done, (void *)chain->number);
    chain->in_handler = false;
}

static void advance(struct chain *chain)
{
    while (chain->answered && !chain->ended && chain->next < chain->count) {
        struct handler *handler = chain->handlers[chain->next++];

        if (!list_empty(&handler->node))
            call_handler(chain, handler);
    }
    if (chain->answered)
        chain_free(map_remove(&chains, &chain->number, sizeof chain->number));
}

/* NULL unless that chain awaits an answer. */
static struct chain *take_answer(uintptr_t number, pmix_status_t status, struct infos results)
{
    struct chain *chain = map_get(&chains, &number, sizeof number);

    if (!chain || chain->answered)
        return NULL;
    chain->answered = true;
    if (chain->watcher)
        chain->watcher->answered(chain->watcher, status, results);
    chain->ended = status == PMIX_EVENT_ACTION_COMPLETE;
    if (!chain->ended && chain->next < chain->count) {
        const char *name = chain->handlers[chain->next - 1]->name;
        struct info_array all = {0};

        /* Into a new array, since a handler may hand back the results that it was given. */
        info_array_copy(&all, info_array_view(&chain->results));
        info_array_add(&all, name && strlen(name) <= PMIX_MAX_KEYLEN ? name : "UNKNOWN", &status,
                       PMIX_STATUS);
        if (results.items != chain->results.items)
            info_array_copy(&all, results);
        info_array_free(&chain->results);
        chain->results = all;
    }
    return chain;
}

static void answer_free(struct answer *answer)
{
    info_array_free(&answer->results);
    free(answer);
}

static void on_answer(struct task *task)
{
    struct answer *answer = CONTAINER_OF(task, struct answer, task);
    struct chain *chain =
        take_answer(answer->number, answer->status, info_array_view(&answer->results));

    answer_free(answer);
    if (chain)
        advance(chain);
}

static void post_answer(uintptr_t number, pmix_status_t status, struct infos results)
{
    struct answer *answer = calloc(1, sizeof *answer);

    if (!answer)
        return;
    answer->number = number;
    answer->status = status;
    info_array_copy(&answer->results, results);
    if (progress_post(&answer->task, on_answer) != PMIX_SUCCESS)
        answer_free(answer);
}

static bool is_in_handler(uintptr_t number)
{
    const struct chain *chain = map_get(&chains, &number, sizeof number);

    return chain && chain->in_handler;
}

static void handler_done(pmix_status_t status, pmix_info_t *results, size_t count,
                         pmix_op_cbfunc_t release, void *release_data, void *number)
{
    struct infos given = {results, results ? count : 0};

    if (progress_is_current() && is_in_handler((uintptr_t)number))
        take_answer((uintptr_t)number, status, given);
    else
        post_answer((uintptr_t)number, status, given);
    if (release)
        release(PMIX_SUCCESS, release_data);
}

/* A sender's PMIX_EVENT_RETURN_OBJECT would pass for the handler's own. */
static bool decode(struct reader in, struct event *event, struct info_array *infos)
{
    get_event_head(&in, event);
    infos->items = get_items(&in, PMIX_INFO, &infos->count);
    infos->capacity = infos->count;
    for (size_t i = infos->count; i-- > 0;) {
        if (strcmp(infos->items[i].key, PMIX_EVENT_RETURN_OBJECT) == 0)
            info_array_remove(infos, i);
    }
    event->infos = info_array_view(infos);
    return in.error == PMIX_SUCCESS;
}

/* NULL if nobody wants the event. Only the handlers of that age are asked. */
static struct chain *chain_create(struct reader in, enum handler_age age)
{
    static uintptr_t numbers;
    struct handler *handler = NULL;
    size_t most = 0;

    while ((handler = handler_next(handler)))
        most++;

    struct chain *chain = most ? calloc(1, sizeof *chain + most * sizeof *chain->handlers) : NULL;
    if (!chain)
        return NULL;
    chain->number = ++numbers;
    chain->answered = true;
    for (bool ok = decode(in, &chain->event, &chain->infos);
         ok && (handler = handler_next(handler));) {
        if (handler->age == age && handler_wants(handler, &chain->event)) {
            handler->refs++;
            chain->handlers[chain->count++] = handler;
        }
    }
    if (chain->count && map_put(&chains, &chain->number, sizeof chain->number, chain))
        return chain;
    chain_free(chain);
    return NULL;
}

static struct kept *kept_at(struct list *node)
{
    return node ? CONTAINER_OF(node, struct kept, node) : NULL;
}

static void forget(struct kept *kept)
{
    cache.count--;
    cache.bytes -= kept->size;
    list_remove(&kept->node);
    free(kept);
}

static void keep(const char *bytes, size_t size, bool own)
{
    struct kept *kept = size <= LIMIT_CACHED_EVENT_BYTES ? malloc(sizeof *kept + size) : NULL;

    if (!kept)
        return;
    *kept = (struct kept){.own = own, .size = size};
    memcpy(kept->bytes, bytes, size);
    list_append(&cache.events, &kept->node);
    cache.count++;
    cache.bytes += size;
    while (cache.count > LIMIT_CACHED_EVENTS || cache.bytes > LIMIT_CACHED_EVENT_BYTES)
        forget(kept_at(list_first(&cache.events)));
}

static struct reader reader_for(const char *bytes, size_t size, bool own)
{
    struct reader in = reader_of(bytes, size);

    in.own_pointers = own;
    return in;
}

/* A programming model stays declared, so each library that comes later hears of it too. */
static bool stays_true(pmix_status_t code)
{
    return code == PMIX_MODEL_DECLARED;
}

static bool grow_older(enum handler_age age)
{
    bool any = false;

    for (struct handler *handler = NULL; (handler = handler_next(handler));) {
        if (handler->age == age) {
            handler->age++;
            any = true;
        }
    }
    return any;
}

/* Handlers add to the cache only through tasks, so it holds still meanwhile. */
static void replay_once(void)
{
    struct kept *kept = kept_at(list_first(&cache.events));

    while (kept) {
        struct kept *next = kept_at(list_next(&cache.events, &kept->node));
        struct chain *chain =
            chain_create(reader_for(kept->bytes, kept->size, kept->own), HANDLER_CATCHING_UP);

        if (chain && !stays_true(chain->event.code))
            forget(kept);
        if (chain)
            advance(chain);
        kept = next;
    }
}

void chain_replay(void)
{
    while (grow_older(HANDLER_NEW)) {
        replay_once();
        grow_older(HANDLER_CATCHING_UP);
    }
}

void chain_deliver(const char *bytes, size_t size, bool own)
{
    struct reader in = reader_for(bytes, size, own);

    chain_replay();

    struct chain *chain = chain_create(in, HANDLER_SETTLED);
    if (!chain || stays_true(chain->event.code)) {
        struct event head;

        get_event_head(&in, &head);
        if (in.error == PMIX_SUCCESS && !(head.flags & EVENT_NO_CACHE))
            keep(bytes, size, own);
    }
    if (chain)
        advance(chain);
}

void chain_ask(struct reader event, struct chain_watcher *watcher)
{
    chain_replay();

    struct chain *chain = chain_create(event, HANDLER_SETTLED);
    if (chain) {
        chain->watcher = watcher;
        advance(chain);
    } else {
        watcher->ended(watcher);
    }
}

void chain_drop_all(void)
{
    map_free(&chains, chain_free);
    for (struct kept *kept; (kept = kept_at(list_first(&cache.events)));)
        forget(kept);
}
