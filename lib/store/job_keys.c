/* The table of reserved keys, and how each is derived where the host has not given it. */
#include "store/job_keys.h"

#include "base/limits.h"
#include "base/list.h"
#include "store/notation.h"

#include <pmix.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pmix_status_t give_number(pmix_value_t *out, pmix_data_type_t type, uint32_t number)
{
    if (number == JOB_NONE || (type == PMIX_UINT16 && number > UINT16_MAX))
        return PMIX_ERR_NOT_FOUND;
    *out = job_number(type, number);
    return PMIX_SUCCESS;
}

/* Takes the text, which is NULL if memory was short. */
static pmix_status_t give_string(pmix_value_t *out, char *text)
{
    *out = (pmix_value_t){.type = PMIX_UNDEF};
    if (!text)
        return PMIX_ERR_NOMEM;
    out->type = PMIX_STRING;
    out->data.string = text;
    return PMIX_SUCCESS;
}

static pmix_status_t give_text(pmix_value_t *out, struct buf *text, bool written)
{
    if (written && buf_append(text, "", 1))
        return give_string(out, text->bytes);
    buf_free(text);
    return PMIX_ERR_NOMEM;
}

/* Returns the zeroed items, or NULL if memory is short. */
static void *give_array(pmix_value_t *out, pmix_data_type_t type, size_t count, size_t item_size)
{
    pmix_data_array_t *array = malloc(sizeof *array);
    void *items = calloc(count, item_size);

    if (!array || !items) {
        free(array);
        free(items);
        return NULL;
    }
    *array = (pmix_data_array_t){.type = type, .size = count, .array = items};
    *out = (pmix_value_t){.type = PMIX_DATA_ARRAY, .data.darray = array};
    return items;
}

static void load_proc(pmix_proc_t *proc, const struct segment *job, pmix_rank_t rank)
{
    snprintf(proc->nspace, sizeof proc->nspace, "%s", job_text(job, job_header(job)->nspace));
    proc->rank = rank;
}

/* Keys of a rank. */

static uint32_t named_rank(const struct job_target *target)
{
    if (target->query->rank >= LIMIT_RANKS)
        return JOB_NONE;
    return target->query->rank;
}

static pmix_status_t rank_itself(const struct job_target *target, pmix_value_t *out)
{
    return give_number(out, PMIX_PROC_RANK, named_rank(target));
}

static pmix_status_t nspace(const struct job_target *target, pmix_value_t *out)
{
    return give_string(out, strdup(job_text(target->job, job_header(target->job)->nspace)));
}

static pmix_status_t procid(const struct job_target *target, pmix_value_t *out)
{
    const struct job_query *query = target->query;
    pmix_proc_t *proc = calloc(1, sizeof *proc);

    if (!proc)
        return PMIX_ERR_NOMEM;
    if (query->self < LIMIT_RANKS)
        load_proc(proc, target->job, query->self);
    else
        load_proc(proc, target->job, query->rank);
    *out = (pmix_value_t){.type = PMIX_PROC, .data.proc = proc};
    return PMIX_SUCCESS;
}

static pmix_status_t local_rank(const struct job_target *target, pmix_value_t *out)
{
    return give_number(out, PMIX_UINT16, job_local_rank(target->job, target->query->rank));
}

static pmix_status_t appnum(const struct job_target *target, pmix_value_t *out)
{
    return give_number(out, PMIX_UINT32, job_query_app(target->job, target->query));
}

static pmix_status_t app_rank(const struct job_target *target, pmix_value_t *out)
{
    pmix_rank_t rank = target->query->rank;
    const struct job_app_run *run = job_app_run_of(target->job, rank);

    if (!run)
        return PMIX_ERR_NOT_FOUND;
    return give_number(out, PMIX_PROC_RANK, run->first_app_rank + rank - run->ranks.first);
}

static pmix_status_t global_rank(const struct job_target *target, pmix_value_t *out)
{
    pmix_value_t value = {0};
    int64_t offset = 0;

    if (named_rank(target) == JOB_NONE)
        return PMIX_ERR_NOT_FOUND;
    if (job_get_given(target, PMIX_NPROC_OFFSET, &value) == PMIX_SUCCESS)
        value_integer(&value, &offset);
    PMIx_Value_destruct(&value);
    return give_number(out, PMIX_PROC_RANK, (uint32_t)offset + named_rank(target));
}

/* Keys of a node. */

static bool counts(const struct job_target *target, pmix_rank_t rank)
{
    if (target->app == JOB_NONE)
        return true;

    const struct job_app_run *run = job_app_run_of(target->job, rank);
    return run && run->app == target->app;
}

