/* What the server tells every later job beside the job's own data: the host's resources, the
 * inventory of nodes, and this node's topology. All of it is in `server.shared`. */
#include "server/handlers.h"
#include "topology/topology.h"
#include "types/support.h"
#include "wire/self.h"

#include <stdlib.h>
#include <string.h>

struct inventory {
    struct task task;
    struct info_array infos;
    pmix_info_cbfunc_t cbfunc;
    void *cbdata;
};

struct report {
    struct errand errand;
    pmix_status_t status;
};

struct bookmark {
    size_t at;
    char hostname[];
};

/* Under shared_lock. A scheduler has many nodes, and may give them one at a time. */
static struct {
    size_t capacity;      /* of `server.shared`; 0 until it has been added to */
    struct map bookmarks; /* of the nodes among its first `marked` infos */
    size_t marked;
} shelf;

static void forget_bookmarks(void)
{
    map_free(&shelf.bookmarks, free);
    shelf.marked = 0;
}

static struct info_array lock_shared(void)
{
    pthread_mutex_lock(&server.shared_lock);
    return (struct info_array){server.shared, server.shared_count,
                               shelf.capacity ? shelf.capacity : server.shared_count, 0};
}

static pmix_status_t unlock_shared(struct info_array shared)
{
    server.shared = shared.items;
    server.shared_count = shared.count;
    shelf.capacity = shared.capacity;
    pthread_mutex_unlock(&server.shared_lock);
    return shared.error;
}

/* Keys of which there may be several, and the keys inside that tell one from another. */
static const struct identity {
    const char *key, *names[2];
} identities[] = {
    {PMIX_NODE_INFO_ARRAY, {PMIX_HOSTNAME, PMIX_NODEID}},
    {PMIX_FABRIC_DEVICE, {PMIX_DEVICE_ID, PMIX_FABRIC_DEVICE_NAME}},
};

static const struct identity *identity_of(const pmix_info_t *info)
{
    for (size_t i = 0; i < COUNT_OF(identities); i++) {
        if (PMIx_Check_key(info->key, identities[i].key))
            return &identities[i];
    }
    return NULL;
}

static bool same_value(const pmix_value_t *one, const pmix_value_t *other)
{
    return PMIx_Value_compare((pmix_value_t *)one, (pmix_value_t *)other) == PMIX_EQUAL;
}

/* The same key, and for a node or a device the same one. One that is not named stands for all. */
static bool is_about(const pmix_info_t *given, const pmix_info_t *held)
{
    const struct identity *identity = identity_of(given);

    if (!PMIx_Check_key(given->key, held->key))
        return false;
    for (size_t i = 0; identity && i < COUNT_OF(identity->names); i++) {
        const pmix_value_t *name = infos_find(value_infos(&given->value), identity->names[i]);
        const pmix_value_t *its = infos_find(value_infos(&held->value), identity->names[i]);

        if (name && its)
            return same_value(name, its);
    }
    return !identity || value_infos(&given->value).count == 0;
}

/* Lends a nested array for editing; `store` hands it back. */
static struct info_array open_nested(const pmix_info_t *info)
{
    struct infos inner = value_infos(&info->value);

    return (struct info_array){(pmix_info_t *)inner.items, inner.count, inner.count, 0};
}

static void store(pmix_info_t *info, struct info_array inner)
{
    info->value.data.darray->array = inner.items;
    info->value.data.darray->size = inner.count;
}

static bool is_node(const pmix_info_t *info)
{
    return PMIx_Check_key(info->key, PMIX_NODE_INFO_ARRAY) && value_infos(&info->value).count;
}

static const char *hostname_of(const pmix_info_t *info)
{
    return is_node(info) ? infos_string(value_infos(&info->value), PMIX_HOSTNAME) : NULL;
}

/* Where the info is that `given` is about; the count if there is none. */
static size_t search(const struct info_array *held, const pmix_info_t *given)
{
    size_t at = 0;

    while (at < held->count && !is_about(given, &held->items[at]))
        at++;
    return at;
}

/* Returns whether every node has a bookmark now. One that has no name cannot. */
static bool mark_nodes(const struct info_array *shared)
{
    for (; shelf.marked < shared->count; shelf.marked++) {
        const pmix_info_t *info = &shared->items[shelf.marked];
        const char *name = hostname_of(info);

        if (!PMIx_Check_key(info->key, PMIX_NODE_INFO_ARRAY))
            continue;
        if (!name || map_get(&shelf.bookmarks, name, strlen(name)))
            return false;

        struct bookmark *mark = malloc(sizeof *mark + strlen(name));
        if (!mark || !map_put(&shelf.bookmarks, memcpy(mark->hostname, name, strlen(name)),
                              strlen(name), mark)) {
            free(mark);
            return false;
        }
        mark->at = shelf.marked;
    }
    return true;
}

