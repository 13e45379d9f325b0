/* Registering handlers and notifying, in every role. Handlers belong to the progress thread. */
#include "client/api/event.h"

#include "client/core/call.h"
#include "event/chain.h"
#include "event/listen.h"
#include "progress/defer.h"
#include "progress/progress.h"
#include "types/support.h"

/* The non-blocking calls, on their way to the thread. */
struct handler_addition {
    struct handler *handler;
    pmix_hdlr_reg_cbfunc_t cbfunc;
    void *cbdata;
};

struct handler_removal {
    size_t id;
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
};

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

static void add_and_tell(void *argument)
{
    const struct handler_addition *addition = argument;
    pmix_status_t id = add(addition->handler);

    if (id < 0) {
        handler_unref(addition->handler);
        addition->cbfunc(id, SIZE_MAX, addition->cbdata);
    } else {
        addition->cbfunc(PMIX_SUCCESS, (size_t)id, addition->cbdata);
    }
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

    struct handler_addition addition = {handler, cbfunc, cbdata};
    if (cbfunc)
        status = progress_defer(add_and_tell, &addition, sizeof addition);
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

static void take_away_and_tell(void *argument)
{
    struct handler_removal *removal = argument;

    removal->cbfunc(take_away(&removal->id), removal->cbdata);
}

pmix_status_t PMIx_Deregister_event_handler(size_t evhdlr_ref, pmix_op_cbfunc_t cbfunc,
                                            void *cbdata)
{
    struct handler_removal removal = {evhdlr_ref, cbfunc, cbdata};

    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!cbfunc)
        return progress_call(take_away, &evhdlr_ref);
    return progress_defer(take_away_and_tell, &removal, sizeof removal);
}

static pmix_status_t notify_self(struct event *event, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status = PMIX_SUCCESS;

    event->flags |= EVENT_FROM_NODE;
    if (self.role == ROLE_HOST)
        event->flags |= EVENT_FROM_HOST;
    if (event->range == PMIX_RANGE_PROC_LOCAL || event_reaches(event, &self.proc, false))
        status = listen_raise(event);
    if (status != PMIX_SUCCESS)
        return status;
    return progress_defer_op(PMIX_SUCCESS, cbfunc, cbdata);
}

/* The callback only says that the event is on its way, so a rank need not wait for the server. */
static pmix_status_t send_and_forget(struct link_request *request, pmix_op_cbfunc_t cbfunc,
                                     void *cbdata)
{
    struct link *link = self_link();
    pmix_status_t status = link_tell(link, request);

    link_unref(link);
    if (status != PMIX_SUCCESS)
        return status;
    return progress_defer_op(PMIX_SUCCESS, cbfunc, cbdata);
}

static pmix_status_t notify_others(struct link_request *request, pmix_op_cbfunc_t cbfunc,
                                   void *cbdata)
{
    if (!cbfunc)
        return client_wait_op(request);
    if (self.role == ROLE_CLIENT && request->args.event.range != PMIX_RANGE_RM)
        return send_and_forget(request, cbfunc, cbdata);
    return client_send_op(request, cbfunc, cbdata);
}

/* A server of ours sends it back if this process is in range, so all of them see one order. */
pmix_status_t PMIx_Notify_event(pmix_status_t status, const pmix_proc_t *source,
                                pmix_data_range_t range, const pmix_info_t info[], size_t ninfo,
                                pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = {.command = CMD_EVENT_NOTIFY};
    struct event *event = &request.args.event;

    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!source)
        source = &self.proc;
    *event = (struct event){status, *source, range, .infos = {info, ninfo}};
    if (event_check(event) != PMIX_SUCCESS)
        return PMIX_ERR_BAD_PARAM;
    event->flags = event_flags(event);

    bool is_alone = self_link_lacks(LINK_EVENTS) && self_link_lacks(LINK_REMOTE);
    if (range == PMIX_RANGE_PROC_LOCAL || is_alone)
        return notify_self(event, cbfunc, cbdata);

    pmix_status_t sent = notify_others(&request, cbfunc, cbdata);
    if (sent == PMIX_SUCCESS && self_link_can(LINK_NO_ECHO))
        notify_self(event, NULL, NULL); /* the callback is due, so the call must not fail now */
    return sent;
}

static bool names_a_model(struct infos directives)
{
    return infos_find(directives, PMIX_PROGRAMMING_MODEL) ||
           infos_find(directives, PMIX_MODEL_LIBRARY_NAME) ||
           infos_find(directives, PMIX_MODEL_LIBRARY_VERSION) ||
           infos_find(directives, PMIX_THREADING_MODEL);
}

void declare_model(struct infos directives)
{
    if (!names_a_model(directives))
        return;

    struct event event = {
        .code = PMIX_MODEL_DECLARED,
        .source = self.proc,
        .range = PMIX_RANGE_PROC_LOCAL,
        .flags = EVENT_FROM_NODE | EVENT_NON_DEFAULT, /* Open MPI's default handler would abort */
        .infos = directives,
    };
    listen_raise(&event);
}
