/* Works out which rank is on which node, and which node this is. Sources are read from the most
 * trusted down, and the first to place a rank wins: the maps, the nodes' lists of peers, each
 * rank's own host name or node id, this node's list of peers, and an earlier registration. */
#include "store/draft.h"

#include "store/notation.h"

#include <stdlib.h>

/* Returns whether none of the ranks had a node yet. */
static inline bool place(struct draft *draft, uint32_t node, uint32_t first, uint32_t last)
{
    struct buf *table = &draft->node_of;
    size_t size = ((size_t)last + 1) * sizeof(uint32_t);
    uint32_t placed = 0;

    if (node == JOB_NONE)
        return true;
    if (size > table->size) {
        if (!buf_reserve(table, size - table->size)) {
            draft_fail(draft, PMIX_ERR_NOMEM, NULL, NULL);
            return false;
        }
        memset(table->bytes + table->size, 0, size - table->size);
        table->size = size;
    }
    for (uint32_t *at = (uint32_t *)table->bytes + first; first + placed <= last && !*at; at++) {
        *at = node + 1;
        placed++;
    }
    draft_node(draft, node)->size += placed;
    draft->header.placed += placed;
    return first + placed > last;
}

static void check_notation(struct draft *draft, const char *key, const struct notation *text)
{
    pmix_status_t status = text->error;

    if (status == PMIX_ERR_OUT_OF_RESOURCE)
        draft_fail(draft, status, key, "is past the limit on ranks, nodes or a name's length");
    else if (status == PMIX_ERR_NOT_SUPPORTED)
        draft_fail(draft, status, key, "is another library's compressed blob");
    else
        draft_fail(draft, status, key, text->cause);
}

/* The first of the keys that the host gave. It is derived from then on, so the fact goes. */
static const char *take_map(struct draft *draft, const char *const *keys, struct notation *text)
{
    for (; *keys; keys++) {
        const struct fact *fact = fact_find(draft, REALM_JOB, 0, *keys);

        if (fact) {
            *text = notation_of(&fact->value);
            fact_drop(draft, REALM_JOB, 0, *keys);
            return *keys;
        }
    }
    return NULL;
}

static void read_node_map(struct draft *draft)
{
    static const char *const keys[] = {PMIX_NODE_MAP, PMIX_NODE_MAP_RAW, PMIX_NODE_LIST, NULL};
    struct notation text;
    const char *key = take_map(draft, keys, &text);

    if (key) {
        read_names(&text, &draft->names);
        check_notation(draft, key, &text);
    }
    for (size_t at = 0; at < draft->names.size && draft->error == PMIX_SUCCESS;
         at += strlen(draft->names.bytes + at) + 1)
        node_add(draft, draft->names.bytes + at);
    draft->listed = BUF_COUNT(draft->nodes, struct node);
    draft->header.all_nodes = draft->listed > 0;
}

/* Returns whether there was one. */
static bool read_proc_map(struct draft *draft)
{
    static const char *const keys[] = {PMIX_PROC_MAP, PMIX_PROC_MAP_RAW, NULL};
    struct notation text;
    const char *key = take_map(draft, keys, &text);
    uint32_t node = 0, first, last;
    if (!key)
        return false;

    do {
        while (draft->error == PMIX_SUCCESS && next_ranks(&text, &first, &last)) {
            if (node >= draft->listed && draft->header.all_nodes)
                draft_fail(draft, PMIX_ERR_BAD_PARAM, key, "has more nodes than the node map");
            while (node >= BUF_COUNT(draft->nodes, struct node) && draft->error == PMIX_SUCCESS)
                node_add(draft, NULL);
            if (draft->error != PMIX_SUCCESS)
                break;
            if (node >= draft->listed)
                draft->listed = node + 1;
            if (!place(draft, node, first, last))
                draft_fail(draft, PMIX_ERR_BAD_PARAM, key, "names a rank twice");
        }
        node++;
    } while (draft->error == PMIX_SUCCESS && next_node(&text));
    check_notation(draft, key, &text);
    draft->header.all_nodes |= draft->header.placed > 0;
    return draft->header.placed > 0;
}

static void read_peers(struct draft *draft, uint32_t node, const pmix_value_t *peers)
{
    struct notation text = notation_of(peers);
    uint32_t first, last;

    while (next_ranks(&text, &first, &last)) {
        for (uint32_t rank = first; rank <= last && draft->error == PMIX_SUCCESS; rank++)
            place(draft, node, rank, rank);
    }
    if (next_node(&text))
        draft_fail(draft, PMIX_ERR_BAD_PARAM, PMIX_LOCAL_PEERS, "has a ';', but is of one node");
    check_notation(draft, PMIX_LOCAL_PEERS, &text);
}

