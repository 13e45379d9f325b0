/* Cpusets, locality, distances and fabrics, on a machine that the tests describe. */
#include "topology/topology.h"

#include "base/list.h"

#include <criterion/criterion.h>
#include <pmix_server.h>
#include <sched.h>

/* Two packages of two cores, each with two threads. The second has the InfiniBand card. */
static hwloc_topology_t machine;

static void adopt_machine(void)
{
    hwloc_topology_t own;

    hwloc_topology_init(&own);
    hwloc_topology_set_io_types_filter(own, HWLOC_TYPE_FILTER_KEEP_ALL);
    cr_assert_eq(hwloc_topology_set_xml(own, SOURCE_DIR "/test/data/two-packages.xml"), 0);
    cr_assert_eq(hwloc_topology_load(own), 0);
    cr_assert_eq(topology_adopt(&(pmix_topology_t){"HWLOC:2.9", own}), PMIX_SUCCESS);
    hwloc_topology_destroy(own);
    machine = topology_at_hand();
}

TestSuite(topology, .fini = topology_release);
TestSuite(machine, .init = adopt_machine, .fini = topology_release);

static pmix_cpuset_t parsed(const char *text)
{
    pmix_cpuset_t cpuset;

    cr_assert_eq(PMIx_Parse_cpuset_string(text, &cpuset), PMIX_SUCCESS, "%s", text);
    return cpuset;
}

Test(topology, cpuset_strings_go_there_and_back)
{
    const char *cases[][2] = {
        {"hwloc:0", "hwloc:0"}, {"hwloc:0-3,8,64-130", "hwloc:0-3,8,64-130"},
        {"2,1,0", "hwloc:0-2"}, {"HWLOC:4-", "hwloc:4-"},
        {"hwloc:", "hwloc:"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pmix_cpuset_t cpuset;
        char *text;

        cr_assert_eq(PMIx_server_generate_cpuset(cases[i][0], &cpuset), PMIX_SUCCESS);
        cr_assert_str_eq(cpuset.source, "hwloc");
        cr_assert_eq(PMIx_server_generate_cpuset_string(&cpuset, &text), PMIX_SUCCESS);
        cr_assert_str_eq(text, cases[i][1]);
        free(text);
        PMIx_Cpuset_destruct(&cpuset);
    }
}

Test(topology, bad_cpusets_are_refused)
{
    const char *bad[] = {"x", "1,", ",1", "3-1", "1--2", "-1", "1 2", "1-,3", "4000000000", NULL};
    pmix_cpuset_t cpuset;
    char *text;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_eq(PMIx_Parse_cpuset_string(bad[i], &cpuset), PMIX_ERR_BAD_PARAM, "%zu", i);
    cr_assert_eq(PMIx_Parse_cpuset_string("other:1", &cpuset), PMIX_ERR_NOT_SUPPORTED);
    cr_assert_null(cpuset.bitmap);
    cr_assert_eq(PMIx_server_generate_cpuset_string(&cpuset, &text), PMIX_ERR_BAD_PARAM);
}

Test(topology, unreadable_xml_falls_back_on_discovery)
{
    hwloc_topology_t first, second;
    pmix_cpuset_t cpuset;
    cpu_set_t allowed;

    cr_assert_eq(topology_load("no XML", &first), PMIX_SUCCESS);
    cr_assert_eq(topology_load(NULL, &second), PMIX_SUCCESS);
    cr_assert_eq(first, second);
    cr_assert_eq(cpuset_of_caller(first, PMIX_CPUBIND_THREAD, &cpuset), PMIX_SUCCESS);
    cr_assert_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    cr_assert_eq(hwloc_bitmap_weight(cpuset.bitmap), CPU_COUNT(&allowed));
    PMIx_Cpuset_destruct(&cpuset);
}

Test(machine, exported_xml_gives_the_same_machine)
{
    pmix_info_t xml;

    cr_assert_eq(topology_export(&xml), PMIX_SUCCESS);
    topology_release();
    cr_assert_eq(topology_load(xml.value.data.string, &machine), PMIX_SUCCESS);
    cr_assert_eq(hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU), 8);
    cr_assert_eq(hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_OS_DEVICE), 4);
    PMIx_Info_destruct(&xml);
}

static char *locality_of(const char *cpus, pmix_status_t expected)
{
    pmix_cpuset_t cpuset = parsed(cpus);
    char *text;

    cr_assert_eq(PMIx_server_generate_locality_string(&cpuset, &text), expected);
    PMIx_Cpuset_destruct(&cpuset);
    return text;
}

Test(machine, locality_names_each_level)
{
    char *text = locality_of("4-6", PMIX_SUCCESS);

    cr_assert_str_eq(text, "hwloc:SK1:L31:L22-3:L12-3:CR2-3:HT4-6:NM1");
    free(text);
    cr_assert_null(locality_of("0-", PMIX_SUCCESS));
    cr_assert_null(locality_of("99", PMIX_ERR_BAD_PARAM));
}

