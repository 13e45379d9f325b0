/* The link to a launcher that speaks only PMI-1: its queue of calls, and what it refuses. */
#include "link/pmi/state.h"

#include "base/diag.h"
#include "link/pmi/names.h"
#include "link/pmi/values.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static pmix_status_t finalize(struct pmi_link *pmi, struct pmi_link_call *call,
                              const struct pmi_line *reply)
{
    if (reply)
        return PMIX_SUCCESS;
    return pmi_link_ask(pmi, call, buf_printf(call->output, "cmd=finalize"), "finalize_ack");
}

static pmi_step_fn *const steps[CMD_COUNT] = {
    [CMD_FINALIZE] = finalize,      [CMD_COMMIT] = pmi_link_commit,
    [CMD_GET] = pmi_link_get,       [CMD_FENCE] = pmi_link_fence,
    [CMD_JOBS] = pmi_link_jobs,     [CMD_PUBLISH] = pmi_link_publish,
    [CMD_LOOKUP] = pmi_link_lookup, [CMD_UNPUBLISH] = pmi_link_unpublish,
};

static struct pmi_link *pmi_of(struct link *link)
{
    return CONTAINER_OF(link, struct pmi_link, link);
}

static bool is_whole_job(const struct pmi_link *pmi, struct procs procs)
{
    bool *named = NULL;
    size_t count = 0;

    for (size_t i = 0; i < procs.count; i++) {
        if (strncmp(procs.items[i].nspace, pmi->name.nspace, PMIX_MAX_NSLEN) != 0)
            return false;
    }
    for (size_t i = 0; i < procs.count; i++) {
        if (procs.items[i].rank == PMIX_RANK_WILDCARD)
            return true;
    }
    if (procs.count >= pmi->size)
        named = calloc(pmi->size, sizeof *named);
    for (size_t i = 0; named && i < procs.count; i++) {
        pmix_rank_t rank = procs.items[i].rank;

        if (rank < pmi->size && !named[rank]) {
            named[rank] = true;
            count++;
        }
    }
    free(named);
    return procs.count == 0 || count == pmi->size;
}

/* There is no host to leave a required directive to. */
static bool requires_the_impossible(struct infos directives)
{
    for (size_t i = 0; i < directives.count; i++) {
        const pmix_info_t *info = &directives.items[i];

        if (info->flags & PMIX_INFO_REQD && PMIx_Check_reserved_key(info->key) &&
            !PMIx_Check_key(info->key, PMIX_COLLECT_DATA) &&
            !PMIx_Check_key(info->key, PMIX_TIMEOUT))
            return true;
    }
    return false;
}

static pmix_status_t pmi_check(struct link *link, const struct link_request *request)
{
    enum command command = request->command;
    const struct infos *directives = args_directives(command, &request->args);
    bool possible = steps[command] != NULL;

    if (command == CMD_ABORT)
        possible = is_whole_job(pmi_of(link), request->args.abort.procs);
    if (command == CMD_FENCE)
        possible = is_whole_job(pmi_of(link), request->args.collective.procs);
    if (!possible || (directives && requires_the_impossible(*directives)))
        return PMIX_ERR_NOT_SUPPORTED;
    return PMIX_SUCCESS;
}

pmix_status_t pmi_link_ask(struct pmi_link *pmi, struct pmi_link_call *call, bool written,
                           const char *reply_command)
{
    struct buf *output = call->output;

    if (written && buf_append(output, "\n", 1)) {
        pmi->awaited = reply_command;
        return PMI_ASKED;
    }
    while (output->size > 0 && output->bytes[output->size - 1] != '\n')
        output->size--;
    return PMIX_ERR_NOMEM;
}

static void call_free(struct pmi_link_call *call)
{
    link_reply_free(&call->reply);
    buf_free(&call->bytes);
    free(call);
}

static void call_answer(struct pmi_link *pmi, struct pmi_link_call *call)
{
    link_answer(&pmi->link, call->id, &call->reply);
    call->reply = (struct link_reply){0};
    call_free(call);
}

static bool is_abandoned_fence(const struct pmi_link_call *call)
{
    return call->reply.command == CMD_FENCE && call->deadline && now_ms() >= call->deadline;
}

/* The reply that is due, which may come behind that of an abandoned barrier. */
static pmix_status_t take_reply(struct pmi_link *pmi, struct pmi_line *line)
{
    pmix_status_t status = pmi_line_take(&pmi->input, line);

    if (status == PMIX_SUCCESS && pmi->in_barrier && pmi_line_is(line, "barrier_out")) {
        if (!pmi_line_succeeded(line))
            return PMIX_ERR_COMM_FAILURE;
        pmi->in_barrier = false;
        pmi->unclaimed++;
        status = pmi_line_take(&pmi->input, line);
    }
    if (status == PMIX_SUCCESS && !pmi_line_is(line, pmi->awaited))
        return PMIX_ERR_UNPACK_FAILURE;
    return status;
}

