/* A blocking call. Its caller writes the request, and reads its own reply:
 *
 *   sent --> parked --> the token is free  --> polling --> reading --+--> answered
 *          (if asked) ^  the token is taken --> sleeping ------------+
 *                     +------------------- no reply yet -------------+
 *
 * It holds no lock while it is parked, polls or sleeps. So there a signal handler may finalize, and
 * borrows the token if its thread has it. A caller that is cancelled there withdraws its call and
 * releases the token; the request stands, and its reply is dropped. */
#include "base/clock.h"
#include "link/call.h"
#include "link/reader.h"

#include <poll.h>

struct blocked_caller {
    struct link *link;
    struct link_call call;
    struct section section;
    bool has_token;
    bool succeeded_while_parked;
};

static void withdraw_locked(struct blocked_caller *caller)
{
    struct link_call *call = &caller->call;

    if (!call->answered)
        map_remove(&caller->link->calls, &call->id, sizeof call->id);
    list_remove(&call->sleeper);
}

static void on_cancel(void *argument)
{
    struct blocked_caller *caller = argument;

    section_lock(&caller->link->lock);
    withdraw_locked(caller);
    if (caller->has_token)
        reader_release_token_locked(caller->link);
    section_unlock(&caller->link->lock);
    link_reply_free(caller->call.reply);
}

static void park(struct blocked_caller *caller)
{
    caller->succeeded_while_parked = caller->link->ops->park(caller->link);
    pthread_testcancel(); /* a bare futex is no cancellation point */
}

/* Not a blocking read: the kernel wakes that in vain when the server takes our request. */
static void await_bytes(struct blocked_caller *caller)
{
    struct pollfd socket = {.fd = caller->link->fd, .events = POLLIN};

    poll(&socket, 1, time_left_ms(caller->call.deadline));
}

static void await_wake_up(struct blocked_caller *caller)
{
    struct link_call *call = &caller->call;
    int ms = time_left_ms(call->deadline);

    if (caller->link->ops->read)
        semaphore_wait(&call->woken, ms); /* for the holder of the token */
    else
        progress_await(&call->woken, ms);
}

/* The one cancellation point of a call. The wait may end early, as by a signal. */
static void wait_interruptibly(struct blocked_caller *caller, void (*wait)(struct blocked_caller *))
{
    pthread_cleanup_push(on_cancel, caller);
    section_suspend(&caller->section);
    wait(caller);
    section_resume();
    pthread_cleanup_pop(false);
}

static void poll_and_read_locked(struct blocked_caller *caller)
{
    struct link *link = caller->link;

    /* Otherwise this is a signal handler, and the call that it has interrupted keeps the token. */
    caller->has_token = !link->token_taken;
    reader_take_token_locked(link);
    pthread_mutex_unlock(&link->lock);

    wait_interruptibly(caller, await_bytes);
    bool connected = link->ops->read(link);

    pthread_mutex_lock(&link->lock);
    if (!connected)
        link_break_locked(link);
    if (caller->has_token)
        reader_release_token_locked(link);
    caller->has_token = false;
}

static void sleep_locked(struct blocked_caller *caller)
{
    struct link *link = caller->link;

    list_append(&link->sleepers, &caller->call.sleeper);
    pthread_mutex_unlock(&link->lock);
    wait_interruptibly(caller, await_wake_up);
    pthread_mutex_lock(&link->lock);
    list_remove(&caller->call.sleeper);
}

static bool may_read_locked(const struct link *link)
{
    if (!link->ops->read)
        return false;
    return !link->token_taken || pthread_equal(link->token_holder, pthread_self());
}

static pmix_status_t await_answer_locked(struct blocked_caller *caller)
{
    const struct link_call *call = &caller->call;

    while (!call->answered) {
        /* With no socket to read, only the progress thread can bring the answer. */
        if (!caller->link->ops->read && progress_is_current())
            return PMIX_ERR_WOULD_BLOCK;
        if (caller->succeeded_while_parked)
            return PMIX_SUCCESS;
        if (call->deadline && now_ms() >= call->deadline) {
            call_give_up_locked(caller->link, call);
            return PMIX_ERR_TIMEOUT;
        }
        if (may_read_locked(caller->link))
            poll_and_read_locked(caller);
        else
            sleep_locked(caller);
    }
    return call->reply->status;
}

pmix_status_t link_wait(struct link *link, struct link_request *request, struct link_reply *reply)
{
    struct blocked_caller caller = {.link = link, .call = {.blocking = true, .reply = reply}};
    struct link_outgoing outgoing = {.request = request};

    *reply = (struct link_reply){.command = request->command};
    caller.section = section_begin_blocking();
    sem_init(&caller.call.woken, 0, 0);

    pmix_status_t status = call_start(link, &caller.call, &outgoing);
    link_request_free(request);
    if (outgoing.parks)
        wait_interruptibly(&caller, park);
    if (status == PMIX_SUCCESS) {
        pthread_mutex_lock(&link->lock);
        status = await_answer_locked(&caller);
        withdraw_locked(&caller);
        pthread_mutex_unlock(&link->lock);
    }
    sem_destroy(&caller.call.woken);
    reply->status = status;
    link_reply_tell_reason(reply);
    section_end(caller.section);
    return status;
}
