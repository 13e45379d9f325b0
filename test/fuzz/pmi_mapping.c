/* Each byte is a rank's node. A mapping, read as MPICH reads it, gives every rank its node back. */
#include "fuzz.h"
#include "pmi/mapping.h"

#include <string.h>

static uint32_t node_of(const void *nodes, uint32_t rank)
{
    return ((const uint8_t *)nodes)[rank];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char text[PMI_MAPPING_BYTES];
    const char *first = text + strlen("(vector"), *at = first;

    if (!pmi_mapping(&(struct pmi_placement){size, node_of, data}, text))
        return 0;
    for (size_t rank = 0; rank < size;) {
        unsigned node, nodes, ranks;
        int length = 0;

        REQUIRE(sscanf(at, ",(%u,%u,%u)%n", &node, &nodes, &ranks, &length) == 3 && length > 0);
        REQUIRE(nodes > 0 && ranks > 0);
        for (unsigned i = 0; i < nodes * ranks && rank < size; i++)
            REQUIRE(data[rank++] == node + i / ranks);
        at = strcmp(at + length, ")") == 0 ? first : at + length;
    }
    return 0;
}