static size_t search_shared(const struct info_array *shared, const pmix_info_t *given)
{
    const char *name = hostname_of(given);

    if (!name && PMIx_Check_key(given->key, PMIX_NODE_INFO_ARRAY))
        forget_bookmarks(); /* it may take a named node's place */
    if (!name || !mark_nodes(shared))
        return search(shared, given);

    const struct bookmark *mark = map_get(&shelf.bookmarks, name, strlen(name));
    return mark ? mark->at : shared->count;
}

/* A new value takes the place of the one `at`. A node's facts add to those that it has. */
static void add(struct info_array *held, size_t at, const pmix_info_t *info)
{
    size_t count = held->count;

    if (at < count && is_node(info) && is_node(&held->items[at])) {
        struct info_array facts = open_nested(&held->items[at]);
        struct infos given = value_infos(&info->value);

        for (size_t i = 0; i < given.count; i++)
            add(&facts, search(&facts, &given.items[i]), &given.items[i]);
        store(&held->items[at], facts);
        info_array_fail(held, facts.error);
        return;
    }
    info_array_copy(held, (struct infos){info, 1});
    if (held->error == PMIX_SUCCESS && at < count) {
        PMIx_Info_destruct(&held->items[at]);
        held->items[at] = held->items[--held->count];
    } else if (held->error != PMIX_SUCCESS && held->count > count) {
        info_array_remove(held, count);
    }
}

static bool names_device(const pmix_info_t *given)
{
    return PMIx_Check_key(given->key, PMIX_DEVICE_ID) ||
           PMIx_Check_key(given->key, PMIX_FABRIC_DEVICE_NAME);
}

static bool names_node(const pmix_info_t *given)
{
    return PMIx_Check_key(given->key, PMIX_HOSTNAME) || PMIx_Check_key(given->key, PMIX_NODEID);
}

static size_t take_out(struct info_array *held, const pmix_info_t *given);

/* Takes a node's facts out of it, or a device out of wherever it is. */
static size_t take_out_of(pmix_info_t *holder, struct infos given)
{
    struct info_array inner = open_nested(holder);
    size_t taken = 0;

    for (size_t i = 0; inner.count && i < given.count; i++) {
        if (!names_node(&given.items[i]))
            taken += take_out(&inner, &given.items[i]);
    }
    if (taken)
        store(holder, inner);
    return taken;
}

/* A node that is only named goes whole. */
static bool lists_facts(const pmix_info_t *given)
{
    struct infos facts = value_infos(&given->value);

    while (facts.count && names_node(&facts.items[facts.count - 1]))
        facts.count--;
    return is_node(given) && facts.count > 0;
}

/* Returns how many infos went. */
static size_t take_out(struct info_array *held, const pmix_info_t *given)
{
    size_t taken = 0;

    for (size_t at = held->count; at-- > 0;) {
        pmix_info_t *info = &held->items[at];
        const pmix_value_t *name = infos_find(value_infos(&info->value), given->key);
        bool goes = is_about(given, info);

        if (names_device(given) && PMIx_Check_key(info->key, PMIX_FABRIC_DEVICE)) {
            goes = name && same_value(name, &given->value);
        } else if (names_device(given) && !goes) {
            taken += take_out_of(info, (struct infos){given, 1});
        } else if (goes && lists_facts(given)) {
            taken += take_out_of(info, value_infos(&given->value));
            goes = false;
        }
        if (goes)
            info_array_remove(held, at);
        taken += goes;
    }
    return taken;
}

/* Of an inventory, other nodes' topologies are left out: each would weigh on every later job. */
static pmix_status_t share(struct infos infos, bool is_inventory)
{
    struct info_array shared = lock_shared();

    for (size_t i = 0; i < infos.count && shared.error == PMIX_SUCCESS; i++) {
        const char *name = hostname_of(&infos.items[i]);
        size_t at = search_shared(&shared, &infos.items[i]);

        add(&shared, at, &infos.items[i]);
        if (is_inventory && name && strcmp(name, server.hostname) != 0 && at < shared.count)
            take_out_of(&shared.items[at],
                        (struct infos){&(pmix_info_t){.key = PMIX_HWLOC_XML_V2}, 1});
    }
    return unlock_shared(shared);
}

static pmix_status_t give_status(struct errand *errand)
{
    return CONTAINER_OF(errand, struct report, errand)->status;
}

