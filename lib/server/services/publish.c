/* Publish, lookup and unpublish: the host keeps the names. */
#include "server/modules.h"

static pmix_status_t on_publish(struct request *req)
{
    struct infos infos = req->directives;

    if (!server.host.publish)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.publish(&req->peer->proc, infos.items, infos.count, upcall_op,
                               request_ticket(req));
}

static void on_found(pmix_status_t status, pmix_pdata_t data[], size_t count, void *ticket)
{
    struct upcall answer = {.status = status};

    upcall_keep(&answer, PMIX_PDATA, data, count);
    upcall_answer(ticket, answer);
}

static pmix_status_t relay_found(struct request *req)
{
    struct any_list found = req->upcall.items;

    if (req->upcall.has_results)
        request_results(req)->found = (struct pdatas){found.items, found.count};
    return request_relay_status(req);
}

static void describe_lookup(const struct wait *wait, struct wait_description *description)
{
    description->key = wait->req->args.names.keys[0];
}

static const struct wait_ops lookup_ops = {.describe = describe_lookup};

static pmix_status_t on_lookup(struct request *req)
{
    char **keys = req->args.names.keys;
    struct infos infos = req->directives;

    if (!keys || !keys[0])
        return PMIX_ERR_BAD_PARAM;
    if (!server.host.lookup)
        return PMIX_ERR_NOT_SUPPORTED;

    struct wait *wait = arena_alloc(&req->arena, 1, sizeof *wait);
    if (!wait)
        return req->arena.error;
    wait_begin(wait, &lookup_ops, req);
    return server.host.lookup(&req->peer->proc, keys, infos.items, infos.count, on_found,
                              request_ticket_then(req, relay_found));
}

static pmix_status_t on_unpublish(struct request *req)
{
    char **keys = req->args.names.keys;
    struct infos infos = req->directives;

    if (!server.host.unpublish)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.unpublish(&req->peer->proc, keys, infos.items, infos.count, upcall_op,
                                 request_ticket(req));
}

const struct module publish_module = {
    .routes =
        ROUTES({CMD_PUBLISH, on_publish}, {CMD_LOOKUP, on_lookup}, {CMD_UNPUBLISH, on_unpublish}),
};
