/* Publish, lookup and unpublish: the host keeps the names. */
#include "server/handlers.h"

pmix_status_t on_publish(struct request *req)
{
    struct infos infos = request_get_directives(req);

    if (req->in.error != PMIX_SUCCESS)
        return req->in.error;
    if (!server.host.publish)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.publish(&req->peer->proc, infos.items, infos.count, upcall_op,
                               request_ticket(req));
}

static void on_found(pmix_status_t status, pmix_pdata_t data[], size_t count, void *ticket)
{
    struct upcall answer = {.status = status};

    put_items(&answer.results, PMIX_PDATA, data, data ? count : 0);
    upcall_answer(ticket, answer);
}

pmix_status_t on_lookup(struct request *req)
{
    char **keys = request_get_argv(req);
    struct infos infos = request_get_directives(req);

    if (req->in.error != PMIX_SUCCESS)
        return req->in.error;
    if (!keys || !keys[0])
        return PMIX_ERR_BAD_PARAM;
    if (!server.host.lookup)
        return PMIX_ERR_NOT_SUPPORTED;
    req->key = keys[0];
    return server.host.lookup(&req->peer->proc, keys, infos.items, infos.count, on_found,
                              request_ticket(req));
}

pmix_status_t on_unpublish(struct request *req)
{
    char **keys = request_get_argv(req);
    struct infos infos = request_get_directives(req);

    if (req->in.error != PMIX_SUCCESS)
        return req->in.error;
    if (!server.host.unpublish)
        return PMIX_ERR_NOT_SUPPORTED;
    return server.host.unpublish(&req->peer->proc, keys, infos.items, infos.count, upcall_op,
                                 request_ticket(req));
}
