/* Registering handlers and notifying, in every role. Handlers belong to the progress thread. */
#include "client/api/event.h"

#include "client/core/call.h"
#include "event/chain.h"
#include "event/listen.h"
#include "progress/progress.h"
#include "types/support.h"

#include <stdlib.h>

/* A non-blocking registration or deregistration on its way to the thread. */
struct change {
    struct task task;
    struct handler *handler;
    size_t id;
    pmix_hdlr_reg_cbfunc_t registered;
    pmix_op_cbfunc_t deregistered;
    void *cbdata;
};

static pmix_status_t post_change(struct change change, void (*run)(struct task *))
{
    struct change *posted = malloc(sizeof *posted);

    if (!posted)
        return PMIX_ERR_NOMEM;
    *posted = change;

    pmix_status_t status = progress_post(&posted->task, run);
    if (status != PMIX_SUCCESS)
        free(posted);
    return status;
}

static void replay(struct task *task)
{
    (void)task;
    chain_replay();
}

/* Returns the id. What the handler has missed follows in a task, once the caller knows that. */
static pmix_status_t add(void *argument)
{
    static struct task replaying;
    struct handler *handler = argument;
    pmix_status_t status = listen_add(handler);

    if (status != PMIX_SUCCESS)
        return status;
    progress_post(&replaying, replay);
    return (pmix_status_t)handler->id;
}

static void add_and_tell(struct task *task)
{
    struct change *change = CONTAINER_OF(task, struct change, task);
    pmix_status_t id = add(change->handler);

    if (id < 0) {
        handler_unref(change->handler);
        change->registered(id, SIZE_MAX, change->cbdata);
    } else {
        change->registered(PMIX_SUCCESS, (size_t)id, change->cbdata);
    }
    free(change);
}

pmix_status_t PMIx_Register_event_handler(pmix_status_t codes[], size_t ncodes, pmix_info_t info[],
                                          size_t ninfo, pmix_notification_fn_t evhdlr,
                                          pmix_hdlr_reg_cbfunc_t cbfunc, void *cbdata)
{
    struct infos directives = {info, ninfo};
    struct handler *handler;

    if (!self_ready())
        return PMIX_ERR_INIT;

    pmix_status_t status = support_check("PMIx_Register_event_handler", directives);
    if (status == PMIX_SUCCESS)
        status = handler_create(codes, ncodes, directives, evhdlr, &handler);
    if (status != PMIX_SUCCESS)
        return status;
    if (cbfunc)
        status =
            post_change((struct change){.handler = handler, .registered = cbfunc, .cbdata = cbdata},
                        add_and_tell);
    else
        status = progress_call(add, handler);
    if (status < 0)
        handler_unref(handler);
    return status;
}

static pmix_status_t take_away(void *id)
{
    struct handler *handler = handler_find(*(size_t *)id);

    if (!handler)
        return PMIX_ERR_BAD_PARAM;
    listen_remove(handler);
    return PMIX_SUCCESS;
}

static void take_away_and_tell(struct task *task)
{
    struct change *change = CONTAINER_OF(task, struct change, task);

    change->deregistered(take_away(&change->id), change->cbdata);
    free(change);
}

pmix_status_t PMIx_Deregister_event_handler(size_t evhdlr_ref, pmix_op_cbfunc_t cbfunc,
                                            void *cbdata)
{
    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!cbfunc)
        return progress_call(take_away, &evhdlr_ref);
    return post_change((struct change){.id = evhdlr_ref, .deregistered = cbfunc, .cbdata = cbdata},
                       take_away_and_tell);
}

static pmix_status_t notify_self(struct event *event, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status = PMIX_SUCCESS;

    event->flags = EVENT_FROM_NODE | (self.role == ROLE_HOST ? EVENT_FROM_HOST : 0);
    if (event->range == PMIX_RANGE_PROC_LOCAL || event_reaches(event, &self.proc, false))
        status = listen_raise(event);
    return status == PMIX_SUCCESS ? client_defer_op(status, cbfunc, cbdata) : status;
}

/* The callback only says that the event is on its way, so a rank need not wait for the server. */
static pmix_status_t send_and_forget(struct msg *request, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link *link = self_link();
    pmix_status_t status = link_tell(link, request);

    link_unref(link);
    return status == PMIX_SUCCESS ? client_defer_op(status, cbfunc, cbdata) : status;
}

/* The server sends it back if this process is in range, so all of them see one order. */
pmix_status_t PMIx_Notify_event(pmix_status_t status, const pmix_proc_t *source,
                                pmix_data_range_t range, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!self_ready())
        return PMIX_ERR_INIT;

    struct event event = {status, source ? *source : self.proc, range, .infos = {info, ninfo}};
    struct msg request = {.command = CMD_EVENT_NOTIFY};

    if (event_check(&event) != PMIX_SUCCESS)
        return PMIX_ERR_BAD_PARAM;
    if (range == PMIX_RANGE_PROC_LOCAL || client_is_singleton())
        return notify_self(&event, cbfunc, cbdata);
    put_event(&request.out, &event);
    if (!cbfunc)
        return client_wait_op(&request);
    if (self.role == ROLE_CLIENT && range != PMIX_RANGE_RM)
        return send_and_forget(&request, cbfunc, cbdata);
    return client_send_op(&request, cbfunc, cbdata);
}

/* Not for default handlers: Open MPI's would abort. */
void declare_model(struct infos directives)
{
    if (infos_find(directives, PMIX_PROGRAMMING_MODEL) ||
        infos_find(directives, PMIX_MODEL_LIBRARY_NAME) ||
        infos_find(directives, PMIX_MODEL_LIBRARY_VERSION) ||
        infos_find(directives, PMIX_THREADING_MODEL))
        listen_raise(&(struct event){PMIX_MODEL_DECLARED, self.proc, PMIX_RANGE_PROC_LOCAL,
                                     EVENT_FROM_NODE | EVENT_NON_DEFAULT, directives});
}
