/* Reads the ranks' output and passes it on in whole lines. When pmixrun writes to a terminal so
 * does each rank, through a pseudo-terminal, so that the C library flushes its lines.
 *
 * Text with no newline is either meant to be seen, like a prompt or a progress bar, or is where a
 * program's full buffer happened to end. The first kind is passed on after a moment. The second is
 * held while other ranks could break into the line, and is known by its size. */
#include "io/output.h"

#include "host/tools.h"
#include "io/pattern.h"
#include "io/sink.h"
#include "job/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <uv.h>

enum {
    READ_BYTES = 64 << 10,
    /* Past either limit an unfinished line is passed on in pieces. */
    LINE_BYTES = 4 << 20,
    ALL_LINES_BYTES = 64 << 20,
    /* The least that a C library or a language's runtime writes when its buffer is full. */
    FULL_BUFFER_BYTES = 4096,
    /* How long an unfinished line is held. For a file it matters more that lines stay whole. */
    TERMINAL_HOLD_MILLISECONDS = 50,
    FILE_HOLD_MILLISECONDS = 500,
    /* Enough to empty a pipe or a pseudo-terminal of the usual size. */
    CATCH_UP_READS = 32,
};

struct stream {
    uv_poll_t watcher;
    TAILQ_ENTRY(stream) link;
    TAILQ_ENTRY(stream) paused_link;
    TAILQ_ENTRY(stream) held_link; /* while it has an unfinished line */
    int fd;
    uint64_t id;
    struct rank *rank; /* NULL once that is done */
    struct output_source source;
    struct output_style style;
    struct sink *own_sink;  /* pmixrun's output or error, or NULL */
    struct sink *file_sink; /* or NULL */
    struct buffer unfinished;
    uint64_t held_since;
    size_t last_read_size;
    bool paused;
};

TAILQ_HEAD(streams, stream);
static struct streams streams = TAILQ_HEAD_INITIALIZER(streams);
static struct streams paused = TAILQ_HEAD_INITIALIZER(paused);
static struct streams held = TAILQ_HEAD_INITIALIZER(held);
static size_t stream_count;
static size_t unfinished_bytes;
static uv_timer_t hold_timer;
static bool finishing;

static void emit(const struct stream *stream, const char *bytes, size_t size)
{
    char *prefix = pattern_prefix(&stream->style, &stream->source);

    if (stream->own_sink)
        sink_write(stream->own_sink, stream->id, prefix, bytes, size);
    if (stream->file_sink)
        sink_write(stream->file_sink, stream->id, prefix, bytes, size);
    free(prefix);
}

static void emit_unfinished(struct stream *stream)
{
    if (stream->unfinished.size == 0)
        return;
    emit(stream, stream->unfinished.bytes, stream->unfinished.size);
    unfinished_bytes -= stream->unfinished.size;
    buffer_free(&stream->unfinished);
    TAILQ_REMOVE(&held, stream, held_link);
}

static bool goes_to_terminal(const struct stream *stream)
{
    return stream->own_sink && sink_is_terminal(stream->own_sink);
}

static bool is_meant_to_be_seen(const struct stream *stream)
{
    const struct buffer *text = &stream->unfinished;

    if (goes_to_terminal(stream) || ranks_alive() <= 1)
        return true;
    if (text->size >= FULL_BUFFER_BYTES)
        return memchr(text->bytes, '\r', FULL_BUFFER_BYTES) != NULL;
    return stream->last_read_size < FULL_BUFFER_BYTES;
}

static bool is_due(const struct stream *stream, uint64_t now)
{
    uint64_t hold = FILE_HOLD_MILLISECONDS;

    if (goes_to_terminal(stream))
        hold = TERMINAL_HOLD_MILLISECONDS;
    return !stream->paused && now >= stream->held_since + hold && is_meant_to_be_seen(stream);
}

