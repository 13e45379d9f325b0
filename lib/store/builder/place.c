/* Works out which rank is on which node, and which node this is. Sources are read from the most
 * trusted down, and the first to place a rank wins: the maps, the nodes' lists of peers, each
 * rank's own host name or node id, this node's list of peers, and an earlier registration. */
#include "store/builder/place.h"

#include "store/builder/attributes.h"
#include "store/builder/columns.h"
#include "store/builder/nodes.h"
#include "store/builder/recall.h"
#include "store/notation.h"

#include <stdlib.h>

/* Returns whether none of the ranks had a node yet. */
static inline bool place(struct job_builder *builder, uint32_t node, uint32_t first, uint32_t last)
{
    struct buf *table = &builder->node_of;
    size_t size = ((size_t)last + 1) * sizeof(uint32_t);
    uint32_t placed = 0;

    if (node == JOB_NONE)
        return true;
    if (size > table->size) {
        if (!buf_reserve(table, size - table->size)) {
            builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
            return false;
        }
        memset(table->bytes + table->size, 0, size - table->size);
        table->size = size;
    }
    for (uint32_t *at = (uint32_t *)table->bytes + first; first + placed <= last && !*at; at++) {
        *at = node + 1;
        placed++;
    }
    builder_node(builder, node)->size += placed;
    builder->header.placed += placed;
    return first + placed > last;
}

static void check_notation(struct job_builder *builder, const char *key,
                           const struct notation *text)
{
    pmix_status_t status = text->error;

    if (status == PMIX_ERR_OUT_OF_RESOURCE)
        builder_fail(builder, status, key, "is past the limit on ranks, nodes or a name's length");
    else if (status == PMIX_ERR_NOT_SUPPORTED)
        builder_fail(builder, status, key, "is another library's compressed blob");
    else
        builder_fail(builder, status, key, text->cause);
}

/* The first of the keys that the host gave. It is derived from then on, so the attribute goes. */
static const char *take_map(struct job_builder *builder, const char *const *keys,
                            struct notation *text)
{
    for (; *keys; keys++) {
        const struct builder_attribute *attribute = attribute_find(builder, REALM_JOB, 0, *keys);

        if (attribute) {
            *text = notation_of(&attribute->value);
            attribute_drop(builder, REALM_JOB, 0, *keys);
            return *keys;
        }
    }
    return NULL;
}

static void read_node_map(struct job_builder *builder)
{
    static const char *const keys[] = {PMIX_NODE_MAP, PMIX_NODE_MAP_RAW, PMIX_NODE_LIST, NULL};
    struct notation text;
    const char *key = take_map(builder, keys, &text);

    if (key) {
        read_names(&text, &builder->names);
        check_notation(builder, key, &text);
    }
    for (size_t at = 0; at < builder->names.size && builder->error == PMIX_SUCCESS;
         at += strlen(builder->names.bytes + at) + 1)
        node_add(builder, builder->names.bytes + at);
    builder->listed = builder_node_count(builder);
    builder->header.all_nodes = builder->listed > 0;
}

/* Returns whether there was one. */
static bool read_proc_map(struct job_builder *builder)
{
    static const char *const keys[] = {PMIX_PROC_MAP, PMIX_PROC_MAP_RAW, NULL};
    struct notation text;
    const char *key = take_map(builder, keys, &text);
    uint32_t node = 0, first, last;
    if (!key)
        return false;

    do {
        while (builder->error == PMIX_SUCCESS && next_ranks(&text, &first, &last)) {
            if (node >= builder->listed && builder->header.all_nodes)
                builder_fail(builder, PMIX_ERR_BAD_PARAM, key, "has more nodes than the node map");
            while (node >= builder_node_count(builder) && builder->error == PMIX_SUCCESS)
                node_add(builder, NULL);
            if (builder->error != PMIX_SUCCESS)
                break;
            if (node >= builder->listed)
                builder->listed = node + 1;
            if (!place(builder, node, first, last))
                builder_fail(builder, PMIX_ERR_BAD_PARAM, key, "names a rank twice");
        }
        node++;
    } while (builder->error == PMIX_SUCCESS && next_node(&text));
    check_notation(builder, key, &text);
    if (builder->header.placed == 0)
        return false;
    builder->header.all_nodes = true;
    return true;
}

