/* Connect and disconnect. One whose members are all on this node, and of one user, never reaches
 * the host. The host's connect carries no data, so a fence over the same members follows it. */
#include "server/collective/connect.h"

#include "server/collective/collective.h"
#include "server/core/access.h"
#include "server/core/job_refs.h"
#include "server/core/quirks.h"
#include "server/core/user.h"
#include "server/event/event.h"
#include "server/modex/job_fetch.h"
#include "server/modex/modex.h"
#include "server/modules.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONNECT_EXCHANGES = COLLECTIVE_TOLERANT << 1, /* the host's connect is behind it */
    CONNECT_CROSSED = COLLECTIVE_TOLERANT << 2,   /* its exchange has met a member's own fence */
};

struct connection {
    struct writer key; /* the set, encoded */
    struct list node;
    struct procset set;
    struct budget *budget; /* set if `charged` is */
    size_t charged;
};

static const struct collective_kind connect_kind, disconnect_kind;

static struct map connections; /* by key */
static struct list connection_list;

static struct connection *connection_after(const struct connection *connection)
{
    struct list *node =
        list_next(&connection_list, connection ? &connection->node : &connection_list);

    return node ? CONTAINER_OF(node, struct connection, node) : NULL;
}

/* `*status` tells whether there was the memory to look. */
static struct connection *connection_find(const struct procset *set, pmix_status_t *status)
{
    struct writer key = {0};

    put_items(&key, PMIX_PROC, set->procs, set->count);
    *status = key.error;
    struct connection *found =
        key.error ? NULL : map_get(&connections, key.buf.bytes, key.buf.size);
    buf_free(&key.buf);
    return found;
}

static void connection_free(void *value)
{
    struct connection *connection = value;

    list_remove(&connection->node);
    if (connection->charged)
        budget_refund(connection->budget, connection->charged);
    buf_free(&connection->key.buf);
    free(connection->set.procs);
    free(connection);
}

static void connection_remove(struct connection *connection)
{
    if (connection)
        connection_free(
            map_remove(&connections, connection->key.buf.bytes, connection->key.buf.size));
}

static pmix_status_t connection_add(const struct procset *set)
{
    struct connection *connection = calloc(1, sizeof *connection);

    if (!connection)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = procset_copy(&connection->set, set->procs, set->count);
    struct writer *key = &connection->key;
    put_items(key, PMIX_PROC, connection->set.procs, connection->set.count);
    if (status == PMIX_SUCCESS)
        status = key->error;
    if (status == PMIX_SUCCESS && !map_get(&connections, key->buf.bytes, key->buf.size)) {
        size_t cost = sizeof *connection + key->buf.capacity + set->count * sizeof *set->procs;

        connection->budget = user_budget_of(set->procs, set->count);
        if (budget_charge(connection->budget, cost))
            connection->charged = cost;
        if (connection->charged &&
            map_put(&connections, key->buf.bytes, key->buf.size, connection)) {
            list_append(&connection_list, &connection->node);
            return PMIX_SUCCESS;
        }
        status = connection->charged ? PMIX_ERR_NOMEM : PMIX_ERR_OUT_OF_RESOURCE;
    }
    connection_free(connection);
    return status;
}

/* A connection is of use while it has a local job, and another one to tell or to hear of. */
static bool is_of_use(const struct procset *set)
{
    size_t named = 0;
    size_t living = 0;
    bool local = false;

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i), named++) {
        const struct job *job = jobs_find(set->procs[i].nspace);

        living += !jobs_departed(set->procs[i].nspace);
        local |= job && (job->local_count || job->clients.count);
    }
    return local && (living > 1 || named == 1);
}

/* If memory is short the job runs all the same, and its parent hears nothing from us. */
void connect_family(const pmix_proc_t *parent, const char *child)
{
    pmix_proc_t procs[2] = {*parent};
    struct procset family = {procs, COUNT_OF(procs)};

    PMIx_Load_procid(&procs[1], child, PMIX_RANK_WILDCARD);
    if (is_of_use(&family))
        connection_add(&family);
}

bool is_connected_with(const pmix_proc_t *proc, const char *nspace)
{
    for (const struct connection *connection = NULL; (connection = connection_after(connection));) {
        const struct procset *set = &connection->set;

        if (procset_has_nspace(set, nspace) && procset_has(set, proc->nspace, proc->rank))
            return true;
    }
    return false;
}

bool job_parent(const struct job *job, pmix_proc_t *parent)
{
    pmix_value_t value;
    size_t count = 0;

    if (job_datum(job, PMIX_RANK_WILDCARD, PMIX_PARENT_ID, &value) != PMIX_SUCCESS)
        return false;

    const pmix_proc_t *procs = value_procs(&value, &count);
    if (count)
        *parent = procs[0];
    PMIx_Value_destruct(&value);
    return count;
}

