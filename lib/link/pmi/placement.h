/* A job's data, from PMI's process mapping and the names of its nodes. Nothing here does I/O. */
#ifndef LINK_PMI_PLACEMENT_H
#define LINK_PMI_PLACEMENT_H

#include "store/segment.h"
#include "types/info_array.h"

struct pmi_job_facts {
    pmix_proc_t name;
    uint32_t size;
    long universe; /* these two are negative if the launcher does not know them */
    long app;
    struct info_array apps; /* a PMIX_APP_INFO_ARRAY for each, if there are several */

    uint32_t *node_of; /* for each rank */
    uint32_t node_count;
    char **hosts; /* for each node; NULL for one that has no rank */
};

/* Fills `node_of` and `node_count` from "(vector,(first node,nodes,ranks on each),...)". If the
 * text is no such thing, each rank gets a node of its own, and their names will tell which are one.
 */
void pmi_placement_read(struct pmi_job_facts *facts, const char *mapping);
/* The segment is the caller's. */
pmix_status_t pmi_placement_build(const struct pmi_job_facts *facts, struct segment **data);

#endif