static void read_peers(struct job_builder *builder, uint32_t node, const pmix_value_t *peers)
{
    struct notation text = notation_of(peers);
    uint32_t first, last;

    while (next_ranks(&text, &first, &last)) {
        for (uint32_t rank = first; rank <= last && builder->error == PMIX_SUCCESS; rank++)
            place(builder, node, rank, rank);
    }
    if (next_node(&text))
        builder_fail(builder, PMIX_ERR_BAD_PARAM, PMIX_LOCAL_PEERS,
                     "has a ';', but is of one node");
    check_notation(builder, PMIX_LOCAL_PEERS, &text);
}

/* What the host said outside any array, of this node. */
static const pmix_value_t *said_of_here(const struct job_builder *builder, const char *key)
{
    const struct builder_attribute *attribute = attribute_find(builder, REALM_NODE, JOB_NONE, key);

    if (!attribute)
        return NULL;
    return &attribute->value;
}

static const char *name_said_of_here(const struct job_builder *builder)
{
    const pmix_value_t *name = said_of_here(builder, PMIX_HOSTNAME);

    if (!name || name->type != PMIX_STRING)
        return NULL;
    return name->data.string;
}

/* The node of the first of these peers, which may be NULL. */
static uint32_t node_of_peers(const struct job_builder *builder, const pmix_value_t *peers)
{
    uint32_t first, last;

    if (!peers)
        return JOB_NONE;

    struct notation text = notation_of(peers);
    if (!next_ranks(&text, &first, &last))
        return JOB_NONE;
    return builder_node_of(builder, first);
}

/* The list of peers comes first: several of a host's daemons may share a machine's name. */
static void find_here(struct job_builder *builder)
{
    if (builder->here == JOB_NONE)
        builder->here = node_of_peers(builder, said_of_here(builder, PMIX_LOCAL_PEERS));
    if (builder->here == JOB_NONE)
        builder->here = node_named(builder, name_said_of_here(builder));
    if (builder->here == JOB_NONE && builder->was_here < builder->listed)
        builder->here = builder->was_here;
    if (builder->here == JOB_NONE)
        builder->here = node_named(builder, builder->source->hostname);
    if (builder->here == JOB_NONE)
        builder->here = node_aliases(builder, JOB_NONE,
                                     said_of_here(builder, PMIX_HOSTNAME_ALIASES), FROM_HOST);
    if (builder->here == JOB_NONE)
        return;
    node_set_name(builder, builder->here, name_said_of_here(builder), FROM_HOST);
    node_set_name(builder, builder->here, builder->source->hostname, FROM_US);
}

/* The node that has ranks, if only one does. */
static uint32_t only_node(const struct job_builder *builder)
{
    uint32_t found = JOB_NONE;

    if (builder->listed == 1)
        found = 0;
    for (uint32_t node = 0; node < builder_node_count(builder); node++) {
        if (builder_node(builder, node)->size == builder->header.placed &&
            builder->header.placed > 0)
            found = node;
    }
    return found;
}

/* This node always gets a record, even if it is none of the job's. mpirun's id for a node without
 * ranks is no index into the map. */
static void settle_here(struct job_builder *builder)
{
    uint32_t id = attribute_number(builder, REALM_NODE, JOB_NONE, PMIX_NODEID, JOB_NONE);
    uint32_t local_count = builder->source->local_count;

    find_here(builder);
    if (builder->here == JOB_NONE)
        builder->here = builder->was_here;
    if (builder->here == JOB_NONE && local_count > 0)
        builder->here = node_with_id(builder, id);
    if (builder->here == JOB_NONE && local_count > 0 &&
        (builder->listed == 1 || local_count == builder->header.placed))
        builder->here = only_node(builder);
    if (builder->here == JOB_NONE)
        builder->here = node_add(builder, NULL);
    if (builder->here == JOB_NONE)
        return;
    find_here(builder);
    if (local_count > 0 || node_with_id(builder, id) == JOB_NONE)
        node_set_id(builder, builder->here, id);
    node_aliases(builder, builder->here, said_of_here(builder, PMIX_HOSTNAME_ALIASES), FROM_HOST);
}

/* A node inside an application's array counts only that application's ranks. */
static bool is_worth_keeping(const pmix_info_t *info, bool of_app)
{
    struct job_key key = job_key_of(info->key, strnlen(info->key, PMIX_MAX_KEYLEN));
    const struct job_rule *rule = job_rule_of(&key);

    if (rule) {
        /* Placement answers for a node's name, id and peers. */
        if (rule->flags & KEY_OF_RANK && rule->realm == REALM_NODE)
            return false;
        if (rule->flags & KEY_HERE && of_app)
            return false;
        return strcmp(rule->key, PMIX_LOCAL_PEERS) != 0;
    }
    return strcmp(info->key, PMIX_PROC_INFO_ARRAY) != 0 &&
           strcmp(info->key, PMIX_APP_INFO_ARRAY) != 0 &&
           strcmp(info->key, PMIX_JOB_INFO_ARRAY) != 0;
}

