/* The rules that hold for a request on every link. */
#include "link/message.h"

#include "base/diag.h"
#include "progress/progress.h"

#include <stdlib.h>

enum {
    GRACE_MS = 1500
};

void link_request_fail(struct link_request *request, pmix_status_t error)
{
    if (request->error == PMIX_SUCCESS)
        request->error = error;
}

pmix_status_t link_request_check(const struct link_request *request)
{
    const struct field_spec *field = command_spec(request->command)->request;

    if (request->error != PMIX_SUCCESS)
        return request->error;
    for (; field->kind != FIELD_END; field++) {
        if (field->kind != FIELD_LIST)
            continue;

        struct any_list list = field_list(field, &request->args);
        if (list.count > 0 && !list.items)
            return PMIX_ERR_BAD_PARAM;
    }
    return PMIX_SUCCESS;
}

uint64_t reply_deadline_ms(uint64_t timeout)
{
    if (timeout == 0)
        return 0;
    return timeout + GRACE_MS;
}

uint64_t link_request_deadline(const struct link_request *request, bool server_keeps_time)
{
    const struct infos *directives = args_directives(request->command, &request->args);
    uint64_t ms = request->deadline_ms;

    if (ms == 0 && directives && directives->count > 0) {
        ms = timeout_ms(*directives);
        if (server_keeps_time)
            ms = reply_deadline_ms(ms);
    }
    if (ms == 0)
        return 0;
    return now_ms() + ms;
}

void link_request_free(struct link_request *request)
{
    buf_free(&request->owned);
}

void link_reply_tell_reason(const struct link_reply *reply)
{
    if (reply->reason)
        diag("%s", reply->reason);
}

void link_reply_free(struct link_reply *reply)
{
    free(reply->reason);
    reply->reason = NULL;
    arena_free(&reply->arena);
    msg_free(&reply->storage);
}
