/* The library has handled what support.c lists for a call, with two kinds of exception. Some
 * directives need the host too. And a monitor, a credential or a fabric reaches the host only if
 * the library has not served it at all. Every request's PMIX_TIMEOUT is kept by the library. */
#include "server/core/processed.h"

#include "types/support.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *function;            /* whose row holds what is handled, */
    const char *const *left_to_host; /* but for these */
    const char *const *handled;      /* or a list of its own */
} calls[CMD_COUNT] = {
    [CMD_HELLO] = {.function = "PMIx_tool_init",
                   .left_to_host = KEYS(PMIX_TOOL_NSPACE, PMIX_TOOL_RANK, PMIX_LAUNCHER)},
    [CMD_GET] = {.function = "PMIx_Get"},
    [CMD_FENCE] = {.function = "PMIx_Fence", .left_to_host = KEYS(PMIX_COLLECT_DATA)},
    [CMD_EVENT_REGISTER] = {.function = "PMIx_Register_event_handler"},
    [CMD_EVENT_NOTIFY] = {.function = "PMIx_Notify_event",
                          .left_to_host = KEYS(PMIX_EVENT_CUSTOM_RANGE)},
    [CMD_SPAWN] = {.function = "PMIx_Spawn"},
    [CMD_GROUP_CONSTRUCT] = {.function = "PMIx_Group_construct",
                             .left_to_host = KEYS(PMIX_GROUP_ASSIGN_CONTEXT_ID)},
    [CMD_GROUP_INVITE] = {.function = "PMIx_Group_invite",
                          .left_to_host = KEYS(PMIX_GROUP_ASSIGN_CONTEXT_ID)},
    [CMD_GROUP_JOIN] = {.function = "PMIx_Group_join"},
    [CMD_QUERY] = {.handled = KEYS(PMIX_QUERY_REFRESH_CACHE)},
    [CMD_LOG] = {.handled = KEYS(PMIX_LOG_AGG, PMIX_LOG_KEY, PMIX_LOG_VAL)},
    [CMD_IOF_PULL] = {.function = "PMIx_IOF_pull",
                      .left_to_host = KEYS(PMIX_IOF_COPY, PMIX_IOF_REDIRECT)},
    [CMD_IOF_PUSH] = {.function = "PMIx_IOF_push", .left_to_host = KEYS(PMIX_IOF_COMPLETE)},
};

static bool is_among(const char *key, const char *const *keys)
{
    for (; keys && *keys; keys++) {
        if (PMIx_Check_key(key, *keys))
            return true;
    }
    return false;
}

static bool is_handled(enum command command, const char *key)
{
    if (PMIx_Check_key(key, PMIX_TIMEOUT))
        return command != CMD_EVENT_NOTIFY; /* there it is part of the event */
    if (!calls[command].function)
        return is_among(key, calls[command].handled);
    if (is_among(key, calls[command].left_to_host))
        return false;
    return is_among(key, support_keys(calls[command].function));
}

void mark_processed(enum command command, pmix_info_t *infos, size_t count)
{
    for (size_t i = 0; i < count && command < CMD_COUNT; i++) {
        if ((infos[i].flags & PMIX_INFO_REQD) && is_handled(command, infos[i].key))
            infos[i].flags |= PMIX_INFO_REQD_PROCESSED;
    }
}