/* Walks the node's ranks that count, from an index of 0. */
static bool next_peer(const struct job_target *target, uint32_t node, uint32_t *index,
                      pmix_rank_t *rank)
{
    while (*index < job_node_size(target->job, node)) {
        *rank = job_node_rank(target->job, node, (*index)++);
        if (counts(target, *rank))
            return true;
    }
    return false;
}

static uint32_t first_peer(const struct job_target *target, uint32_t node)
{
    uint32_t index = 0;
    pmix_rank_t rank;

    if (!next_peer(target, node, &index, &rank))
        return JOB_NONE;
    return rank;
}

/* With `ranges`, consecutive ranks are written as one. */
static bool write_peers(const struct job_target *target, uint32_t node, bool ranges,
                        struct buf *text)
{
    uint32_t index = 0;
    pmix_rank_t next = 0;

    for (bool more = next_peer(target, node, &index, &next); more;) {
        pmix_rank_t first = next, last = next;

        while ((more = next_peer(target, node, &index, &next)) && ranges && next == last + 1)
            last = next;
        if (!write_ranks(text, first, last) || (more && !buf_append(text, ",", 1)))
            return false;
    }
    return true;
}

static pmix_status_t hostname(const struct job_target *target, pmix_value_t *out)
{
    const char *name = job_node_name(target->job, target->node);

    if (!name)
        return PMIX_ERR_NOT_FOUND;
    return give_string(out, strdup(name));
}

static pmix_status_t nodeid(const struct job_target *target, pmix_value_t *out)
{
    const struct job_node *node = job_item(target->job, TABLE_NODES, target->node);

    if (!node)
        return PMIX_ERR_NOT_FOUND;
    return give_number(out, PMIX_UINT32, node->id);
}

static pmix_status_t local_size(const struct job_target *target, pmix_value_t *out)
{
    const struct job_header *header = job_header(target->job);
    uint32_t size = job_node_size(target->job, target->node), index = 0;
    pmix_rank_t rank;

    if (target->node == JOB_NONE || (size == 0 && (!header->size || header->placed < header->size)))
        return PMIX_ERR_NOT_FOUND;
    if (target->app != JOB_NONE) {
        for (size = 0; next_peer(target, target->node, &index, &rank);)
            size++;
    }
    return give_number(out, PMIX_UINT32, size);
}

static pmix_status_t local_leader(const struct job_target *target, pmix_value_t *out)
{
    return give_number(out, PMIX_PROC_RANK, first_peer(target, target->node));
}

static pmix_status_t local_peers(const struct job_target *target, pmix_value_t *out)
{
    struct buf text = {0};

    if (first_peer(target, target->node) == JOB_NONE)
        return PMIX_ERR_NOT_FOUND;
    return give_text(out, &text, write_peers(target, target->node, false, &text));
}

static pmix_status_t local_procs(const struct job_target *target, pmix_value_t *out)
{
    uint32_t size = job_node_size(target->job, target->node);
    if (size == 0)
        return PMIX_ERR_NOT_FOUND;

    pmix_proc_t *procs = give_array(out, PMIX_PROC, size, sizeof *procs);
    if (!procs)
        return PMIX_ERR_NOMEM;
    for (uint32_t i = 0; i < size; i++)
        load_proc(&procs[i], target->job, job_node_rank(target->job, target->node, i));
    return PMIX_SUCCESS;
}

static pmix_status_t given_string(const struct job_target *target, const char *key,
                                  pmix_value_t *out)
{
    pmix_status_t status = job_get_given(target, key, out);

    if (status != PMIX_SUCCESS || (out->type == PMIX_STRING && out->data.string))
        return status;
    PMIx_Value_destruct(out);
    return PMIX_ERR_NOT_FOUND;
}

static pmix_status_t local_cpusets(const struct job_target *target, pmix_value_t *out)
{
    uint32_t size = job_node_size(target->job, target->node);
    struct job_query query = job_query_of(PMIX_CPUSET, 0, 0);
    if (size == 0)
        return PMIX_ERR_NOT_FOUND;

    char **cpusets = give_array(out, PMIX_STRING, size, sizeof *cpusets);
    if (!cpusets)
        return PMIX_ERR_NOMEM;
    for (uint32_t i = 0; i < size; i++) {
        pmix_value_t cpuset;

        query.rank = job_node_rank(target->job, target->node, i);
        pmix_status_t status = given_string(
            &(struct job_target){.job = target->job, .query = &query}, PMIX_CPUSET, &cpuset);
        if (status != PMIX_SUCCESS) {
            PMIx_Value_destruct(out);
            return status;
        }
        cpusets[i] = cpuset.data.string;
    }
    return PMIX_SUCCESS;
}

