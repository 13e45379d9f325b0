#include "client/api/iof_sink.h"

#include "base/diag.h"
#include "base/limits.h"
#include "base/map.h"
#include "event/listen.h"
#include "progress/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct stream {
    struct stream_name {
        pmix_proc_t source;
        uint32_t channel;
    } name;
    struct buf held;
    bool mid_line;
};

struct sink {
    size_t id;
    pmix_iof_cbfunc_t handler;
    bool local, tag, rank, timestamp, xml, merge, whole_lines, pattern, failed;
    char *file, *directory;
    size_t least;       /* bytes to gather before any are given out */
    uint64_t gather_ms; /* how long at most, or 0 */
    struct timer timer;
    struct map streams; /* by name */
    struct map paths;   /* the files that it has begun */
};

static const char *channel_name(unsigned channel)
{
    if (channel == PMIX_FWD_STDOUT_CHANNEL)
        return "stdout";
    return channel == PMIX_FWD_STDERR_CHANNEL ? "stderr" : "stddiag";
}

static void report(struct sink *sink, const struct stream *stream, const char *where, int error)
{
    const pmix_info_t infos[] = {
        {PMIX_EVENT_TEXT_MESSAGE,
         .value = {PMIX_STRING, .data.string = (char *)channel_name(stream->name.channel)}},
    };

    if (sink->failed)
        return;
    sink->failed = true;
    diag("cannot forward output to %s: %s", where, strerror(error));
    listen_raise(&(struct event){PMIX_ERR_IOF_FAILURE,
                                 stream->name.source,
                                 PMIX_RANGE_PROC_LOCAL,
                                 EVENT_FROM_NODE | EVENT_NON_DEFAULT,
                                 {infos, COUNT_OF(infos)}});
}

/* XML has no way to write most control characters. */
static void put_xml(struct writer *out, const char *bytes, size_t size)
{
    for (const unsigned char *at = (const void *)bytes; size > 0; at++, size--) {
        if (*at >= ' ' && !strchr("<>&\"", *at))
            put_raw(out, at, 1);
        else if (!buf_printf(&out->buf, "&#%d;",
                             *at >= ' ' || (*at && strchr("\t\r\n", *at)) ? *at : 0xfffd))
            writer_fail(out, PMIX_ERR_NOMEM);
    }
}

static void put_text(struct writer *out, const char *text)
{
    put_raw(out, text, strlen(text));
}

static void put_element(struct writer *out, const struct stream *stream, const char *time,
                        const char *line, size_t size)
{
    const char *name = channel_name(stream->name.channel);
    const pmix_proc_t *source = &stream->name.source;
    char part[128];

    snprintf(part, sizeof part, "<%s nspace=\"", name);
    put_text(out, part);
    put_xml(out, source->nspace, strlen(source->nspace));
    snprintf(part, sizeof part, "\" rank=\"%u%s%s\">", source->rank, *time ? "\" timestamp=\"" : "",
             time);
    put_text(out, part);
    put_xml(out, line, size);
    snprintf(part, sizeof part, "</%s>\n", name);
    put_text(out, part);
}

static void put_prefix(struct writer *out, const struct sink *sink, const struct stream *stream,
                       const char *time)
{
    const pmix_proc_t *source = &stream->name.source;
    char prefix[sizeof(pmix_nspace_t) + 128];
    int length = *time ? snprintf(prefix, sizeof prefix, "[%s] ", time) : 0;
    size_t room = sizeof prefix - (size_t)length;

    if (sink->tag)
        length += snprintf(prefix + length, room, "[%s,%u]<%s>: ", source->nspace, source->rank,
                           channel_name(stream->name.channel));
    else if (sink->rank)
        length += snprintf(prefix + length, room, "[%u] ", source->rank);
    for (int i = 0; i < length; i++) {
        if ((unsigned char)prefix[i] < ' ' || prefix[i] == 0x7f)
            prefix[i] = '?';
    }
    put_raw(out, prefix, (size_t)length);
}

static void format(struct writer *out, const struct sink *sink, struct stream *stream, size_t size)
{
    const char *at = stream->held.bytes;
    char stamp[32] = "";
    struct tm now;

    if (sink->timestamp && localtime_r(&(time_t){time(NULL)}, &now))
        strftime(stamp, sizeof stamp, "%FT%T%z", &now);
    for (size_t length; size > 0; at += length, size -= length) {
        const char *end = memchr(at, '\n', size);

        length = end ? (size_t)(end + 1 - at) : size;
        if (sink->xml) {
            put_element(out, stream, stamp, at, length);
            continue;
        }
        if (!stream->mid_line)
            put_prefix(out, sink, stream, stamp);
        put_raw(out, at, length);
        stream->mid_line = !end;
    }
}

