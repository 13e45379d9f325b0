/* Reads the ranks' output and passes it on in whole lines. A stream outlives its rank, since the
 * pipe may still hold output. When pmixrun writes to a terminal so does each rank, through a
 * pseudo-terminal, so that the C library flushes its lines. */
#include "io/output.h"

#include "host/tools.h"
#include "io/sink.h"
#include "job/job.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

enum {
    READ_BYTES = 64 << 10,
    /* Past either limit an unfinished line is passed on in pieces. */
    LINE_BYTES = 4 << 20,
    ALL_LINES_BYTES = 64 << 20,
    /* A terminal shows an unfinished line, such as a prompt, after this long. */
    PROMPT_MILLISECONDS = 50,
    /* Enough to empty a pipe or a pseudo-terminal of the usual size. */
    CATCH_UP_READS = 32,
};

struct stream {
    uv_poll_t watcher;
    TAILQ_ENTRY(stream) link, paused_link;
    int fd;
    uint64_t id;
    pmix_proc_t proc;
    uint32_t job_number;
    pmix_iof_channel_t channel;
    struct output_style style;
    struct sink *sink;
    struct buffer unfinished;
    uint64_t held_since;
    bool paused;
};

TAILQ_HEAD(streams, stream);
static struct streams streams = TAILQ_HEAD_INITIALIZER(streams);
static struct streams paused = TAILQ_HEAD_INITIALIZER(paused);
static size_t unfinished_bytes;
static uv_timer_t prompt_timer;
static bool finishing;

static void emit(const struct stream *stream, const char *bytes, size_t size)
{
    char prefix[96] = "";
    size_t length = 0;

    if (stream->style.timestamp) {
        time_t now = time(NULL);
        struct tm local;

        length = strftime(prefix, sizeof(prefix), "[%FT%T] ", localtime_r(&now, &local));
    }
    if (stream->style.tag)
        snprintf(prefix + length, sizeof(prefix) - length, "[%u,%u]<%s>: ", stream->job_number,
                 stream->proc.rank,
                 stream->channel == PMIX_FWD_STDOUT_CHANNEL ? "stdout" : "stderr");
    sink_write(stream->sink, stream->id, prefix, bytes, size);
}

static void emit_unfinished(struct stream *stream)
{
    emit(stream, stream->unfinished.bytes, stream->unfinished.size);
    unfinished_bytes -= stream->unfinished.size;
    buffer_free(&stream->unfinished);
}

static void on_prompt_timer(uv_timer_t *timer)
{
    for (struct stream *stream = TAILQ_FIRST(&streams); stream; stream = TAILQ_NEXT(stream, link)) {
        if (!stream->unfinished.size || !sink_is_terminal(stream->sink))
            continue;
        if (!stream->paused && uv_now(timer->loop) >= stream->held_since + PROMPT_MILLISECONDS)
            emit_unfinished(stream);
        else
            uv_timer_start(timer, on_prompt_timer, PROMPT_MILLISECONDS, 0);
    }
}

