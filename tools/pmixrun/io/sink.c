/* pmixrun's standard output and error. Other processes share these descriptors, so they stay
 * blocking, and libuv's thread pool does the writing: a slow reader never holds up the loop. */
#include "io/sink.h"

#include "io/output.h"
#include "job/supervisor.h"

#include <errno.h>
#include <poll.h>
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
    int fd;
    bool terminal, broken;
    bool mid_line;
    uint64_t last_source;
    struct buffer queued;
    /* These belong to the pool's thread while `busy`. */
    struct buffer writing;
    int error;
    bool busy;
    uv_work_t work;
};

static struct sink sinks[2];
static bool same_file;

void sinks_open(void)
{
    struct stat out, err;

    for (int i = 0; i < 2; i++)
        sinks[i] = (struct sink){.fd = STDOUT_FILENO + i, .terminal = isatty(STDOUT_FILENO + i)};
    same_file = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

struct sink *sink_for(int fd)
{
    return &sinks[fd == STDERR_FILENO && !same_file];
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
    return !sinks[0].busy && !sinks[1].busy;
}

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

/* A reader that has gone, as head does, ends the job the way it would end one program. */
static void on_broken(struct sink *sink)
{
    sink->broken = true;
    buffer_free(&sink->queued);
    if (sink->error != EPIPE)
        say("cannot write the job's output: %s", strerror(sink->error));
    supervisor_fail(sink->error == EPIPE ? EXIT_SIGNAL_BASE + SIGPIPE : EXIT_FAILURE);
}

static void flush(struct sink *sink);

static void on_written(uv_work_t *work, int status)
{
    struct sink *sink = work->data;

    (void)status;
    sink->busy = false;
    sink->writing.size = 0;
    if (sink->error)
        on_broken(sink);
    flush(sink);
    output_resume();
}

static void flush(struct sink *sink)
{
    if (sink->busy || sink->queued.size == 0)
        return;

    struct buffer empty = sink->writing;

    sink->writing = sink->queued;
    sink->queued = empty;
    sink->busy = true;
    sink->work.data = sink;
    uv_queue_work(uv_default_loop(), &sink->work, write_all, on_written);
}

void sink_write(struct sink *sink, uint64_t source, const char *prefix, const char *bytes,
                size_t size)
{
    if (sink->broken || size == 0)
        return;
    if (sink->mid_line && sink->last_source != source) {
        buffer_append(&sink->queued, "\n", 1);
        sink->mid_line = false;
    }
    sink->last_source = source;
    while (size > 0) {
        const char *newline = *prefix ? memchr(bytes, '\n', size) : NULL;
        size_t part = newline ? (size_t)(newline - bytes) + 1 : size;

        if (!sink->mid_line)
            buffer_append(&sink->queued, prefix, strlen(prefix));
        buffer_append(&sink->queued, bytes, part);
        sink->mid_line = bytes[part - 1] != '\n';
        bytes += part;
        size -= part;
    }
    flush(sink);
}

void say(const char *format, ...)
{
    char line[4096];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);

    size_t size = strlen(printable(line));

    line[size] = '\n';
    sink_write(sink_for(STDERR_FILENO), OWN_SOURCE, "pmixrun: ", line, size + 1);
}
