/* The topology as ranks see it, with its distances and fabrics. */
#include "support/cluster.h"
#include "support/outcome.h"
#include "support/peers.h"

#include <hwloc.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdlib.h>

#define MACHINE SOURCE_DIR "/test/data/two-packages.xml"

static void share_machine(void *list)
{
    hwloc_topology_t topology;

    hwloc_topology_init(&topology);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    CHECK_EQ(hwloc_topology_set_xml(topology, MACHINE), 0);
    CHECK_EQ(hwloc_topology_load(topology), 0);
    CHECK_OK(PMIx_Info_list_add(list, PMIX_TOPOLOGY2,
                                &(pmix_topology_t){(char[]){"hwloc"}, topology}, PMIX_TOPO));
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_SHARE_TOPOLOGY, NULL, PMIX_BOOL));
    hwloc_topology_destroy(topology);
}

static void give_machine_as_slurm_does(const struct job *job, void *list)
{
    (void)job;
    CHECK_OK(PMIx_Info_list_add(list, PMIX_LOCAL_TOPO, read_text(MACHINE), PMIX_STRING));
}

static void has_the_machine(void)
{
    pmix_topology_t first = PMIX_TOPOLOGY_STATIC_INIT, second = {(char[]){"HWLOC"}, NULL};

    CHECK_OK(PMIx_Load_topology(&first));
    CHECK_OK(PMIx_Load_topology(&second));
    CHECK_STR(first.source, "hwloc");
    CHECK(first.topology == second.topology);
    PMIx_Topology_destruct(&first);
    CHECK_EQ(hwloc_get_nbobjs_by_type(second.topology, HWLOC_OBJ_PU), 8);
    CHECK(hwloc_obj_get_info_by_name(hwloc_get_next_pcidev(second.topology, NULL), "PCIVendor"));
    CHECK_STATUS(PMIx_Load_topology(&(pmix_topology_t){(char[]){"other"}, NULL}),
                 PMIX_ERR_NOT_SUPPORTED);
}

static void on_distances(pmix_status_t status, pmix_device_distance_t *distances, size_t count,
                         void *outcome, pmix_release_cbfunc_t release, void *release_data)
{
    CHECK_EQ(count, 1);
    ((struct outcome *)outcome)->text = textf("%s %u", distances->osname, distances->mindist);
    release(release_data);
    outcome_op(status, outcome);
}

RANK_SCENARIO(measure)
{
    struct outcome outcome = {0};
    pmix_device_distance_t *distances;
    pmix_cpuset_t cpuset;
    size_t count;

    has_the_machine();
    CHECK_OK(PMIx_Compute_distances(NULL, NULL, NULL, 0, &distances, &count));
    CHECK_EQ(count, 4);
    PMIx_Device_distance_free(distances, count);
    CHECK_OK(PMIx_Parse_cpuset_string("hwloc:6-7", &cpuset));
    CHECK_OK(PMIx_Compute_distances_nb(
        NULL, &cpuset, INFOS(INFO(PMIX_DEVICE_TYPE, PMIX_DEVTYPE, devtype, PMIX_DEVTYPE_GPU)),
        on_distances, &outcome));
    CHECK_OK(outcome_await(&outcome));
    CHECK_STR(outcome.text, "card0 5");
    PMIx_Cpuset_destruct(&cpuset);
}

Test(hardware, ranks_get_the_hosts_topology)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = measure}}, .edit_init = share_machine,
                .after_init = has_the_machine);
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = measure}},
                .edit_job_data = give_machine_as_slurm_does);
}

SCENARIO(read_binding)
{
    pmix_cpuset_t cpuset;
    cpu_set_t one;
    char *text;
    int cpu = sched_getcpu();

    CHECK_STATUS(PMIx_Get_cpuset(&cpuset, PMIX_CPUBIND_THREAD), PMIX_ERR_INIT);
    PMIx_Init(&me, NULL, 0);
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    CHECK_OK(PMIx_Get_cpuset(&cpuset, PMIX_CPUBIND_THREAD));
    CHECK_OK(PMIx_server_generate_cpuset_string(&cpuset, &text));
    CHECK_STR(keep(text), textf("hwloc:%d", cpu));
    PMIx_Cpuset_destruct(&cpuset);
    CHECK_OK(PMIx_Get_cpuset(&cpuset, PMIX_CPUBIND_PROCESS));
    CHECK(hwloc_bitmap_isset(cpuset.bitmap, (unsigned)cpu));
    PMIx_Cpuset_destruct(&cpuset);
    CHECK_STATUS(PMIx_Get_cpuset(&cpuset, 9), PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(hardware, the_cpuset_is_the_real_binding)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(read_binding));
    RUN_OK("%s", scenario_command(read_binding));
}

