/* The native link's operations. Each call is one frame out and one back, but for a barrier that the
 * futex ends (barrier.h). */
#include "link/native/native.h"

#include "link/native/barrier.h"
#include "link/native/codec.h"
#include "wire/conn.h"
#include "wire/generation_page.h"
#include "wire/trace.h"

struct native_link {
    struct link link;
    struct conn conn; /* borrows the link's socket */
    struct barrier_slot barrier;
};

static struct native_link *native_of(struct link *link)
{
    return CONTAINER_OF(link, struct native_link, link);
}

static pmix_status_t native_send(struct link *link, struct link_outgoing *call)
{
    struct native_link *native = native_of(link);
    bool is_barrier = call->blocking && request_is_barrier(call->request);
    struct msg request;

    if (is_barrier)
        call->request->args.collective.wants_futex = barrier_count_one(&native->barrier);

    pmix_status_t status = native_encode(call, &request);
    if (status != PMIX_SUCCESS)
        return status;
    if (is_barrier)
        call->parks = barrier_enter(&native->barrier, call->id);
    trace_msg(TO_SERVER, &link->server, &request);

    pthread_mutex_lock(&link->send_lock);
    status = conn_queue(&native->conn, &request);
    pthread_mutex_unlock(&link->send_lock);
    msg_free(&request);
    if (status != PMIX_SUCCESS)
        return status;
    return link_flush(link, call->deadline);
}

static pmix_status_t native_flush(struct link *link)
{
    return conn_flush(&native_of(link)->conn);
}

static void adopt_generations(struct link *link, const struct msg *push)
{
    if (link->generations || push->status != PMIX_SUCCESS || push->segment_count != 1)
        return;

    struct segment *page = push->segments[0];
    if (page->shared && page->size >= GENERATION_PAGE_SIZE)
        link->generations = segment_ref(page);
}

/* What the socket does not take at once goes ahead of the next request. */
static void native_give_up(struct link *link, const struct link_outgoing *call)
{
    struct conn *conn = &native_of(link)->conn;
    struct msg request;

    if (native_encode(call, &request) != PMIX_SUCCESS)
        return;
    trace_msg(TO_SERVER, &link->server, &request);
    pthread_mutex_lock(&link->send_lock);
    if (conn_queue(conn, &request) == PMIX_SUCCESS)
        conn_flush(conn);
    pthread_mutex_unlock(&link->send_lock);
    msg_free(&request);
}

static void take_message(struct native_link *native, struct msg *msg)
{
    trace_msg(FROM_SERVER, &native->link.server, msg);
    if (msg->command == CMD_FUTEX_BARRIER) {
        barrier_adopt(&native->barrier, msg);
        msg_free(msg);
    } else if (msg->command == CMD_GENERATIONS) {
        adopt_generations(&native->link, msg);
        msg_free(msg);
    } else {
        native_route(&native->link, msg, false);
    }
    native->barrier.messages++;
}

static bool native_read(struct link *link)
{
    struct native_link *native = native_of(link);
    pmix_status_t status = conn_fill(&native->conn);

    while (status == PMIX_SUCCESS) {
        struct msg msg;

        status = conn_next(&native->conn, &msg);
        if (status == PMIX_SUCCESS)
            take_message(native, &msg);
    }
    return status == PMIX_ERR_WOULD_BLOCK;
}

static bool native_park(struct link *link)
{
    return barrier_await(&native_of(link)->barrier);
}

static void native_free(struct link *link)
{
    struct native_link *native = native_of(link);

    native->conn.fd = -1;
    conn_free(&native->conn);
    barrier_free(&native->barrier);
    segment_unref(link->generations);
}

static const struct link_ops native_ops = {
    .size = sizeof(struct native_link),
    .abilities = LINK_REMOTE | LINK_FETCHES | LINK_EVENTS | LINK_SERVICES | LINK_QUIET,
    .send = native_send,
    .read = native_read,
    .flush = native_flush,
    .park = native_park,
    .give_up = native_give_up,
    .free = native_free,
};

struct link *native_open(int fd)
{
    struct link *link = link_create(&native_ops, fd);

    if (!link)
        return NULL;
    native_of(link)->conn =
        (struct conn){.fd = fd, .frame_limit = UINT32_MAX, .takes_segments = true};
    return link;
}
