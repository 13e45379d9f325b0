/* Their events do not say which way they came, so that is told from the source. A pull has two ids:
 * output names ours, and its end must name the server's. */
#include "link/openpmix/pushes.h"

#include "base/diag.h"
#include "link/openpmix/jobs.h"
#include "store/job.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct pull_ids {
    uint64_t ours; /* first, as its key */
    uint64_t servers;
};

static void hand_over(struct openpmix_link *link, struct link_reply *push, pmix_status_t error)
{
    if (error == PMIX_SUCCESS) {
        link_push(&link->link, push);
        return;
    }
    diag("cannot read the OpenPMIx server's %s: %s", command_name(push->command),
         PMIx_Error_string(error));
    link_reply_free(push);
}

/* Without the job's data, only the event's range can tell. */
static bool is_on_this_node(const struct known_job *job, const struct event *event)
{
    if (!job || !job->data)
        return event->range == PMIX_RANGE_LOCAL;
    return job_node_of(job->data, event->source.rank) == job_this_node(job->data);
}

static unsigned flags_of(struct openpmix_link *link, const struct event *event)
{
    const pmix_proc_t *source = &event->source;
    const struct known_job *job = known_job_find(link, source->nspace);
    unsigned flags = 0;

    if (infos_flag(event->infos, PMIX_EVENT_NON_DEFAULT))
        flags |= EVENT_NON_DEFAULT;
    if (infos_flag(event->infos, PMIX_EVENT_DO_NOT_CACHE))
        flags |= EVENT_NO_CACHE;
    if (strcmp(source->nspace, link->link.server.nspace) == 0) {
        flags |= EVENT_FROM_HOST;
        if (source->rank == link->link.server.rank)
            flags |= EVENT_FROM_NODE;
    }
    if (is_on_this_node(job, event))
        flags |= EVENT_FROM_NODE;
    return flags;
}

void pushes_take_event(struct openpmix_link *link, struct openpmix_reader *in)
{
    struct link_reply push = {.command = CMD_EVENT};
    struct event *event = &push.results.event;

    openpmix_get_event(in, &push.arena, event);
    if (in->error == PMIX_SUCCESS)
        event->flags = flags_of(link, event);
    hand_over(link, &push, in->error);
}

void pushes_take_output(struct openpmix_link *link, struct openpmix_reader *in)
{
    struct link_reply push = {.command = CMD_IOF_OUTPUT};
    struct bytes *bytes = &push.results.output.bytes;

    openpmix_get_output(in, &push.arena, &push.results.output);
    if (in->error == PMIX_SUCCESS)
        bytes->items = arena_copy(&push.arena, PMIX_BYTE, bytes->items, bytes->count);
    openpmix_reader_fail(in, push.arena.error);
    hand_over(link, &push, in->error);
}

static pmix_status_t take_pull(struct pending_call *call, struct openpmix_reader *in)
{
    uint64_t id = call->args.pull.id;
    pmix_status_t status = reply_status(in);

    if (status != PMIX_SUCCESS || !openpmix_more(in))
        return status;

    struct pull_ids *ids = map_ensure(&call->link->pulls, &id, sizeof id, sizeof *ids);
    if (!ids)
        return PMIX_ERR_NOMEM;
    ids->servers = openpmix_get_size(in);
    return PMIX_SUCCESS;
}

pmix_status_t pushes_pull(struct pending_call *call)
{
    return pending_ask(call, CMD_IOF_PULL, &call->args, take_pull);
}

pmix_status_t pushes_end_pull(struct pending_call *call)
{
    struct pull_args *args = &call->args.pull;
    struct pull_ids *ids = map_remove(&call->link->pulls, &args->id, sizeof args->id);

    if (!ids)
        return PMIX_ERR_NOT_FOUND;
    args->id = ids->servers;
    free(ids);
    return pending_forward(call);
}
