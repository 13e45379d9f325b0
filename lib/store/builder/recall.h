/* What a build takes over from the job's previous segment, if it has one. */
#ifndef STORE_BUILDER_RECALL_H
#define STORE_BUILDER_RECALL_H

#include "store/builder/builder.h"

/* Its columns, and its attributes but for those of nodes. */
void recall_job(struct job_builder *builder);
/* Its nodes, with their names and attributes. Returns the index that each has now, from malloc, or
 * NULL if there is no such segment or the build has failed. */
uint32_t *recall_nodes(struct job_builder *builder);

#endif
