/* The topology of a process that has been through Init. */
#ifndef CLIENT_API_TOPOLOGY_H
#define CLIENT_API_TOPOLOGY_H

#include "topology/topology.h"

/* Lends it until the last Finalize. */
pmix_status_t client_topology(hwloc_topology_t *topology);

#endif
