/* The ranks' standard input: a pipe each, fed by tools and from pmixrun's own. A sender is answered
 * when one of its targets has taken the whole payload, so it goes as fast as the fastest reader.
 * What the other targets still lack moves to the spool. If that is full, the sender waits for all.
 */
#include "io/input.h"

#include "host/upcall.h"
#include "io/sink.h"
#include "io/spool.h"
#include "job/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum {
    SPOOL_READ_BYTES = 64 << 10,
};

/* Bytes that one rank is yet to get. */
struct extent {
    TAILQ_ENTRY(extent) link;
    LIST_ENTRY(extent) push_link;
    struct input *input;
    struct push *push; /* whose payload has them, or NULL for the spool */
    size_t start;
    size_t end;
};

struct input {
    uv_poll_t watcher;
    int fd;
    struct rank *rank;
    TAILQ_HEAD(extents, extent) backlog;
    bool at_end; /* it closes once the backlog is written */
};

/* One payload on its way to several ranks. */
struct push {
    struct upcall call;
    LIST_HEAD(, extent) extents;
    bool delivered; /* to some rank */
};

static void push_answer(struct push *push)
{
    upcall_answer(&push->call, push->delivered ? PMIX_SUCCESS : PMIX_ERR_IOF_FAILURE);
    free(push);
}

static void move_to_spool(struct extent *extent, size_t offset)
{
    struct extent *previous = TAILQ_PREV(extent, extents, link);

    extent->push = NULL;
    extent->start += offset;
    extent->end += offset;
    /* A rank that never reads has one extent, however much it is sent. */
    if (previous && !previous->push && previous->end == extent->start) {
        previous->end = extent->end;
        TAILQ_REMOVE(&extent->input->backlog, extent, link);
        free(extent);
        return;
    }
    spool_ref();
}

static bool push_spool(struct push *push)
{
    static bool warned;
    const pmix_byte_object_t *payload = push->call.payload;
    struct extent *next;
    size_t offset;

    if (!spool_append(payload->bytes, payload->size, &offset)) {
        if (!warned)
            say("standard input waits for rank %u, as no more can be kept for it: %s",
                LIST_FIRST(&push->extents)->input->rank->number, strerror(errno));
        warned = true;
        return false;
    }
    for (struct extent *extent = LIST_FIRST(&push->extents); extent; extent = next) {
        next = LIST_NEXT(extent, push_link);
        move_to_spool(extent, offset);
    }
    return true;
}

/* Answers and frees the push if it need not wait any longer. */
static void push_review(struct push *push)
{
    if (LIST_EMPTY(&push->extents))
        push_answer(push);
    else if (push->delivered && push_spool(push))
        push_answer(push);
}

static void remove_extent(struct extent *extent)
{
    struct input *input = extent->input;
    struct push *push = extent->push;

    TAILQ_REMOVE(&input->backlog, extent, link);
    if (push) {
        LIST_REMOVE(extent, push_link);
        if (extent->start == extent->end)
            push->delivered = true;
        push_review(push);
    } else {
        spool_unref();
    }
    free(extent);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void input_close(struct rank *rank)
{
    struct input *input = rank->input;

    if (!input)
        return;
    /* Removing one may merge the others, if a push names the rank twice, so none is kept in hand.
     */
    while (!TAILQ_EMPTY(&input->backlog))
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see TAILQ_REMOVE change the head
        remove_extent(TAILQ_FIRST(&input->backlog));
    uv_close((uv_handle_t *)&input->watcher, on_closed);
    close(input->fd);
    rank->input = NULL;
}

/* As write. */
static ssize_t write_some(int fd, const struct extent *extent)
{
    static char bytes[SPOOL_READ_BYTES];
    size_t size = extent->end - extent->start;

    if (extent->push)
        return write(fd, extent->push->call.payload->bytes + extent->start, size);
    if (size > sizeof(bytes))
        size = sizeof(bytes);
    if (spool_read(bytes, size, extent->start) != (ssize_t)size)
        die(EXIT_FAILURE, "cannot read back the standard input that was kept for a rank");
    return write(fd, bytes, size);
}

static void on_writable(uv_poll_t *watcher, int status, int events)
{
    struct input *input = watcher->data;
    struct extent *extent = TAILQ_FIRST(&input->backlog);
    ssize_t written = write_some(input->fd, extent);

    (void)events;
    if (status < 0 || (written < 0 && errno != EAGAIN)) {
        input_close(input->rank);
        return;
    }
    if (written > 0)
        extent->start += (size_t)written;
    if (extent->start == extent->end)
        remove_extent(extent);
    if (!TAILQ_EMPTY(&input->backlog))
        return;
    uv_poll_stop(watcher);
    if (input->at_end)
        input_close(input->rank);
}

int input_open(struct rank *rank)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;

    struct input *input = allocate(1, sizeof(*input));
    int error = uv_poll_init(uv_default_loop(), &input->watcher, ends[1]);

    if (error) {
        close(ends[0]);
        close(ends[1]);
        free(input);
        errno = -error;
        return -1;
    }
    input->watcher.data = input;
    input->fd = ends[1];
    input->rank = rank;
    TAILQ_INIT(&input->backlog);
    rank->input = input;
    return ends[0];
}

/* Most payloads fit the pipe at once. A failure shows again in on_writable. */
static void send_payload(struct input *input, struct push *push)
{
    struct extent rest = {.input = input, .push = push, .end = push->call.payload->size};

    if (TAILQ_EMPTY(&input->backlog)) {
        ssize_t written = write_some(input->fd, &rest);

        if (written > 0)
            rest.start = (size_t)written;
        if (rest.start == rest.end) {
            push->delivered = true;
            return;
        }
        uv_poll_start(&input->watcher, UV_WRITABLE, on_writable);
    }

    struct extent *extent = allocate(1, sizeof(*extent));

    *extent = rest;
    TAILQ_INSERT_TAIL(&input->backlog, extent, link);
    LIST_INSERT_HEAD(&push->extents, extent, push_link);
}

static void push_to(struct rank *rank, struct push *push)
{
    const struct upcall *call = &push->call;
    struct input *input = rank->input;
    bool empty = !call->payload || call->payload->size == 0;

    if (!input || input->at_end)
        return;
    if (empty)
        push->delivered = true;
    else
        send_payload(input, push);
    input->at_end = empty || info_true(upcall_info(call, PMIX_IOF_COMPLETE));
    if (input->at_end && TAILQ_EMPTY(&input->backlog))
        input_close(rank);
}

void serve_stdin(const struct upcall *call)
{
    struct push *push = allocate(1, sizeof(*push));

    push->call = *call;
    for (size_t i = 0; i < call->proc_count; i++) {
        const pmix_proc_t *target = &call->procs[i];
        struct job *job = job_find(target->nspace);

        for (uint32_t rank = 0; job && rank < job->size; rank++) {
            if (target->rank == rank || target->rank == PMIX_RANK_WILDCARD)
                push_to(&job->ranks[rank], push);
        }
    }
    push_review(push);
}