/* A namespace is somebody else's text, and must not lead out of the folder. */
static void put_path(struct writer *out, const struct sink *sink, const pmix_proc_t *source,
                     unsigned channel)
{
    const char *form = sink->directory ? "/%n/rank.%r/" : sink->pattern ? sink->file : ".%n.%r";
    char rank[sizeof "4294967295"];
    pmix_nspace_t nspace;

    PMIx_Load_nspace(nspace, source->nspace);
    for (char *at = nspace; *at; at++) {
        if (*at == '/' || (at == nspace && *at == '.'))
            *at = '_';
    }
    snprintf(rank, sizeof rank, "%u", source->rank);
    put_text(out, sink->directory ? sink->directory : sink->pattern ? "" : sink->file);
    for (const char *at = form; *at; at++) {
        if (at[0] == '%' && (at[1] == 'n' || at[1] == 'r'))
            put_text(out, *++at == 'n' ? nspace : rank);
        else
            put_raw(out, at, 1);
    }
    put_text(out, sink->directory ? "" : ".");
    put_raw(out, channel_name(channel), strlen(channel_name(channel)) + 1);
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* Files are not kept open: a job may have more streams than a process has descriptors. */
static void write_file(struct sink *sink, const struct stream *stream, unsigned channel,
                       const struct buf *text)
{
    struct writer path = {0};

    put_path(&path, sink, &stream->name.source, channel);

    char *name = path.buf.bytes;
    bool begun = !path.error && map_get(&sink->paths, name, path.buf.size);
    if (path.error || (!begun && !map_put(&sink->paths, name, path.buf.size, name))) {
        report(sink, stream, "a file", ENOMEM);
        buf_free(&path.buf);
        return;
    }
    if (!begun)
        make_folders(name);

    int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | (begun ? O_APPEND : O_TRUNC), 0666);
    int error = fd < 0 ? errno : write_quietly(fd, text->bytes, text->size);
    if (fd >= 0 && close(fd) != 0 && !error)
        error = errno;
    if (error)
        report(sink, stream, name, error);
    if (begun)
        free(name);
}

/* Gives out the first `size` bytes that the stream holds. */
static void emit(struct sink *sink, struct stream *stream, size_t size, struct infos infos)
{
    unsigned channel = sink->merge ? PMIX_FWD_STDOUT_CHANNEL : stream->name.channel;
    pmix_proc_t source = stream->name.source;
    struct writer text = {0};
    int error;

    if (size == 0 && infos.count == 0)
        return;
    format(&text, sink, stream, size);
    buf_consume(&stream->held, size);
    if (text.error != PMIX_SUCCESS)
        report(sink, stream, "its reader", ENOMEM);
    if (sink->file || sink->directory)
        write_file(sink, stream, channel, &text.buf);
    if (sink->local &&
        (error = write_quietly(channel == PMIX_FWD_STDOUT_CHANNEL ? STDOUT_FILENO : STDERR_FILENO,
                               text.buf.bytes, text.buf.size)))
        report(sink, stream, channel_name(channel), error);
    /* Handlers take the payload for a string, so a NUL follows it. */
    if (sink->handler && buf_append(&text.buf, "", 1))
        sink->handler(sink->id, (pmix_iof_channel_t)channel, &source,
                      &(pmix_byte_object_t){text.buf.bytes, text.buf.size - 1},
                      (pmix_info_t *)infos.items, infos.count);
    buf_free(&text.buf);
}

static void flush(struct timer *timer)
{
    struct sink *sink = CONTAINER_OF(timer, struct sink, timer);
    size_t cursor = 0;

    for (struct stream *stream; (stream = map_next(&sink->streams, &cursor));)
        emit(sink, stream, stream->held.size, (struct infos){0});
}

static void stream_free(void *value)
{
    struct stream *stream = value;

    buf_free(&stream->held);
    free(stream);
}

static struct stream *stream_for(struct sink *sink, const struct stream *model)
{
    struct stream *stream = map_get(&sink->streams, &model->name, sizeof model->name);

    if (stream || !(stream = malloc(sizeof *stream)))
        return stream;
    *stream = *model;
    if (map_put(&sink->streams, &stream->name, sizeof stream->name, stream))
        return stream;
    free(stream);
    return NULL;
}