static void read_report(struct job_builder *builder, const struct node_report *report, bool mapped)
{
    const char *name = infos_string(report->infos, PMIX_HOSTNAME);
    const pmix_value_t *aliases = infos_find(report->infos, PMIX_HOSTNAME_ALIASES);
    const pmix_value_t *peers = infos_find(report->infos, PMIX_LOCAL_PEERS);
    uint32_t id = builder_id_in(report->infos, PMIX_NODEID, JOB_NONE);
    uint32_t node = node_named(builder, name);

    if (!name && id == JOB_NONE && report->infos.count > 0)
        builder_fail(builder, PMIX_ERR_BAD_PARAM, PMIX_NODE_INFO_ARRAY, "names no node");
    if (node == JOB_NONE)
        node = node_aliases(builder, JOB_NONE, aliases, report->origin);
    if (node == JOB_NONE && id == JOB_NONE)
        node = node_of_peers(builder, peers);
    if (node == JOB_NONE && report->infos.count > 0)
        node = node_for(builder, name, id);
    if (node == JOB_NONE)
        return;
    node_set_name(builder, node, name, report->origin);
    node_set_id(builder, node, id);
    node_aliases(builder, node, aliases, report->origin);
    if (peers && !mapped)
        read_peers(builder, node, peers);
    for (size_t i = 0; i < report->infos.count; i++) {
        const pmix_info_t *info = &report->infos.items[i];

        if (is_worth_keeping(info, report->of_app))
            attribute_set(builder, REALM_NODE, node, info->key, &info->value, report->origin);
    }
}

/* These come first. An OpenPMIx server whose machine's name is not in the list, as under a Flux
 * with several brokers on it, reports its ranks under that name too. */
static void read_peers_of_listed_nodes(struct job_builder *builder)
{
    const struct node_report *reports = (const struct node_report *)builder->reports.bytes;

    for (uint32_t i = 0; i < BUF_COUNT(builder->reports, struct node_report); i++) {
        const pmix_value_t *peers = infos_find(reports[i].infos, PMIX_LOCAL_PEERS);
        uint32_t node = node_named(builder, infos_string(reports[i].infos, PMIX_HOSTNAME));

        if (peers && node < builder->listed)
            read_peers(builder, node, peers);
    }
}

static void read_reports(struct job_builder *builder, bool named, bool mapped)
{
    const struct node_report *reports = (const struct node_report *)builder->reports.bytes;

    for (uint32_t i = 0; i < BUF_COUNT(builder->reports, struct node_report); i++) {
        if (named == (infos_string(reports[i].infos, PMIX_HOSTNAME) != NULL))
            read_report(builder, &reports[i], mapped);
    }
}

static void read_hostnames(struct job_builder *builder, const struct builder_column *column)
{
    const char **names = (const char **)builder->hostnames.bytes;
    uint32_t last = JOB_NONE, node = JOB_NONE;

    for (struct column_cursor at = {0};
         builder->error == PMIX_SUCCESS && column_next_cell(column, &at);) {
        uint32_t mapped = builder_node_of(builder, at.rank);

        if (mapped == JOB_NONE) {
            if (at.value != last)
                node = node_for(builder, names[at.value], JOB_NONE);
            last = at.value;
            place(builder, node, at.rank, at.rank);
        } else if (!builder_node(builder, mapped)->name) {
            node_set_name(builder, mapped, names[at.value], FROM_US);
        }
    }
}

/* Slurm gives every rank the id of the node that registers it. So ranks' ids become their nodes'
 * only if no two nodes would share one. */
static void adopt_ids(struct job_builder *builder, const struct builder_column *column)
{
    uint32_t count = builder_node_count(builder);
    struct map claimed = {0};
    bool sound = true;

    if (!column)
        return;

    uint32_t *claims = builder_alloc(builder, count, sizeof *claims); /* 1 + an id */
    if (!claims)
        return;
    for (struct column_cursor at = {0}; sound && column_next_cell(column, &at);) {
        uint32_t node = builder_node_of(builder, at.rank);

        if (node == JOB_NONE || claims[node])
            continue;
        claims[node] = at.value + 1;
        sound = !map_get(&claimed, &claims[node], sizeof *claims);
        if (sound && !map_put(&claimed, &claims[node], sizeof *claims, claims))
            builder_fail(builder, PMIX_ERR_NOMEM, NULL, NULL);
    }
    for (uint32_t node = 0; sound && node < count; node++)
        node_set_id(builder, node, claims[node] - 1);
    map_free(&claimed, NULL);
    free(claims);
}

