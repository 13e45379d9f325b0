/* A server pushes only the events that some handler here has a code for. So it hears of a code
 * when the first handler for it comes and when the last one goes, and nobody waits for its answer:
 * what it raises in the meantime it keeps. */
#include "event/listen.h"

#include "base/limits.h"
#include "base/map.h"
#include "event/chain.h"
#include "progress/defer.h"
#include "progress/progress.h"
#include "runtime/self.h"

#include <assert.h>
#include <stdlib.h>

/* A server that this process hears events from. */
struct event_source {
    struct list node;
    struct link *link;
    bool loss_is_told;
};

/* How many handlers have a code. */
struct code_interest {
    pmix_status_t code; /* first, as its key */
    size_t handlers;
};

static struct list sources;
static struct map interests;
static size_t default_handlers;

static struct event_source *source_of(const struct link *link)
{
    struct list_walk walk = LIST_WALK(&sources, struct event_source, node);

    for (struct event_source *source; (source = list_walk_next(&walk));) {
        if (source->link == link)
            return source;
    }
    return NULL;
}

static void source_free(struct event_source *source)
{
    list_remove(&source->node);
    link_unref(source->link);
    free(source);
}

static void forget_everything(void)
{
    chain_drop_all();

    struct list_walk walk = handler_walk();
    for (struct handler *handler; (handler = list_walk_next(&walk));)
        handler_remove(handler);

    walk = LIST_WALK(&sources, struct event_source, node);
    for (struct event_source *source; (source = list_walk_next(&walk));)
        source_free(source);
    map_free(&interests, free);
    default_handlers = 0;
}

static struct cleanup cleanup = {.after_thread = forget_everything};

static void on_raised(void *event)
{
    chain_deliver(event);
    event_free_infos(event);
}

pmix_status_t listen_raise(const struct event *event)
{
    struct event copy = *event;

    self_add_cleanup(&cleanup);
    copy.flags = event_flags(event);

    pmix_status_t status = event_copy_infos(&copy);
    if (status == PMIX_SUCCESS)
        status = progress_defer(on_raised, &copy, sizeof copy);
    if (status != PMIX_SUCCESS)
        event_free_infos(&copy);
    return status;
}

static void on_lost(struct link *link, const struct link_reply *push)
{
    struct event_source *source = source_of(link);
    struct event loss = {
        .code = PMIX_ERR_LOST_CONNECTION,
        .source = *link_server(link),
        .range = PMIX_RANGE_PROC_LOCAL,
        .flags = EVENT_FROM_NODE | EVENT_FROM_HOST,
    };

    (void)push;
    if (!source || source->loss_is_told)
        return;
    source->loss_is_told = true;
    listen_raise(&loss);
}

static void on_event(struct link *link, const struct link_reply *push)
{
    (void)link;
    chain_deliver(&push->results.event);
}

static pmix_status_t tell(struct link *link, enum command command, bool defaults,
                          const struct buf *codes)
{
    struct link_request request = {.command = command};
    struct subscription_args *args = &request.args.subscription;

    if (!link_can(link, LINK_EVENTS) || (!defaults && codes->size == 0))
        return PMIX_SUCCESS;
    args->defaults = defaults;
    args->infos = infos_even_if_none((struct infos){0});
    args->codes.items = (const void *)codes->bytes;
    args->codes.count = codes->size / sizeof(pmix_status_t);

    pmix_status_t status = link_tell(link, &request);
    /* A lost server is no error: there are still this process's own events. */
    if (link_lost(link))
        return PMIX_SUCCESS;
    return status;
}

static pmix_status_t tell_all(enum command command, bool defaults, const struct buf *codes)
{
    struct list_walk walk = LIST_WALK(&sources, struct event_source, node);

    for (struct event_source *source; (source = list_walk_next(&walk));) {
        pmix_status_t status = tell(source->link, command, defaults, codes);

        if (status != PMIX_SUCCESS)
            return status;
    }
    return PMIX_SUCCESS;
}

static pmix_status_t tell_every_interest(struct link *link)
{
    struct buf codes = {0};
    size_t cursor = 0;

    if (!buf_reserve(&codes, interests.count * sizeof(pmix_status_t)))
        return PMIX_ERR_NOMEM;
    for (const struct code_interest *interest; (interest = map_next(&interests, &cursor));)
        buf_append(&codes, &interest->code, sizeof interest->code);

    pmix_status_t status = tell(link, CMD_EVENT_REGISTER, default_handlers > 0, &codes);
    buf_free(&codes);
    return status;
}

