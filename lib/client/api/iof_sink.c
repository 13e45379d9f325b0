/* A sink holds back each stream's bytes until enough have come, or a line is whole, and then gives
 * them to each of its destinations. */
#include "client/api/iof_sink.h"

#include "base/diag.h"
#include "base/limits.h"
#include "base/map.h"
#include "client/api/iof_format.h"
#include "event/listen.h"
#include "progress/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct sink_stream {
    struct iof_origin origin; /* first, as its key */
    struct buf held;
    bool mid_line;
};

struct sink {
    size_t id;
    struct iof_style style;

    /* The destinations. */
    pmix_iof_cbfunc_t handler;
    bool to_own_streams;
    struct iof_files files;
    bool merges; /* every channel goes where standard output does */

    bool whole_lines;
    size_t least;       /* bytes to gather before any are given out */
    uint64_t gather_ms; /* how long at most, or 0 */
    struct timer timer;

    struct map streams; /* by origin */
    struct map paths;   /* the files that it has begun */
    bool has_failed;    /* which is said once */
};

static void report(struct sink *sink, const struct iof_origin *origin, const char *where, int error)
{
    char *channel = (char *)iof_channel_name(origin->channel);
    pmix_info_t message = {PMIX_EVENT_TEXT_MESSAGE, .value = {PMIX_STRING, .data.string = channel}};
    struct event failure = {
        .code = PMIX_ERR_IOF_FAILURE,
        .source = origin->source,
        .range = PMIX_RANGE_PROC_LOCAL,
        .flags = EVENT_FROM_NODE | EVENT_NON_DEFAULT,
        .infos = {&message, 1},
    };

    if (sink->has_failed)
        return;
    sink->has_failed = true;
    diag("cannot forward output to %s: %s", where, strerror(error));
    listen_raise(&failure);
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* Files are not kept open: a job may have more streams than a process has descriptors. Returns 0 or
 * an errno. */
static int write_and_close(const char *path, int flags, const struct buf *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);

    if (fd < 0)
        return errno;

    int error = write_quietly(fd, text->bytes, text->size);
    if (close(fd) != 0 && !error)
        error = errno;
    return error;
}

static void write_file(struct sink *sink, const struct iof_origin *origin, unsigned channel,
                       const struct buf *text)
{
    struct writer name = {0};
    int flags = O_APPEND;

    iof_format_path(&name, &sink->files, &origin->source, channel);

    char *path = NULL;
    if (name.error == PMIX_SUCCESS)
        path = map_get(&sink->paths, name.buf.bytes, name.buf.size);
    if (path) {
        buf_free(&name.buf);
    } else if (name.error == PMIX_SUCCESS &&
               map_put(&sink->paths, name.buf.bytes, name.buf.size, name.buf.bytes)) {
        path = name.buf.bytes;
        flags = O_TRUNC;
        make_folders(path);
    } else {
        buf_free(&name.buf);
        report(sink, origin, "a file", ENOMEM);
        return;
    }

    int error = write_and_close(path, flags, text);
    if (error)
        report(sink, origin, path, error);
}

static void write_own_stream(struct sink *sink, const struct iof_origin *origin, unsigned channel,
                             const struct buf *text)
{
    int fd = STDERR_FILENO;

    if (channel == PMIX_FWD_STDOUT_CHANNEL)
        fd = STDOUT_FILENO;

    int error = write_quietly(fd, text->bytes, text->size);
    if (error)
        report(sink, origin, iof_channel_name(channel), error);
}

static void call_handler(struct sink *sink, pmix_proc_t source, unsigned channel, struct buf *text,
                         struct infos infos)
{
    if (!buf_append(text, "", 1)) /* handlers take the payload for a string */
        return;

    pmix_byte_object_t payload = {text->bytes, text->size - 1};
    sink->handler(sink->id, (pmix_iof_channel_t)channel, &source, &payload,
                  (pmix_info_t *)infos.items, infos.count);
}

static bool has_files(const struct sink *sink)
{
    return sink->files.file || sink->files.directory;
}

/* Gives out the first `size` bytes that the stream holds. */
static void emit(struct sink *sink, struct sink_stream *stream, size_t size, struct infos infos)
{
    const struct iof_origin *origin = &stream->origin;
    unsigned channel = origin->channel;
    struct writer text = {0};

    if (size == 0 && infos.count == 0)
        return;
    if (sink->merges)
        channel = PMIX_FWD_STDOUT_CHANNEL;
    iof_format(&text, &sink->style, origin, stream->held.bytes, size, &stream->mid_line);
    buf_consume(&stream->held, size);

    if (text.error != PMIX_SUCCESS)
        report(sink, origin, "its reader", ENOMEM);
    if (has_files(sink))
        write_file(sink, origin, channel, &text.buf);
    if (sink->to_own_streams)
        write_own_stream(sink, origin, channel, &text.buf);
    if (sink->handler)
        call_handler(sink, origin->source, channel, &text.buf, infos);
    buf_free(&text.buf);
}

static void flush(struct timer *timer)
{
    struct sink *sink = CONTAINER_OF(timer, struct sink, timer);
    size_t cursor = 0;

    for (struct sink_stream *stream; (stream = map_next(&sink->streams, &cursor));)
        emit(sink, stream, stream->held.size, (struct infos){0});
}

static void stream_free(void *value)
{
    struct sink_stream *stream = value;

    buf_free(&stream->held);
    free(stream);
}

