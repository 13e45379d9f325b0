/* The table's operations (table.h) for the two types whose contents belong to hwloc. Each does what
 * the operation of that name does for any other item. */
#ifndef TYPES_HARDWARE_H
#define TYPES_HARDWARE_H

#include "types/types.h"

void cpuset_release(pmix_cpuset_t *cpuset);
pmix_status_t cpuset_copy(pmix_cpuset_t *to, const pmix_cpuset_t *from);
pmix_value_cmp_t cpuset_compare(const pmix_cpuset_t *a, const pmix_cpuset_t *b);
bool cpuset_print(struct buf *text, const pmix_cpuset_t *cpuset);
/* These two leave the source to the caller, who reads it first. */
void put_bitmap_of(struct writer *out, const pmix_cpuset_t *cpuset);
void get_bitmap_of(struct reader *in, pmix_cpuset_t *cpuset);

void topo_release(pmix_topology_t *topology);
pmix_status_t topo_copy(pmix_topology_t *to, const pmix_topology_t *from);
pmix_value_cmp_t topo_compare(const pmix_topology_t *a, const pmix_topology_t *b);
bool topo_print(struct buf *text, const pmix_topology_t *topology);
/* And so do these. */
void put_tree_of(struct writer *out, const pmix_topology_t *topology);
void get_tree_of(struct reader *in, pmix_topology_t *topology);

#endif
