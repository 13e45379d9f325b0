/* Pulling other processes' output, and pushing to their input. The pulls and the collection of
 * standard input belong to the progress thread. */
#include "client/api/iof.h"

#include "client/api/iof_sink.h"
#include "client/core/call.h"
#include "event/listen.h"
#include "progress/progress.h"
#include "types/support.h"

#include <errno.h>
#include <pmix_tool.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    INPUT_BYTES = 16 << 10,
    INPUT_POLL_MS = 20
};

struct withdrawal {
    size_t id;
    bool in_callback; /* the sink may be on the stack, so it is closed in a task */
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
};

struct pull {
    struct list node;
    size_t id;
    struct link *link;
    struct sink *sink;
    struct task closing;
    struct withdrawal withdrawal;
};

static struct list pulls;
static atomic_size_t next_id;
static atomic_bool local_by_default;

static struct {
    struct link *link; /* NULL unless it is being collected */
    struct writer targets;
    struct timer timer;
    size_t round; /* tells a late reply to an earlier collection */
} input;

static void pull_free(struct pull *pull)
{
    list_remove(&pull->node);
    sink_close(pull->sink);
    link_unref(pull->link);
    free(pull);
}

static void stop_collecting(void)
{
    timer_stop(&input.timer);
    link_unref(input.link);
    buf_free(&input.targets.buf);
    input.link = NULL;
    input.targets = (struct writer){0};
    input.round++;
}

static void forget_everything(void)
{
    for (struct list *node; (node = list_pop(&pulls));)
        pull_free(CONTAINER_OF(node, struct pull, node));
    stop_collecting();
    next_id = 0;
}

static struct cleanup cleanup = {.on_thread = forget_everything};

void iof_set_defaults(struct infos directives)
{
    local_by_default = infos_flag(directives, PMIX_IOF_LOCAL_OUTPUT);
}

static struct pull *pull_find(size_t id)
{
    for (struct list *node = list_first(&pulls); node; node = list_next(&pulls, node)) {
        if (CONTAINER_OF(node, struct pull, node)->id == id)
            return CONTAINER_OF(node, struct pull, node);
    }
    return NULL;
}

static void on_output(struct link *link, struct msg *push)
{
    static const pmix_info_t end = {PMIX_IOF_COMPLETE, .value = {PMIX_BOOL, .data.flag = true}};
    struct reader in = msg_reader(push);
    const struct pull *pull = pull_find(get_uint(&in));
    pmix_proc_t source = {0};
    size_t size, count = 0;

    get_item(&in, PMIX_PROC, &source);

    pmix_iof_channel_t channel = (pmix_iof_channel_t)get_bounded(&in, UINT16_MAX);
    const char *bytes = get_bytes(&in, &size);
    bool complete = get_bool(&in);
    pmix_info_t *infos = reader_more(&in) ? get_items(&in, PMIX_INFO, &count) : NULL;
    if (pull && pull->link == link && in.error == PMIX_SUCCESS)
        sink_write(pull->sink, &source, channel, bytes, size,
                   complete && !count ? (struct infos){&end, 1} : (struct infos){infos, count});
    items_free(PMIX_INFO, infos, count);
}

static pmix_status_t enlist(void *argument)
{
    struct pull *pull = argument;

    self_add_cleanup(&cleanup);
    link_on_push(CMD_IOF_OUTPUT, on_output);
    list_append(&pulls, &pull->node);
    return PMIX_SUCCESS;
}

static pmix_status_t discard(void *id)
{
    struct pull *pull = pull_find(*(size_t *)id);

    if (pull)
        pull_free(pull);
    return PMIX_SUCCESS;
}

static void finish_pull(const struct completion *completion, struct msg *reply)
{
    size_t id = completion->number;

    if (reply->status != PMIX_SUCCESS)
        discard(&id);
    completion->callback.registered(reply->status, reply->status == PMIX_SUCCESS ? id : SIZE_MAX,
                                    completion->data);
}