static pmix_status_t attach(void *link)
{
    if (!link || source_of(link))
        return PMIX_SUCCESS;

    struct event_source *source = calloc(1, sizeof *source);
    if (!source)
        return PMIX_ERR_NOMEM;
    self_add_cleanup(&cleanup);
    source->link = link_ref(link);
    list_append(&sources, &source->node);
    link_on_push(CMD_EVENT, on_event);
    link_on_push(CMD_LOST, on_lost);

    /* Even a link that carries no events can be lost, which is one. */
    pmix_status_t status = link_watch(link);
    if (status == PMIX_SUCCESS)
        status = tell_every_interest(link);
    if (link_lost(link)) {
        on_lost(link, NULL);
        return PMIX_SUCCESS;
    }
    if (status != PMIX_SUCCESS)
        source_free(source);
    return status;
}

static pmix_status_t detach(void *link)
{
    struct event_source *source = source_of(link);

    if (source)
        source_free(source);
    return PMIX_SUCCESS;
}

pmix_status_t listen_attach(struct link *link)
{
    return progress_call(attach, link);
}

void listen_detach(struct link *link)
{
    if (progress_started())
        progress_call(detach, link);
}

/* Gives up the first `count` codes of a handler. If a server does not hear of it, it only sends
 * more than is needed. */
static void lose_interest(const struct handler *handler, size_t count)
{
    bool was_last_default = false;
    struct buf gone = {0};

    if (handler->code_count == 0) {
        assert(default_handlers > 0);
        default_handlers--;
        was_last_default = default_handlers == 0;
    }
    for (size_t i = 0; i < count; i++) {
        const pmix_status_t *code = &handler->codes[i];
        struct code_interest *interest = map_get(&interests, code, sizeof *code);

        interest->handlers--;
        if (interest->handlers == 0) {
            buf_append(&gone, code, sizeof *code);
            free(map_remove(&interests, code, sizeof *code));
        }
    }
    tell_all(CMD_EVENT_DEREGISTER, was_last_default, &gone);
    buf_free(&gone);
}

/* Adds those that no other handler has to `fresh`. Returns how many codes memory has allowed. */
static size_t count_codes(const struct handler *handler, struct buf *fresh)
{
    for (size_t i = 0; i < handler->code_count; i++) {
        const pmix_status_t *code = &handler->codes[i];
        struct code_interest *interest =
            map_ensure(&interests, code, sizeof *code, sizeof *interest);

        if (!interest)
            return i;
        if (interest->handlers == 0)
            buf_append(fresh, code, sizeof *code);
        interest->handlers++;
    }
    return handler->code_count;
}

static pmix_status_t gain_interest(const struct handler *handler)
{
    bool is_first_default = false;
    struct buf fresh = {0};

    if (handler->code_count == 0) {
        is_first_default = default_handlers == 0;
        default_handlers++;
    } else if (!buf_reserve(&fresh, handler->code_count * sizeof(pmix_status_t))) {
        return PMIX_ERR_NOMEM;
    }

    size_t counted = count_codes(handler, &fresh);
    pmix_status_t status = tell_all(CMD_EVENT_REGISTER, is_first_default, &fresh);
    buf_free(&fresh);
    if (counted < handler->code_count)
        status = PMIX_ERR_NOMEM;
    if (interests.count > LIMIT_EVENT_CODES)
        status = PMIX_ERR_OUT_OF_RESOURCE;
    if (status != PMIX_SUCCESS)
        lose_interest(handler, counted);
    return status;
}

pmix_status_t listen_add(struct handler *handler)
{
    struct link *link = self_link();
    pmix_status_t status = attach(link);

    link_unref(link);
    self_add_cleanup(&cleanup);
    if (status == PMIX_SUCCESS)
        status = handler_add(handler);
    if (status != PMIX_SUCCESS)
        return status;

    status = gain_interest(handler);
    if (status != PMIX_SUCCESS)
        handler_unlink(handler);
    return status;
}

void listen_remove(struct handler *handler)
{
    lose_interest(handler, handler->code_count);
    handler_remove(handler);
}