/* The work is done on the caller's thread, so that the next job that it registers sees it. */
static pmix_status_t errand_report(pmix_status_t status, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct report *report = malloc(sizeof *report);

    if (!report)
        return PMIX_ERR_NOMEM;
    *report = (struct report){{give_status, .cbfunc = cbfunc, .cbdata = cbdata}, status};
    return errand_send(&report->errand);
}

static pmix_status_t register_infos(struct infos infos, bool is_inventory, pmix_op_cbfunc_t cbfunc,
                                    void *cbdata)
{
    if (!server_ready())
        return PMIX_ERR_INIT;
    if (infos.count && !infos.items)
        return PMIX_ERR_BAD_PARAM;
    return errand_report(share(infos, is_inventory), cbfunc, cbdata);
}

pmix_status_t PMIx_server_register_resources(pmix_info_t info[], size_t ninfo,
                                             pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    return register_infos((struct infos){info, ninfo}, false, cbfunc, cbdata);
}

pmix_status_t PMIx_server_deregister_resources(pmix_info_t info[], size_t ninfo,
                                               pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    size_t taken = 0;

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (ninfo && !info)
        return PMIX_ERR_BAD_PARAM;

    struct info_array shared = lock_shared();
    for (size_t i = 0; i < ninfo; i++)
        taken += take_out(&shared, &info[i]);
    forget_bookmarks();
    unlock_shared(shared);
    return errand_report(taken || !ninfo ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, cbfunc, cbdata);
}

static void add_topology(struct info_array *infos)
{
    pmix_info_t xml = {0};

    info_array_fail(infos, topology_export(&xml));
    info_array_copy(infos, (struct infos){&xml, 1});
    PMIx_Info_destruct(&xml);
}

static void inventory_free(void *pointer)
{
    struct inventory *inventory = pointer;

    info_array_free(&inventory->infos);
    free(inventory);
}

static void hand_over(struct task *task)
{
    struct inventory *inventory = CONTAINER_OF(task, struct inventory, task);
    const struct info_array *infos = &inventory->infos;

    inventory->cbfunc(infos->error, infos->items, infos->error ? 0 : infos->count,
                      inventory->cbdata, inventory_free, inventory);
}

pmix_status_t PMIx_server_collect_inventory(pmix_info_t directives[], size_t ndirs,
                                            pmix_info_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status =
        support_check("PMIx_server_collect_inventory", (struct infos){directives, ndirs});
    struct info_array node = {0}, devices = {0};
    hwloc_topology_t topology;

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (status == PMIX_SUCCESS)
        status = cbfunc ? topology_load(NULL, &topology) : PMIX_ERR_BAD_PARAM;
    if (status != PMIX_SUCCESS)
        return status;

    struct inventory *inventory = malloc(sizeof *inventory);
    if (!inventory)
        return PMIX_ERR_NOMEM;
    *inventory = (struct inventory){.cbfunc = cbfunc, .cbdata = cbdata};
    info_array_add(&node, PMIX_HOSTNAME, server.hostname, PMIX_STRING);
    add_topology(&node);
    device_list(topology_for_devices(topology), server.hostname, &devices);
    info_array_nest(&node, PMIX_FABRIC_DEVICES, &devices);
    info_array_nest(&inventory->infos, PMIX_NODE_INFO_ARRAY, &node);
    status = progress_post(&inventory->task, hand_over);
    if (status != PMIX_SUCCESS)
        inventory_free(inventory);
    return status;
}

pmix_status_t PMIx_server_deliver_inventory(pmix_info_t info[], size_t ninfo,
                                            pmix_info_t directives[], size_t ndirs,
                                            pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    pmix_status_t status =
        support_check("PMIx_server_deliver_inventory", (struct infos){directives, ndirs});

    return status == PMIX_SUCCESS
               ? register_infos((struct infos){info, ninfo}, true, cbfunc, cbdata)
               : status;
}

static pmix_status_t start(struct infos directives)
{
    static struct cleanup cleanup = {.after_thread = topology_release};
    const pmix_value_t *given = infos_find(directives, PMIX_TOPOLOGY2);
    struct info_array infos = {0};

    self_add_cleanup(&cleanup);
    if (given)
        info_array_fail(&infos, topology_adopt(given->type == PMIX_TOPO ? given->data.topo : NULL));
    if (infos_flag(directives, PMIX_SERVER_SHARE_TOPOLOGY))
        add_topology(&infos);
    if (server.host.log)
        info_array_add(&infos, KEY_HOST_LOGS, NULL, PMIX_BOOL);

    pmix_status_t status = infos.error ? infos.error : share(info_array_view(&infos), false);
    info_array_free(&infos);
    return status;
}

static void stop(void)
{
    forget_bookmarks();
    shelf.capacity = 0;
}

const struct chapter resources_chapter = {.start = start, .stop = stop};