static pmix_status_t local_topo(const struct job_target *target, pmix_value_t *out)
{
    return given_string(target, PMIX_HWLOC_XML_V2, out);
}

static pmix_status_t xml_v2(const struct job_target *target, pmix_value_t *out)
{
    pmix_status_t status = given_string(target, PMIX_LOCAL_TOPO, out);

    if (status != PMIX_SUCCESS || strstr(out->data.string, "<topology version=\"2."))
        return status;
    PMIx_Value_destruct(out);
    return PMIX_ERR_NOT_FOUND;
}

/* Keys of all the nodes of a job or an application. */

static bool hosts(const struct job_target *target, uint32_t node)
{
    return target->app == JOB_NONE || first_peer(target, node) != JOB_NONE;
}

static bool nodes_known(const struct job_target *target)
{
    const struct job_header *header = job_header(target->job);

    return header->all_nodes && (target->app == JOB_NONE || header->placed > 0);
}

static pmix_status_t num_nodes(const struct job_target *target, pmix_value_t *out)
{
    uint32_t count = job_node_count(target->job);

    if (!nodes_known(target))
        return PMIX_ERR_NOT_FOUND;
    if (target->app == JOB_NONE)
        return give_number(out, PMIX_UINT32, count);
    for (uint32_t node = 0; node < job_node_count(target->job); node++) {
        if (!hosts(target, node))
            count--;
    }
    return give_number(out, PMIX_UINT32, count);
}

static pmix_status_t list_names(const struct job_target *target, const char *prefix,
                                pmix_value_t *out)
{
    struct buf text = {0};
    const char *separator = "";

    if (!nodes_known(target))
        return PMIX_ERR_NOT_FOUND;

    bool written = buf_append(&text, prefix, strlen(prefix));
    for (uint32_t node = 0; written && node < job_node_count(target->job); node++) {
        const char *name = job_node_name(target->job, node);

        if (!hosts(target, node))
            continue;
        if (!name) {
            buf_free(&text);
            return PMIX_ERR_NOT_FOUND;
        }
        written = buf_append(&text, separator, strlen(separator)) &&
                  buf_append(&text, name, strlen(name));
        separator = ",";
    }
    return give_text(out, &text, written);
}

/* Only a map, which has a prefix, may hold ranges. */
static pmix_status_t list_ranks(const struct job_target *target, const char *prefix,
                                pmix_value_t *out)
{
    struct buf text = {0};
    const char *separator = "";
    bool ranges = *prefix != '\0';

    if (!nodes_known(target) || job_header(target->job)->placed == 0)
        return PMIX_ERR_NOT_FOUND;

    bool written = buf_append(&text, prefix, strlen(prefix));
    for (uint32_t node = 0; written && node < job_node_count(target->job); node++) {
        if (!hosts(target, node))
            continue;
        written = buf_append(&text, separator, strlen(separator)) &&
                  write_peers(target, node, ranges, &text);
        separator = ";";
    }
    return give_text(out, &text, written);
}

static pmix_status_t node_list(const struct job_target *target, pmix_value_t *out)
{
    return list_names(target, "", out);
}

static pmix_status_t node_map(const struct job_target *target, pmix_value_t *out)
{
    return list_names(target, NOTATION_RAW, out);
}

static pmix_status_t proc_list(const struct job_target *target, pmix_value_t *out)
{
    return list_ranks(target, "", out);
}

static pmix_status_t proc_map(const struct job_target *target, pmix_value_t *out)
{
    return list_ranks(target, NOTATION_RAW, out);
}

/* How many ranks from this one on, and below `end`, share its node. */
static uint32_t block_at(const struct segment *job, pmix_rank_t rank, pmix_rank_t end)
{
    uint32_t node = job_node_of(job, rank), size = 1;

    while (rank + size < end && job_node_of(job, rank + size) == node)
        size++;
    return size;
}

/* Triples of first node, nodes, and ranks on each. Readers repeat the whole list until the job is
 * full, so a job that is one block-cyclic run needs only its first round. */