static size_t ready_bytes(const struct sink *sink, const struct buf *held)
{
    if (held->size == 0 || held->size < sink->least)
        return 0;

    const char *end = memrchr(held->bytes, '\n', held->size);
    size_t lines = end ? (size_t)(end + 1 - held->bytes) : 0;
    return sink->whole_lines && held->size - lines < LIMIT_IOF_LINE_BYTES ? lines : held->size;
}

void sink_write(struct sink *sink, const pmix_proc_t *source, pmix_iof_channel_t channel,
                const char *bytes, size_t size, struct infos infos)
{
    struct stream model = {.name.channel = channel};

    PMIx_Load_procid(&model.name.source, source->nspace, source->rank);

    struct stream *stream = stream_for(sink, &model);
    if (!stream || !buf_append(&stream->held, bytes, size)) {
        report(sink, &model, "its reader", ENOMEM);
    } else if (infos_flag(infos, PMIX_IOF_COMPLETE)) {
        emit(sink, stream, stream->held.size, infos);
        stream_free(map_remove(&sink->streams, &model.name, sizeof model.name));
    } else {
        emit(sink, stream, ready_bytes(sink, &stream->held), infos);
        if (stream->held.size && sink->gather_ms && !sink->timer.handle &&
            timer_start(&sink->timer, sink->gather_ms, flush) != PMIX_SUCCESS)
            flush(&sink->timer);
    }
}

void sink_close(struct sink *sink)
{
    if (!sink)
        return;
    timer_stop(&sink->timer);
    flush(&sink->timer);
    map_free(&sink->streams, stream_free);
    map_free(&sink->paths, free);
    free(sink->file);
    free(sink->directory);
    free(sink);
}

pmix_status_t sink_create(size_t id, pmix_iof_cbfunc_t handler, bool local, struct infos directives,
                          struct sink **created)
{
    const char *file = infos_string(directives, PMIX_IOF_OUTPUT_TO_FILE);
    const char *directory = infos_string(directives, PMIX_IOF_OUTPUT_TO_DIRECTORY);
    bool file_only = infos_flag(directives, PMIX_IOF_FILE_ONLY);
    int64_t least = infos_integer(directives, PMIX_IOF_BUFFERING_SIZE, 0);
    int64_t seconds = infos_integer(directives, PMIX_IOF_BUFFERING_TIME, 0);

    if ((file && (directory || !*file)) || (directory && !*directory) ||
        (file_only && !file && !directory) || least < 0 || seconds < 0 || seconds > UINT32_MAX)
        return PMIX_ERR_BAD_PARAM;

    struct sink *sink = *created = malloc(sizeof *sink);
    if (!sink)
        return PMIX_ERR_NOMEM;
    *sink = (struct sink){
        .id = id,
        .handler = file_only ? NULL : handler,
        .local = !file_only && (local || !handler),
        .tag = infos_flag(directives, PMIX_IOF_TAG_OUTPUT) ||
               infos_flag(directives, PMIX_IOF_TAG_FULLNAME_OUTPUT),
        .rank = infos_flag(directives, PMIX_IOF_RANK_OUTPUT),
        .timestamp = infos_flag(directives, PMIX_IOF_TIMESTAMP_OUTPUT),
        .xml = infos_flag(directives, PMIX_IOF_XML_OUTPUT),
        .merge = infos_flag(directives, PMIX_IOF_MERGE_STDERR_STDOUT),
        .pattern = infos_flag(directives, PMIX_IOF_FILE_PATTERN),
        .file = file ? strdup(file) : NULL,
        .directory = directory ? strdup(directory) : NULL,
        .least = (size_t)least < LIMIT_IOF_JOB_BYTES ? (size_t)least : LIMIT_IOF_JOB_BYTES,
        .gather_ms = (uint64_t)seconds * 1000,
    };
    /* A handler that takes the bytes as they are can tell their sources apart by itself. */
    sink->whole_lines = infos_find(directives, PMIX_IOF_OUTPUT_RAW)
                            ? !infos_flag(directives, PMIX_IOF_OUTPUT_RAW)
                            : sink->local || sink->tag || sink->rank || sink->timestamp ||
                                  sink->xml || sink->merge || file || directory;
    return (file && !sink->file) || (directory && !sink->directory) ? PMIX_ERR_NOMEM : PMIX_SUCCESS;
}