/* What the host said outside any array, of this node. */
static const pmix_value_t *said_of_here(const struct draft *draft, const char *key)
{
    const struct fact *fact = fact_find(draft, REALM_NODE, JOB_NONE, key);

    return fact ? &fact->value : NULL;
}

static const char *name_said_of_here(const struct draft *draft)
{
    const pmix_value_t *name = said_of_here(draft, PMIX_HOSTNAME);

    return name && name->type == PMIX_STRING ? name->data.string : NULL;
}

/* The list of peers comes first: several of a host's daemons may share a machine's name. */
static void find_here(struct draft *draft)
{
    const pmix_value_t *peers = said_of_here(draft, PMIX_LOCAL_PEERS);
    uint32_t first, last;

    if (draft->here == JOB_NONE && peers) {
        struct notation text = notation_of(peers);

        if (next_ranks(&text, &first, &last))
            draft->here = draft_node_of(draft, first);
    }
    if (draft->here == JOB_NONE)
        draft->here = node_named(draft, name_said_of_here(draft));
    if (draft->here == JOB_NONE && draft->was_here < draft->listed)
        draft->here = draft->was_here;
    if (draft->here == JOB_NONE)
        draft->here = node_named(draft, draft->source->hostname);
    if (draft->here == JOB_NONE)
        draft->here =
            node_aliases(draft, JOB_NONE, said_of_here(draft, PMIX_HOSTNAME_ALIASES), FROM_HOST);
    if (draft->here == JOB_NONE)
        return;
    node_set_name(draft, draft->here, name_said_of_here(draft), FROM_HOST);
    node_set_name(draft, draft->here, draft->source->hostname, FROM_US);
}

/* The node that has ranks, if only one does. */
static uint32_t only_node(const struct draft *draft)
{
    uint32_t found = draft->listed == 1 ? 0 : JOB_NONE;

    for (uint32_t node = 0; node < BUF_COUNT(draft->nodes, struct node); node++) {
        if (draft_node(draft, node)->size == draft->header.placed && draft->header.placed > 0)
            found = node;
    }
    return found;
}

/* This node always gets a record, even if it is none of the job's. mpirun's id for a node without
 * ranks is no index into the map. */
static void settle_here(struct draft *draft)
{
    uint32_t id = fact_number(draft, REALM_NODE, JOB_NONE, PMIX_NODEID, JOB_NONE);
    uint32_t local_count = draft->source->local_count;

    find_here(draft);
    if (draft->here == JOB_NONE)
        draft->here = draft->was_here;
    if (draft->here == JOB_NONE && local_count > 0)
        draft->here = node_with_id(draft, id);
    if (draft->here == JOB_NONE && local_count > 0 &&
        (draft->listed == 1 || local_count == draft->header.placed))
        draft->here = only_node(draft);
    if (draft->here == JOB_NONE)
        draft->here = node_add(draft, NULL);
    if (draft->here == JOB_NONE)
        return;
    find_here(draft);
    if (local_count > 0 || node_with_id(draft, id) == JOB_NONE)
        node_set_id(draft, draft->here, id);
    node_aliases(draft, draft->here, said_of_here(draft, PMIX_HOSTNAME_ALIASES), FROM_HOST);
}

/* A node inside an application's array counts only that application's ranks. */
static bool is_worth_keeping(const pmix_info_t *info, bool of_app)
{
    struct job_key key = job_key_of(info->key, strnlen(info->key, PMIX_MAX_KEYLEN));
    const struct job_rule *rule = job_rule_of(&key);

    if (rule)
        return !(rule->flags & KEY_OF_RANK && rule->realm == REALM_NODE) &&
               !(rule->flags & KEY_HERE && of_app) && strcmp(rule->key, PMIX_LOCAL_PEERS) != 0;
    return strcmp(info->key, PMIX_PROC_INFO_ARRAY) != 0 &&
           strcmp(info->key, PMIX_APP_INFO_ARRAY) != 0 &&
           strcmp(info->key, PMIX_JOB_INFO_ARRAY) != 0;
}