static pmix_status_t anl_map(const struct job_target *target, pmix_value_t *out)
{
    const struct segment *job = target->job;
    const struct job_cyclic_run *run = job_item(job, TABLE_CYCLIC_RUNS, 0);
    uint32_t end = job_size(job);
    struct buf text = {0};

    if (!run || target->app != JOB_NONE || job_header(job)->placed != end ||
        job_header(job)->extent != end)
        return PMIX_ERR_NOT_FOUND;
    if (job_count(job, TABLE_CYCLIC_RUNS) == 1 && (uint64_t)run->block * run->shares < end)
        end = run->block * run->shares;

    bool written = buf_printf(&text, "(vector");
    for (pmix_rank_t rank = 0; written && rank < end;) {
        uint32_t node = job_node_of(job, rank), block = block_at(job, rank, end), nodes = 1;

        for (rank += block; rank < end && job_node_of(job, rank) == node + nodes &&
                            block_at(job, rank, end) == block;
             rank += block)
            nodes++;
        written = buf_printf(&text, ",(%u,%u,%u)", node, nodes, block);
    }
    return give_text(out, &text, written && buf_printf(&text, ")"));
}

/* Process sets: either key answers for the other. */

/* Of an array of names, or of a comma list. */
static pmix_status_t give_first_name(pmix_value_t *out, const pmix_value_t *names)
{
    if (names->type == PMIX_STRING && names->data.string)
        return give_string(out, strndup(names->data.string, strcspn(names->data.string, ",")));
    if (names->type != PMIX_DATA_ARRAY)
        return PMIX_ERR_NOT_FOUND;

    const pmix_data_array_t *array = names->data.darray;
    if (!array || array->type != PMIX_STRING || array->size == 0)
        return PMIX_ERR_NOT_FOUND;

    const char *first = *(char **)array->array;
    if (!first)
        return PMIX_ERR_NOT_FOUND;
    return give_string(out, strdup(first));
}

static pmix_status_t pset_name(const struct job_target *target, pmix_value_t *out)
{
    pmix_value_t names;
    pmix_status_t status = job_get_given(target, PMIX_PSET_NAMES, &names);
    if (status != PMIX_SUCCESS)
        return status;

    status = give_first_name(out, &names);
    PMIx_Value_destruct(&names);
    return status;
}

static pmix_status_t pset_names(const struct job_target *target, pmix_value_t *out)
{
    pmix_value_t name;
    pmix_status_t status = given_string(target, PMIX_PSET_NAME, &name);
    if (status != PMIX_SUCCESS)
        return status;

    char **parts = PMIx_Argv_split(name.data.string, ',');
    pmix_data_array_t array = {PMIX_STRING, (size_t)PMIx_Argv_count(parts), parts};
    if (parts)
        status = PMIx_Value_load(out, &array, PMIX_DATA_ARRAY);
    else if (name.data.string[strspn(name.data.string, ",")] == '\0')
        status = PMIX_ERR_NOT_FOUND; /* it holds no name */
    else
        status = PMIX_ERR_NOMEM;
    PMIx_Argv_free(parts);
    free(name.data.string);
    return status;
}

