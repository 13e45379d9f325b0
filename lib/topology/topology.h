/* The node's hardware, through hwloc. A process holds one topology, made when it is first needed
 * and never changed after that, so any thread may read it. */
#ifndef TOPOLOGY_TOPOLOGY_H
#define TOPOLOGY_TOPOLOGY_H

#include "types/info_array.h"

#include <hwloc.h>

/* In a job's data: the server's file with a shared topology, and the API version of the hwloc that
 * wrote it. A rank gives the path as PMIX_HWLOC_SHMEM_FILE only if it can use the file. */
#define KEY_TOPOLOGY_FILE "uvpmix.hwloc.file"
#define KEY_TOPOLOGY_HWLOC "uvpmix.hwloc.version"

/* Where every process must map a shared topology. */
struct topology_place {
    size_t address;
    size_t size;
};

/* Fills an empty file with the XML's topology. Call it with SIGXFSZ blocked. */
bool topology_write_shared(const char *xml, int fd, struct topology_place *place);
/* Makes that the process's topology, unless it has one or the place is taken. */
void topology_map_shared(const char *path, struct topology_place place);
/* Takes a copy of the host's topology, unless the process has one already. */
pmix_status_t topology_adopt(const pmix_topology_t *given);
/* NULL while the process has none. */
hwloc_topology_t topology_at_hand(void);
/* Lends the process's topology. If there is none yet it is read from `xml`, or discovered when
 * that is NULL or unreadable. */
pmix_status_t topology_load(const char *xml, hwloc_topology_t *topology);
/* Where to look for the devices of `topology`. Hosts often leave I/O out of what they share, so
 * for the process's own topology that may be a second one, discovered for the purpose. */
hwloc_topology_t topology_for_devices(hwloc_topology_t topology);
/* Loads the process's topology as XML into an info that the caller destructs. */
pmix_status_t topology_export(pmix_info_t *xml);
/* At the last Finalize. */
void topology_release(void);

/* Fills `cpuset` without reading it, and leaves it empty if it fails. */
pmix_status_t cpuset_of_caller(hwloc_topology_t topology, pmix_bind_envelope_t envelope,
                               pmix_cpuset_t *cpuset);
/* Adds a list such as "0-3,8", which ends at `end`. False if it is none. */
bool cpuset_add_list(hwloc_bitmap_t set, const char *list, const char *end);

/* The distances are the caller's. PMIX_ERR_NOT_FOUND if no device suits the directives. */
pmix_status_t device_distances(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                               struct infos directives, pmix_device_distance_t **distances,
                               size_t *count);
/* Adds a PMIX_FABRIC_DEVICE for each device on any fabric. */
void device_list(hwloc_topology_t topology, const char *hostname, struct info_array *out);
/* Describes the node's part of the fabric that the directives choose, as pmix_fabric_t's infos.
 * Fails with PMIX_ERR_NOT_FOUND if the node has no device on such a fabric. */
void device_fabric(hwloc_topology_t topology, const char *hostname, struct infos directives,
                   struct info_array *out);

#endif
