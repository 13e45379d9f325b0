/* PMIx_Log. A host that has a log upcall gets the message. Otherwise the caller's own process
 * writes it: its standard streams are the ones that the user reads, and syslog sees who it is. */
#include "base/diag.h"
#include "client/core/call.h"
#include "types/info_array.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

/* How long an error message waits for a server that only has to say whether it is a repeat. */
enum {
    REPEAT_DEADLINE_MS = 2000,
    TO_SYSLOG = -1
};

static const struct channel {
    const char *key, *tag;
    int fd;
} channels[] = {
    {PMIX_LOG_LOCAL_SYSLOG, "syslog", TO_SYSLOG}, /* never the host's */
    {PMIX_LOG_SYSLOG, "syslog", TO_SYSLOG},
    {PMIX_LOG_STDERR, "stderr", STDERR_FILENO},
    {PMIX_LOG_STDOUT, "stdout", STDOUT_FILENO},
};

struct entry {
    struct info_array data; /* what is still to be logged */
    struct info_array directives;
    size_t logged;
};

static const struct channel *channel_of(const pmix_info_t *info)
{
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        if (PMIx_Check_key(info->key, channels[i].key))
            return &channels[i];
    }
    return NULL;
}

/* "" if none is asked for. */
static void format_time(struct infos directives, char *text, size_t size)
{
    const pmix_value_t *given = infos_find(directives, PMIX_LOG_TIMESTAMP);
    time_t when = given && given->type == PMIX_TIME ? given->data.time : time(NULL);
    struct tm parts;

    if (!(infos_flag(directives, PMIX_LOG_TIMESTAMP_OUTPUT) ||
          infos_flag(directives, PMIX_LOG_GENERATE_TIMESTAMP)) ||
        !gmtime_r(&when, &parts) || !strftime(text, size, "%Y-%m-%dT%H:%M:%SZ", &parts))
        *text = '\0';
}

static bool append_xml(struct buf *line, const char *tag, const char *stamp, const char *text)
{
    bool ok =
        *stamp ? buf_printf(line, "<%s time=\"%s\">", tag, stamp) : buf_printf(line, "<%s>", tag);

    for (; ok && *text; text++) {
        if (strchr("<>&\t\n\r", *text))
            ok = buf_printf(line, "&#%d;", *text);
        else /* XML has no way to write the other control characters */
            ok = buf_append(line, (unsigned char)*text < ' ' ? "?" : text, 1);
    }
    return ok && buf_printf(line, "</%s>\n", tag);
}

static bool format(struct buf *line, const char *tag, const char *text, struct infos directives)
{
    char stamp[64];

    format_time(directives, stamp, sizeof stamp);
    if (infos_flag(directives, PMIX_LOG_XML_OUTPUT))
        return append_xml(line, tag, stamp, text);
    return (!*stamp || buf_printf(line, "%s ", stamp)) &&
           (!infos_flag(directives, PMIX_LOG_TAG_OUTPUT) || buf_printf(line, "[%s] ", tag)) &&
           buf_printf(line, "%s", text);
}

static bool write_out(const struct channel *channel, const char *text, struct infos directives)
{
    struct buf line = {0};
    bool ok = format(&line, channel->tag, text, directives);

    if (ok && channel->fd == TO_SYSLOG)
        syslog((int)(infos_integer(directives, PMIX_LOG_SYSLOG_PRI, LOG_ERR) &
                     (LOG_PRIMASK | LOG_FACMASK)),
               "%s:%u: %s", self.proc.nspace, self.proc.rank, line.bytes);
    else if (ok)
        ok = write_quietly(channel->fd, line.bytes, line.size) == 0;
    buf_free(&line);
    return ok;
}

/* Logs what it can, or only what is never the host's, and takes that out of the entry. */
static void log_here(struct entry *entry, bool host_may_log)
{
    struct infos directives = info_array_view(&entry->directives);
    bool once = infos_flag(directives, PMIX_LOG_ONCE);

    for (size_t i = 0; i < entry->data.count;) {
        const pmix_info_t *info = &entry->data.items[i];
        const struct channel *channel = channel_of(info);
        bool its_turn = !host_may_log || (channel == channels && (!once || i == 0));

        if (channel && its_turn && write_out(channel, info->value.data.string, directives)) {
            entry->logged++;
            info_array_remove(&entry->data, i);
            if (once)
                info_array_free(&entry->data);
        } else {
            i++;
        }
    }
}

static void entry_free(struct entry *entry)
{
    info_array_free(&entry->data);
    info_array_free(&entry->directives);
    free(entry);
}