/* Those with no function here get their default as the segment is built. */
const struct job_rule job_rules[] = {
    {PMIX_RANK, REALM_DEFAULT, PMIX_PROC_RANK, KEY_OF_RANK, rank_itself},
    {PMIX_NSPACE, REALM_DEFAULT, PMIX_UNDEF, KEY_OF_RANK, nspace},
    {PMIX_PROCID, REALM_DEFAULT, PMIX_UNDEF, KEY_OF_RANK | KEY_LONG, procid},
    {PMIX_LOCAL_RANK, REALM_DEFAULT, PMIX_UINT16, KEY_OF_RANK, local_rank},
    {PMIX_NODE_RANK, REALM_DEFAULT, PMIX_UINT16, KEY_OF_RANK, local_rank},
    {PMIX_APPNUM, REALM_DEFAULT, PMIX_UINT32, KEY_OF_RANK, appnum},
    {PMIX_APP_RANK, REALM_DEFAULT, PMIX_PROC_RANK, KEY_OF_RANK, app_rank},
    {PMIX_GLOBAL_RANK, REALM_DEFAULT, PMIX_PROC_RANK, KEY_OF_RANK, global_rank},
    {PMIX_PACKAGE_RANK, REALM_DEFAULT, PMIX_UINT16, KEY_OF_RANK, NULL},
    {PMIX_REINCARNATION, REALM_DEFAULT, PMIX_UINT32, KEY_OF_RANK, NULL},
    {PMIX_PSET_NAME, REALM_DEFAULT, PMIX_UNDEF, 0, pset_name},
    {PMIX_PSET_NAMES, REALM_DEFAULT, PMIX_UNDEF, KEY_LONG, pset_names},

    {PMIX_HOSTNAME, REALM_NODE, PMIX_UNDEF, KEY_OF_RANK, hostname},
    {PMIX_NODEID, REALM_NODE, PMIX_UINT32, KEY_OF_RANK, nodeid},
    {PMIX_HOSTNAME_ALIASES, REALM_NODE, PMIX_UNDEF, 0, NULL},
    {PMIX_NODE_SIZE, REALM_NODE, PMIX_UINT32, 0, local_size},
    {PMIX_NODE_OVERSUBSCRIBED, REALM_NODE, PMIX_UNDEF, 0, NULL},
    {PMIX_AVAIL_PHYS_MEMORY, REALM_NODE, PMIX_UNDEF, 0, NULL},
    {PMIX_LOCAL_SIZE, REALM_NODE, PMIX_UINT32, KEY_HERE | KEY_AMBIGUOUS, local_size},
    {PMIX_LOCALLDR, REALM_NODE, PMIX_PROC_RANK, KEY_HERE | KEY_AMBIGUOUS, local_leader},
    {PMIX_LOCAL_PEERS, REALM_NODE, PMIX_UNDEF, KEY_HERE | KEY_AMBIGUOUS, local_peers},
    {PMIX_LOCAL_PROCS, REALM_NODE, PMIX_UNDEF, KEY_HERE | KEY_LONG, local_procs},
    {PMIX_LOCAL_CPUSETS, REALM_NODE, PMIX_UNDEF, KEY_HERE | KEY_LONG, local_cpusets},
    {PMIX_LOCAL_TOPO, REALM_NODE, PMIX_UNDEF, KEY_LONG, local_topo},
    {PMIX_HWLOC_XML_V2, REALM_NODE, PMIX_UNDEF, KEY_LONG, xml_v2},

    {PMIX_APP_SIZE, REALM_APP, PMIX_UINT32, 0, NULL},
    {PMIX_APPLDR, REALM_APP, PMIX_PROC_RANK, 0, NULL},

    {PMIX_JOB_SIZE, REALM_JOB, PMIX_UINT32, 0, NULL},
    {PMIX_JOB_NUM_APPS, REALM_JOB, PMIX_UINT32, 0, NULL},
    {PMIX_NPROC_OFFSET, REALM_JOB, PMIX_PROC_RANK, 0, NULL},
    {PMIX_MAX_PROCS, REALM_JOB, PMIX_UINT32, KEY_AMBIGUOUS, NULL},
    {PMIX_NUM_SLOTS, REALM_JOB, PMIX_UINT32, KEY_AMBIGUOUS, NULL},
    {PMIX_NUM_NODES, REALM_JOB, PMIX_UINT32, KEY_AMBIGUOUS, num_nodes},
    {PMIX_NODE_LIST, REALM_JOB, PMIX_UNDEF, KEY_AMBIGUOUS, node_list},
    {PMIX_NODE_MAP_RAW, REALM_JOB, PMIX_UNDEF, KEY_AMBIGUOUS | KEY_LONG, node_list},
    {PMIX_NODE_MAP, REALM_JOB, PMIX_UNDEF, KEY_AMBIGUOUS | KEY_LONG, node_map},
    {PMIX_PROC_MAP_RAW, REALM_JOB, PMIX_UNDEF, KEY_AMBIGUOUS | KEY_LONG, proc_list},
    {PMIX_PROC_MAP, REALM_JOB, PMIX_UNDEF, KEY_AMBIGUOUS | KEY_LONG, proc_map},
    {PMIX_ANL_MAP, REALM_JOB, PMIX_UNDEF, KEY_AMBIGUOUS | KEY_LONG, anl_map},

    {PMIX_UNIV_SIZE, REALM_SESSION, PMIX_UINT32, 0, NULL},
    {PMIX_SESSION_ID, REALM_SESSION, PMIX_UINT32, 0, NULL},
    {0},
};

static struct {
    const struct job_rule *rule;
    uint64_t hash;
} rule_index[128];

static void index_rules(void)
{
    for (const struct job_rule *rule = job_rules; rule->key; rule++) {
        uint64_t hash = job_key_of(rule->key, strlen(rule->key)).hash;
        size_t at = hash % COUNT_OF(rule_index);

        while (rule_index[at].rule)
            at = (at + 1) % COUNT_OF(rule_index);
        rule_index[at].rule = rule;
        rule_index[at].hash = hash;
    }
}

const struct job_rule *job_rule_of(const struct job_key *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, index_rules);
    for (size_t at = key->hash % COUNT_OF(rule_index); rule_index[at].rule;
         at = (at + 1) % COUNT_OF(rule_index)) {
        if (rule_index[at].hash == key->hash && strcmp(rule_index[at].rule->key, key->text) == 0)
            return rule_index[at].rule;
    }
    return NULL;
}
