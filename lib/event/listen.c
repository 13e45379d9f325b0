/* A server pushes only the events that some handler here has a code for. So it hears of a code
 * when the first handler for it comes and when the last one goes, and nobody waits for its answer:
 * what it raises in the meantime it keeps. */
#include "event/listen.h"

#include "base/limits.h"
#include "base/map.h"
#include "event/chain.h"
#include "progress/progress.h"
#include "runtime/self.h"

#include <stdlib.h>

struct source {
    struct list node;
    struct link *link;
    bool lost;
};

/* How many handlers have a code. */
struct interest {
    pmix_status_t code; /* first, as its key */
    size_t handlers;
};

struct raised {
    struct task task;
    struct writer out;
};

static struct list sources;
static struct map interests;
static size_t default_handlers;

static struct source *source_at(struct list *node)
{
    return node ? CONTAINER_OF(node, struct source, node) : NULL;
}

static struct source *source_next(const struct source *source)
{
    return source_at(list_next(&sources, source ? &source->node : &sources));
}

static struct source *source_of(const struct link *link)
{
    struct source *source = source_next(NULL);

    while (source && source->link != link)
        source = source_next(source);
    return source;
}

static void source_free(struct source *source)
{
    list_remove(&source->node);
    link_unref(source->link);
    free(source);
}

static void forget_everything(void)
{
    chain_drop_all();
    for (struct handler *handler; (handler = handler_next(NULL));)
        handler_remove(handler);
    for (struct source *source; (source = source_next(NULL));)
        source_free(source);
    map_free(&interests, free);
    default_handlers = 0;
}

static struct cleanup cleanup = {.after_thread = forget_everything};

static void on_raised(struct task *task)
{
    struct raised *raised = CONTAINER_OF(task, struct raised, task);

    chain_deliver(raised->out.buf.bytes, raised->out.buf.size, true);
    buf_free(&raised->out.buf);
    free(raised);
}

pmix_status_t listen_raise(const struct event *event)
{
    struct raised *raised = calloc(1, sizeof *raised);

    if (!raised)
        return PMIX_ERR_NOMEM;
    self_add_cleanup(&cleanup);
    put_event(&raised->out, event);

    pmix_status_t status = raised->out.error;
    if (status == PMIX_SUCCESS)
        status = progress_post(&raised->task, on_raised);
    if (status != PMIX_SUCCESS) {
        buf_free(&raised->out.buf);
        free(raised);
    }
    return status;
}

void listen_lost(struct link *link, struct msg *push)
{
    struct source *source = source_of(link);

    (void)push;
    if (!source || source->lost)
        return;
    source->lost = true;
    listen_raise(&(struct event){.code = PMIX_ERR_LOST_CONNECTION,
                                 .source = *link_server(link),
                                 .range = PMIX_RANGE_PROC_LOCAL,
                                 .flags = EVENT_FROM_NODE | EVENT_FROM_HOST});
}

static void on_event(struct link *link, struct msg *push)
{
    if (push->out.buf.size == 0) /* there was no memory to take it in, which has been said */
        return;
    /* The server has decoded what peers sent, so any pointer that is left is the host's. */
    chain_deliver(push->out.buf.bytes, push->out.buf.size, link == self.home);
}

/* A lost server is no error: there are still this process's own events. */
static pmix_status_t tell(struct link *link, enum command command, bool defaults,
                          const struct buf *codes)
{
    struct msg request = {.command = command};

    if (!defaults && codes->size == 0)
        return PMIX_SUCCESS;
    put_bool(&request.out, defaults);
    put_items(&request.out, PMIX_STATUS, codes->bytes, codes->size / sizeof(pmix_status_t));
    put_items(&request.out, PMIX_INFO, NULL, 0);

    pmix_status_t status = link_tell(link, &request);
    return link_lost(link) ? PMIX_SUCCESS : status;
}

static pmix_status_t tell_all(enum command command, bool defaults, struct buf *codes)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (struct source *source = NULL; status == PMIX_SUCCESS && (source = source_next(source));)
        status = tell(source->link, command, defaults, codes);
    buf_free(codes);
    return status;
}

static pmix_status_t tell_everything(struct link *link)
{
    struct buf codes = {0};
    size_t cursor = 0;

    if (!buf_reserve(&codes, interests.count * sizeof(pmix_status_t)))
        return PMIX_ERR_NOMEM;
    for (const struct interest *interest; (interest = map_next(&interests, &cursor));)
        buf_append(&codes, &interest->code, sizeof interest->code);

    pmix_status_t status = tell(link, CMD_EVENT_REGISTER, default_handlers > 0, &codes);
    buf_free(&codes);
    return status;
}

static pmix_status_t attach(void *link)
{
    if (!link || source_of(link))
        return PMIX_SUCCESS;

    struct source *source = calloc(1, sizeof *source);
    if (!source)
        return PMIX_ERR_NOMEM;
    self_add_cleanup(&cleanup);
    source->link = link_ref(link);
    list_append(&sources, &source->node);
    link_on_push(CMD_EVENT, on_event);
    link_on_push(CMD_LOST, listen_lost);

    pmix_status_t status = tell_everything(link);
    if (status != PMIX_SUCCESS)
        source_free(source);
    else if (link_lost(link))
        listen_lost(link, NULL);
    return status;
}

static pmix_status_t detach(void *link)
{
    struct source *source = source_of(link);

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

static struct interest *interest_in(pmix_status_t code)
{
    return map_ensure(&interests, &code, sizeof code, sizeof(struct interest));
}

/* Gives up the first `count` codes of a handler. If a server does not hear of it, it only sends
 * more than is needed. */
static void lose_interest(const struct handler *handler, size_t count)
{
    struct buf gone = {0};

    for (size_t i = 0; i < count; i++) {
        const pmix_status_t *code = &handler->codes[i];
        struct interest *interest = map_get(&interests, code, sizeof *code);

        if (--interest->handlers == 0) {
            buf_append(&gone, code, sizeof *code);
            free(map_remove(&interests, code, sizeof *code));
        }
    }
    tell_all(CMD_EVENT_DEREGISTER, handler->code_count == 0 && --default_handlers == 0, &gone);
}

static pmix_status_t gain_interest(const struct handler *handler)
{
    bool first_default = handler->code_count == 0 && default_handlers++ == 0;
    struct buf fresh = {0};
    size_t count = 0;

    if (handler->code_count && !buf_reserve(&fresh, handler->code_count * sizeof(pmix_status_t)))
        return PMIX_ERR_NOMEM;
    for (struct interest *interest;
         count < handler->code_count && (interest = interest_in(handler->codes[count])); count++) {
        if (interest->handlers++ == 0)
            buf_append(&fresh, &interest->code, sizeof interest->code);
    }

    pmix_status_t status = tell_all(CMD_EVENT_REGISTER, first_default, &fresh);
    if (count < handler->code_count)
        status = PMIX_ERR_NOMEM;
    if (interests.count > LIMIT_EVENT_CODES)
        status = PMIX_ERR_OUT_OF_RESOURCE;
    if (status != PMIX_SUCCESS)
        lose_interest(handler, count);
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
    if (status == PMIX_SUCCESS && (status = gain_interest(handler)) != PMIX_SUCCESS)
        list_remove(&handler->node);
    return status;
}

void listen_remove(struct handler *handler)
{
    lose_interest(handler, handler->code_count);
    handler_remove(handler);
}
