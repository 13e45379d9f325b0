/* The topology of a process that has been through Init. */
#ifndef CLIENT_API_TOPOLOGY_H
#define CLIENT_API_TOPOLOGY_H

#include "topology/topology.h"

/* Lends it until the last Finalize. */
pmix_status_t client_topology(hwloc_topology_t *topology);

/* PMIX_HWLOC_SHMEM_FILE of the caller's job, where the server has written that file. Open MPI fails
 * if it cannot open it, so a rank that cannot, or has another hwloc, gets PMIX_ERR_NOT_FOUND. */
pmix_status_t client_topology_file(pmix_value_t *path);

#endif
