/* Starting and answering calls. Whoever takes a call out of the link's map answers it, so that
 * happens once, be it by a reply, a deadline or the server's loss. */
#include "link/call.h"

#include "link/reader.h"
#include "wire/trace.h"

#include <assert.h>
#include <stdlib.h>

struct nonblocking_call {
    struct link_call call;
    struct link_reply reply;
};

static void complete(struct task *task)
{
    struct nonblocking_call *done = CONTAINER_OF(task, struct nonblocking_call, call.task);
    const struct completion *completion = &done->call.completion;

    link_reply_tell_reason(&done->reply);
    if (completion->finish)
        completion->finish(completion, &done->reply);
    link_reply_free(&done->reply);
    free(done);
}

static void wake_caller_locked(struct link_call *call)
{
    assert(!call->answered);

    call->answered = true;
    if (call->blocking)
        sem_post(&call->woken);
    else
        progress_post(&call->task, complete);
}

static void fail_locked(struct link_call *call, pmix_status_t status)
{
    call->reply->status = status;
    wake_caller_locked(call);
}

void link_answer(struct link *link, uint64_t id, struct link_reply *reply)
{
    if (link_can(link, LINK_TRACED)) {
        struct trace_head head = {reply->command, id, reply->status, reply->reason};

        trace_typed(FROM_SERVER, &link->server, &head, &reply->results);
    }
    if (id == QUIET_ID)
        link_reply_tell_reason(reply);

    pthread_mutex_lock(&link->lock);
    struct link_call *call = map_remove(&link->calls, &id, sizeof id);
    /* Results of another command would be read as the wrong member of their union. */
    bool is_taken = call && call->command == reply->command;
    if (is_taken) {
        *call->reply = *reply;
        wake_caller_locked(call);
    } else if (call && reply->status != PMIX_SUCCESS) {
        fail_locked(call, reply->status);
    } else if (call) {
        fail_locked(call, PMIX_ERR_UNPACK_FAILURE);
    }
    pthread_mutex_unlock(&link->lock);

    if (!is_taken)
        link_reply_free(reply);
}

void calls_fail_all_locked(struct link *link)
{
    size_t cursor = 0;

    for (struct link_call *call; (call = map_next(&link->calls, &cursor));)
        fail_locked(call, PMIX_ERR_LOST_CONNECTION);
    map_free(&link->calls, NULL);
}

static bool is_collective(enum command command)
{
    switch (command) {
    case CMD_FENCE:
    case CMD_CONNECT:
    case CMD_DISCONNECT:
    case CMD_GROUP_CONSTRUCT:
    case CMD_GROUP_DESTRUCT:
        return true;
    default:
        return false;
    }
}

void call_give_up_locked(struct link *link, const struct link_call *call)
{
    struct link_request request = {.command = CMD_GIVE_UP, .args.give_up = {call->id}};

    if (!link->ops->give_up || !is_collective(call->command) || !link_is_up_locked(link))
        return;
    /* No call has this id, so the reply is dropped, and with it an older server's refusal. */
    link->ops->give_up(link, &(struct link_outgoing){.request = &request, .id = ++link->last_id});
}

bool calls_expire_locked(struct link *link)
{
    uint64_t now = now_ms();
    struct list late = {0};
    bool others_are_timed = false;
    size_t cursor = 0;

    for (struct link_call *call; (call = map_next(&link->calls, &cursor));) {
        if (call->blocking || !call->deadline)
            continue;
        if (call->deadline <= now)
            list_append(&late, &call->task.node);
        else
            others_are_timed = true;
    }
    for (struct link_call *call; (call = LIST_POP_ITEM(&late, struct link_call, task.node));) {
        map_remove(&link->calls, &call->id, sizeof call->id);
        call_give_up_locked(link, call);
        fail_locked(call, PMIX_ERR_TIMEOUT);
    }
    return others_are_timed;
}

static pmix_status_t check(struct link *link, const struct link_request *request)
{
    pmix_status_t status = link_request_check(request);

    if (status != PMIX_SUCCESS)
        return status;
    if (!link)
        return PMIX_ERR_UNREACH;
    if (link->ops->check)
        return link->ops->check(link, request);
    return PMIX_SUCCESS;
}

/* A completion needs the thread, and so does the reading of its reply. */
static pmix_status_t involve_thread_locked(struct link *link)
{
    if (link->ops->read)
        return reader_watch_locked(link);
    return progress_start();
}

static pmix_status_t enter_locked(struct link *link, struct link_call *call)
{
    if (!link_is_up_locked(link))
        return PMIX_ERR_LOST_CONNECTION;
    if (!call->blocking) {
        pmix_status_t status = involve_thread_locked(link);
        if (status != PMIX_SUCCESS)
            return status;
    }
    call->id = ++link->last_id;
    if (!map_put(&link->calls, &call->id, sizeof call->id, call))
        return PMIX_ERR_NOMEM;
    if (call->deadline && !call->blocking)
        reader_nudge_locked(link); /* which starts the sweep */
    return PMIX_SUCCESS;
}

static pmix_status_t send_out(struct link *link, struct link_outgoing *outgoing)
{
    if (link_can(link, LINK_TRACED)) {
        struct trace_head head = {.command = outgoing->request->command, .id = outgoing->id};

        trace_typed(TO_SERVER, &link->server, &head, &outgoing->request->args);
    }
    return link->ops->send(link, outgoing);
}

pmix_status_t call_start(struct link *link, struct link_call *call, struct link_outgoing *outgoing)
{
    pmix_status_t status = check(link, outgoing->request);

    if (status != PMIX_SUCCESS)
        return status;
    call->command = outgoing->request->command;
    call->deadline = link_request_deadline(outgoing->request, !link_can(link, LINK_UNTIMED));
    outgoing->deadline = call->deadline;
    outgoing->blocking = call->blocking;

    pthread_mutex_lock(&link->lock);
    status = enter_locked(link, call);
    outgoing->id = call->id;
    pthread_mutex_unlock(&link->lock);
    if (status != PMIX_SUCCESS)
        return status;

    status = send_out(link, outgoing);
    if (status == PMIX_SUCCESS)
        return status;

    pthread_mutex_lock(&link->lock);
    if (!map_remove(&link->calls, &outgoing->id, sizeof outgoing->id))
        status = PMIX_SUCCESS; /* it has been answered meanwhile, as by the link's breaking */
    else if (status == PMIX_ERR_TIMEOUT)
        call_give_up_locked(link, call); /* its frame is still queued */
    pthread_mutex_unlock(&link->lock);
    return status;
}

pmix_status_t link_send(struct link *link, struct link_request *request,
                        struct completion completion)
{
    struct nonblocking_call *pending = calloc(1, sizeof *pending);
    pmix_status_t status = PMIX_ERR_NOMEM;

    if (pending) {
        struct section section = section_begin();

        pending->call.reply = &pending->reply;
        pending->call.completion = completion;
        status = call_start(link, &pending->call, &(struct link_outgoing){.request = request});
        section_end(section);
    }
    if (status != PMIX_SUCCESS)
        free(pending);
    link_request_free(request);
    return status;
}

pmix_status_t link_tell(struct link *link, struct link_request *request)
{
    if (!link_can(link, LINK_QUIET) || link_lost(link))
        return link_send(link, request, (struct completion){0});

    struct section section = section_begin();
    pmix_status_t status = check(link, request);
    if (status == PMIX_SUCCESS)
        status = link_watch(link);
    if (status == PMIX_SUCCESS)
        status = send_out(link, &(struct link_outgoing){.request = request, .id = QUIET_ID});
    section_end(section);
    link_request_free(request);
    return status;
}
