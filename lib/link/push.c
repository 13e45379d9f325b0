/* Whoever reads a push, its handler runs on the progress thread, in the order of arrival. */
#include "link/push.h"

#include "base/diag.h"
#include "link/ops.h"
#include "progress/defer.h"
#include "wire/trace.h"

struct queued_push {
    struct link *link;
    struct link_reply push;
};

static link_push_fn *_Atomic handlers[CMD_COUNT];

void link_on_push(enum command command, link_push_fn *handler)
{
    handlers[command] = handler;
}

bool link_push_is_wanted(enum command command)
{
    /* A loss is this process's own finding, and no server's word. */
    return command < CMD_COUNT && command != CMD_LOST && handlers[command];
}

void push_hand_over(struct link *link, const struct link_reply *push)
{
    link_push_fn *handler = handlers[push->command];

    link_reply_tell_reason(push);
    if (handler)
        handler(link, push);
}

static void queued_push_free(struct queued_push *queued)
{
    link_reply_free(&queued->push);
    link_unref(queued->link);
}

static void run_push(void *argument)
{
    struct queued_push *queued = argument;

    push_hand_over(queued->link, &queued->push);
    queued_push_free(queued);
}

void link_push(struct link *link, struct link_reply *push)
{
    if (link_can(link, LINK_TRACED)) {
        struct trace_head head = {.command = push->command};

        trace_typed(FROM_SERVER, &link->server, &head, &push->results);
    }
    if (!link_push_is_wanted(push->command)) {
        link_reply_free(push);
        return;
    }

    struct queued_push queued = {link_ref(link), *push};
    pmix_status_t status = push->status;
    if (status == PMIX_SUCCESS)
        status = progress_defer(run_push, &queued, sizeof queued);
    if (status == PMIX_ERR_NOMEM)
        diag("out of memory: dropped the server's %s", command_name(push->command));
    if (status != PMIX_SUCCESS)
        queued_push_free(&queued);
}
