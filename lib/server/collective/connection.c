/* The table of connections, and the events that tell their members of a death. */
#include "server/collective/connection.h"

#include "server/core/quirks.h"
#include "server/core/user.h"
#include "server/event/event.h"
#include "server/modules.h"
#include "types/proc_ranges.h"

#include <stdlib.h>

struct connected_set {
    struct list node;
    struct writer key;          /* the set, encoded */
    struct proc_ranges members; /* in the set's order, without jobs that have been removed */
    struct budget *budget;
    size_t charged;
};

static struct map connections_by_key;
static struct list connections;

static void connection_free(void *value)
{
    struct connected_set *connection = value;

    list_remove(&connection->node);
    if (connection->charged)
        budget_refund(connection->budget, connection->charged);
    buf_free(&connection->key.buf);
    proc_ranges_free(&connection->members);
    free(connection);
}

static void discard(struct connected_set *connection)
{
    map_remove(&connections_by_key, connection->key.buf.bytes, connection->key.buf.size);
    connection_free(connection);
}

/* `*found` is NULL if the set is not connected. It fails if memory is short. */
static pmix_status_t find(const struct procset *set, struct connected_set **found)
{
    struct writer key = {0};

    *found = NULL;
    put_items(&key, PMIX_PROC, set->procs, set->count);
    if (key.error == PMIX_SUCCESS)
        *found = map_get(&connections_by_key, key.buf.bytes, key.buf.size);
    buf_free(&key.buf);
    return key.error;
}

static pmix_status_t fill(struct connected_set *connection, const struct procset *set)
{
    put_items(&connection->key, PMIX_PROC, set->procs, set->count);
    if (connection->key.error != PMIX_SUCCESS)
        return connection->key.error;
    for (size_t i = 0; i < set->count; i++) {
        if (!proc_ranges_add(&connection->members, set->procs[i].nspace, set->procs[i].rank))
            return PMIX_ERR_NOMEM;
    }

    size_t cost = sizeof *connection + connection->key.buf.capacity;
    cost += proc_ranges_bytes(&connection->members);
    connection->budget = user_budget_of(set->procs, set->count);
    if (!budget_charge(connection->budget, cost))
        return PMIX_ERR_OUT_OF_RESOURCE;
    connection->charged = cost;
    return PMIX_SUCCESS;
}

/* The set is in canonical form. `*added` is NULL if it was connected already. */
static pmix_status_t insert(const struct procset *set, struct connected_set **added)
{
    struct connected_set *known;
    pmix_status_t status = find(set, &known);

    *added = NULL;
    if (status != PMIX_SUCCESS)
        return status;
    /* One that has lost a job is replaced, since the set now names a new job. */
    if (known && known->members.count == set->count)
        return PMIX_SUCCESS;

    struct connected_set *connection = calloc(1, sizeof *connection);
    if (!connection)
        return PMIX_ERR_NOMEM;

    const struct buf *key = &connection->key.buf;
    status = fill(connection, set);
    if (status == PMIX_SUCCESS && !map_put(&connections_by_key, key->bytes, key->size, connection))
        status = PMIX_ERR_NOMEM;
    if (status != PMIX_SUCCESS) {
        connection_free(connection);
        return status;
    }
    if (known)
        connection_free(known);
    list_append(&connections, &connection->node);
    *added = connection;
    return PMIX_SUCCESS;
}

/* The sizes of jobs may have become known since the list was made, so it is normalized again. */
static pmix_status_t insert_list(struct procs procs, struct connected_set **added)
{
    struct procset set;
    pmix_status_t status = procset_copy(&set, procs.items, procs.count);

    *added = NULL;
    if (status == PMIX_SUCCESS)
        status = insert(&set, added);
    free(set.procs);
    return status;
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

        if (!job)
            continue;

        struct list_walk walk = LIST_WALK(&job->gone, struct local_client, gone_node);
        for (const struct local_client *client; (client = list_walk_next(&walk));) {
            dead.rank = client->rank;
            if (client->state == CLIENT_LOST && procset_has(set, dead.nspace, dead.rank))
                tell_of_death(dead, set);
        }
    }
}

