/* Pulls. The host decides who may pull what, and hears with PMIX_IOF_STOP when a pull ends.
 *
 *   asked    the host grants it                          -> granted, and gets what is cached
 *            the host grants it, but the peer has left   -> ending
 *            the host refuses                            -> freed
 *   granted  the peer deregisters it, or is closed       -> ending
 *   ending   the host answers PMIX_IOF_STOP              -> freed
 *
 * A pull outlasts its request's reply, so it is no wait, and has an upcall of its own. */
#include "server/iof/pull.h"

#include "base/limits.h"
#include "event/event.h"
#include "server/core/access.h"
#include "server/modules.h"

#include <assert.h>
#include <stdlib.h>

enum pull_state {
    PULL_ASKED,
    PULL_GRANTED,
    PULL_ENDING,
};

struct iof_pull {
    struct list node; /* in `pulls`, until it is ending */
    enum pull_state state;
    struct request *req;          /* held, for its peer and its arguments */
    const struct pull_args *args; /* no processes means every process */
    struct upcall upcall;
    struct task ending;
};

static struct list pulls;

static struct list_walk walk_pulls(void)
{
    return LIST_WALK(&pulls, struct iof_pull, node);
}

static void pull_free(struct iof_pull *pull)
{
    list_remove(&pull->node);
    request_release(pull->req);
    free(pull);
}

static void ask_host(struct iof_pull *pull, struct infos directives, void (*done)(struct upcall *))
{
    struct procs procs = pull->args->procs;
    void *ticket = upcall_begin(&pull->upcall, done);
    pmix_status_t status =
        server.host.iof_pull(procs.items, procs.count, directives.items, directives.count,
                             pull->args->channels, upcall_op, ticket);

    upcall_returned(ticket, status);
}

static void on_host_told_of_end(struct upcall *upcall)
{
    pull_free(CONTAINER_OF(upcall, struct iof_pull, upcall));
}

static void tell_host_of_end(struct task *task)
{
    static const pmix_info_t stop = {PMIX_IOF_STOP, .value = {PMIX_BOOL, .data.flag = true}};
    struct iof_pull *pull = CONTAINER_OF(task, struct iof_pull, ending);

    if (server.running)
        ask_host(pull, (struct infos){&stop, 1}, on_host_told_of_end);
    else
        pull_free(pull);
}

static void pull_end(struct iof_pull *pull)
{
    assert(pull->state != PULL_ENDING);
    pull->state = PULL_ENDING;
    list_remove(&pull->node);
    progress_post(&pull->ending, tell_host_of_end);
}

static bool is_pulled(const struct iof_pull *pull, const struct iof_output *output)
{
    const struct peer *peer = pull->req->peer;
    struct procs procs = pull->args->procs;

    if (pull->state != PULL_GRANTED || peer->closed || !(pull->args->channels & output->channel))
        return false;
    if (procs.count == 0)
        return peer_may_see_nspace(peer, output->source->nspace);
    /* The host has granted these by name, which settles a job whose owner we do not know. */
    return procs_overlap(procs.items, procs.count, output->source, 1) &&
           peer_may_name(peer, output->source->nspace);
}

/* Returns whether the pull has taken it. */
static bool offer(const struct iof_pull *pull, const struct iof_output *output, struct infos infos)
{
    union results push;

    if (!is_pulled(pull, output))
        return false;
    push.output = (struct output_push){
        .id = pull->args->id,
        .source = *output->source,
        .channel = output->channel,
        .bytes = {output->bytes, output->size},
        .complete = output->complete,
        .infos = infos,
    };
    peer_push(pull->req->peer, CMD_IOF_OUTPUT, &push);
    return true;
}

static bool offer_cached(const struct iof_output *output, void *pull)
{
    return offer(pull, output, (struct infos){0});
}

bool pulls_offer(const struct iof_output *output, struct infos infos)
{
    struct list_walk walk = walk_pulls();
    bool taken = false;

    for (const struct iof_pull *pull; (pull = list_walk_next(&walk));) {
        if (offer(pull, output, infos))
            taken = true;
    }
    return taken;
}

bool pulls_are_behind(const struct iof_output *output)
{
    struct list_walk walk = walk_pulls();

    for (const struct iof_pull *pull; (pull = list_walk_next(&walk));) {
        struct peer *reader = pull->req->peer;

        if (peer_backlog(reader) > 0 && is_pulled(pull, output) && !peer_has_stalled(reader))
            return true;
    }
    return false;
}

static void grant(struct iof_pull *pull)
{
    struct procs procs = pull->args->procs;

    pull->state = PULL_GRANTED;
    for (size_t i = 0; i < procs.count; i++)
        iof_cache_configure(procs.items[i].nspace, pull->req->directives);
    iof_cache_offer(offer_cached, pull);
}

static void on_host_decided(struct upcall *upcall)
{
    struct iof_pull *pull = CONTAINER_OF(upcall, struct iof_pull, upcall);
    bool abandoned = pull->req->settled;

    assert(pull->state == PULL_ASKED);
    request_reply(pull->req, upcall->status);
    if (upcall->status != PMIX_SUCCESS)
        pull_free(pull);
    else if (abandoned)
        pull_end(pull);
    else
        grant(pull);
}

static size_t count_pulls_of(const struct peer *peer)
{
    struct list_walk walk = walk_pulls();
    size_t count = 0;

    for (const struct iof_pull *pull; (pull = list_walk_next(&walk));) {
        if (pull->req->peer == peer)
            count++;
    }
    return count;
}

static pmix_status_t on_iof_pull(struct request *req)
{
    if (infos_find(req->directives, PMIX_IOF_STOP)) /* it would end somebody else's */
        return PMIX_ERR_BAD_PARAM;
    if (!server.host.iof_pull)
        return PMIX_ERR_NOT_SUPPORTED;
    if (count_pulls_of(req->peer) >= LIMIT_IOF_PULLS)
        return PMIX_ERR_OUT_OF_RESOURCE;

    struct iof_pull *pull = malloc(sizeof *pull);
    if (!pull)
        return PMIX_ERR_NOMEM;
    *pull = (struct iof_pull){.state = PULL_ASKED, .req = req, .args = &req->args.pull};
    request_hold(req);
    list_append(&pulls, &pull->node);
    ask_host(pull, req->directives, on_host_decided);
    return PMIX_SUCCESS;
}

static bool is_granted_to(const struct iof_pull *pull, const struct peer *peer)
{
    return pull->state == PULL_GRANTED && pull->req->peer == peer;
}

static pmix_status_t on_iof_deregister(struct request *req)
{
    struct list_walk walk = walk_pulls();

    for (struct iof_pull *pull; (pull = list_walk_next(&walk));) {
        if (is_granted_to(pull, req->peer) && pull->args->id == req->args.pull.id) {
            pull_end(pull);
            return PMIX_OPERATION_SUCCEEDED;
        }
    }
    return PMIX_ERR_BAD_PARAM;
}

static void peer_closed(struct peer *peer)
{
    struct list_walk walk = walk_pulls();

    for (struct iof_pull *pull; (pull = list_walk_next(&walk));) {
        if (is_granted_to(pull, peer))
            pull_end(pull);
    }
}

const struct module iof_pull_module = {
    .routes = ROUTES({CMD_IOF_PULL, on_iof_pull}, {CMD_IOF_DEREGISTER, on_iof_deregister}),
    .peer_closed = peer_closed,
};
