/* What the table does not describe, such as a later release's fields, is shown item by item. The
 * bytes may be a stranger's, so they are decoded within a budget, and no line has a control
 * character. The server's secret and credentials are never shown. */
#include "wire/trace.h"

#include "base/diag.h"
#include "base/limits.h"
#include "base/list.h"
#include "store/kv.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ITEM_BYTES = 400,
    DECODED_BYTES = 1 << 20
};

/* A field is a letter for its kind, which show_field explains, and then its name. */
#define EVENT_FIELDS "Scode Psource urange uflags Iinfos"

static const struct {
    char name[20], request[64], reply[48]; /* a push counts as a reply */
} commands[CMD_COUNT] = {
    [CMD_HELLO] = {"hello", "smagic uprotocol uoldest srelease urole snspace urank Iinfos",
                   "uprotocol xsecret Pserver Pname J"},
    [CMD_SEGMENT] = {"segment", "", ""},
    [CMD_FINALIZE] = {"finalize", "", ""},
    [CMD_ABORT] = {"abort", "istatus smessage pprocs", ""},
    [CMD_COMMIT] = {"commit", "tlast E", ""},
    [CMD_GET] = {"get", "h Pproc skey uflags utimeout_ms", "J"},
    [CMD_FENCE] = {"fence", "h pprocs Iinfos", "J"},
    [CMD_BELL] = {"bell", "", "useat"},
    [CMD_JOBS] = {"jobs", "snspace", "J"},
    [CMD_PUBLISH] = {"publish", "Iinfos", ""},
    [CMD_LOOKUP] = {"lookup", "akeys Iinfos", "Dfound"},
    [CMD_UNPUBLISH] = {"unpublish", "akeys Iinfos", ""},
    [CMD_EVENT_REGISTER] = {"event-register", "tdefaults Ccodes Iinfos", ""},
    [CMD_EVENT_DEREGISTER] = {"event-deregister", "tdefaults Ccodes Iinfos", ""},
    [CMD_EVENT_NOTIFY] = {"event-notify", EVENT_FIELDS, ""},
    [CMD_EVENT] = {"event", "", EVENT_FIELDS},
    [CMD_SPAWN] = {"spawn", "Iinfos Aapps", "snspace J"},
    [CMD_CONNECT] = {"connect", "h pprocs Iinfos", "J"},
    [CMD_DISCONNECT] = {"disconnect", "pprocs Iinfos", ""},
    [CMD_GROUP_CONSTRUCT] = {"group-construct", "h sgroup pprocs taskable Iinfos", "Iresults"},
    [CMD_GROUP_DESTRUCT] = {"group-destruct", "sgroup Iinfos", ""},
    [CMD_GROUP_INVITE] = {"group-invite", "h sgroup pprocs taskable Iinfos", "Iresults"},
    [CMD_GROUP_JOIN] = {"group-join", "h sgroup pprocs taskable Iinfos", "Iresults"},
    [CMD_GROUP_LEAVE] = {"group-leave", "sgroup Iinfos", ""},
    [CMD_GROUP_QUESTION] = {"group-question", "ucall taborts tleads", ""},
    [CMD_QUERY] = {"query", "Qqueries utimeout_ms", "uquery Sstatus Ianswers"},
    [CMD_JOB_CONTROL] = {"job-control", "ptargets Iinfos", "Iresults"},
    [CMD_ALLOCATE] = {"allocate", "udirective Iinfos", "Iresults"},
    [CMD_SESSION_CONTROL] = {"session-control", "usession Iinfos", "Iresults"},
    [CMD_MONITOR] = {"monitor", "Imonitor Scode Iinfos", "Iresults"},
    [CMD_LOG] = {"log", "Idata Iinfos", ""},
    [CMD_GET_CREDENTIAL] = {"get-credential", "Iinfos", "!"},
    [CMD_VALIDATE_CREDENTIAL] = {"validate-credential", "!", "Iresults"},
    [CMD_FABRIC] = {"fabric", "uoperation Iinfos", "Iresults"},
    [CMD_IOF_PULL] = {"iof-pull", "uid pprocs uchannels Iinfos", ""},
    [CMD_IOF_DEREGISTER] = {"iof-deregister", "uid", ""},
    [CMD_IOF_PUSH] = {"iof-push", "ptargets bbytes Iinfos", ""},
    [CMD_IOF_OUTPUT] = {"iof-output", "", "uid Psource uchannel bbytes tcomplete Iinfos"},
    [CMD_HOLD] = {"hold", "theld", ""},
    [CMD_LOST] = {"lost", "", ""},
    [CMD_NODE_ATTRIBUTE] = {"node-attribute", "skey tthreaded", ""},
};

