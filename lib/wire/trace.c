/* UVPMIX_TRACE: every message, one line each. */
#include "base/diag.h"
#include "wire/msg.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char names[CMD_COUNT][20] = {
    [CMD_HELLO] = "hello",
    [CMD_SEGMENT] = "segment",
    [CMD_FINALIZE] = "finalize",
    [CMD_ABORT] = "abort",
    [CMD_COMMIT] = "commit",
    [CMD_GET] = "get",
    [CMD_FENCE] = "fence",
    [CMD_JOBS] = "jobs",
    [CMD_PUBLISH] = "publish",
    [CMD_LOOKUP] = "lookup",
    [CMD_UNPUBLISH] = "unpublish",
    [CMD_EVENT_REGISTER] = "event-register",
    [CMD_EVENT_DEREGISTER] = "event-deregister",
    [CMD_EVENT_NOTIFY] = "event-notify",
    [CMD_EVENT] = "event",
    [CMD_SPAWN] = "spawn",
    [CMD_CONNECT] = "connect",
    [CMD_DISCONNECT] = "disconnect",
    [CMD_GROUP_CONSTRUCT] = "group-construct",
    [CMD_GROUP_DESTRUCT] = "group-destruct",
    [CMD_GROUP_INVITE] = "group-invite",
    [CMD_GROUP_JOIN] = "group-join",
    [CMD_GROUP_LEAVE] = "group-leave",
    [CMD_GROUP_QUESTION] = "group-question",
    [CMD_QUERY] = "query",
    [CMD_JOB_CONTROL] = "job-control",
    [CMD_ALLOCATE] = "allocate",
    [CMD_SESSION_CONTROL] = "session-control",
    [CMD_MONITOR] = "monitor",
    [CMD_LOG] = "log",
    [CMD_GET_CREDENTIAL] = "get-credential",
    [CMD_VALIDATE_CREDENTIAL] = "validate-credential",
    [CMD_FABRIC] = "fabric",
    [CMD_IOF_PULL] = "iof-pull",
    [CMD_IOF_DEREGISTER] = "iof-deregister",
    [CMD_IOF_PUSH] = "iof-push",
    [CMD_IOF_OUTPUT] = "iof-output",
    [CMD_HOLD] = "hold",
    [CMD_LOST] = "lost",
    [CMD_NODE_ATTRIBUTE] = "node attribute",
};

static atomic_bool tracing;

const char *command_name(enum command command)
{
    return command < CMD_COUNT ? names[command] : "unknown";
}

void trace_setup(void)
{
    const char *setting = getenv("UVPMIX_TRACE");

    tracing = setting && *setting && strcmp(setting, "0") != 0;
}

void trace_msg(const char *verb, const pmix_proc_t *other, const struct msg *msg)
{
    if (!atomic_load_explicit(&tracing, memory_order_relaxed))
        return;

    struct buf fields = {0};
    reader_describe(msg_reader(msg), &fields);
    diag("[%d] %s %s:%" PRIu32 " %s #%" PRIu64 " %s%s", (int)getpid(), verb, other->nspace,
         other->rank, command_name(msg->command), msg->id,
         msg->status ? PMIx_Error_string(msg->status) : "-", fields.size ? fields.bytes : "");
    buf_free(&fields);
}
