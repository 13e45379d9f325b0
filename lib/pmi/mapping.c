#include "pmi/mapping.h"

#include <stdio.h>

struct mapping_block {
    uint32_t node, nodes, ranks;
};

static uint32_t node_of(const struct pmi_placement *placement, uint32_t rank)
{
    return placement->node_of(placement->context, rank);
}

/* How many ranks in a row, from `rank` on, are on the node. */
static uint32_t run_length(const struct pmi_placement *placement, uint32_t rank, uint32_t node)
{
    uint32_t end = rank;

    while (end < placement->ranks && node_of(placement, end) == node)
        end++;
    return end - rank;
}

static struct mapping_block longest_block(const struct pmi_placement *placement, uint32_t rank)
{
    struct mapping_block block = {.node = node_of(placement, rank), .nodes = 1};

    block.ranks = run_length(placement, rank, block.node);
    /* It stops before the node of rank 0, where the list may start to repeat. */
    for (uint32_t next = block.node + 1; next != node_of(placement, 0) && next != UINT32_MAX;
         next++) {
        if (run_length(placement, rank + block.nodes * block.ranks, next) != block.ranks)
            break;
        block.nodes++;
    }
    return block;
}

static bool repeats_after(const struct pmi_placement *placement, uint32_t period)
{
    for (uint32_t rank = period; rank < placement->ranks; rank++) {
        if (node_of(placement, rank) != node_of(placement, rank - period))
            return false;
    }
    return true;
}

bool pmi_mapping(const struct pmi_placement *placement, char text[PMI_MAPPING_BYTES])
{
    size_t length = (size_t)snprintf(text, PMI_MAPPING_BYTES, "(vector)");

    for (uint32_t placed = 0; placed < placement->ranks;) {
        struct mapping_block block = longest_block(placement, placed);

        /* Each block is written over the closing bracket. */
        length--;
        length += (size_t)snprintf(text + length, PMI_MAPPING_BYTES - length, ",(%u,%u,%u))",
                                   block.node, block.nodes, block.ranks);
        if (block.node == UINT32_MAX || length >= PMI_MAPPING_BYTES)
            return false;
        placed += block.nodes * block.ranks;
        if (repeats_after(placement, placed))
            return true;
    }
    return false;
}
