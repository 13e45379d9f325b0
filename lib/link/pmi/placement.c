#include "link/pmi/placement.h"

#include "base/limits.h"
#include "base/map.h"
#include "store/job.h"
#include "store/notation.h"
#include "types/info_array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VECTOR "(vector"

/* Nodes of one name are one node, as when a launcher plays several on a machine. */
struct named_node {
    const char *name;
    struct buf ranks;
    uint32_t rank_count;
    uint32_t first, last; /* the run that is yet to be written to `ranks` */
};

/* The blocks hand out ranks in turn, and begin again until all are placed. */
static bool read_blocks(struct pmi_job_facts *facts, const char *blocks)
{
    const char *at = blocks;

    for (uint32_t rank = 0; rank < facts->size;) {
        unsigned first;
        unsigned nodes;
        unsigned ranks;
        int length = 0;

        sscanf(at, ",(%9u,%9u,%9u)%n", &first, &nodes, &ranks, &length);
        if (length == 0 || nodes == 0 || ranks == 0 || first >= LIMIT_NODES || nodes > LIMIT_NODES)
            return false;
        for (uint64_t i = 0; i < (uint64_t)nodes * ranks && rank < facts->size; i++) {
            uint32_t node = first + (uint32_t)(i / ranks);

            facts->node_of[rank++] = node;
            if (node >= facts->node_count)
                facts->node_count = node + 1;
        }
        at += length;
        if (strcmp(at, ")") == 0)
            at = blocks;
    }
    return true;
}

void pmi_placement_read(struct pmi_job_facts *facts, const char *mapping)
{
    facts->node_count = 0;
    if (strncmp(mapping, VECTOR, strlen(VECTOR)) == 0 &&
        read_blocks(facts, mapping + strlen(VECTOR)))
        return;
    for (uint32_t rank = 0; rank < facts->size; rank++)
        facts->node_of[rank] = rank;
    facts->node_count = facts->size;
}

static bool write_run(struct named_node *node)
{
    if (node->ranks.size > 0 && !buf_printf(&node->ranks, ","))
        return false;
    return write_ranks(&node->ranks, node->first, node->last);
}

static bool add_rank(struct named_node *node, uint32_t rank)
{
    bool begins_run = node->rank_count == 0 || rank != node->last + 1;

    if (begins_run && node->rank_count > 0 && !write_run(node))
        return false;
    if (begins_run)
        node->first = rank;
    node->last = rank;
    node->rank_count++;
    return true;
}

/* Returns how many there are, or 0 if memory is short. */
static size_t gather_nodes(const struct pmi_job_facts *facts, struct named_node *nodes)
{
    struct map by_name = {0};
    size_t count = 0;
    bool kept = true;

    for (uint32_t rank = 0; rank < facts->size && kept; rank++) {
        const char *name = facts->hosts[facts->node_of[rank]];
        struct named_node *node = map_get(&by_name, name, strlen(name));

        if (!node) {
            node = &nodes[count++];
            node->name = name;
            kept = map_put(&by_name, name, strlen(name), node);
        }
        kept = kept && add_rank(node, rank);
    }
    map_free(&by_name, NULL);
    return kept ? count : 0;
}

/* Returns how many ranks this process's node has. */
static uint32_t add_maps(const struct pmi_job_facts *facts, const char *here,
                         struct info_array *infos)
{
    struct named_node *nodes = calloc(facts->node_count, sizeof *nodes);
    size_t count = nodes ? gather_nodes(facts, nodes) : 0;
    struct buf names = {0};
    struct buf ranks = {0};
    uint32_t local_count = 0;
    bool written = count > 0;

    for (size_t i = 0; i < count && written; i++) {
        written = write_run(&nodes[i]) && buf_printf(&names, "%s%s", i ? "," : "", nodes[i].name) &&
                  buf_printf(&ranks, "%s%s", i ? ";" : "", nodes[i].ranks.bytes);
        if (strcmp(nodes[i].name, here) == 0)
            local_count = nodes[i].rank_count;
    }
    if (!written)
        info_array_fail(infos, PMIX_ERR_NOMEM);
    info_array_add(infos, PMIX_NODE_MAP, names.bytes, PMIX_STRING);
    info_array_add(infos, PMIX_PROC_MAP, ranks.bytes, PMIX_STRING);
    for (size_t i = 0; nodes && i < facts->node_count; i++)
        buf_free(&nodes[i].ranks);
    free(nodes);
    buf_free(&names);
    buf_free(&ranks);
    return local_count;
}

pmix_status_t pmi_placement_build(const struct pmi_job_facts *facts, struct segment **data)
{
    const char *here = facts->hosts[facts->node_of[facts->name.rank]];
    struct info_array infos = {0};
    struct buf bytes = {0};
    uint32_t local_count = add_maps(facts, here, &infos);

    if (facts->universe >= (long)facts->size && facts->universe <= INT32_MAX)
        info_array_add(&infos, PMIX_UNIV_SIZE, &(uint32_t){(uint32_t)facts->universe}, PMIX_UINT32);
    info_array_fail(&infos, facts->apps.error);
    info_array_copy(&infos, info_array_view(&facts->apps));

    struct job_source source = {facts->name.nspace, here, local_count,
                                .infos = info_array_view(&infos)};
    pmix_status_t status = infos.error;
    if (status == PMIX_SUCCESS)
        status = job_build(&source, &bytes);
    if (status == PMIX_SUCCESS && !(*data = segment_keep(&bytes)))
        status = PMIX_ERR_NOMEM;
    buf_free(&bytes);
    info_array_free(&infos);
    return status;
}