static void split_lines(struct stream *stream, const char *bytes, size_t size)
{
    const char *last = memrchr(bytes, '\n', size);
    size_t whole = last ? (size_t)(last - bytes) + 1 : 0;

    if (whole) {
        emit_unfinished(stream);
        emit(stream, bytes, whole);
    }
    /* A progress bar never pauses, so its age counts from the start of what is held. */
    if (!stream->unfinished.size)
        stream->held_since = uv_now(uv_default_loop());
    buffer_append(&stream->unfinished, bytes + whole, size - whole);
    unfinished_bytes += size - whole;
    if (stream->unfinished.size > LINE_BYTES || unfinished_bytes > ALL_LINES_BYTES)
        emit_unfinished(stream);
    if (stream->unfinished.size && sink_is_terminal(stream->sink) &&
        !uv_is_active((uv_handle_t *)&prompt_timer))
        uv_timer_start(&prompt_timer, on_prompt_timer, PROMPT_MILLISECONDS, 0);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void stream_close(struct stream *stream)
{
    emit_unfinished(stream);
    tools_deliver(&stream->proc, stream->channel, NULL, 0, stream->style.for_tool);
    TAILQ_REMOVE(&streams, stream, link);
    if (stream->paused)
        TAILQ_REMOVE(&paused, stream, paused_link);
    uv_close((uv_handle_t *)&stream->watcher, on_closed);
    close(stream->fd);
}

/* Returns whether there may be more to read now. The stream may be gone if not. */
static bool stream_read(struct stream *stream)
{
    static char bytes[READ_BYTES];
    ssize_t size = read(stream->fd, bytes, sizeof(bytes));

    if (size <= 0) {
        /* A pseudo-terminal ends with EIO. */
        if (size == 0 || errno != EAGAIN || finishing)
            stream_close(stream);
        return false;
    }
    if (!tools_deliver(&stream->proc, stream->channel, bytes, (size_t)size, stream->style.for_tool))
        split_lines(stream, bytes, (size_t)size);
    return true;
}

static bool has_room(const struct stream *stream)
{
    return !sink_full(stream->sink) && !tools_full();
}

/* Paused streams wait in line, so that none starves. */
static void stream_pause(struct stream *stream)
{
    uv_poll_stop(&stream->watcher);
    stream->paused = true;
    TAILQ_INSERT_TAIL(&paused, stream, paused_link);
}

static void stream_serve(struct stream *stream)
{
    while (has_room(stream))
        if (!stream_read(stream) || !finishing)
            return;
    stream_pause(stream);
}

static void on_readable(uv_poll_t *watcher, int status, int events)
{
    (void)events;
    if (status < 0)
        stream_close(watcher->data);
    else
        stream_serve(watcher->data);
}

void output_resume(void)
{
    struct stream *next;

    for (struct stream *stream = TAILQ_FIRST(&paused); stream; stream = next) {
        next = TAILQ_NEXT(stream, paused_link);
        if (!has_room(stream))
            continue;
        TAILQ_REMOVE(&paused, stream, paused_link);
        stream->paused = false;
        uv_poll_start(&stream->watcher, UV_READABLE, on_readable);
        stream_serve(stream);
    }
}

void output_catch_up(const struct rank *rank)
{
    pmix_proc_t proc = job_proc(rank->job, rank->number);
    struct stream *next;

    for (struct stream *stream = TAILQ_FIRST(&streams); stream; stream = next) {
        next = TAILQ_NEXT(stream, link);
        if (same_proc(&stream->proc, &proc))
            for (int reads = 0; reads < CATCH_UP_READS && stream_read(stream);)
                reads++;
    }
}

void output_finish(void)
{
    struct stream *next;

    finishing = true;
    for (struct stream *stream = TAILQ_FIRST(&streams); stream; stream = next) {
        next = TAILQ_NEXT(stream, link);
        if (!stream->paused)
            stream_serve(stream);
    }
}

bool output_closed(void)
{
    return TAILQ_EMPTY(&streams);
}

/* It changes no byte, and is as large as pmixrun's terminal. */
static bool open_terminal(int ends[2])
{
    struct termios modes;
    struct winsize size;

    if (openpty(&ends[0], &ends[1], NULL, NULL, NULL) < 0)
        return false;
    for (int i = 0; i < 2; i++)
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    if (tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

int output_open(const struct rank *rank, int fd)
{
    static uint64_t last_id;
    struct sink *sink = sink_for(fd);
    int ends[2];

    if (!(fd == STDOUT_FILENO && sink_is_terminal(sink) && open_terminal(ends)) &&
        pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    if (last_id == 0)
        uv_timer_init(uv_default_loop(), &prompt_timer);

    struct stream *stream = allocate(1, sizeof(*stream));

    *stream = (struct stream){
        .watcher.data = stream,
        .fd = ends[0],
        .id = ++last_id,
        .proc = job_proc(rank->job, rank->number),
        .job_number = rank->job->number,
        .channel = fd == STDOUT_FILENO ? PMIX_FWD_STDOUT_CHANNEL : PMIX_FWD_STDERR_CHANNEL,
        .style = rank->app->output,
        .sink = sink,
    };

    int error = uv_poll_init(uv_default_loop(), &stream->watcher, stream->fd);

    if (error) {
        close(ends[0]);
        close(ends[1]);
        free(stream);
        errno = -error;
        return -1;
    }
    uv_poll_start(&stream->watcher, UV_READABLE, on_readable);
    TAILQ_INSERT_TAIL(&streams, stream, link);
    return ends[1];
}