/* A connection is of use while it has a local job, and another one to tell or to hear of. */
static bool is_of_use(const struct connected_set *connection)
{
    const struct proc_ranges *members = &connection->members;
    size_t named = 0;
    size_t living = 0;
    bool has_local_job = false;

    for (size_t i = 0; i < members->range_count; i++) {
        const char *nspace = members->ranges[i].nspace;

        if (i > 0 && nspace == members->ranges[i - 1].nspace)
            continue;

        const struct job *job = jobs_find(nspace);
        named++;
        if (!jobs_departed(nspace))
            living++;
        if (job && (job->local_count || job->clients.count))
            has_local_job = true;
    }
    return has_local_job && (living > 1 || named == 1);
}

/* A later job may have the same name, and must not inherit this one's sight of the others. The key
 * stays, so that the others can still disconnect. False if the connection has gone with the job. */
static bool forget_job(struct connected_set *connection, const char *nspace)
{
    if (!is_of_use(connection)) {
        discard(connection);
        return false;
    }
    proc_ranges_remove_nspace(&connection->members, nspace);
    return true;
}

/* Jobs may have been removed while the host had the connect. */
static void forget_departed_jobs(struct connected_set *connection, const struct procset *set)
{
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const char *nspace = set->procs[i].nspace;

        if (jobs_departed(nspace) && !forget_job(connection, nspace))
            return;
    }
}

pmix_status_t connection_add(const struct procset *set)
{
    struct connected_set *added;
    pmix_status_t status = insert_list((struct procs){set->procs, set->count}, &added);

    if (added) {
        tell_of_early_deaths(set);
        forget_departed_jobs(added, set);
    }
    return status;
}

pmix_status_t connection_remove(const struct procset *set)
{
    struct connected_set *connection;
    pmix_status_t status = find(set, &connection);

    if (connection)
        discard(connection);
    return status;
}

pmix_status_t connection_check(const struct procset *set)
{
    struct connected_set *connection;
    pmix_status_t status = find(set, &connection);

    if (status == PMIX_SUCCESS && !connection)
        return PMIX_ERR_INVALID_OPERATION;
    return status;
}

/* If memory is short the job runs all the same, and its parent hears nothing from us. */
void connect_family(const pmix_proc_t *parent, const char *child)
{
    pmix_proc_t family[2] = {*parent};
    struct connected_set *added;

    PMIx_Load_procid(&family[1], child, PMIX_RANK_WILDCARD);
    insert_list((struct procs){family, COUNT_OF(family)}, &added);
    if (added && !is_of_use(added))
        discard(added);
}

bool is_connected_with(const pmix_proc_t *proc, const char *nspace)
{
    struct list_walk walk = LIST_WALK(&connections, struct connected_set, node);

    for (const struct connected_set *connection; (connection = list_walk_next(&walk));) {
        if (proc_ranges_has_nspace(&connection->members, nspace) &&
            proc_ranges_has(&connection->members, proc->nspace, proc->rank))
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
    if (count > 0)
        *parent = procs[0];
    PMIx_Value_destruct(&value);
    return count > 0;
}

/* If memory is short, some are left out. */
static void append_members(struct buf *procs, const struct connected_set *connection)
{
    for (size_t i = 0; i < connection->members.count; i++) {
        pmix_proc_t member = proc_ranges_at(&connection->members, i);

        buf_append(procs, &member, sizeof member);
    }
}

/* One event tells all who are connected to it. A rank that finalizes without disconnecting is not
 * reported: Open MPI's never disconnect, and their peers would take them for dead. */
static void on_peer_closed(struct peer *peer)
{
    struct list_walk walk = LIST_WALK(&connections, struct connected_set, node);
    struct buf others = {0};

    if (!peer->client || peer->finalized)
        return;
    for (const struct connected_set *connection; (connection = list_walk_next(&walk));) {
        if (proc_ranges_has(&connection->members, peer->proc.nspace, peer->proc.rank))
            append_members(&others, connection);
    }

    struct procset set = {(pmix_proc_t *)others.bytes, others.size / sizeof *set.procs};
    if (set.count > 0 && procset_normalize(&set) == PMIX_SUCCESS)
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
    struct list_walk walk = LIST_WALK(&connections, struct connected_set, node);

    for (struct connected_set *connection; (connection = list_walk_next(&walk));) {
        if (proc_ranges_has_nspace(&connection->members, job->name))
            forget_job(connection, job->name);
    }
}

static void stop(void)
{
    map_free(&connections_by_key, connection_free);
}

const struct module connection_module = {
    .has_connected = is_connected_with,
    .stop = stop,
    .peer_closed = on_peer_closed,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
};