static atomic_bool tracing;
static atomic_int log_fd = -1;

const char *command_name(enum command command)
{
    return command < CMD_COUNT ? commands[command].name : "unknown";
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

static void show_proc(struct buf *line, const pmix_proc_t *proc)
{
    if (proc->rank < PMIX_RANK_VALID)
        buf_printf(line, "%s:%" PRIu32, proc->nspace, proc->rank);
    else
        buf_printf(line, "%s:%s", proc->nspace, proc->rank == PMIX_RANK_WILDCARD ? "*" : "-");
}

/* Consumes the text. */
static void show_text(struct buf *line, char *text)
{
    buf_printf(line, "%.*s%s", ITEM_BYTES, text ? text : "?",
               text && strlen(text) > ITEM_BYTES ? "..." : "");
    free(text);
}

static bool is_secret(const char *key)
{
    return PMIx_Check_key(key, PMIX_CREDENTIAL) || PMIx_Check_key(key, PMIX_CRYPTO_KEY);
}

static void show_item(struct buf *line, pmix_data_type_t type, void *items, size_t index)
{
    char *text = NULL;

    if (type == PMIX_PROC) {
        show_proc(line, (pmix_proc_t *)items + index);
    } else if (type == PMIX_STATUS) {
        buf_printf(line, "%s", PMIx_Error_string(((pmix_status_t *)items)[index]));
    } else if (type == PMIX_INFO) {
        const pmix_info_t *info = (pmix_info_t *)items + index;

        buf_printf(line, "%s%s=", info->key, info->flags & PMIX_INFO_REQD ? "(required)" : "");
        show_text(line,
                  is_secret(info->key) ? strdup("(hidden)") : PMIx_Value_string(&info->value));
    } else {
        void *item = type == PMIX_APP     ? (void *)((pmix_app_t *)items + index)
                     : type == PMIX_QUERY ? (void *)((pmix_query_t *)items + index)
                                          : (void *)((pmix_pdata_t *)items + index);

        PMIx_Data_print(&text, "", item, type);
        show_text(line, text);
    }
}

static void show_items(struct buf *line, struct reader *in, pmix_data_type_t type)
{
    size_t count;
    void *items = get_items(in, type, &count);

    buf_printf(line, "[");
    for (size_t i = 0; i < count && line->size < LIMIT_TRACE_LINE_BYTES; i++) {
        buf_printf(line, "%s", i ? ", " : "");
        show_item(line, type, items, i);
    }
    buf_printf(line, "]");
    items_free(type, items, count);
}

static void show_entries(struct buf *line, struct reader *in)
{
    struct kv_entry entry;

    for (size_t left = get_count(in);
         left && line->size < LIMIT_TRACE_LINE_BYTES && get_entry(in, &entry); left--) {
        struct reader encoded = reader_of(entry.value, entry.size);
        pmix_value_t value = {0};

        encoded.budget = in->budget;
        get_value(&encoded, &value);
        buf_printf(line, " %s(%s)=", entry.key, PMIx_Scope_string(entry.scope));
        show_text(line, encoded.error == PMIX_SUCCESS ? PMIx_Value_string(&value) : NULL);
        PMIx_Value_destruct(&value);
    }
}

/* A list of jobs names segments, which the line counts at its end. */
static void show_jobs(struct buf *line, struct reader *in)
{
    for (const char *name; line->size < LIMIT_TRACE_LINE_BYTES && (name = get_str(in));) {
        buf_printf(line, " job=%.*s", PMIX_MAX_NSLEN, name);
        get_uint(in);
        for (size_t depth = get_count(in); depth > 0; depth--)
            get_uint(in);
    }
}

static void show_field(struct buf *line, struct reader *in, char kind)
{
    static const struct {
        char kind;
        pmix_data_type_t type;
    } lists[] = {{'p', PMIX_PROC},  {'I', PMIX_INFO},  {'A', PMIX_APP},
                 {'Q', PMIX_QUERY}, {'D', PMIX_PDATA}, {'C', PMIX_STATUS}};
    pmix_proc_t proc = {0};
    const char *text;
    char **words;
    size_t size;
    void *ids;

    switch (kind) {
    case 'u':
        buf_printf(line, "%" PRIu64, get_uint(in));
        break;
    case 'i':
        buf_printf(line, "%" PRId64, get_int(in));
        break;
    case 'S':
        buf_printf(line, "%s", PMIx_Error_string(get_status(in)));
        break;
    case 't':
        buf_printf(line, "%s", get_bool(in) ? "true" : "false");
        break;
    case 's':
    case 'x': /* hidden */
        text = get_str(in);
        buf_printf(line, text ? "\"%.*s\"" : "%.*s", ITEM_BYTES,
                   !text         ? "none"
                   : kind == 'x' ? "(hidden)"
                                 : text);
        break;
    case 'b':
        get_bytes(in, &size);
        buf_printf(line, "%zu", size);
        break;
    case 'P':
        get_item(in, PMIX_PROC, &proc);
        show_proc(line, &proc);
        break;
    case 'a':
        words = get_argv(in);
        show_text(line, words ? PMIx_Argv_join(words, ',') : strdup("all"));
        PMIx_Argv_free(words);
        break;
    case 'h': /* the segments that the sender holds */
        ids = get_items(in, PMIX_UINT64, &size);
        free(ids);
        break;
    case 'E':
        show_entries(line, in);
        break;
    case 'J':
        show_jobs(line, in);
        break;
    case '!':
        buf_printf(line, " (hidden)");
        in->at = in->end;
        break;
    default:
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            if (lists[i].kind == kind)
                show_items(line, in, lists[i].type);
        }
    }
}