static void read_report(struct draft *draft, const struct node_report *report, bool mapped)
{
    const char *name = infos_string(report->infos, PMIX_HOSTNAME);
    const pmix_value_t *aliases = infos_find(report->infos, PMIX_HOSTNAME_ALIASES);
    const pmix_value_t *peers = infos_find(report->infos, PMIX_LOCAL_PEERS);
    uint32_t id = draft_id_in(report->infos, PMIX_NODEID, JOB_NONE);
    uint32_t node = node_named(draft, name);

    if (!name && id == JOB_NONE && report->infos.count > 0)
        draft_fail(draft, PMIX_ERR_BAD_PARAM, PMIX_NODE_INFO_ARRAY, "names no node");
    if (node == JOB_NONE)
        node = node_aliases(draft, JOB_NONE, aliases, report->origin);
    if (node == JOB_NONE && report->infos.count > 0)
        node = node_for(draft, name, id);
    if (node == JOB_NONE)
        return;
    node_set_name(draft, node, name, report->origin);
    node_set_id(draft, node, id);
    node_aliases(draft, node, aliases, report->origin);
    if (peers && !mapped)
        read_peers(draft, node, peers);
    for (size_t i = 0; i < report->infos.count; i++) {
        const pmix_info_t *info = &report->infos.items[i];

        if (is_worth_keeping(info, report->of_app))
            fact_set(draft, REALM_NODE, node, info->key, &info->value, report->origin);
    }
}

static void read_reports(struct draft *draft, bool named, bool mapped)
{
    const struct node_report *reports = (const struct node_report *)draft->reports.bytes;

    for (uint32_t i = 0; i < BUF_COUNT(draft->reports, struct node_report); i++) {
        if (named == (infos_string(reports[i].infos, PMIX_HOSTNAME) != NULL))
            read_report(draft, &reports[i], mapped);
    }
}

/* Walks the integers of a column, which may be NULL, from a cursor of all zeros. */
struct cursor {
    uint32_t run, offset;
    uint32_t rank, value;
};

static inline bool next_cell(const struct column *column, struct cursor *at)
{
    for (; column && at->run < BUF_COUNT(column->runs, struct job_run); at->run++, at->offset = 0) {
        const struct job_run *run = (const struct job_run *)column->runs.bytes + at->run;

        if (run->type != PMIX_UNDEF && at->offset < run->ranks.count) {
            at->rank = run->ranks.first + at->offset;
            at->value = run->value + at->offset++ * run->step;
            return true;
        }
    }
    return false;
}

static void read_hostnames(struct draft *draft, const struct column *column)
{
    const char **names = (const char **)draft->hostnames.bytes;
    uint32_t last = JOB_NONE, node = JOB_NONE;

    for (struct cursor at = {0}; draft->error == PMIX_SUCCESS && next_cell(column, &at);) {
        uint32_t mapped = draft_node_of(draft, at.rank);

        if (mapped == JOB_NONE) {
            if (at.value != last)
                node = node_for(draft, names[at.value], JOB_NONE);
            last = at.value;
            place(draft, node, at.rank, at.rank);
        } else if (!draft_node(draft, mapped)->name) {
            node_set_name(draft, mapped, names[at.value], FROM_US);
        }
    }
}

/* Slurm gives every rank the id of the node that registers it. So ranks' ids become their nodes'
 * only if no two nodes would share one. */
static void adopt_ids(struct draft *draft, const struct column *column)
{
    uint32_t count = BUF_COUNT(draft->nodes, struct node);
    uint32_t *claims = column ? draft_alloc(draft, count, sizeof *claims) : NULL; /* 1 + an id */
    struct map claimed = {0};
    bool sound = claims != NULL;

    for (struct cursor at = {0}; sound && next_cell(column, &at);) {
        uint32_t node = draft_node_of(draft, at.rank);

        if (node == JOB_NONE || claims[node])
            continue;
        claims[node] = at.value + 1;
        sound = !map_get(&claimed, &claims[node], sizeof *claims);
        if (sound && !map_put(&claimed, &claims[node], sizeof *claims, claims))
            draft_fail(draft, PMIX_ERR_NOMEM, NULL, NULL);
    }
    for (uint32_t node = 0; sound && node < count; node++)
        node_set_id(draft, node, claims[node] - 1);
    map_free(&claimed, NULL);
    free(claims);
}

static void read_rank_columns(struct draft *draft, bool mapped)
{
    struct column *names = column_find(draft, PMIX_HOSTNAME);
    struct column *ids = column_find(draft, PMIX_NODEID);

    if (!mapped || draft->names.size == 0)
        read_hostnames(draft, names);
    adopt_ids(draft, ids);
    for (struct cursor at = {0}; !mapped && !draft->error && next_cell(ids, &at);) {
        if (draft_node_of(draft, at.rank) == JOB_NONE && at.value != JOB_NONE)
            place(draft, node_for(draft, NULL, at.value), at.rank, at.rank);
    }
    column_drop(draft, names);
    column_drop(draft, ids);
}