Test(machine, relative_locality_tells_what_is_shared)
{
    enum {
        NODE = PMIX_LOCALITY_SHARE_NODE,
        PACKAGE = NODE | PMIX_LOCALITY_SHARE_PACKAGE | PMIX_LOCALITY_SHARE_NUMA |
                  PMIX_LOCALITY_SHARE_L3CACHE,
        CORE = PACKAGE | PMIX_LOCALITY_SHARE_L2CACHE | PMIX_LOCALITY_SHARE_L1CACHE |
               PMIX_LOCALITY_SHARE_CORE,
    };
    const struct {
        const char *cpus;
        int shared;
    } cases[] = {{"0", CORE | PMIX_LOCALITY_SHARE_HWTHREAD},
                 {"1", CORE},
                 {"2", PACKAGE},
                 {"4-7", NODE},
                 {"0-", NODE}};
    char *first = locality_of("0", PMIX_SUCCESS);
    pmix_locality_t shared;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *other = locality_of(cases[i].cpus, PMIX_SUCCESS);

        cr_assert_eq(PMIx_Get_relative_locality(first, other, &shared), PMIX_SUCCESS);
        cr_assert_eq(shared, cases[i].shared, "%s", cases[i].cpus);
        free(other);
    }
    cr_assert_eq(PMIx_Get_relative_locality(first, "NM0:SK0:L30:CR1", &shared), PMIX_SUCCESS);
    cr_assert_eq(shared, PACKAGE);
    cr_assert_eq(PMIx_Get_relative_locality(first, "hwloc:SKx", &shared), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Get_relative_locality(first, "", &shared), PMIX_ERR_BAD_PARAM);
    free(first);
}

/* One line for all the devices that suit the directive. */
static void expect_distances(const char *cpus, const char *key, const void *data,
                             pmix_data_type_t type, const char *expected)
{
    struct info_array directives = {0};
    pmix_cpuset_t cpuset = parsed(cpus);
    pmix_device_distance_t *distances = NULL;
    struct buf text = {0};
    size_t count = 0;

    if (key)
        info_array_add(&directives, key, data, type);
    cr_assert_eq(
        device_distances(machine, cpuset.bitmap, info_array_view(&directives), &distances, &count),
        *expected ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND);
    for (size_t i = 0; i < count; i++)
        buf_printf(&text, "%s %u-%u;", distances[i].osname, distances[i].mindist,
                   distances[i].maxdist);
    cr_assert_str_eq(count ? text.bytes : "", expected);
    buf_free(&text);
    PMIx_Device_distance_free(distances, count);
    PMIx_Cpuset_destruct(&cpuset);
    info_array_free(&directives);
}

Test(machine, a_device_on_the_own_package_is_nearer)
{
    pmix_device_type_t network = PMIX_DEVTYPE_NETWORK | PMIX_DEVTYPE_OPENFABRICS;
    pmix_device_type_t dma = PMIX_DEVTYPE_DMA;

    expect_distances("0", NULL, NULL, 0, "eth0 5-5;sda 5-5;mlx5_0 7-7;card0 7-7;");
    expect_distances("7", PMIX_DEVICE_TYPE, &network, PMIX_DEVTYPE, "eth0 7-7;mlx5_0 5-5;");
    expect_distances("3-4", PMIX_DEVICE_ID, "sda", PMIX_STRING, "sda 5-7;");
    expect_distances("0", PMIX_DEVICE_ID, "net://02:00:00:00:00:01", PMIX_STRING, "eth0 5-5;");
    expect_distances("99", PMIX_DEVICE_ID, "fab://0002:0000:0000:0001::0002:0000:0000:0002",
                     PMIX_STRING, "mlx5_0 65535-65535;");
    expect_distances("0", PMIX_DEVICE_TYPE, &dma, PMIX_DEVTYPE, "");
}

static void expect_fabric(const char *key, const char *choice, const char *name, const char *pci)
{
    struct info_array directives = {0}, fabric = {0};

    if (key)
        info_array_add(&directives, key, choice, PMIX_STRING);
    device_fabric(machine, "n1", info_array_view(&directives), &fabric);
    cr_assert_eq(fabric.error, name ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND);
    if (name) {
        struct infos device = value_infos(infos_find(info_array_view(&fabric), PMIX_FABRIC_DEVICE));

        cr_assert_eq(infos_integer(info_array_view(&fabric), PMIX_FABRIC_NUM_DEVICES, 0), 1);
        cr_assert_str_eq(device.items[0].key, PMIX_DEVICE_ID);
        cr_assert_str_eq(infos_string(device, PMIX_HOSTNAME), "n1");
        cr_assert_str_eq(infos_string(device, PMIX_FABRIC_DEVICE_NAME), name);
        cr_assert_str_eq(infos_string(device, PMIX_FABRIC_DEVICE_PCI_DEVID), pci);
    }
    info_array_free(&fabric);
    info_array_free(&directives);
}

Test(machine, directives_choose_the_fabric)
{
    expect_fabric(NULL, NULL, "mlx5_0", "0000:81:00:00");
    expect_fabric(PMIX_FABRIC_IDENTIFIER, "ethernet", "eth0", "0000:01:00:00");
    expect_fabric(PMIX_FABRIC_VENDOR, "Intel", "eth0", "0000:01:00:00");
    expect_fabric(PMIX_FABRIC_VENDOR, "Mellanox", "mlx5_0", "0000:81:00:00");
    expect_fabric(PMIX_FABRIC_VENDOR, "nobody", NULL, NULL);
    expect_fabric(PMIX_FABRIC_PLANE, "1", NULL, NULL);
}
