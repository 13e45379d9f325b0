/* Connect and disconnect. One whose members are all on this node, and of one user, never reaches
 * the host. The host's connect carries no data, so a fence over the same members follows it. */
#include "server/collective/collective.h"
#include "server/collective/connection.h"
#include "server/collective/rival.h"
#include "server/core/access.h"
#include "server/core/job_refs.h"
#include "server/modex/commit.h"
#include "server/modex/job_fetch.h"
#include "server/modex/node_data.h"
#include "server/modules.h"
#include "types/support.h"

#include <stdlib.h>

enum {
    CONNECT_EXCHANGES = COLLECTIVE_TOLERANT << 1, /* the host's connect is behind it */
    CONNECT_CROSSED = COLLECTIVE_TOLERANT << 2,   /* its exchange has met a member's own fence */
};

static const struct collective_kind connect_kind;
static const struct collective_kind disconnect_kind;

static void finish_connect(struct collective *connect, pmix_status_t status)
{
    if (status == PMIX_SUCCESS)
        status = modex_publish_set(&connect->set);
    if (status == PMIX_SUCCESS)
        status = connection_add(&connect->set);
    if (status == PMIX_SUCCESS)
        collective_forget_behind(&disconnect_kind, &connect->set);
    collective_finish(connect, status);
}

static void on_exchanged(struct collective *connect, const struct exchange_answer *answer)
{
    pmix_status_t status = answer->status;
    size_t nodes;

    if (status == PMIX_SUCCESS)
        status = modex_take_blobs(&connect->set, connect->hash, answer->data, answer->size, &nodes);

    bool met_other_fence = answer->status == PMIX_SUCCESS && status == PMIX_ERR_COMM_FAILURE;
    if (met_other_fence && !(connect->flags & CONNECT_CROSSED)) {
        connect->flags |= CONNECT_CROSSED;
        collective_run_again(connect);
        return;
    }
    if (status == PMIX_ERR_NOT_SUPPORTED)
        status = PMIX_SUCCESS; /* without the fence, each Get fetches what it needs */
    finish_connect(connect, status);
}

/* The host tells fences apart only by their order. Those that the members began before the connect
 * are due on every node by now, so on every node they go first. A later one may be due on only
 * some nodes, and be paired with this. All see that in the blobs, and try again with this first. */
static void exchange(struct collective *connect)
{
    struct writer sections = {0};

    if (!connect->goes_first && collective_rival(connect, "fence")) {
        collective_yield(connect);
        return;
    }
    collective_put_first(connect);
    modex_put_set(&sections, &connect->set, !server.host.direct_modex);
    exchange_begin(connect, (struct exchange_request){
                                .route = &exchange_by_fence,
                                .ours = {&collect_data, 1},
                                .data = exchange_blob(connect, &sections),
                                .done = on_exchanged,
                            });
}

static void on_connected(struct collective *connect, const struct exchange_answer *answer)
{
    if (answer->status != PMIX_SUCCESS) {
        finish_connect(connect, answer->status);
    } else if (!server.host.fence_nb || !connect->crosses_nodes) {
        finish_connect(connect, connect->status);
    } else {
        connect->flags |= CONNECT_EXCHANGES;
        exchange(connect);
    }
}

static void ask_host(struct collective *collective, const struct exchange_route *route,
                     exchange_done_fn *done)
{
    exchange_begin(collective, (struct exchange_request){
                                   .route = route,
                                   .given = collective_directives(collective),
                                   .done = done,
                               });
}

static pmix_status_t check_directives(const struct collective *collective, const char *function)
{
    return support_check(function, collective_directives(collective));
}

static bool host_can_connect(void)
{
    return server.host.connect;
}

/* A connection lets its members see each other's jobs, so between users the host has a say. */
static void run_connect(struct collective *connect)
{
    bool spans_users = procset_spans_users(&connect->set);

    if (connect->flags & CONNECT_EXCHANGES)
        exchange(connect);
    else if (spans_users && !server.host.connect)
        finish_connect(connect, PMIX_ERR_NO_PERMISSIONS);
    else if (connect->crosses_nodes || spans_users)
        ask_host(connect, &exchange_by_connect, on_connected);
    else
        finish_connect(connect, check_directives(connect, "PMIx_Connect"));
}

static void fill(struct collective *connect, struct request *req)
{
    request_results(req)->jobs = job_refs_of_set(req, &connect->set);
}

static const struct collective_kind connect_kind = {
    .name = "connect",
    .host_can = host_can_connect,
    .run = run_connect,
    .fill = fill,
    .catches_up = true,
};

struct connect_call {
    struct job_fetch fetch;
    struct collective_call collective;
};

static pmix_status_t join_connect(struct job_fetch *fetch)
{
    struct connect_call *call = CONTAINER_OF(fetch, struct connect_call, fetch);
    struct procset set;

    /* Now that the jobs' sizes are known, it takes the form that other nodes give it. */
    pmix_status_t status = procset_copy(&set, fetch->set.procs, fetch->set.count);
    if (status != PMIX_SUCCESS) {
        free(set.procs);
        return status;
    }
    return collective_join(&call->collective, fetch->wait.req, &connect_kind, "", set);
}

static pmix_status_t on_connect(struct request *req)
{
    struct procset set;
    pmix_status_t status = procset_take_from_request(&set, req);

    if (status != PMIX_SUCCESS)
        return status;
    arena_own(&req->arena, PMIX_PROC, set.procs, set.count);

    struct connect_call *call = arena_alloc(&req->arena, 1, sizeof *call);
    if (!call)
        return req->arena.error;
    return job_fetch_begin(&call->fetch, req, set, join_connect);
}

static void finish_disconnect(struct collective *disconnect, pmix_status_t status)
{
    if (status == PMIX_SUCCESS) {
        status = connection_remove(&disconnect->set);
        collective_forget_behind(&connect_kind, &disconnect->set);
    }
    collective_finish(disconnect, status);
}

static void on_disconnected(struct collective *disconnect, const struct exchange_answer *answer)
{
    finish_disconnect(disconnect, answer->status);
}

static bool host_can_disconnect(void)
{
    return server.host.disconnect;
}

static void run_disconnect(struct collective *disconnect)
{
    if (disconnect->crosses_nodes ||
        (server.host.disconnect && procset_spans_users(&disconnect->set)))
        ask_host(disconnect, &exchange_by_disconnect, on_disconnected);
    else
        finish_disconnect(disconnect, check_directives(disconnect, "PMIx_Disconnect"));
}

/* If one of its jobs has ended, the connection may have gone with it. */
static pmix_status_t check_connected(const struct procset *set)
{
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        if (jobs_departed(set->procs[i].nspace))
            return PMIX_SUCCESS;
    }
    return connection_check(set);
}

static const struct collective_kind disconnect_kind = {
    .name = "disconnect",
    .host_can = host_can_disconnect,
    .run = run_disconnect,
    .catches_up = true,
};

static pmix_status_t on_disconnect(struct request *req)
{
    struct collective_call *call = arena_alloc(&req->arena, 1, sizeof *call);
    struct procset set;

    if (!call)
        return req->arena.error;

    pmix_status_t status = procset_take_from_request(&set, req);
    if (status == PMIX_SUCCESS && !collective_is_behind(req->peer->client, &disconnect_kind, &set))
        status = check_connected(&set);
    if (status != PMIX_SUCCESS) {
        free(set.procs);
        return status;
    }
    return collective_join(call, req, &disconnect_kind, "", set);
}

const struct module connect_module = {
    .routes = ROUTES({CMD_CONNECT, on_connect}, {CMD_DISCONNECT, on_disconnect}),
};
