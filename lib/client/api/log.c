/* PMIx_Log. A host that has a log upcall gets the message. Otherwise the caller's own process
 * writes it: its standard streams are the ones that the user reads, and syslog sees who it is. */
#include "base/diag.h"
#include "client/core/call.h"
#include "client/data/get.h"
#include "progress/defer.h"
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

static const struct log_channel {
    const char *key, *tag;
    int fd;
    bool bypasses_host;
} channels[] = {
    {PMIX_LOG_LOCAL_SYSLOG, "syslog", TO_SYSLOG, true},
    {PMIX_LOG_GLOBAL_SYSLOG, "syslog", TO_SYSLOG, true}, /* only on a gateway */
    {PMIX_LOG_SYSLOG, "syslog", TO_SYSLOG, false},
    {PMIX_LOG_STDERR, "stderr", STDERR_FILENO, false},
    {PMIX_LOG_STDOUT, "stdout", STDOUT_FILENO, false},
};

struct log_entry {
    struct info_array data; /* what is still to be logged */
    struct info_array directives;
    size_t logged;
};

/* There the node's own syslog is the global one. */
static bool is_on_gateway(void)
{
    pmix_value_t *value = client_own_value(PMIX_RANK_WILDCARD, PMIX_SERVER_GATEWAY);
    bool is = self.is_gateway || (value && value->type == PMIX_BOOL && value->data.flag);

    PMIx_Value_free(value, 1);
    return is;
}

static const struct log_channel *channel_of(const pmix_info_t *info)
{
    if (PMIx_Check_key(info->key, PMIX_LOG_GLOBAL_SYSLOG) && !is_on_gateway())
        return NULL;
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
    time_t when = time(NULL);
    struct tm parts;

    *text = '\0';
    if (!infos_flag(directives, PMIX_LOG_TIMESTAMP_OUTPUT) &&
        !infos_flag(directives, PMIX_LOG_GENERATE_TIMESTAMP))
        return;
    if (given && given->type == PMIX_TIME)
        when = given->data.time;
    if (gmtime_r(&when, &parts) && strftime(text, size, "%Y-%m-%dT%H:%M:%SZ", &parts) == 0)
        *text = '\0';
}

static bool append_xml_character(struct buf *line, char character)
{
    if (strchr("<>&\t\n\r", character))
        return buf_printf(line, "&#%d;", character);
    if ((unsigned char)character < ' ') /* XML has no way to write the other control characters */
        character = '?';
    return buf_append(line, &character, 1);
}

static bool append_xml(struct buf *line, const char *tag, const char *stamp, const char *text)
{
    bool ok;

    if (*stamp)
        ok = buf_printf(line, "<%s time=\"%s\">", tag, stamp);
    else
        ok = buf_printf(line, "<%s>", tag);
    for (; ok && *text; text++)
        ok = append_xml_character(line, *text);
    return ok && buf_printf(line, "</%s>\n", tag);
}

static bool format(struct buf *line, const char *tag, const char *text, struct infos directives)
{
    char stamp[64];

    format_time(directives, stamp, sizeof stamp);
    if (infos_flag(directives, PMIX_LOG_XML_OUTPUT))
        return append_xml(line, tag, stamp, text);
    if (*stamp && !buf_printf(line, "%s ", stamp))
        return false;
    if (infos_flag(directives, PMIX_LOG_TAG_OUTPUT) && !buf_printf(line, "[%s] ", tag))
        return false;
    return buf_printf(line, "%s", text);
}

static void write_syslog(const char *line, struct infos directives)
{
    int64_t priority = infos_integer(directives, PMIX_LOG_SYSLOG_PRI, LOG_ERR);

    priority &= LOG_PRIMASK | LOG_FACMASK;
    syslog((int)priority, "%s:%u: %s", self.proc.nspace, self.proc.rank, line);
}

static bool write_out(const struct log_channel *channel, const char *text, struct infos directives)
{
    struct buf line = {0};
    bool ok = format(&line, channel->tag, text, directives);

    if (ok && channel->fd == TO_SYSLOG)
        write_syslog(line.bytes, directives);
    else if (ok)
        ok = write_quietly(channel->fd, line.bytes, line.size) == 0;
    buf_free(&line);
    return ok;
}

/* Logs what it can, or only what is never the host's, and takes that out of the entry. */
static void log_here(struct log_entry *entry, bool host_may_log)
{
    struct infos directives = info_array_view(&entry->directives);
    bool once = infos_flag(directives, PMIX_LOG_ONCE);
    size_t i = 0;

    while (i < entry->data.count) {
        const pmix_info_t *info = &entry->data.items[i];
        const struct log_channel *channel = channel_of(info);
        bool is_ours = channel != NULL;

        /* With PMIX_LOG_ONCE, the channels that come before it have the first try. */
        if (channel && host_may_log)
            is_ours = channel->bypasses_host && (!once || i == 0);
        if (!channel || !is_ours || !write_out(channel, info->value.data.string, directives)) {
            i++;
            continue;
        }
        entry->logged++;
        info_array_remove(&entry->data, i);
        if (once)
            info_array_free(&entry->data);
    }
}