static void show_fields(struct buf *line, const struct msg *msg, const char *fields)
{
    struct budget budget = {.limit = DECODED_BYTES};
    struct reader in = msg_reader(msg);

    in.budget = &budget;
    while (*fields && reader_more(&in)) {
        struct reader before = in;
        size_t size = line->size;
        int length = (int)strcspn(fields, " ");

        if (length > 1)
            buf_printf(line, " %.*s=", length - 1, fields + 1);
        show_field(line, &in, *fields);
        fields += length + (fields[length] == ' ');
        if (in.error != PMIX_SUCCESS) {
            line->size = size;
            in = before;
            break;
        }
    }
    reader_describe(in, line);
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
               way == TO_SERVER || way == TO_PEER ? "to" : "from");
    if (other->nspace[0])
        show_proc(&line, other);
    else
        buf_printf(&line, "%s", way == TO_SERVER || way == FROM_SERVER ? "server" : "stranger");
    return line;
}

/* Consumes it. Beyond ASCII too there are bytes that a terminal acts on. */
static void end_line(struct buf *line)
{
    static const char full[] = "uvpmix: the log is full, and this step's trace ends\n";
    int fd = log_fd;

    if (line->size > LIMIT_TRACE_LINE_BYTES) {
        line->size = LIMIT_TRACE_LINE_BYTES;
        buf_printf(line, "...");
    }
    for (unsigned char *at = (void *)line->bytes; at && (char *)at < line->bytes + line->size; at++)
        *at = *at < ' ' || *at >= 0x7f ? '?' : *at;
    if (buf_append(line, "\n", 1))
        write_quietly(fd >= 0 ? fd : STDERR_FILENO, line->bytes, line->size);
    if (fd >= 0 && lseek(fd, 0, SEEK_CUR) > LIMIT_TRACE_LOG_BYTES) {
        tracing = false;
        write_quietly(fd, full, strlen(full));
    }
    buf_free(line);
}

void trace_msg(enum trace_way way, const pmix_proc_t *other, const struct msg *msg)
{
    if (!atomic_load_explicit(&tracing, memory_order_relaxed))
        return;

    bool is_request = way == TO_SERVER || way == FROM_PEER;
    struct buf line = begin_line(way, other);
    buf_printf(&line, " %s", command_name(msg->command));
    if (msg->id && (msg->id != QUIET_ID || !is_request))
        buf_printf(&line, " #%" PRIu64 "%s%s", msg->id, is_request ? "" : " ",
                   is_request ? "" : PMIx_Error_string(msg->status));
    if (msg->reason)
        buf_printf(&line, " (%.*s)", ITEM_BYTES, msg->reason);
    show_fields(&line, msg,
                msg->command >= CMD_COUNT ? ""
                : is_request              ? commands[msg->command].request
                                          : commands[msg->command].reply);
    if (msg->segment_count)
        buf_printf(&line, " segments=%zu", msg->segment_count);
    end_line(&line);
}

void trace_pmi(enum trace_way way, const pmix_proc_t *other, const char *bytes, size_t size)
{
    while (size > 0 && atomic_load_explicit(&tracing, memory_order_relaxed)) {
        const char *end = memchr(bytes, '\n', size);
        size_t length = end ? (size_t)(end - bytes) : size;
        struct buf line = begin_line(way, other);

        buf_printf(&line, " pmi ");
        buf_append(&line, bytes, length);
        end_line(&line);
        bytes += length + (end != NULL);
        size -= length + (end != NULL);
    }
}
