#include "server/core/wait.h"

#include "server/core/request.h"

#include <assert.h>

void wait_begin(struct wait *wait, const struct wait_ops *ops, struct request *req)
{
    assert(!req->settled);
    if (req->wait)
        wait_end(req->wait);
    assert(list_empty(&wait->node));
    wait->ops = ops;
    wait->req = req;
    req->wait = wait;
}

void wait_end(struct wait *wait)
{
    list_remove(&wait->node);
    if (wait->req && wait->req->wait == wait)
        wait->req->wait = NULL;
}

struct wait *wait_of(const struct request *req, const struct wait_ops *ops)
{
    if (req->wait && req->wait->ops == ops)
        return req->wait;
    return NULL;
}

struct wait_description wait_describe(const struct request *req)
{
    struct wait_description description = {.on_host = req->upcall.ticket != 0};

    if (req->wait && req->wait->ops->describe)
        req->wait->ops->describe(req->wait, &description);
    return description;
}
