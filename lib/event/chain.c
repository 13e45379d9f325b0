/* A chain is one event on its way through the handlers that want it. Each handler says when it is
 * done, from any thread and at any time: perhaps never, as Slurm's, or after Finalize. So it is
 * given a number for its chain and not a pointer.
 *
 *   State       Event                                       Next
 *   READY       a handler is left, and is called            IN_HANDLER
 *   READY       none is left                                the chain is freed
 *   IN_HANDLER  the handler returns, and has not answered   WAITING
 *   IN_HANDLER  it answers, from inside its call            READY
 *   WAITING     it answers                                  READY
 *
 * An answer of PMIX_EVENT_ACTION_COMPLETE leaves no handler. */
#include "event/chain.h"

#include "base/map.h"
#include "event/backlog.h"
#include "event/listen.h"
#include "progress/defer.h"
#include "progress/progress.h"

#include <assert.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

enum chain_state {
    CHAIN_READY,
    CHAIN_IN_HANDLER,
    CHAIN_WAITING,
};

struct chain {
    uintptr_t number;
    enum chain_state state;
    struct event event;
    struct info_array infos;       /* the event's, and then the present handler's object */
    struct info_array results;     /* of the handlers so far */
    struct chain_watcher *watcher; /* or NULL */
    size_t next;
    size_t count;
    struct handler *handlers[];
};

/* What a handler said when it was done. */
struct handler_answer {
    uintptr_t number;
    pmix_status_t status;
    struct info_array results;
};

static struct map chains; /* by number */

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

static struct chain *chain_find(uintptr_t number)
{
    return map_get(&chains, &number, sizeof number);
}

/* An object is for the handler that registered it, and for no other. */
static bool set_return_object(struct chain *chain, const struct handler *handler)
{
    struct info_array *infos = &chain->infos;

    if (infos->count > chain->event.infos.count)
        info_array_remove(infos, infos->count - 1);
    if (!handler->object)
        return true;

    pmix_info_t object = {.key = PMIX_EVENT_RETURN_OBJECT, .value = *handler->object};
    info_array_copy(infos, (struct infos){&object, 1});
    return infos->error == PMIX_SUCCESS;
}

static void handler_done(pmix_status_t status, pmix_info_t *results, size_t count,
                         pmix_op_cbfunc_t release, void *release_data, void *number);

static void call_handler(struct chain *chain, struct handler *handler)
{
    pmix_info_t *infos = NULL;

    if (!set_return_object(chain, handler))
        return;
    if (chain->infos.count > 0)
        infos = chain->infos.items;
    if (handler->one_shot)
        listen_remove(handler);

    chain->state = CHAIN_IN_HANDLER;
    handler->notify(handler->id, chain->event.code, &chain->event.source, infos, chain->infos.count,
                    chain->results.items, chain->results.count, handler_done,
                    (void *)chain->number);
    if (chain->state == CHAIN_IN_HANDLER)
        chain->state = CHAIN_WAITING;
}

static void advance(struct chain *chain)
{
    assert(chain->state == CHAIN_READY);

    while (chain->state == CHAIN_READY && chain->next < chain->count) {
        struct handler *handler = chain->handlers[chain->next++];
        bool is_registered = !list_empty(&handler->node);

        if (is_registered)
            call_handler(chain, handler);
    }
    if (chain->state == CHAIN_READY)
        chain_free(map_remove(&chains, &chain->number, sizeof chain->number));
}

static void add_results(struct chain *chain, pmix_status_t status, struct infos results)
{
    const char *name = chain->handlers[chain->next - 1]->name;
    struct info_array added = {0};

    if (!name || strlen(name) > PMIX_MAX_KEYLEN)
        name = "UNKNOWN";

    /* Copied first, since a handler may hand back some of the results that it was given. */
    if (results.items != chain->results.items)
        info_array_copy(&added, results);
    info_array_add(&chain->results, name, &status, PMIX_STATUS);
    info_array_copy(&chain->results, info_array_view(&added));
    info_array_free(&added);
}

static void take_answer(struct chain *chain, pmix_status_t status, struct infos results)
{
    chain->state = CHAIN_READY;
    if (chain->watcher)
        chain->watcher->answered(chain->watcher, status, results);
    if (status == PMIX_EVENT_ACTION_COMPLETE)
        chain->next = chain->count;
    if (chain->next < chain->count)
        add_results(chain, status, results);
}

static void on_late_answer(void *argument)
{
    struct handler_answer *answer = argument;
    struct chain *chain = chain_find(answer->number);

    if (chain && chain->state == CHAIN_WAITING) {
        take_answer(chain, answer->status, info_array_view(&answer->results));
        advance(chain);
    }
    info_array_free(&answer->results);
}

