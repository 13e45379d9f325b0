/* The ranks' standard input: a pipe each, fed by tools and from pmixrun's own. A sender is answered
 * when its bytes are in the pipes, so it goes no faster than the ranks read. */
#include "io/input.h"

#include "host/upcall.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum {
    READ_BYTES = 64 << 10,
    BACKGROUND_PAUSE_MILLISECONDS = 200,
};

struct input {
    uv_pipe_t pipe;
    size_t writes;
    bool at_end; /* closes after the last write */
};

/* One payload on its way to several ranks. */
struct push {
    struct upcall call;
    size_t references;
    bool delivered;
};

struct write {
    uv_write_t request;
    struct push *push;
};

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void close_pipe(struct input *input)
{
    if (!uv_is_closing((uv_handle_t *)&input->pipe))
        uv_close((uv_handle_t *)&input->pipe, on_closed);
}

int input_open(struct rank *rank)
{
    int ends[2];

    if (uv_pipe(ends, 0, 0) < 0)
        return -1;
    rank->input = allocate(1, sizeof(*rank->input));
    rank->input->pipe.data = rank->input;
    uv_pipe_init(uv_default_loop(), &rank->input->pipe, 0);
    uv_pipe_open(&rank->input->pipe, ends[1]);
    return ends[0];
}

void input_close(struct rank *rank)
{
    if (rank->input)
        close_pipe(rank->input);
    rank->input = NULL;
}

static void push_release(struct push *push)
{
    if (--push->references > 0)
        return;
    upcall_answer(&push->call, push->delivered ? PMIX_SUCCESS : PMIX_ERR_IOF_FAILURE);
    free(push);
}

static void on_written(uv_write_t *request, int status)
{
    struct write *write = (struct write *)request;
    struct input *input = request->handle->data;

    write->push->delivered |= status == 0;
    push_release(write->push);
    free(write);
    if (--input->writes == 0 && input->at_end)
        close_pipe(input);
}

static void send_bytes(struct input *input, struct push *push)
{
    const pmix_byte_object_t *payload = push->call.payload;
    uv_buf_t bytes = {.base = payload->bytes, .len = payload->size};
    struct write *write = allocate(1, sizeof(*write));

    write->push = push;
    if (uv_write(&write->request, (uv_stream_t *)&input->pipe, &bytes, 1, on_written) < 0) {
        free(write);
        return;
    }
    push->references++;
    input->writes++;
}

static void push_to(struct rank *rank, struct push *push)
{
    const struct upcall *call = &push->call;
    bool empty = !call->payload || call->payload->size == 0;

    if (empty)
        push->delivered = true;
    else
        send_bytes(rank->input, push);
    if (empty || info_true(upcall_info(call, PMIX_IOF_COMPLETE))) {
        rank->input->at_end = true;
        if (rank->input->writes == 0)
            close_pipe(rank->input);
        rank->input = NULL;
    }
}

void serve_stdin(const struct upcall *call)
{
    struct push *push = allocate(1, sizeof(*push));

    *push = (struct push){.call = *call, .references = 1};
    for (const pmix_proc_t *target = call->procs; target < call->procs + call->proc_count;
         target++) {
        struct job *job = job_find(target->nspace);

        for (uint32_t i = 0; job && i < job->size; i++)
            if (job->ranks[i].input && (target->rank == i || target->rank == PMIX_RANK_WILDCARD))
                push_to(&job->ranks[i], push);
    }
    push_release(push);
}

/* pmixrun's own standard input may be a file, and must stay blocking for those who share it. So a
 * thread reads it, and pushes each piece just as a tool would. */
static struct {
    pmix_proc_t target;
    sem_t answered;
    pmix_status_t status;
} reader;

static void on_pushed(pmix_status_t status, void *unused)
{
    (void)unused;
    reader.status = status;
    sem_post(&reader.answered);
}

/* 0 at the end, or when it cannot be read. */
static size_t read_some(char *bytes)
{
    for (;;) {
        ssize_t size = read(STDIN_FILENO, bytes, READ_BYTES);

        if (size >= 0)
            return (size_t)size;
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        else if (errno == EIO && isatty(STDIN_FILENO))
            poll(NULL, 0, BACKGROUND_PAUSE_MILLISECONDS); /* until fg */
        else if (errno != EINTR)
            return 0;
    }
}

static void *copy_input(void *unused)
{
    static char bytes[READ_BYTES];
    static pmix_byte_object_t payload = {.bytes = bytes};
    const struct upcall call = {.serve = serve_stdin,
                                .procs = &reader.target,
                                .proc_count = 1,
                                .payload = &payload,
                                .done.op = on_pushed};

    do {
        payload.size = read_some(bytes);
        if (upcall_post(&call) != PMIX_SUCCESS)
            break;
        while (sem_wait(&reader.answered) < 0)
            continue;
    } while (payload.size > 0 && reader.status == PMIX_SUCCESS);
    return unused;
}

void input_forward(const struct job *job)
{
    pthread_t thread;

    if (job->spec.stdin_rank == PMIX_RANK_UNDEF)
        return;
    reader.target = job_proc(job, job->spec.stdin_rank);
    sem_init(&reader.answered, 0, 0);

    int error = pthread_create(&thread, NULL, copy_input, NULL);

    if (error) {
        say("cannot forward standard input: %s", strerror(error));
        supervisor_fail(EXIT_FAILURE);
        return;
    }
    pthread_detach(thread);
}