/* Holds the port of the first X display, in a network of its own. */
SCENARIO(discover_quietly)
{
    struct sockaddr_in address = {AF_INET, htons(6000), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int display = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    pmix_topology_t topology = PMIX_TOPOLOGY_STATIC_INIT;

    CHECK_EQ(bind(display, (struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQ(listen(display, 1), 0);
    PMIx_Init(&me, NULL, 0);
    CHECK_OK(PMIx_Load_topology(&topology));
    CHECK_EQ(accept(display, NULL, NULL), -1);
    CHECK_OK(PMIx_Finalize(NULL, 0));
}

Test(hardware, discovery_dials_no_display)
{
    need_root();
    isolate_network();
    RUN_OK("%s", scenario_command(discover_quietly));
}

static const char *text_of(const pmix_fabric_t *fabric, const char *key)
{
    return find_info(fabric->info, fabric->ninfo, key)->data.string;
}

RANK_SCENARIO(use_own_fabric)
{
    struct outcome registered = {0}, updated = {0}, deregistered = {0};
    pmix_fabric_t fabric = PMIX_FABRIC_STATIC_INIT;

    CHECK_STATUS(PMIx_Fabric_register(&fabric, INFOS(TEXT_INFO(PMIX_FABRIC_VENDOR, "nobody"))),
                 PMIX_ERR_NOT_FOUND);
    CHECK_STATUS(PMIx_Fabric_update(&fabric), PMIX_ERR_BAD_PARAM);
    CHECK_OK(PMIx_Fabric_register(&fabric, NULL, 0));
    CHECK_STR(text_of(&fabric, PMIX_FABRIC_IDENTIFIER), "OpenFabrics");

    const pmix_data_array_t *device =
        find_info(fabric.info, fabric.ninfo, PMIX_FABRIC_DEVICE)->data.darray;
    CHECK_STR(find_info(device->array, device->size, PMIX_HOSTNAME)->data.string, "node0");
    CHECK_OK(PMIx_Fabric_deregister(&fabric));
    CHECK(!fabric.info);

    CHECK_OK(PMIx_Fabric_register_nb(&fabric, INFOS(TEXT_INFO(PMIX_FABRIC_IDENTIFIER, "Ethernet")),
                                     outcome_op, &registered));
    CHECK_OK(outcome_await(&registered));
    CHECK_OK(PMIx_Fabric_update_nb(&fabric, outcome_op, &updated));
    CHECK_OK(outcome_await(&updated));
    CHECK_STR(text_of(&fabric, PMIX_FABRIC_VENDOR), "Intel Corporation");
    CHECK_OK(PMIx_Fabric_deregister_nb(&fabric, outcome_op, &deregistered));
    CHECK_OK(outcome_await(&deregistered));
}

Test(hardware, the_topology_shows_the_fabric_where_the_host_does_not)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = use_own_fabric}}, .edit_init = share_machine);
}

static pmix_status_t describe_fabric(const pmix_proc_t *who, pmix_fabric_operation_t operation,
                                     const pmix_info_t info[], size_t count,
                                     pmix_info_cbfunc_t done, void *context)
{
    static int calls;
    const pmix_value_t *index = find_info(info, count, PMIX_FABRIC_INDEX);

    CHECK(who && find_info(info, count, PMIX_FABRIC_PLANE));
    CHECK(operation == PMIX_FABRIC_REQUEST_INFO ? !index : index->data.size == 3);
    if (++calls == 3)
        return PMIX_ERR_TIMEOUT;
    done(PMIX_SUCCESS,
         INFOS(TEXT_INFO(PMIX_FABRIC_IDENTIFIER, textf("mesh%d", calls)),
               INFO(PMIX_FABRIC_INDEX, PMIX_SIZE, size, 3)),
         context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void use_fabric(pmix_server_module_t *module)
{
    module->fabric = describe_fabric;
}

RANK_SCENARIO(use_hosts_fabric)
{
    pmix_fabric_t fabric = PMIX_FABRIC_STATIC_INIT;

    CHECK_OK(PMIx_Fabric_register(&fabric, INFOS(TEXT_INFO(PMIX_FABRIC_PLANE, "1"))));
    CHECK_EQ(fabric.index, 3);
    CHECK_STR(text_of(&fabric, PMIX_FABRIC_IDENTIFIER), "mesh1");
    CHECK_OK(PMIx_Fabric_update(&fabric));
    CHECK_STATUS(PMIx_Fabric_update(&fabric), PMIX_ERR_TIMEOUT);
    CHECK_STR(text_of(&fabric, PMIX_FABRIC_IDENTIFIER), "mesh2");
    CHECK_OK(PMIx_Fabric_deregister(&fabric));
}

Test(hardware, the_host_describes_its_fabric)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = use_hosts_fabric}}, .edit_module = use_fabric);
}