static void defer_answer(uintptr_t number, pmix_status_t status, struct infos results)
{
    struct handler_answer answer = {.number = number, .status = status};

    info_array_copy(&answer.results, results);
    if (progress_defer(on_late_answer, &answer, sizeof answer) != PMIX_SUCCESS)
        info_array_free(&answer.results);
}

static void handler_done(pmix_status_t status, pmix_info_t *results, size_t count,
                         pmix_op_cbfunc_t release, void *release_data, void *number)
{
    struct infos given = {0};
    struct chain *chain = NULL;

    if (results)
        given = (struct infos){results, count};
    if (progress_is_current())
        chain = chain_find((uintptr_t)number);

    if (!chain || chain->state == CHAIN_WAITING)
        defer_answer((uintptr_t)number, status, given);
    else if (chain->state == CHAIN_IN_HANDLER) /* otherwise it has answered twice */
        take_answer(chain, status, given);
    if (release)
        release(PMIX_SUCCESS, release_data);
}

static void copy_event(struct chain *chain, const struct event *event)
{
    struct info_array *infos = &chain->infos;

    chain->event = *event;
    infos->error = event_copy_infos(&chain->event);
    infos->items = (pmix_info_t *)chain->event.infos.items;
    infos->count = chain->event.infos.count;
    infos->capacity = infos->count;

    /* A sender's PMIX_EVENT_RETURN_OBJECT would pass for the handler's own. */
    for (size_t i = infos->count; i > 0; i--) {
        if (strcmp(infos->items[i - 1].key, PMIX_EVENT_RETURN_OBJECT) == 0)
            info_array_remove(infos, i - 1);
    }
    chain->event.infos = info_array_view(infos);
}

/* NULL if nobody wants the event. Only the handlers of that age are asked. */
static struct chain *chain_create(const struct event *event, enum handler_age age)
{
    static uintptr_t last_number;
    size_t most = handler_count();

    if (most == 0)
        return NULL;

    struct chain *chain = calloc(1, sizeof *chain + most * sizeof(struct handler *));
    if (!chain)
        return NULL;
    chain->number = ++last_number;

    struct list_walk walk = handler_walk();
    for (struct handler *handler; (handler = list_walk_next(&walk));) {
        if (handler->age == age && handler_wants(handler, event)) {
            handler->refs++;
            chain->handlers[chain->count++] = handler;
        }
    }
    if (chain->count > 0)
        copy_event(chain, event);
    if (chain->count == 0 || chain->infos.error != PMIX_SUCCESS ||
        !map_put(&chains, &chain->number, sizeof chain->number, chain)) {
        chain_free(chain);
        return NULL;
    }
    return chain;
}

/* A programming model stays declared, so each library that comes later hears of it too. */
static bool stays_true(const struct event *event)
{
    return event->code == PMIX_MODEL_DECLARED;
}

/* Whether any handler had that age. */
static bool change_age(enum handler_age from, enum handler_age to)
{
    struct list_walk walk = handler_walk_unsettled();
    bool any = false;

    for (struct handler *handler; (handler = list_walk_next(&walk));) {
        if (handler->age == from) {
            handler_set_age(handler, to);
            any = true;
        }
    }
    return any;
}

static bool is_missed(const struct event *event)
{
    struct list_walk walk = handler_walk_unsettled();

    for (const struct handler *handler; (handler = list_walk_next(&walk));) {
        if (handler_wants(handler, event))
            return true;
    }
    return false;
}

/* Handlers raise events only through tasks, so the backlog holds still meanwhile. */
static bool replay(const struct event *event)
{
    if (!is_missed(event))
        return false;

    struct chain *chain = chain_create(event, HANDLER_CATCHING_UP);
    if (!chain)
        return false;
    advance(chain);
    return !stays_true(event);
}

void chain_replay(void)
{
    /* A handler may register another while it catches up. */
    while (change_age(HANDLER_NEW, HANDLER_CATCHING_UP)) {
        backlog_offer(replay);
        change_age(HANDLER_CATCHING_UP, HANDLER_SETTLED);
    }
}

void chain_deliver(const struct event *event)
{
    chain_replay();

    struct chain *chain = chain_create(event, HANDLER_SETTLED);
    bool is_worth_keeping = !chain || stays_true(event);
    if (is_worth_keeping && !(event->flags & EVENT_NO_CACHE))
        backlog_add(event);
    if (chain)
        advance(chain);
}

void chain_ask(const struct event *event, struct chain_watcher *watcher)
{
    chain_replay();

    struct chain *chain = chain_create(event, HANDLER_SETTLED);
    if (!chain) {
        watcher->ended(watcher);
        return;
    }
    chain->watcher = watcher;
    advance(chain);
}

void chain_drop_all(void)
{
    map_free(&chains, chain_free);
    backlog_clear();
}