static pmix_status_t entry_create(struct infos data, struct infos directives, struct entry **made)
{
    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!data.items || !data.count || (directives.count && !directives.items))
        return PMIX_ERR_BAD_PARAM;
    for (size_t i = 0; i < data.count; i++) {
        const pmix_value_t *value = &data.items[i].value;

        if (channel_of(&data.items[i]) && (value->type != PMIX_STRING || !value->data.string))
            return PMIX_ERR_BAD_PARAM;
    }
    /* That channel is never the host's, so neither are its directives. */
    if (infos_find(data, PMIX_LOG_LOCAL_SYSLOG) &&
        support_check("PMIx_Log", directives) != PMIX_SUCCESS)
        return PMIX_ERR_NOT_SUPPORTED;

    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return PMIX_ERR_NOMEM;
    info_array_copy(&entry->data, data);
    info_array_copy(&entry->directives, directives);

    pmix_status_t status = entry->data.error ? entry->data.error : entry->directives.error;
    if (status != PMIX_SUCCESS) {
        entry_free(entry);
        return status;
    }
    log_here(entry, true);
    *made = entry;
    return PMIX_SUCCESS;
}

static struct msg request_for(const struct entry *entry)
{
    struct msg request = {.command = CMD_LOG};

    put_items(&request.out, PMIX_INFO, entry->data.items, entry->data.count);
    msg_put_directives(&request, entry->directives.items, entry->directives.count);
    return request;
}

/* Nothing that is left requires a directive or a channel that only a host could serve. */
static bool can_log_here(const struct entry *entry)
{
    return support_check("PMIx_Log", info_array_view(&entry->directives)) == PMIX_SUCCESS &&
           support_check("PMIx_Log", info_array_view(&entry->data)) == PMIX_SUCCESS;
}

/* Takes the server's answer, and frees the entry. */
static pmix_status_t conclude(struct entry *entry, pmix_status_t status)
{
    if (status == PMIX_ERR_NOT_SUPPORTED || status == PMIX_ERR_UNREACH ||
        status == PMIX_ERR_LOST_CONNECTION) {
        bool possible = can_log_here(entry);

        if (possible)
            log_here(entry, false);
        if (!possible)
            status = status == PMIX_ERR_LOST_CONNECTION ? status : PMIX_ERR_NOT_SUPPORTED;
        else if (entry->data.count == 0)
            status = PMIX_SUCCESS;
        else if (entry->logged)
            status = PMIX_ERR_PARTIAL_SUCCESS;
    }
    entry_free(entry);
    return status;
}

/* A rank knows from its job's data. Others have to ask. */
static bool host_may_log(void)
{
    pmix_value_t *value = client_own_value(PMIX_RANK_WILDCARD, KEY_HOST_LOGS);
    bool may = value || self.role != ROLE_CLIENT;

    PMIx_Value_free(value, 1);
    return may;
}

static pmix_status_t log_and_wait(struct entry *entry, bool ask_host)
{
    if (entry->data.count == 0)
        return conclude(entry, PMIX_SUCCESS);
    if (!ask_host &&
        (!infos_flag(info_array_view(&entry->directives), PMIX_LOG_AGG) || !can_log_here(entry)))
        return conclude(entry, PMIX_ERR_NOT_SUPPORTED);

    struct msg request = request_for(entry);
    if (ask_host)
        return conclude(entry, client_wait_op(&request));
    request.deadline_ms = REPEAT_DEADLINE_MS;
    return conclude(entry, client_wait_op(&request) ? PMIX_ERR_NOT_SUPPORTED : PMIX_SUCCESS);
}

pmix_status_t PMIx_Log(const pmix_info_t data[], size_t ndata, const pmix_info_t directives[],
                       size_t ndirs)
{
    struct entry *entry;
    pmix_status_t status =
        entry_create((struct infos){data, ndata}, (struct infos){directives, ndirs}, &entry);

    return status == PMIX_SUCCESS ? log_and_wait(entry, host_may_log()) : status;
}

static void finish(const struct completion *completion, struct msg *reply)
{
    pmix_status_t status = conclude(completion->context, reply->status);

    if (completion->callback.op)
        completion->callback.op(status, completion->data);
}

/* What this process writes itself is out before the call returns, as Open MPI may exit next. */
pmix_status_t PMIx_Log_nb(const pmix_info_t data[], size_t ndata, const pmix_info_t directives[],
                          size_t ndirs, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct entry *entry;
    pmix_status_t status =
        entry_create((struct infos){data, ndata}, (struct infos){directives, ndirs}, &entry);

    if (status != PMIX_SUCCESS)
        return status;
    if (entry->data.count == 0 || !host_may_log())
        return client_defer_op(log_and_wait(entry, false), cbfunc, cbdata);

    struct msg request = request_for(entry);
    status = client_send(&request, (struct completion){finish, .callback.op = cbfunc,
                                                       .data = cbdata, .context = entry});
    return status == PMIX_SUCCESS ? status
                                  : client_defer_op(conclude(entry, status), cbfunc, cbdata);
}