/* Returns the index that each of the previous segment's nodes has now, or NULL. */
static uint32_t *recall_nodes(struct draft *draft)
{
    const struct segment *previous = draft->source->previous;
    uint32_t *nodes =
        previous ? draft_alloc(draft, job_count(previous, TABLE_NODES), sizeof *nodes) : NULL;
    bool remapped = draft->listed > 0;
    struct job_key none = job_key_of("", 0);
    const struct job_node *old;

    for (uint32_t i = 0; nodes && (old = job_item(previous, TABLE_NODES, i)); i++) {
        const char *name = job_node_name(previous, i);
        uint32_t id = job_fact(previous, REALM_NODEID, old->id, &none) ? old->id : JOB_NONE;

        nodes[i] = remapped ? node_for(draft, name, name ? id : old->id) : node_add(draft, name);
        node_set_id(draft, nodes[i], id);
    }
    if (!nodes || draft->error != PMIX_SUCCESS) {
        free(nodes);
        return NULL;
    }
    if (!remapped && job_header(previous)->all_nodes) {
        draft->listed = job_node_count(previous);
        draft->header.all_nodes = true;
    }
    if (!draft->source->foreign)
        draft->was_here = nodes[job_header(previous)->this_node];
    draft_recall(draft, nodes);
    return nodes;
}

static void recall_ranks(struct draft *draft, const uint32_t *nodes)
{
    const struct segment *previous = draft->source->previous;

    for (uint32_t node = 0; node < job_node_count(previous); node++) {
        for (uint32_t i = 0; i < job_node_size(previous, node); i++) {
            pmix_rank_t rank = job_node_rank(previous, node, i);

            place(draft, nodes[node], rank, rank);
        }
    }
}

/* Drops a column of local ranks if placement gives the same. */
static void drop_if_derived(struct draft *draft, const char *key)
{
    struct column *column = column_find(draft, key);
    uint32_t *counts =
        column ? draft_alloc(draft, BUF_COUNT(draft->nodes, struct node), sizeof *counts) : NULL;
    uint32_t counted = 0;
    bool same = counts != NULL;

    for (uint32_t i = 0; same && i < BUF_COUNT(column->runs, struct job_run); i++)
        same = ((const struct job_run *)column->runs.bytes)[i].type == PMIX_UINT16;
    for (struct cursor at = {0}; same && next_cell(column, &at);) {
        uint32_t node = JOB_NONE;

        for (; counted <= at.rank; counted++) {
            node = draft_node_of(draft, counted);
            if (node != JOB_NONE)
                counts[node]++;
        }
        same = node != JOB_NONE && counts[node] == at.value + 1;
    }
    if (same)
        column_drop(draft, column);
    free(counts);
}

/* With nothing to go by but the job's size, one node may still be known to hold it all. */
static void place_whole_job(struct draft *draft)
{
    uint32_t size = fact_number(draft, REALM_JOB, 0, PMIX_JOB_SIZE,
                                draft->described >= draft->highest ? draft->highest : 0);

    if (size == 0 || draft->header.placed > 0)
        return;
    if (draft->listed == 1)
        place(draft, 0, 0, size - 1);
    else if (size == draft->source->local_count)
        place(draft, draft->here, 0, size - 1);
}

void draft_place(struct draft *draft)
{
    read_node_map(draft);
    uint32_t *recalled = recall_nodes(draft);
    bool mapped = read_proc_map(draft);
    find_here(draft);
    read_reports(draft, true, mapped);
    read_rank_columns(draft, mapped);
    read_reports(draft, false, mapped);
    settle_here(draft);
    if (!mapped && said_of_here(draft, PMIX_LOCAL_PEERS))
        read_peers(draft, draft->here, said_of_here(draft, PMIX_LOCAL_PEERS));
    if (!mapped && recalled)
        recall_ranks(draft, recalled);
    free(recalled);
    if (draft->error != PMIX_SUCCESS)
        return;
    place_whole_job(draft);

    /* Placement answers for these from now on. */
    fact_drop(draft, REALM_NODE, JOB_NONE, PMIX_HOSTNAME);
    fact_drop(draft, REALM_NODE, JOB_NONE, PMIX_NODEID);
    fact_drop(draft, REALM_NODE, JOB_NONE, PMIX_LOCAL_PEERS);
    facts_settle(draft, REALM_NODE, draft->here);
    drop_if_derived(draft, PMIX_LOCAL_RANK);
    drop_if_derived(draft, PMIX_NODE_RANK);
    nodes_order(draft);
    if (mapped)
        fact_default(draft, REALM_JOB, 0, PMIX_JOB_SIZE, BUF_COUNT(draft->node_of, uint32_t));
}
