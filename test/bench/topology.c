/* A rank that has hwloc loaded, as an MPI has, and asks for its node's topology.
 *
 *   bench-topology THREADS    the hardware threads that it must find there */
#include "calls.h"

#include <hwloc.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pmix_topology_t topology = {0};
    hwloc_topology_t empty;

    if (argc < 2)
        fail("usage: bench-topology THREADS");
    init();
    /* hwloc loads its plugins with its first topology, wherever that is to come from. */
    require(hwloc_topology_init(&empty) == 0, "hwloc_topology_init");

    double before = private_memory(getpid());
    double start = now();
    check(PMIx_Load_topology(&topology), "PMIx_Load_topology");

    int threads = hwloc_get_nbobjs_by_type(topology.topology, HWLOC_OBJ_PU);
    double end = now();
    double after = private_memory(getpid());
    if (threads != (int)parse_count(argv[1]))
        fail("the topology has %d threads", threads);
    report("topology", end - start);
    report("private", after - before);
    hwloc_topology_destroy(empty);
    finalize();
    report_library();
    return 0;
}