/* The pull is ready before the server hears of it, since output may follow the reply at once. */
static pmix_status_t prepare_pull(size_t id, struct link *link, pmix_iof_cbfunc_t handler,
                                  struct infos directives)
{
    bool local = infos_find(directives, PMIX_IOF_LOCAL_OUTPUT)
                     ? infos_flag(directives, PMIX_IOF_LOCAL_OUTPUT)
                     : self.is_tool && local_by_default;
    struct pull *pull = calloc(1, sizeof *pull);

    if (!pull)
        return PMIX_ERR_NOMEM;
    pull->id = id;
    pull->link = link_ref(link);

    pmix_status_t status = sink_create(id, handler, local, directives, &pull->sink);
    if (status == PMIX_SUCCESS)
        status = link ? link_watch(link) : PMIX_ERR_UNREACH;
    if (status == PMIX_SUCCESS)
        status = progress_call(enlist, pull);
    if (status != PMIX_SUCCESS)
        pull_free(pull);
    return status;
}

pmix_status_t PMIx_IOF_pull(const pmix_proc_t procs[], size_t nprocs,
                            const pmix_info_t directives[], size_t ndirs,
                            pmix_iof_channel_t channels, pmix_iof_cbfunc_t handler,
                            pmix_hdlr_reg_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {directives, ndirs};
    pmix_status_t status = self_ready() ? support_check("PMIx_IOF_pull", infos) : PMIX_ERR_INIT;

    if (status != PMIX_SUCCESS)
        return status;
    if (!(channels & ~PMIX_FWD_STDIN_CHANNEL))
        return PMIX_ERR_BAD_PARAM;

    size_t id = next_id++ % INT32_MAX;
    struct link *link = self_link();
    struct msg request = {.command = CMD_IOF_PULL};
    struct msg reply = {0};
    put_uint(&request.out, id);
    put_items(&request.out, PMIX_PROC, procs, nprocs);
    put_uint(&request.out, channels & ~PMIX_FWD_STDIN_CHANNEL);
    msg_put_directives(&request, directives, ndirs);
    writer_fail(&request.out, prepare_pull(id, link, handler, infos));
    status = cbfunc ? link_send(link, &request,
                                (struct completion){finish_pull, .callback.registered = cbfunc,
                                                    .data = cbdata, .number = id})
                    : link_wait(link, &request, &reply);
    msg_free(&reply);
    link_unref(link);
    if (status != PMIX_SUCCESS)
        progress_call(discard, &id);
    return status != PMIX_SUCCESS || cbfunc ? status : (pmix_status_t)id;
}

static void close_pull(struct task *task)
{
    struct pull *pull = CONTAINER_OF(task, struct pull, closing);
    struct withdrawal call = pull->withdrawal;

    pull_free(pull);
    if (call.cbfunc)
        call.cbfunc(PMIX_SUCCESS, call.cbdata);
}