static void entry_free(struct log_entry *entry)
{
    info_array_free(&entry->data);
    info_array_free(&entry->directives);
    free(entry);
}

static pmix_status_t entry_create(struct infos data, struct infos directives,
                                  struct log_entry **made)
{
    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!data.items || !data.count || (directives.count && !directives.items))
        return PMIX_ERR_BAD_PARAM;
    for (size_t i = 0; i < data.count; i++) {
        const pmix_value_t *value = &data.items[i].value;
        const struct log_channel *channel = channel_of(&data.items[i]);

        if (!channel)
            continue;
        if (value->type != PMIX_STRING || !value->data.string)
            return PMIX_ERR_BAD_PARAM;
        /* Such a channel is never the host's, so neither are its directives. */
        if (channel->bypasses_host && support_check("PMIx_Log", directives) != PMIX_SUCCESS)
            return PMIX_ERR_NOT_SUPPORTED;
    }

    struct log_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return PMIX_ERR_NOMEM;
    info_array_copy(&entry->data, data);
    info_array_copy(&entry->directives, directives);
    info_array_fail(&entry->data, entry->directives.error);

    pmix_status_t status = entry->data.error;
    if (status != PMIX_SUCCESS) {
        entry_free(entry);
        return status;
    }
    log_here(entry, true);
    *made = entry;
    return PMIX_SUCCESS;
}

static struct link_request request_for(const struct log_entry *entry)
{
    struct link_request request = {.command = CMD_LOG};

    request.args.log.data = info_array_view(&entry->data);
    request.args.log.infos = info_array_view(&entry->directives);
    return request;
}

/* Nothing that is left requires a directive or a channel that only a host could serve. */
static bool can_log_here(const struct log_entry *entry)
{
    return support_check("PMIx_Log", info_array_view(&entry->directives)) == PMIX_SUCCESS &&
           support_check("PMIx_Log", info_array_view(&entry->data)) == PMIX_SUCCESS;
}

/* `failure` is why no host has logged it. */
static pmix_status_t log_without_host(struct log_entry *entry, pmix_status_t failure)
{
    if (!can_log_here(entry)) {
        if (failure == PMIX_ERR_LOST_CONNECTION)
            return failure;
        return PMIX_ERR_NOT_SUPPORTED;
    }
    log_here(entry, false);
    if (entry->data.count == 0)
        return PMIX_SUCCESS;
    if (entry->logged > 0)
        return PMIX_ERR_PARTIAL_SUCCESS;
    return failure;
}

/* Takes the server's answer, and frees the entry. */
static pmix_status_t conclude(struct log_entry *entry, pmix_status_t status)
{
    if (status == PMIX_ERR_NOT_SUPPORTED || status == PMIX_ERR_UNREACH ||
        status == PMIX_ERR_LOST_CONNECTION)
        status = log_without_host(entry, status);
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

/* The server takes an aggregated message that another rank has logged already. */
static bool is_repeat(const struct log_entry *entry)
{
    struct link_request request = request_for(entry);

    if (!infos_flag(request.args.log.infos, PMIX_LOG_AGG) || !can_log_here(entry))
        return false;
    request.deadline_ms = REPEAT_DEADLINE_MS;
    return client_wait_op(&request) == PMIX_SUCCESS;
}

static pmix_status_t log_and_wait(struct log_entry *entry, bool ask_host)
{
    if (entry->data.count == 0)
        return conclude(entry, PMIX_SUCCESS);
    if (ask_host) {
        struct link_request request = request_for(entry);

        return conclude(entry, client_wait_op(&request));
    }
    if (is_repeat(entry))
        return conclude(entry, PMIX_SUCCESS);
    return conclude(entry, PMIX_ERR_NOT_SUPPORTED);
}

pmix_status_t PMIx_Log(const pmix_info_t data[], size_t ndata, const pmix_info_t directives[],
                       size_t ndirs)
{
    struct log_entry *entry;
    pmix_status_t status =
        entry_create((struct infos){data, ndata}, (struct infos){directives, ndirs}, &entry);

    if (status != PMIX_SUCCESS)
        return status;
    return log_and_wait(entry, host_may_log());
}

static void finish(const struct completion *completion, const struct link_reply *reply)
{
    pmix_status_t status = conclude(completion->context, reply->status);

    if (completion->callback.op)
        completion->callback.op(status, completion->data);
}

/* What this process writes itself is out before the call returns, as Open MPI may exit next. */
pmix_status_t PMIx_Log_nb(const pmix_info_t data[], size_t ndata, const pmix_info_t directives[],
                          size_t ndirs, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct log_entry *entry;
    pmix_status_t status =
        entry_create((struct infos){data, ndata}, (struct infos){directives, ndirs}, &entry);

    if (status != PMIX_SUCCESS)
        return status;
    if (entry->data.count == 0 || !host_may_log())
        return progress_defer_op(log_and_wait(entry, false), cbfunc, cbdata);

    struct link_request request = request_for(entry);
    struct completion completion = {finish, .callback.op = cbfunc, .data = cbdata,
                                    .context = entry};
    status = client_send(&request, completion);
    if (status == PMIX_SUCCESS)
        return status;
    return progress_defer_op(conclude(entry, status), cbfunc, cbdata);
}
