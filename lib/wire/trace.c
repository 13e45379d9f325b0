/* The trace's lines, and where they go. A message may be anybody's bytes, so it is decoded within a
 * budget, and no line has a control character. What the table of commands does not describe, such
 * as a later release's fields, is shown item by item. */
#include "wire/trace.h"

#include "base/diag.h"
#include "base/limits.h"
#include "wire/describe.h"
#include "wire/native.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    DECODED_BYTES = 1 << 20
};

static const struct {
    char direction[8];
    char unnamed[12]; /* the other end, before it has a name */
    bool is_request;
} ways[] = {
    [TO_SERVER] = {"to", "server", true},
    [FROM_SERVER] = {"from", "server", false},
    [TO_PEER] = {"to", "unadmitted", false},
    [FROM_PEER] = {"from", "unadmitted", true},
};

static atomic_bool tracing;
static atomic_int log_fd = -1;

static bool is_tracing(void)
{
    return atomic_load_explicit(&tracing, memory_order_relaxed);
}

const char *command_name(enum command command)
{
    return command_spec(command)->name;
}

void trace_setup(void)
{
    const char *setting = getenv("UVPMIX_TRACE");

    tracing = setting && *setting && strcmp(setting, "0") != 0;
}

void trace_to_log(int fd)
{
    if (log_fd >= 0)
        close(log_fd);
    if (log_fd >= 0 || fd >= 0)
        tracing = fd >= 0;
    log_fd = fd;
}

static struct buf begin_line(enum trace_way way, const pmix_proc_t *other)
{
    struct buf line = {0};
    struct timespec now;
    struct tm parts;
    char stamp[32] = "";

    clock_gettime(CLOCK_REALTIME, &now);
    if (gmtime_r(&now.tv_sec, &parts))
        strftime(stamp, sizeof stamp, "%FT%T", &parts);
    buf_printf(&line, "uvpmix: %s.%06ldZ [%d] %s ", stamp, now.tv_nsec / 1000, (int)getpid(),
               ways[way].direction);
    if (other->nspace[0])
        describe_proc(&line, other);
    else
        buf_printf(&line, "%s", ways[way].unnamed);
    return line;
}

/* Consumes it. Beyond ASCII too there are bytes that a terminal acts on. */
static void end_line(struct buf *line)
{
    static const char full[] = "uvpmix: the log is full, and this step's trace ends\n";
    int fd = log_fd;
    bool is_log = fd >= 0;

    if (!is_log)
        fd = STDERR_FILENO;
    if (line->size > LIMIT_TRACE_LINE_BYTES) {
        line->size = LIMIT_TRACE_LINE_BYTES;
        buf_printf(line, "...");
    }
    for (size_t i = 0; i < line->size; i++) {
        unsigned char byte = (unsigned char)line->bytes[i];

        if (byte < ' ' || byte >= 0x7f)
            line->bytes[i] = '?';
    }
    if (buf_append(line, "\n", 1))
        write_quietly(fd, line->bytes, line->size);
    if (is_log && lseek(fd, 0, SEEK_CUR) > LIMIT_TRACE_LOG_BYTES) {
        tracing = false;
        write_quietly(fd, full, strlen(full));
    }
    buf_free(line);
}

static struct buf begin_message(enum trace_way way, const pmix_proc_t *other,
                                const struct trace_head *head)
{
    struct buf line = begin_line(way, other);

    buf_printf(&line, " %s", command_name(head->command));
    if (head->id != 0 && !ways[way].is_request)
        buf_printf(&line, " #%" PRIu64 " %s", head->id, PMIx_Error_string(head->status));
    else if (head->id != 0 && head->id != QUIET_ID)
        buf_printf(&line, " #%" PRIu64, head->id);
    if (head->reason) {
        buf_printf(&line, " (");
        describe_text(&line, head->reason);
        buf_printf(&line, ")");
    }
    return line;
}

static const struct field_spec *fields_of(enum trace_way way, enum command command)
{
    const struct command_spec *spec = command_spec(command);

    if (ways[way].is_request)
        return spec->request;
    return spec->reply;
}

void trace_typed(enum trace_way way, const pmix_proc_t *other, const struct trace_head *head,
                 const void *message)
{
    if (!is_tracing())
        return;

    struct buf line = begin_message(way, other, head);
    if (message)
        describe_fields(&line, fields_of(way, head->command), message);
    end_line(&line);
}

static void describe_encoded(struct buf *line, enum trace_way way, const struct msg *msg)
{
    struct budget budget = {.limit = DECODED_BYTES};
    struct arena arena = {.budget = &budget};
    struct reader rest;
    union {
        union args args;
        union results results;
    } message;

    if (ways[way].is_request)
        rest = msg_get_args(msg, &message.args, &arena, false);
    else
        rest = msg_get_results(msg, &message.results, &arena, false);
    describe_fields(line, fields_of(way, msg->command), &message);
    if (arena.error == PMIX_SUCCESS)
        reader_describe(rest, line);
    else
        buf_printf(line, " (read only in part: %s)", PMIx_Error_string(arena.error));
    arena_free(&arena);
}

void trace_msg(enum trace_way way, const pmix_proc_t *other, const struct msg *msg)
{
    if (!is_tracing())
        return;

    struct trace_head head = {msg->command, msg->id, msg->status, msg->reason};
    struct buf line = begin_message(way, other, &head);
    if (msg->out.buf.size > 0)
        describe_encoded(&line, way, msg);
    if (msg->segment_count)
        buf_printf(&line, " segments=%zu", msg->segment_count);
    end_line(&line);
}

void trace_pmi(enum trace_way way, const pmix_proc_t *other, const char *bytes, size_t size)
{
    while (size > 0 && is_tracing()) {
        const char *end = memchr(bytes, '\n', size);
        struct buf line = begin_line(way, other);
        size_t length = size;

        if (end)
            length = (size_t)(end - bytes);
        buf_printf(&line, " pmi ");
        buf_append(&line, bytes, length);
        end_line(&line);
        if (!end)
            break;
        bytes = end + 1;
        size -= length + 1;
    }
}