/* Nobody waits for the server: whatever it still sends is dropped. */
static pmix_status_t withdraw(void *argument)
{
    const struct withdrawal *call = argument;
    struct pull *pull = pull_find(call->id);
    struct msg request = {.command = CMD_IOF_DEREGISTER};

    if (!pull)
        return PMIX_ERR_BAD_PARAM;
    list_remove(&pull->node);
    put_uint(&request.out, pull->id);
    link_send(pull->link, &request, (struct completion){0});
    pull->withdrawal = *call;
    if (call->cbfunc || call->in_callback)
        return progress_post(&pull->closing, close_pull);
    pull_free(pull);
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_IOF_deregister(size_t id, const pmix_info_t directives[], size_t ndirs,
                                  pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status =
        self_ready() ? support_check("PMIx_IOF_deregister", (struct infos){directives, ndirs})
                     : PMIX_ERR_INIT;
    struct withdrawal call = {id, progress_is_current(), cbfunc, cbdata};

    return status == PMIX_SUCCESS ? progress_call(withdraw, &call) : status;
}

static void end_input(pmix_status_t code)
{
    stop_collecting();
    listen_raise(&(struct event){code, self.proc, PMIX_RANGE_PROC_LOCAL,
                                 .flags = EVENT_FROM_NODE | EVENT_NON_DEFAULT});
}

static void collect(struct timer *timer);

static void on_pushed(const struct completion *completion, struct msg *reply)
{
    if (completion->number != input.round)
        return;
    if (reply->status != PMIX_SUCCESS || !completion->context)
        end_input(reply->status == PMIX_SUCCESS ? PMIX_ERR_IOF_COMPLETE : PMIX_ERR_IOF_FAILURE);
    else
        collect(&input.timer);
}

/* Standard input may be a file, or a terminal that others share, so it is neither given to the loop
 * nor made non-blocking. One piece is under way at a time. */
static void collect(struct timer *timer)
{
    static const pmix_info_t end = {PMIX_IOF_COMPLETE, .value = {PMIX_BOOL, .data.flag = true}};
    struct msg request = {.command = CMD_IOF_PUSH};
    char bytes[INPUT_BYTES];
    bool ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 1;
    ssize_t size = ready ? read(STDIN_FILENO, bytes, sizeof bytes) : 0;

    /* A terminal gives EIO while this process is in the background. */
    if (!ready || (size < 0 && (errno == EAGAIN || (errno == EIO && isatty(STDIN_FILENO))))) {
        if (timer_start(timer, INPUT_POLL_MS, collect) != PMIX_SUCCESS)
            end_input(PMIX_ERR_IOF_FAILURE);
        return;
    }
    put_raw(&request.out, input.targets.buf.bytes, input.targets.buf.size);
    put_bytes(&request.out, bytes, size > 0 ? (size_t)size : 0);
    put_items(&request.out, PMIX_INFO, &end, size <= 0);
    if (link_send(input.link, &request,
                  (struct completion){on_pushed, .context = size > 0 ? &input : NULL,
                                      .number = input.round}) != PMIX_SUCCESS)
        end_input(PMIX_ERR_IOF_FAILURE);
}

/* Consumes the encoded targets. */
static pmix_status_t start_collecting(void *targets)
{
    stop_collecting();
    self_add_cleanup(&cleanup);
    input.targets = *(struct writer *)targets;
    *(struct writer *)targets = (struct writer){0};
    input.link = self_link();

    pmix_status_t status = input.link ? input.targets.error : PMIX_ERR_UNREACH;
    if (status == PMIX_SUCCESS)
        status = timer_start(&input.timer, 0, collect);
    if (status != PMIX_SUCCESS)
        stop_collecting();
    return status;
}

/* If the caller names no targets, those of the collection take their place. */
static pmix_status_t finish_collecting(void *request)
{
    struct writer *out = &((struct msg *)request)->out;

    if (out->buf.size == 0)
        put_raw(out, input.targets.buf.bytes, input.targets.buf.size);
    stop_collecting();
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_IOF_push(const pmix_proc_t targets[], size_t ntargets,
                            pmix_byte_object_t *payload, const pmix_info_t directives[],
                            size_t ndirs, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {directives, ndirs};
    struct msg request = {.command = CMD_IOF_PUSH};
    pmix_status_t status = self_ready() ? support_check("PMIx_IOF_push", infos) : PMIX_ERR_INIT;

    if (status != PMIX_SUCCESS)
        return status;

    bool complete = infos_flag(infos, PMIX_IOF_COMPLETE);
    bool collects = !complete && infos_flag(infos, PMIX_IOF_PUSH_STDIN);
    size_t size = payload ? payload->size : 0;
    if ((size && (collects || !payload->bytes)) || (!payload && !complete && !collects))
        return PMIX_ERR_BAD_PARAM;
    if (ntargets)
        put_items(&request.out, PMIX_PROC, targets, ntargets);
    if (complete && progress_started())
        progress_call(finish_collecting, &request);
    if (request.out.buf.size == 0)
        writer_fail(&request.out, PMIX_ERR_BAD_PARAM);
    if (collects) {
        status = progress_call(start_collecting, &request.out);
        msg_free(&request);
        return status == PMIX_SUCCESS ? client_defer_op(status, cbfunc, cbdata) : status;
    }
    put_bytes(&request.out, size ? payload->bytes : NULL, size);
    msg_put_directives(&request, directives, ndirs);
    return cbfunc ? client_send_op(&request, cbfunc, cbdata) : client_wait_op(&request);
}
