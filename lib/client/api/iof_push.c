/* Pushing to other processes' input: the caller's bytes, or this process's own standard input,
 * which the progress thread then collects. */
#include "client/core/call.h"
#include "event/listen.h"
#include "progress/defer.h"
#include "progress/progress.h"
#include "types/support.h"

#include <errno.h>
#include <pmix_tool.h>
#include <poll.h>
#include <unistd.h>

enum {
    INPUT_BYTES = 16 << 10,
    INPUT_POLL_MS = 20
};

static struct {
    struct link *link; /* NULL unless it is being collected */
    struct buf targets;
    struct timer timer;
    size_t round; /* tells a late reply to an earlier collection */
} input;

static struct procs procs_in(const struct buf *memory)
{
    return (struct procs){(const void *)memory->bytes, memory->size / sizeof(pmix_proc_t)};
}

static void stop_collecting(void)
{
    timer_stop(&input.timer);
    link_unref(input.link);
    input.link = NULL;
    buf_free(&input.targets);
    input.round++;
}

static void end_input(pmix_status_t code)
{
    stop_collecting();
    listen_raise(&(struct event){code, self.proc, PMIX_RANGE_PROC_LOCAL,
                                 .flags = EVENT_FROM_NODE | EVENT_NON_DEFAULT});
}

static void collect(struct timer *timer);

static void on_piece_pushed(const struct completion *completion, const struct link_reply *reply)
{
    if (completion->number != input.round)
        return;
    if (reply->status == PMIX_SUCCESS)
        collect(&input.timer);
    else
        end_input(PMIX_ERR_IOF_FAILURE);
}

static void on_end_pushed(const struct completion *completion, const struct link_reply *reply)
{
    if (completion->number != input.round)
        return;
    if (reply->status == PMIX_SUCCESS)
        end_input(PMIX_ERR_IOF_COMPLETE);
    else
        end_input(PMIX_ERR_IOF_FAILURE);
}

/* Standard input may be a file, or a terminal that others share, so it is neither given to the loop
 * nor made non-blocking. False if it has nothing for now. A size of 0 is its end. */
static bool read_input(char bytes[INPUT_BYTES], size_t *size)
{
    struct pollfd descriptor = {.fd = STDIN_FILENO, .events = POLLIN};

    *size = 0;
    if (poll(&descriptor, 1, 0) != 1)
        return false;

    ssize_t count = read(STDIN_FILENO, bytes, INPUT_BYTES);
    if (count >= 0) {
        *size = (size_t)count;
        return true;
    }
    if (errno == EAGAIN)
        return false;
    /* A terminal gives EIO while this process is in the background. */
    return errno != EIO || !isatty(STDIN_FILENO);
}

/* One piece is under way at a time. */
static void collect(struct timer *timer)
{
    static const pmix_info_t end = {PMIX_IOF_COMPLETE, .value = {PMIX_BOOL, .data.flag = true}};
    struct link_request request = {.command = CMD_IOF_PUSH};
    struct completion completion = {on_piece_pushed, .number = input.round};
    char bytes[INPUT_BYTES];
    size_t size;

    if (!read_input(bytes, &size)) {
        if (timer_start(timer, INPUT_POLL_MS, collect) != PMIX_SUCCESS)
            end_input(PMIX_ERR_IOF_FAILURE);
        return;
    }
    request.args.input.targets = procs_in(&input.targets);
    request.args.input.bytes = (struct bytes){bytes, size};
    if (size == 0) {
        request.args.input.infos = (struct infos){&end, 1};
        completion.finish = on_end_pushed;
    }
    if (link_send(input.link, &request, completion) != PMIX_SUCCESS)
        end_input(PMIX_ERR_IOF_FAILURE);
}

static pmix_status_t begin_collection(const struct procs *targets)
{
    input.link = self_link();
    if (!link_can(input.link, LINK_SERVICES)) {
        if (link_can(input.link, LINK_REMOTE))
            return PMIX_ERR_NOT_SUPPORTED;
        return PMIX_ERR_UNREACH;
    }
    if (!targets->items || targets->count == 0)
        return PMIX_ERR_BAD_PARAM;
    if (!buf_append(&input.targets, targets->items, targets->count * sizeof(pmix_proc_t)))
        return PMIX_ERR_NOMEM;
    return timer_start(&input.timer, 0, collect);
}

static pmix_status_t start_collecting(void *targets)
{
    static struct cleanup cleanup = {.on_thread = stop_collecting};

    stop_collecting();
    self_add_cleanup(&cleanup);

    pmix_status_t status = begin_collection(targets);
    if (status != PMIX_SUCCESS)
        stop_collecting();
    return status;
}

/* If the request names no targets, it takes over those of the collection. */
static pmix_status_t finish_collecting(void *argument)
{
    struct link_request *request = argument;

    if (request->args.input.targets.count == 0) {
        request->owned = input.targets;
        input.targets = (struct buf){0};
        request->args.input.targets = procs_in(&request->owned);
    }
    stop_collecting();
    return PMIX_SUCCESS;
}

static pmix_status_t push_standard_input(struct procs targets, pmix_op_cbfunc_t cbfunc,
                                         void *cbdata)
{
    pmix_status_t status = progress_call(start_collecting, &targets);

    if (status != PMIX_SUCCESS)
        return status;
    return progress_defer_op(PMIX_SUCCESS, cbfunc, cbdata);
}

pmix_status_t PMIx_IOF_push(const pmix_proc_t targets[], size_t ntargets,
                            pmix_byte_object_t *payload, const pmix_info_t directives[],
                            size_t ndirs, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct link_request request = {.command = CMD_IOF_PUSH};
    struct input_args *args = &request.args.input;

    if (!self_ready())
        return PMIX_ERR_INIT;
    args->targets = (struct procs){targets, ntargets};
    args->infos = (struct infos){directives, ndirs};
    if (payload && payload->size > 0)
        args->bytes = (struct bytes){payload->bytes, payload->size};

    pmix_status_t status = support_check("PMIx_IOF_push", args->infos);
    if (status != PMIX_SUCCESS)
        return status;

    bool is_complete = infos_flag(args->infos, PMIX_IOF_COMPLETE);
    bool collects = !is_complete && infos_flag(args->infos, PMIX_IOF_PUSH_STDIN);
    if (args->bytes.count > 0 && (collects || !args->bytes.items))
        return PMIX_ERR_BAD_PARAM;
    if (collects)
        return push_standard_input(args->targets, cbfunc, cbdata);
    if (!payload && !is_complete)
        return PMIX_ERR_BAD_PARAM;

    if (is_complete && progress_started())
        progress_call(finish_collecting, &request);
    if (args->targets.count == 0)
        request.error = PMIX_ERR_BAD_PARAM;
    if (!cbfunc)
        return client_wait_op(&request);
    return client_send_op(&request, cbfunc, cbdata);
}
