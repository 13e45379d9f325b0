/* Other processes share pmixrun's standard output and error, so these stay blocking, as files are.
 * libuv's thread pool does the writing, and a slow reader or disk never holds up the loop. */
#include "io/sink.h"

#include "io/output.h"
#include "job/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

enum {
    FULL_BYTES = 256 << 10,
    OWN_SOURCE = 0,
};

struct sink {
    int fd;     /* -1 while a file is closed */
    char *path; /* NULL for pmixrun's own streams */
    size_t users;
    bool terminal;
    bool broken;
    bool mid_line;
    uint64_t last_source;
    struct buffer queued;

    bool busy;
    uv_work_t work;
    /* These belong to the pool's thread while `busy`. */
    struct buffer writing;
    int error;
};

static struct sink own_output = {.fd = STDOUT_FILENO};
static struct sink own_errors = {.fd = STDERR_FILENO};
static bool same_file;
/* By path. A closed one stays, so that a later job adds to the file and does not empty it. */
static void *files;
static size_t busy_count;
static enum verbosity verbosity;

void sinks_open(enum verbosity wanted)
{
    struct stat output;
    struct stat errors;

    verbosity = wanted;
    own_output.terminal = isatty(STDOUT_FILENO);
    own_errors.terminal = isatty(STDERR_FILENO);
    if (fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0)
        same_file = output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

struct sink *sink_for(int fd)
{
    if (fd == STDERR_FILENO && !same_file)
        return &own_errors;
    return &own_output;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct sink *)a)->path, ((const struct sink *)b)->path);
}

/* What cannot be made shows when the file is opened. */
static void make_folders(char *path)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
}

struct sink *sink_open_file(const char *path)
{
    struct sink **known = tfind(&(struct sink){.path = (char *)path}, &files, compare_paths);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
    struct sink *sink;

    if (known) {
        sink = *known;
    } else {
        sink = allocate(1, sizeof(*sink));
        sink->fd = -1;
        sink->path = text_copy(path);
        must(tsearch(sink, &files, compare_paths));
        flags |= O_TRUNC;
    }
    if (sink->fd < 0) {
        make_folders(sink->path);
        sink->fd = open(path, flags, DEFFILEMODE);
    }
    if (sink->fd < 0)
        return NULL;
    sink->users++;
    return sink;
}

/* A reader that has gone, as head does, ends the job the way it would end one program. */
static void break_sink(struct sink *sink, int error)
{
    if (sink->broken)
        return;
    sink->broken = true;
    buffer_free(&sink->queued);
    if (error == EPIPE) {
        supervisor_fail(EXIT_SIGNAL_BASE + SIGPIPE);
        return;
    }
    say("cannot write %s: %s", sink->path ? sink->path : "the job's output", strerror(error));
    supervisor_fail(EXIT_FAILURE);
}

static void flush(struct sink *sink);

/* On the pool's thread. */
static void write_all(uv_work_t *work)
{
    struct sink *sink = work->data;

    for (size_t done = 0; done < sink->writing.size && !sink->error;) {
        ssize_t size = write(sink->fd, sink->writing.bytes + done, sink->writing.size - done);

        if (size >= 0)
            done += (size_t)size;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            sink->error = errno;
    }
}

/* A network file system may report only now that a write has failed. */
static void close_file(struct sink *sink)
{
    if (close(sink->fd) < 0)
        break_sink(sink, errno);
    sink->fd = -1;
    buffer_free(&sink->queued);
    buffer_free(&sink->writing);
}

static void on_written(uv_work_t *work, int status)
{
    struct sink *sink = work->data;

    (void)status;
    sink->busy = false;
    busy_count--;
    sink->writing.size = 0;
    if (sink->error)
        break_sink(sink, sink->error);
    flush(sink);
    if (sink->path && sink->users == 0 && !sink->busy && sink->fd >= 0)
        close_file(sink);
    output_resume();
}

/* Has the pool write what is queued, and brings the sink to on_written even if that is nothing. */
static void start_writing(struct sink *sink)
{
    struct buffer empty = sink->writing;

    sink->writing = sink->queued;
    sink->queued = empty;
    sink->busy = true;
    busy_count++;
    sink->work.data = sink;
    uv_queue_work(uv_default_loop(), &sink->work, write_all, on_written);
}

static void flush(struct sink *sink)
{
    if (!sink->busy && sink->queued.size > 0)
        start_writing(sink);
}

/* Closing can fail the job, which must not happen inside the caller. */
void sink_release_file(struct sink *sink)
{
    sink->users--;
    if (sink->users == 0 && !sink->busy)
        start_writing(sink);
}

bool sink_is_terminal(const struct sink *sink)
{
    return sink->terminal;
}

bool sink_full(const struct sink *sink)
{
    return sink->queued.size >= FULL_BYTES;
}

bool sinks_idle(void)
{
    return busy_count == 0;
}

static void queue(struct sink *sink, const char *bytes, size_t size)
{
    buffer_append(&sink->queued, bytes, size);
    sink->mid_line = bytes[size - 1] != '\n';
}

static void queue_with_prefix(struct sink *sink, const char *prefix, const char *bytes, size_t size)
{
    const char *end = bytes + size;

    while (bytes < end) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline ? newline + 1 : end;

        if (!sink->mid_line)
            buffer_append(&sink->queued, prefix, strlen(prefix));
        queue(sink, bytes, (size_t)(next - bytes));
        bytes = next;
    }
}

void sink_write(struct sink *sink, uint64_t source, const char *prefix, const char *bytes,
                size_t size)
{
    if (sink->broken || size == 0)
        return;
    if (sink->mid_line && sink->last_source != source)
        queue(sink, "\n", 1);
    sink->last_source = source;
    if (*prefix)
        queue_with_prefix(sink, prefix, bytes, size);
    else
        queue(sink, bytes, size);
    flush(sink);
}

static __attribute__((format(printf, 1, 0))) void say_line(const char *format, va_list args)
{
    char line[4096];

    vsnprintf(line, sizeof(line), format, args);

    size_t size = strlen(printable(line));

    line[size] = '\n';
    sink_write(sink_for(STDERR_FILENO), OWN_SOURCE, "pmixrun: ", line, size + 1);
}

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    say_line(format, args);
    va_end(args);
}

void say_at(enum verbosity level, const char *format, ...)
{
    va_list args;

    if (level > verbosity)
        return;
    va_start(args, format);
    say_line(format, args);
    va_end(args);
}