static size_t ready_bytes(const struct sink *sink, const struct buf *held)
{
    if (held->size == 0 || held->size < sink->least)
        return 0;
    if (!sink->whole_lines)
        return held->size;

    const char *line_end = memrchr(held->bytes, '\n', held->size);
    size_t in_whole_lines = 0;
    if (line_end)
        in_whole_lines = (size_t)(line_end + 1 - held->bytes);
    if (held->size - in_whole_lines >= LIMIT_IOF_LINE_BYTES) /* too long to wait for its end */
        return held->size;
    return in_whole_lines;
}

static void flush_in_time(struct sink *sink)
{
    if (sink->gather_ms == 0 || sink->timer.handle)
        return;
    if (timer_start(&sink->timer, sink->gather_ms, flush) != PMIX_SUCCESS)
        flush(&sink->timer);
}

void sink_write(struct sink *sink, const pmix_proc_t *source, pmix_iof_channel_t channel,
                const char *bytes, size_t size, struct infos infos)
{
    struct iof_origin origin = {.channel = channel};

    PMIx_Load_procid(&origin.source, source->nspace, source->rank);

    struct sink_stream *stream = map_ensure(&sink->streams, &origin, sizeof origin, sizeof *stream);
    if (!stream || !buf_append(&stream->held, bytes, size)) {
        report(sink, &origin, "its reader", ENOMEM);
        return;
    }
    if (infos_flag(infos, PMIX_IOF_COMPLETE)) {
        emit(sink, stream, stream->held.size, infos);
        stream_free(map_remove(&sink->streams, &origin, sizeof origin));
        return;
    }
    emit(sink, stream, ready_bytes(sink, &stream->held), infos);
    if (stream->held.size > 0)
        flush_in_time(sink);
}

void sink_close(struct sink *sink)
{
    if (!sink)
        return;
    timer_stop(&sink->timer);
    flush(&sink->timer);
    map_free(&sink->streams, stream_free);
    map_free(&sink->paths, free);
    free(sink->files.file);
    free(sink->files.directory);
    free(sink);
}

static pmix_status_t read_files(struct iof_files *files, struct infos directives)
{
    const char *file = infos_string(directives, PMIX_IOF_OUTPUT_TO_FILE);
    const char *directory = infos_string(directives, PMIX_IOF_OUTPUT_TO_DIRECTORY);

    if ((file && directory) || (file && !*file) || (directory && !*directory))
        return PMIX_ERR_BAD_PARAM;
    files->file_is_pattern = infos_flag(directives, PMIX_IOF_FILE_PATTERN);
    if (file)
        files->file = strdup(file);
    if (directory)
        files->directory = strdup(directory);
    if ((file && !files->file) || (directory && !files->directory))
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t read_buffering(struct sink *sink, struct infos directives)
{
    int64_t least = infos_integer(directives, PMIX_IOF_BUFFERING_SIZE, 0);
    int64_t seconds = infos_integer(directives, PMIX_IOF_BUFFERING_TIME, 0);

    if (least < 0 || seconds < 0 || seconds > UINT32_MAX)
        return PMIX_ERR_BAD_PARAM;
    sink->least = MIN((size_t)least, LIMIT_IOF_JOB_BYTES);
    sink->gather_ms = (uint64_t)seconds * 1000;
    return PMIX_SUCCESS;
}

static struct iof_style read_style(struct infos directives)
{
    return (struct iof_style){
        .tag = infos_flag(directives, PMIX_IOF_TAG_OUTPUT) ||
               infos_flag(directives, PMIX_IOF_TAG_FULLNAME_OUTPUT),
        .rank = infos_flag(directives, PMIX_IOF_RANK_OUTPUT),
        .timestamp = infos_flag(directives, PMIX_IOF_TIMESTAMP_OUTPUT),
        .xml = infos_flag(directives, PMIX_IOF_XML_OUTPUT),
    };
}

static bool wants_whole_lines(const struct sink *sink, struct infos directives)
{
    const struct iof_style *style = &sink->style;

    if (infos_find(directives, PMIX_IOF_OUTPUT_RAW))
        return !infos_flag(directives, PMIX_IOF_OUTPUT_RAW);
    if (style->tag || style->rank || style->timestamp || style->xml)
        return true;
    /* A handler that takes the bytes as they are can tell their sources apart by itself. */
    return sink->to_own_streams || sink->merges || has_files(sink);
}

pmix_status_t sink_create(size_t id, pmix_iof_cbfunc_t handler, bool local, struct infos directives,
                          struct sink **created)
{
    struct sink *sink = calloc(1, sizeof *sink);

    *created = sink;
    if (!sink)
        return PMIX_ERR_NOMEM;
    sink->id = id;
    sink->style = read_style(directives);
    sink->merges = infos_flag(directives, PMIX_IOF_MERGE_STDERR_STDOUT);

    pmix_status_t status = read_buffering(sink, directives);
    if (status == PMIX_SUCCESS)
        status = read_files(&sink->files, directives);
    if (status != PMIX_SUCCESS)
        return status;

    if (!infos_flag(directives, PMIX_IOF_FILE_ONLY)) {
        sink->handler = handler;
        sink->to_own_streams = local || !handler;
    } else if (!has_files(sink)) {
        return PMIX_ERR_BAD_PARAM;
    }
    sink->whole_lines = wants_whole_lines(sink, directives);
    return PMIX_SUCCESS;
}
