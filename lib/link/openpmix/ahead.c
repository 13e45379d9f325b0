/* No request fetches the values of several ranks, but several requests can share a wake-up of the
 * server and one of the rank. They go before the one that the caller waits for, so their replies
 * come before its own. A rank reads ahead by no more than it has fetched since its last fence. */
#include "link/openpmix/ahead.h"

#include "link/openpmix/commit.h"
#include "link/openpmix/get.h"
#include "store/job.h"

#include <string.h>

enum {
    MOST_AHEAD = 32
};

static pmix_status_t take_ahead(struct pending_call *call, struct openpmix_reader *in)
{
    struct known_job *job = known_job_find(call->link, call->link->self.nspace);

    if (!job || job->fences != *(uint64_t *)call->state)
        return PMIX_SUCCESS;
    return get_read_values(call, job, in);
}

static void ask_ahead(struct openpmix_link *link, const struct known_job *job, pmix_rank_t rank)
{
    struct pending_call *call = pending_create(link, CMD_GET, 0);

    if (!call)
        return;

    struct get_args *get = &call->args.get;
    get->proc = link->self;
    get->proc.rank = rank;
    get->flags = GET_IMMEDIATE;
    if (release_is_before(link, 4))
        get->key = KEY_COMMITTED;
    call->state = arena_copy(&call->reply.arena, PMIX_UINT64, &job->fences, 1);
    pending_settle(call, pending_ask(call, CMD_GET, &call->args, take_ahead));
}

void ahead_of(struct openpmix_link *link, struct known_job *job, pmix_rank_t rank)
{
    if (!job->data || job->fences == 0 || strcmp(job->name, link->self.nspace) != 0)
        return;

    uint32_t node = job_this_node(job->data);
    if (job_node_of(job->data, rank) != node || known_job_has_record(job, rank))
        return;

    size_t left = job->fetched++;
    if (left > MOST_AHEAD)
        left = MOST_AHEAD;
    for (uint32_t i = 0; left > 0 && i < job_node_size(job->data, node); i++) {
        pmix_rank_t peer = job_node_rank(job->data, node, i);

        if (peer <= rank || peer == link->self.rank || known_job_has_record(job, peer))
            continue;
        ask_ahead(link, job, peer);
        job->fetched++;
        left--;
    }
}