/* On a busy machine the rest of the line may be there already, unread. */
static bool has_unread_bytes(const struct stream *stream)
{
    int unread = 0;

    return ioctl(stream->fd, FIONREAD, &unread) == 0 && unread > 0;
}

static void on_hold_timer(uv_timer_t *timer)
{
    struct stream *next;

    for (struct stream *stream = TAILQ_FIRST(&held); stream; stream = next) {
        next = TAILQ_NEXT(stream, held_link);
        if (is_due(stream, uv_now(timer->loop)) && !has_unread_bytes(stream))
            emit_unfinished(stream);
    }
    if (TAILQ_EMPTY(&held))
        uv_timer_stop(timer);
}

static void hold(struct stream *stream, const char *bytes, size_t size)
{
    /* A progress bar never pauses, so its age counts from the start of what is held. */
    if (stream->unfinished.size == 0) {
        stream->held_since = uv_now(uv_default_loop());
        TAILQ_INSERT_TAIL(&held, stream, held_link);
    }
    buffer_append(&stream->unfinished, bytes, size);
    unfinished_bytes += size;
    if (stream->unfinished.size > LINE_BYTES || unfinished_bytes > ALL_LINES_BYTES)
        emit_unfinished(stream);
    if (!uv_is_active((uv_handle_t *)&hold_timer))
        uv_timer_start(&hold_timer, on_hold_timer, TERMINAL_HOLD_MILLISECONDS,
                       TERMINAL_HOLD_MILLISECONDS);
}

static void split_lines(struct stream *stream, const char *bytes, size_t size)
{
    const char *last_newline = memrchr(bytes, '\n', size);
    size_t whole = 0;

    stream->last_read_size = size;
    if (last_newline) {
        whole = (size_t)(last_newline - bytes) + 1;
        emit_unfinished(stream);
        emit(stream, bytes, whole);
    }
    if (whole < size)
        hold(stream, bytes + whole, size - whole);
}

static struct stream **slot_in_rank(const struct stream *stream)
{
    return &stream->rank->output[stream->source.channel == PMIX_FWD_STDERR_CHANNEL];
}