/* Takes steps for as long as there are replies for them. Calls that end go to `ended`. */
static pmix_status_t advance_locked(struct pmi_link *pmi, struct buf *output, struct list *ended)
{
    for (struct pmi_link_call *call;
         (call = LIST_FIRST_ITEM(&pmi->calls, struct pmi_link_call, node));) {
        struct pmi_line line;
        const struct pmi_line *reply = NULL;

        if (pmi->awaited && is_abandoned_fence(call)) {
            pmi->awaited = NULL;
            pmi->in_barrier = true;
        }
        if (pmi->awaited) {
            pmix_status_t status = take_reply(pmi, &line);

            if (status == PMIX_ERR_WOULD_BLOCK)
                return PMIX_SUCCESS;
            if (status != PMIX_SUCCESS)
                return status;
            pmi->awaited = NULL;
            reply = &line;
        }
        call->output = output;
        call->reply.status = steps[call->reply.command](pmi, call, reply);
        if (call->reply.status != PMI_ASKED)
            list_append(ended, list_pop(&pmi->calls));
    }
    return pmi->input.size < PMI_LINE_BYTES ? PMIX_SUCCESS : PMIX_ERR_UNPACK_FAILURE;
}

/* Lets go of the lock. False if the connection is of no more use. */
static bool advance_and_unlock(struct pmi_link *pmi)
{
    struct buf output = {0};
    struct list ended = {0};
    pmix_status_t status = advance_locked(pmi, &output, &ended);

    if (status != PMIX_SUCCESS) {
        if (!pmi->broken)
            diag("the launcher has sent what is no PMI-1 reply to our request");
        pmi->broken = true;
    }
    pthread_mutex_unlock(&pmi->lock);

    if (status == PMIX_SUCCESS && output.size > 0)
        status = link_write(&pmi->link, output.bytes, output.size, 0);
    buf_free(&output);
    for (struct pmi_link_call *call; (call = LIST_POP_ITEM(&ended, struct pmi_link_call, node));)
        call_answer(pmi, call);
    return status == PMIX_SUCCESS;
}

/* It overtakes the queue, and has no reply: the launcher ends this process. */
static pmix_status_t send_abort(struct link *link, const struct link_outgoing *outgoing)
{
    const struct abort_args *args = &outgoing->request->args.abort;
    char line[sizeof "cmd=abort exitcode=-2147483648\n"];
    int length = snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", args->status);

    if (args->message && *args->message)
        diag("rank %u aborts: %s", pmi_of(link)->name.rank, args->message);
    return link_write(link, line, (size_t)length, outgoing->deadline);
}

static pmix_status_t pmi_send(struct link *link, struct link_outgoing *outgoing)
{
    struct pmi_link *pmi = pmi_of(link);
    enum command command = outgoing->request->command;

    if (command == CMD_ABORT)
        return send_abort(link, outgoing);

    struct pmi_link_call *call = calloc(1, sizeof *call);
    if (!call)
        return PMIX_ERR_NOMEM;
    call->id = outgoing->id;
    call->deadline = outgoing->deadline;
    call->reply.command = command;
    call->args = outgoing->request->args;
    args_keep(command, &call->args, &call->reply.arena);

    pmix_status_t status = call->reply.arena.error;
    if (status != PMIX_SUCCESS) {
        call_free(call);
        return status;
    }
    pthread_mutex_lock(&pmi->lock);
    if (pmi_link_can_answer(pmi, call)) {
        call->reply.status = steps[command](pmi, call, NULL);
        pthread_mutex_unlock(&pmi->lock);
        call_answer(pmi, call);
        return PMIX_SUCCESS;
    }
    list_append(&pmi->calls, &call->node);
    if (!advance_and_unlock(pmi))
        shutdown(link->fd, SHUT_RDWR); /* whoever reads finds the end, which fails every call */
    return PMIX_SUCCESS;
}

static bool pmi_read(struct link *link)
{
    struct pmi_link *pmi = pmi_of(link);

    pthread_mutex_lock(&pmi->lock);
    pmix_status_t status = link_receive(link, &pmi->input);
    return advance_and_unlock(pmi) && (status == PMIX_SUCCESS || status == PMIX_ERR_WOULD_BLOCK);
}

static void pmi_free(struct link *link)
{
    struct pmi_link *pmi = pmi_of(link);

    for (struct pmi_link_call *call;
         (call = LIST_POP_ITEM(&pmi->calls, struct pmi_link_call, node));)
        call_free(call);
    pmi_link_forget_values(pmi);
    PMIx_Argv_free(pmi->published);
    segment_unref(pmi->data);
    buf_free(&pmi->input);
    pthread_mutex_destroy(&pmi->lock);
}

struct pmi_link *pmi_link_create(int fd)
{
    static const struct link_ops ops = {
        .size = sizeof(struct pmi_link),
        .abilities = LINK_REMOTE | LINK_FETCHES | LINK_PIECEMEAL | LINK_TRACED | LINK_UNTIMED,
        .check = pmi_check,
        .send = pmi_send,
        .read = pmi_read,
        .free = pmi_free,
    };
    struct link *link = link_create(&ops, fd);

    if (!link)
        return NULL;
    pthread_mutex_init(&pmi_of(link)->lock, NULL);
    return pmi_of(link);
}
