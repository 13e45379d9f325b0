/* PMI_process_mapping, from which MPICH learns which ranks share a node. It is a list of blocks
 * (first node, nodes, ranks on each), which hand out consecutive ranks, and repeat until all ranks
 * are placed. */
#ifndef PMI_MAPPING_H
#define PMI_MAPPING_H

#include <stdbool.h>
#include <stdint.h>

/* MPICH 4 cuts longer values short. */
enum {
    PMI_MAPPING_BYTES = 674
};

struct pmi_placement {
    uint32_t ranks;
    uint32_t (*node_of)(const void *context, uint32_t rank); /* UINT32_MAX if unknown */
    const void *context;
};

/* Writes the value of PMI_process_mapping. False if that is unknown, or too irregular to fit. */
bool pmi_mapping(const struct pmi_placement *placement, char text[PMI_MAPPING_BYTES]);

#endif