/* Returns whether a tool takes the bytes in place of the sinks. */
static bool offer_to_tools(const struct stream *stream, const char *bytes, size_t size)
{
    return tools_deliver(&stream->source.proc, stream->source.channel, bytes, size,
                         stream->style.for_tool);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void stream_close(struct stream *stream)
{
    emit_unfinished(stream);
    offer_to_tools(stream, NULL, 0);
    if (stream->file_sink)
        sink_release_file(stream->file_sink);
    if (stream->rank)
        *slot_in_rank(stream) = NULL;
    if (stream->paused)
        TAILQ_REMOVE(&paused, stream, paused_link);
    TAILQ_REMOVE(&streams, stream, link);
    stream_count--;
    uv_close((uv_handle_t *)&stream->watcher, on_closed);
    close(stream->fd);
}

/* Returns whether there may be more to read now. The stream may be gone if not. */
static bool stream_read(struct stream *stream)
{
    static char bytes[READ_BYTES];
    ssize_t size = read(stream->fd, bytes, sizeof(bytes));

    if (size < 0 && errno == EAGAIN && !finishing)
        return false;
    /* A pseudo-terminal ends with EIO. */
    if (size <= 0) {
        stream_close(stream);
        return false;
    }
    if (!offer_to_tools(stream, bytes, (size_t)size))
        split_lines(stream, bytes, (size_t)size);
    return true;
}

static void stream_catch_up(struct stream *stream)
{
    for (int reads = 0; reads < CATCH_UP_READS; reads++) {
        if (!stream_read(stream))
            return;
    }
}

static bool has_room(const struct stream *stream)
{
    if (stream->own_sink && sink_full(stream->own_sink))
        return false;
    if (stream->file_sink && sink_full(stream->file_sink))
        return false;
    return !tools_full();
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
    while (has_room(stream)) {
        if (!stream_read(stream) || !finishing)
            return;
    }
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

void output_catch_up(struct rank *rank)
{
    for (size_t i = 0; i < COUNT_OF(rank->output); i++) {
        if (rank->output[i])
            stream_catch_up(rank->output[i]);
    }
}

void output_detach(struct rank *rank)
{
    for (size_t i = 0; i < COUNT_OF(rank->output); i++) {
        if (rank->output[i])
            rank->output[i]->rank = NULL;
        rank->output[i] = NULL;
    }
}

size_t output_stream_count(void)
{
    return stream_count;
}

void output_reclaim(void)
{
    struct stream *next;

    for (struct stream *stream = TAILQ_FIRST(&streams); stream; stream = next) {
        next = TAILQ_NEXT(stream, link);
        if (!stream->rank || stream->rank->process == PROCESS_REAPED)
            stream_catch_up(stream);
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

/* Not openpty: a rank that is being started would inherit both before they were close-on-exec. */
static bool open_terminal_ends(int ends[2])
{
    int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    char name[64];

    ends[0] = posix_openpt(flags);
    if (ends[0] < 0)
        return false;
    ends[1] = -1;
    if (unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof name) == 0)
        ends[1] = open(name, flags);
    if (ends[1] < 0)
        close(ends[0]);
    return ends[1] >= 0;
}

/* It changes no byte, and is as large as pmixrun's terminal. */
static bool open_terminal(int ends[2])
{
    struct termios modes;
    struct winsize size;

    if (!open_terminal_ends(ends))
        return false;
    if (tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

/* Returns 0, or ECANCELED once it has said why not. */
static int open_sinks(struct stream *stream, int fd)
{
    char *path = pattern_file(&stream->style, &stream->source);
    int error = 0;

    if (!path || !stream->style.files_only)
        stream->own_sink = sink_for(fd);
    if (!path)
        return 0;
    stream->file_sink = sink_open_file(path);
    if (!stream->file_sink) {
        say("cannot write %s: %s", path, strerror(errno));
        error = ECANCELED;
    }
    free(path);
    return error;
}

/* Returns 0 or an errno. */
static int open_pipe(struct stream *stream, int *ranks_end)
{
    bool wants_terminal =
        stream->source.channel == PMIX_FWD_STDOUT_CHANNEL && goes_to_terminal(stream);
    int ends[2];
    bool opened = wants_terminal && open_terminal(ends);

    if (!opened && pipe2(ends, O_CLOEXEC) < 0)
        return errno;

    int error = uv_poll_init(uv_default_loop(), &stream->watcher, ends[0]);
    if (error) {
        close(ends[0]);
        close(ends[1]);
        return -error;
    }
    stream->watcher.data = stream;
    stream->fd = ends[0];
    *ranks_end = ends[1];
    return 0;
}

int output_open(struct rank *rank, int fd)
{
    static uint64_t last_id;
    struct stream *stream = allocate(1, sizeof(*stream));
    int ranks_end = -1;

    if (last_id == 0)
        uv_timer_init(uv_default_loop(), &hold_timer);
    stream->id = ++last_id;
    stream->rank = rank;
    stream->style = rank->app->output;
    stream->source = (struct output_source){
        .proc = job_proc(rank->job, rank->number),
        .job_number = rank->job->number,
        .job_size = rank->job->size,
        .channel = fd == STDOUT_FILENO ? PMIX_FWD_STDOUT_CHANNEL : PMIX_FWD_STDERR_CHANNEL,
    };

    int error = open_sinks(stream, fd);
    if (!error)
        error = open_pipe(stream, &ranks_end);
    if (error) {
        if (stream->file_sink)
            sink_release_file(stream->file_sink);
        free(stream);
        errno = error;
        return -1;
    }
    uv_poll_start(&stream->watcher, UV_READABLE, on_readable);
    TAILQ_INSERT_TAIL(&streams, stream, link);
    stream_count++;
    *slot_in_rank(stream) = stream;
    return ranks_end;
}
