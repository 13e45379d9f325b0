/* The link to this process's own server. A request goes to the server's thread as a native message,
 * which is also the copy of its arguments that a non-blocking call needs. */
#include "link/native/codec.h"
#include "progress/defer.h"

struct local_link {
    struct link link;
    void (*dispatch)(struct msg *request);
};

struct local_request {
    void (*dispatch)(struct msg *request);
    struct msg msg;
};

static void dispatch_queued(void *argument)
{
    struct local_request *request = argument;

    request->dispatch(&request->msg);
}

static pmix_status_t local_send(struct link *link, struct link_outgoing *call)
{
    struct local_request request = {.dispatch =
                                        CONTAINER_OF(link, struct local_link, link)->dispatch};
    pmix_status_t status = native_encode(call, &request.msg);

    if (status != PMIX_SUCCESS)
        return status;
    if (call->blocking && progress_is_current()) {
        progress_catch_up();
        request.msg.cannot_wait = true;
        dispatch_queued(&request);
        return PMIX_SUCCESS;
    }
    status = progress_defer(dispatch_queued, &request, sizeof request);
    if (status != PMIX_SUCCESS)
        msg_free(&request.msg);
    return status;
}

static const struct link_ops local_ops = {
    .size = sizeof(struct local_link),
    .abilities = LINK_FETCHES | LINK_EVENTS | LINK_SERVICES,
    .send = local_send,
};

struct link *link_open_local(void (*dispatch)(struct msg *request))
{
    struct link *link = link_create(&local_ops, -1);

    if (link)
        CONTAINER_OF(link, struct local_link, link)->dispatch = dispatch;
    return link;
}

void link_deliver(struct link *link, struct msg *msg)
{
    /* The server has decoded the events that peers sent, so any pointer that is left is ours. */
    native_route(link, msg, msg->command == CMD_EVENT);
}