static void read_rank_columns(struct job_builder *builder, bool mapped)
{
    struct builder_column *names = column_find(builder, PMIX_HOSTNAME);
    struct builder_column *ids = column_find(builder, PMIX_NODEID);

    if (!mapped || builder->names.size == 0)
        read_hostnames(builder, names);
    adopt_ids(builder, ids);
    for (struct column_cursor at = {0}; !mapped && !builder->error && column_next_cell(ids, &at);) {
        if (builder_node_of(builder, at.rank) == JOB_NONE && at.value != JOB_NONE)
            place(builder, node_for(builder, NULL, at.value), at.rank, at.rank);
    }
    column_drop(builder, names);
    column_drop(builder, ids);
}

static void recall_ranks(struct job_builder *builder, const uint32_t *nodes)
{
    const struct segment *previous = builder->source->previous;

    for (uint32_t node = 0; node < job_node_count(previous); node++) {
        for (uint32_t i = 0; i < job_node_size(previous, node); i++) {
            pmix_rank_t rank = job_node_rank(previous, node, i);

            place(builder, nodes[node], rank, rank);
        }
    }
}

/* Whether each rank's value is its place among its node's ranks. `counts` has a zero for each node.
 */
static bool follows_placement(const struct job_builder *builder,
                              const struct builder_column *column, uint32_t *counts)
{
    uint32_t counted = 0;

    for (uint32_t i = 0; i < column_run_count(column); i++) {
        if (column_run(column, i)->type != PMIX_UINT16)
            return false;
    }
    for (struct column_cursor at = {0}; column_next_cell(column, &at);) {
        uint32_t node = JOB_NONE;

        for (; counted <= at.rank; counted++) {
            node = builder_node_of(builder, counted);
            if (node != JOB_NONE)
                counts[node]++;
        }
        if (node == JOB_NONE || counts[node] != at.value + 1)
            return false;
    }
    return true;
}

/* Drops a column of local ranks if placement gives the same. */
static void drop_if_derived(struct job_builder *builder, const char *key)
{
    struct builder_column *column = column_find(builder, key);

    if (!column)
        return;

    uint32_t *counts = builder_alloc(builder, builder_node_count(builder), sizeof *counts);
    if (counts && follows_placement(builder, column, counts))
        column_drop(builder, column);
    free(counts);
}

/* With nothing to go by but the job's size, one node may still be known to hold it all. */
static void place_whole_job(struct job_builder *builder)
{
    uint32_t size = 0;

    if (builder->described >= builder->highest)
        size = builder->highest;
    size = attribute_number(builder, REALM_JOB, 0, PMIX_JOB_SIZE, size);
    if (size == 0 || builder->header.placed > 0)
        return;
    if (builder->listed == 1)
        place(builder, 0, 0, size - 1);
    else if (size == builder->source->local_count)
        place(builder, builder->here, 0, size - 1);
}

void builder_place(struct job_builder *builder)
{
    read_node_map(builder);
    uint32_t *recalled = recall_nodes(builder);
    bool mapped = read_proc_map(builder);
    if (!mapped)
        read_peers_of_listed_nodes(builder);
    find_here(builder);
    read_reports(builder, true, mapped);
    read_rank_columns(builder, mapped);
    read_reports(builder, false, mapped);
    settle_here(builder);
    if (!mapped && said_of_here(builder, PMIX_LOCAL_PEERS))
        read_peers(builder, builder->here, said_of_here(builder, PMIX_LOCAL_PEERS));
    if (!mapped && recalled)
        recall_ranks(builder, recalled);
    free(recalled);
    if (builder->error != PMIX_SUCCESS)
        return;
    place_whole_job(builder);

    /* Placement answers for these from now on. */
    attribute_drop(builder, REALM_NODE, JOB_NONE, PMIX_HOSTNAME);
    attribute_drop(builder, REALM_NODE, JOB_NONE, PMIX_NODEID);
    attribute_drop(builder, REALM_NODE, JOB_NONE, PMIX_LOCAL_PEERS);
    attributes_settle(builder, REALM_NODE, builder->here);
    drop_if_derived(builder, PMIX_LOCAL_RANK);
    drop_if_derived(builder, PMIX_NODE_RANK);
    nodes_order(builder);
    if (mapped)
        attribute_default(builder, REALM_JOB, 0, PMIX_JOB_SIZE,
                          BUF_COUNT(builder->node_of, uint32_t));
}