static void tell_of_death(pmix_proc_t dead, const struct procset *set)
{
    pmix_data_array_t targets = {PMIX_PROC, set->count, set->procs};
    const pmix_info_t infos[] = {
        {PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, .data.proc = &dead}},
        {PMIX_EVENT_CUSTOM_RANGE, .value = {PMIX_DATA_ARRAY, .data.darray = &targets}},
        {PMIX_EVENT_NON_DEFAULT, .value = {PMIX_BOOL, .data.flag = true}},
    };
    pmix_data_range_t range = PMIX_RANGE_CUSTOM;

    /* A host that cannot pass on a list of targets ends the jobs anyway. */
    if (procset_is_local(set) || quirks()->no_custom_range)
        range = PMIX_RANGE_LOCAL;
    server_raise(PMIX_ERR_PROC_TERM_WO_SYNC, &dead, range, (struct infos){infos, COUNT_OF(infos)});
}

/* Members that died while the host had their connect were not connected yet, so nobody was told. */
static void tell_of_early_deaths(const struct procset *set)
{
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const struct job *job = jobs_find(set->procs[i].nspace);
        pmix_proc_t dead = set->procs[i];

        for (struct list *node = job ? list_first(&job->gone) : NULL; node;
             node = list_next(&job->gone, node)) {
            const struct local_client *client = CONTAINER_OF(node, struct local_client, gone_node);

            dead.rank = client->rank;
            if (client->state == CLIENT_LOST && procset_has(set, dead.nspace, dead.rank))
                tell_of_death(dead, set);
        }
    }
}

static void finish_connect(struct collective *connect, pmix_status_t status)
{
    size_t known = connections.count;

    if (status == PMIX_SUCCESS)
        status = modex_publish_set(&connect->set);
    if (status == PMIX_SUCCESS)
        status = connection_add(&connect->set);
    if (connections.count > known)
        tell_of_early_deaths(&connect->set);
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
    if (status == PMIX_ERR_COMM_FAILURE && answer->status == PMIX_SUCCESS &&
        !(connect->flags & CONNECT_CROSSED)) {
        connect->flags |= CONNECT_CROSSED;
        collective_run_again(connect);
    } else { /* without the fence, each Get fetches what it needs */
        finish_connect(connect, status == PMIX_ERR_NOT_SUPPORTED ? PMIX_SUCCESS : status);
    }
}

/* The host tells fences apart only by their order. Those that the members began before the connect
 * are due on every node by now, so on every node they go first. A later one may be due on only
 * some nodes, and be paired with this. All see that in the blobs, and try again with this first. */
static void exchange(struct collective *connect)
{
    static const pmix_info_t collect = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};
    struct writer sections = {0};

    if (!connect->goes_first && collective_rival(connect, "fence")) {
        collective_yield(connect);
        return;
    }
    collective_put_first(connect);
    modex_put_set(&sections, &connect->set, !server.host.direct_modex);
    exchange_begin(connect, (struct exchange_request){
                                .route = &exchange_by_fence,
                                .ours = {&collect, 1},
                                .data = exchange_blob(connect, &sections),
                                .done = on_exchanged,
                            });
}

static void on_connected(struct collective *connect, const struct exchange_answer *answer)
{
    if (answer->status != PMIX_SUCCESS || !server.host.fence_nb || !connect->crosses_nodes) {
        finish_connect(connect, answer->status != PMIX_SUCCESS ? answer->status : connect->status);
        return;
    }
    connect->flags |= CONNECT_EXCHANGES;
    exchange(connect);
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
        connection_remove(connection_find(&disconnect->set, &status));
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
    pmix_status_t status;

    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        if (jobs_departed(set->procs[i].nspace))
            return PMIX_SUCCESS;
    }
    return connection_find(set, &status) || status != PMIX_SUCCESS ? status
                                                                   : PMIX_ERR_INVALID_OPERATION;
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

/* One event tells all who are connected to it. A rank that finalizes without disconnecting is no
 * news: Open MPI's never disconnect, and their peers would take them for dead. */
static void on_peer_closed(struct peer *peer)
{
    struct buf others = {0};

    if (!peer->client || peer->finalized)
        return;
    for (const struct connection *connection = NULL; (connection = connection_after(connection));) {
        const struct procset *set = &connection->set;

        if (procset_has(set, peer->proc.nspace, peer->proc.rank))
            buf_append(&others, set->procs, set->count * sizeof *set->procs);
    }

    struct procset set = {(pmix_proc_t *)others.bytes, others.size / sizeof *set.procs};
    if (set.count && procset_normalize(&set) == PMIX_SUCCESS)
        tell_of_death(peer->proc, &set);
    free(set.procs);
}

static void on_job_changed(struct job *job)
{
    pmix_proc_t parent;

    if (job->registered && !job->adopted && job_parent(job, &parent))
        connect_family(&parent, job->name);
    job->adopted = job->registered;
}

static void on_job_removed(struct job *job)
{
    for (struct connection *connection = connection_after(NULL), *next; connection;
         connection = next) {
        next = connection_after(connection);
        if (procset_has_nspace(&connection->set, job->name) && !is_of_use(&connection->set))
            connection_remove(connection);
    }
}

static void stop(void)
{
    map_free(&connections, connection_free);
}

const struct module connect_module = {
    .routes = ROUTES({CMD_CONNECT, on_connect}, {CMD_DISCONNECT, on_disconnect}),
    .has_connected = is_connected_with,
    .stop = stop,
    .peer_closed = on_peer_closed,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
};
