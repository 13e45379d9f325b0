/* A call is either in a step, or in the link's map under the tag of the reply that it awaits. */
#include "link/openpmix/pending.h"

#include "base/diag.h"
#include "link/openpmix/frames.h"

#include <pmix.h>
#include <stdlib.h>

struct pending_call *pending_create(struct openpmix_link *link, enum command command, uint64_t id)
{
    struct pending_call *call = calloc(1, sizeof *call);

    if (!call)
        return NULL;
    call->link = link;
    call->id = id;
    call->reply.command = command;
    return call;
}

void pending_free(void *pending)
{
    struct pending_call *call = pending;

    if (call)
        link_reply_free(&call->reply);
    free(call);
}

void pending_settle(struct pending_call *call, pmix_status_t status)
{
    struct link_reply *reply = &call->reply;

    if (call->take)
        return;
    if (call->id == 0) {
        pending_free(call);
        return;
    }
    if (status == PMIX_SUCCESS)
        status = reply->arena.error;
    if (status == PMIX_SUCCESS)
        status = reply->storage.out.error;
    reply->status = status;
    link_answer(&call->link->link, call->id, reply);
    free(call);
}

static uint32_t next_tag(struct openpmix_link *link)
{
    do {
        if (link->last_tag < OPENPMIX_FIRST_TAG || link->last_tag == OPENPMIX_LAST_TAG)
            link->last_tag = OPENPMIX_FIRST_TAG;
        link->last_tag++;
    } while (map_get(&link->pending, &link->last_tag, sizeof link->last_tag));
    return link->last_tag;
}

static pmix_status_t queue_request(struct openpmix_link *link, uint32_t tag, enum command command,
                                   const union args *args)
{
    struct openpmix_writer out = openpmix_frame_start(link->dialect);

    openpmix_put_request(&out, command, args, &link->self);
    openpmix_frame_finish(&out, link->index, tag, openpmix_largest_body(link->dialect.release));
    return frames_queue(link, &out);
}

pmix_status_t pending_ask(struct pending_call *call, enum command command, const union args *args,
                          reply_fn *take)
{
    struct openpmix_link *link = call->link;

    if (call->reply.arena.error != PMIX_SUCCESS)
        return call->reply.arena.error;
    call->tag = next_tag(link);
    if (!map_put(&link->pending, &call->tag, sizeof call->tag, call))
        return PMIX_ERR_NOMEM;

    pmix_status_t status = queue_request(link, call->tag, command, args);
    if (status == PMIX_SUCCESS)
        call->take = take;
    else
        map_remove(&link->pending, &call->tag, sizeof call->tag);
    return status;
}

pmix_status_t pending_forward(struct pending_call *call)
{
    return pending_ask(call, call->reply.command, &call->args, pending_read_results);
}

pmix_status_t pending_ask_aside(struct openpmix_link *link, enum command command,
                                const union args *args, reply_fn *take)
{
    struct pending_call *call = pending_create(link, command, 0);

    if (!call)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = pending_ask(call, command, args, take);
    pending_settle(call, status);
    return status;
}

pmix_status_t pending_tell(struct pending_call *call)
{
    return queue_request(call->link, next_tag(call->link), call->reply.command, &call->args);
}

void pending_take_reply(struct openpmix_link *link, uint32_t tag, struct openpmix_reader *in)
{
    struct pending_call *call = map_remove(&link->pending, &tag, sizeof tag);
    reply_fn *take = call->take;

    call->take = NULL;

    pmix_status_t status = take(call, in);
    if (in->error != PMIX_SUCCESS) {
        diag("cannot read the OpenPMIx server's reply to a %s: %s",
             command_name(call->reply.command), PMIx_Error_string(in->error));
        status = in->error;
    }
    pending_settle(call, status);
}

/* Their servers pass on a host's word that it has finished at once. */
static pmix_status_t plain_status(pmix_status_t status)
{
    if (status == PMIX_OPERATION_SUCCEEDED)
        return PMIX_SUCCESS;
    if (status > 0)
        return PMIX_ERROR;
    return status;
}

pmix_status_t reply_status(struct openpmix_reader *in)
{
    pmix_status_t status = openpmix_get_status(in);

    if (in->error != PMIX_SUCCESS)
        return in->error;
    return plain_status(status);
}

/* Results may point into the bytes that they are read from, and outlive the input. */
static void move_to_arena(struct openpmix_reader *in, struct arena *arena)
{
    size_t size = (size_t)(in->end - in->at);
    const char *copy = arena_copy(arena, PMIX_BYTE, in->at, size);

    openpmix_reader_fail(in, arena->error);
    if (!copy)
        return;
    in->at = copy;
    in->end = copy + size;
}

pmix_status_t pending_read_results(struct pending_call *call, struct openpmix_reader *in)
{
    struct link_reply *reply = &call->reply;

    move_to_arena(in, &reply->arena);

    pmix_status_t status =
        openpmix_get_reply(in, &reply->arena, reply->command, &call->args, &reply->results);
    if (in->error != PMIX_SUCCESS)
        return in->error;
    return plain_status(status);
}
