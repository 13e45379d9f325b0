/* Pulling other processes' output. The pulls belong to the progress thread. */
#include "client/api/iof_pull.h"

#include "client/api/iof_sink.h"
#include "client/core/call.h"
#include "progress/progress.h"
#include "types/support.h"

#include <pmix_tool.h>
#include <stdlib.h>

/* A call of PMIx_IOF_deregister. */
struct pull_withdrawal {
    size_t id;
    bool in_callback; /* the sink may be on the stack, so it is closed in a task */
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
};

struct own_pull {
    struct list node;
    size_t id;
    struct link *link;
    struct sink *sink;
    struct task closing; /* its own, so that deregistering needs no memory */
    struct pull_withdrawal withdrawal;
};

static struct list pulls;
static atomic_size_t next_id;
static atomic_bool local_by_default;

static void pull_free(struct own_pull *pull)
{
    list_remove(&pull->node);
    sink_close(pull->sink);
    link_unref(pull->link);
    free(pull);
}

static void forget_pulls(void)
{
    for (struct own_pull *pull; (pull = LIST_POP_ITEM(&pulls, struct own_pull, node));)
        pull_free(pull);
    next_id = 0;
}

void iof_set_defaults(struct infos directives)
{
    local_by_default = infos_flag(directives, PMIX_IOF_LOCAL_OUTPUT);
}

static struct own_pull *pull_find(size_t id)
{
    struct list_walk walk = LIST_WALK(&pulls, struct own_pull, node);

    for (struct own_pull *pull; (pull = list_walk_next(&walk));) {
        if (pull->id == id)
            return pull;
    }
    return NULL;
}

static void on_output(struct link *link, const struct link_reply *push)
{
    static const pmix_info_t end = {PMIX_IOF_COMPLETE, .value = {PMIX_BOOL, .data.flag = true}};
    const struct output_push *output = &push->results.output;
    const struct own_pull *pull = pull_find(output->id);
    struct infos infos = output->infos;

    if (!pull || pull->link != link)
        return;
    if (output->complete && infos.count == 0)
        infos = (struct infos){&end, 1};
    sink_write(pull->sink, &output->source, output->channel, output->bytes.items,
               output->bytes.count, infos);
}

static pmix_status_t enlist(void *argument)
{
    static struct cleanup cleanup = {.on_thread = forget_pulls};
    struct own_pull *pull = argument;

    self_add_cleanup(&cleanup);
    link_on_push(CMD_IOF_OUTPUT, on_output);
    list_append(&pulls, &pull->node);
    return PMIX_SUCCESS;
}

static pmix_status_t discard(void *id)
{
    struct own_pull *pull = pull_find(*(size_t *)id);

    if (pull)
        pull_free(pull);
    return PMIX_SUCCESS;
}

static void finish_pull(const struct completion *completion, const struct link_reply *reply)
{
    size_t id = completion->number;

    if (reply->status != PMIX_SUCCESS) {
        discard(&id);
        id = SIZE_MAX;
    }
    completion->callback.registered(reply->status, id, completion->data);
}

static bool goes_to_own_streams(struct infos directives)
{
    if (infos_find(directives, PMIX_IOF_LOCAL_OUTPUT))
        return infos_flag(directives, PMIX_IOF_LOCAL_OUTPUT);
    return self.is_tool && local_by_default;
}

/* The pull is ready before the server hears of it, since output may follow the reply at once. */
static pmix_status_t prepare_pull(size_t id, struct link *link, pmix_iof_cbfunc_t handler,
                                  struct infos directives)
{
    struct own_pull *pull = calloc(1, sizeof *pull);

    if (!pull)
        return PMIX_ERR_NOMEM;
    pull->id = id;
    pull->link = link_ref(link);

    bool local = goes_to_own_streams(directives);
    pmix_status_t status = sink_create(id, handler, local, directives, &pull->sink);
    if (status == PMIX_SUCCESS && link)
        status = link_watch(link);
    if (status == PMIX_SUCCESS)
        status = progress_call(enlist, pull);
    if (status != PMIX_SUCCESS)
        pull_free(pull);
    return status;
}

static pmix_status_t check_call(const char *function, struct infos directives)
{
    if (!self_ready())
        return PMIX_ERR_INIT;
    return support_check(function, directives);
}

pmix_status_t PMIx_IOF_pull(const pmix_proc_t procs[], size_t nprocs,
                            const pmix_info_t directives[], size_t ndirs,
                            pmix_iof_channel_t channels, pmix_iof_cbfunc_t handler,
                            pmix_hdlr_reg_cbfunc_t cbfunc, void *cbdata)
{
    struct infos infos = {directives, ndirs};
    pmix_status_t status = check_call("PMIx_IOF_pull", infos);

    if (status != PMIX_SUCCESS)
        return status;
    channels &= (pmix_iof_channel_t)~PMIX_FWD_STDIN_CHANNEL;
    if (!channels)
        return PMIX_ERR_BAD_PARAM;

    size_t id = next_id++ % INT32_MAX; /* a blocking call returns it as a status */
    struct link *link = self_link();
    struct link_request request = {.command = CMD_IOF_PULL};
    request.args.pull = (struct pull_args){id, {procs, nprocs}, channels, infos};
    request.error = prepare_pull(id, link, handler, infos);
    if (cbfunc) {
        struct completion completion = {finish_pull, .callback.registered = cbfunc, .data = cbdata,
                                        .number = id};

        status = link_send(link, &request, completion);
    } else {
        struct link_reply reply;

        status = link_wait(link, &request, &reply);
        link_reply_free(&reply);
    }
    link_unref(link);

    if (status != PMIX_SUCCESS) {
        progress_call(discard, &id);
        return status;
    }
    if (cbfunc)
        return PMIX_SUCCESS;
    return (pmix_status_t)id;
}

static void close_pull(struct task *task)
{
    struct own_pull *pull = CONTAINER_OF(task, struct own_pull, closing);
    struct pull_withdrawal call = pull->withdrawal;

    pull_free(pull);
    if (call.cbfunc)
        call.cbfunc(PMIX_SUCCESS, call.cbdata);
}

/* Nobody waits for the server: whatever it still sends is dropped. */
static pmix_status_t withdraw(void *argument)
{
    const struct pull_withdrawal *call = argument;
    struct link_request request = {.command = CMD_IOF_DEREGISTER, .args.pull.id = call->id};
    struct own_pull *pull = pull_find(call->id);

    if (!pull)
        return PMIX_ERR_BAD_PARAM;
    list_remove(&pull->node);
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
    struct pull_withdrawal call = {id, progress_is_current(), cbfunc, cbdata};
    pmix_status_t status = check_call("PMIx_IOF_deregister", (struct infos){directives, ndirs});

    if (status != PMIX_SUCCESS)
        return status;
    return progress_call(withdraw, &call);
}
