/* Programs and hosts that were built against OpenPMIx 3.2 to 4.1. */
#include "../../lib/types/old_names.h"
#include "support/cluster.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MODULE_3_SIZE = 25 * sizeof(void *)
};

Test(old_names, load_and_copy_values)
{
    pmix_value_t value;
    pmix_value_t copy;
    void *text = NULL;
    size_t size;

    pmix_value_load(&value, "text", PMIX_STRING);
    CHECK_OK(pmix_value_xfer(&copy, &value));
    PMIx_Value_destruct(&value);
    CHECK_OK(pmix_value_unload(&copy, &text, &size));
    CHECK_STR(keep(text), "text");
    CHECK_EQ(size, 4);
    PMIx_Value_destruct(&copy);
}

Test(old_names, build_vectors)
{
    char **argv = pmix_argv_split("b,c", ',');

    CHECK_OK(pmix_argv_prepend_nosize(&argv, "a"));
    CHECK_OK(pmix_argv_append_nosize(&argv, "c"));
    CHECK_OK(pmix_argv_append_unique_nosize(&argv, "b"));
    CHECK_OK(pmix_setenv("D", "1", true, &argv));

    char **copy = pmix_argv_copy(argv);
    pmix_argv_free(argv);
    CHECK_EQ(pmix_argv_count(copy), 5);
    CHECK_STR(keep(pmix_argv_join(copy, ' ')), "a b c c D=1");
    pmix_argv_free(copy);
}

Test(old_names, build_lists)
{
    void *list = pmix_info_list_start();
    pmix_data_array_t array;

    CHECK_OK(pmix_info_list_add(list, "first", "text", PMIX_STRING));
    CHECK_OK(pmix_info_list_xfer(list, &(pmix_info_t){.key = "second"}));
    CHECK_OK(pmix_info_list_convert(list, &array));
    pmix_info_list_release(list);
    CHECK_EQ(array.size, 2);
    CHECK_STR(((pmix_info_t *)array.array)[1].key, "second");
    PMIx_Data_array_destruct(&array);
}

static pmix_cpuset_t *some_cpuset(void)
{
    pmix_cpuset_t *cpuset = PMIx_Cpuset_create(1);

    CHECK_OK(PMIx_Parse_cpuset_string("hwloc:0-3", cpuset));
    return cpuset;
}

static pmix_topology_t *some_topology(void)
{
    pmix_topology_t *topology = PMIx_Topology_create(1);

    topology->source = strdup("hwloc");
    return topology;
}

/* The leak checker sees to the releases. */
Test(old_names, free_cpusets_and_topologies)
{
    pmix_cpuset_t *cpusets[] = {keep(some_cpuset()), keep(some_cpuset())};
    pmix_topology_t *topologies[] = {keep(some_topology()), keep(some_topology())};

    pmix_ploc_base_destruct_cpuset(cpusets[0]);
    pmix_hwloc_destruct_cpuset(cpusets[1]);
    pmix_ploc_base_destruct_topology(topologies[0]);
    pmix_hwloc_destruct_topology(topologies[1]);
    CHECK(!cpusets[0]->bitmap && !cpusets[1]->bitmap);
    CHECK(!topologies[0]->source && !topologies[1]->source);

    pmix_ploc_base_release_cpuset(some_cpuset(), 1);
    pmix_hwloc_release_cpuset(some_cpuset(), 1);
    pmix_ploc_base_release_topology(some_topology(), 1);
    pmix_hwloc_release_topology(some_topology(), 1);
}

Test(old_names, a_module_of_25_slots_is_not_read_past_its_end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pmix_info_t folder = {.key = PMIX_SERVER_TMPDIR};

    CHECK_EQ(mprotect(pages + page, page, PROT_NONE), 0);
    pmix_value_load(&folder.value, test_folder(), PMIX_STRING);
    CHECK_OK(PMIx_server_init((pmix_server_module_t *)(pages + page - MODULE_3_SIZE), &folder, 1));
    CHECK_OK(PMIx_server_finalize());
    PMIx_Info_destruct(&folder);
}

/* What lies behind a short module is anything but functions. */
static void spoil_later_slots(pmix_server_module_t *module)
{
    memset((char *)module + MODULE_3_SIZE, 0x55, 3 * sizeof(void *));
}

static void call_a_helper(const struct job *job, void *list)
{
    (void)list;
    (void)job;
    CHECK_EQ(pmix_argv_count(NULL), 0);
}

/* The library answers these itself if the host does not. */
RANK_SCENARIO(ask_for_later_upcalls)
{
    pmix_fabric_t fabric = {0};

    CHECK_OK(PMIx_Fabric_register(&fabric, NULL, 0));
    CHECK_OK(PMIx_Fabric_deregister(&fabric));
    CHECK_OK(PMIx_Group_construct("alone", &me, 1, NULL, 0, NULL, NULL));
    CHECK_OK(PMIx_Group_destruct("alone", NULL, 0));
}

Test(old_names, a_host_that_shows_its_age_after_init_gets_no_later_upcall)
{
    RUN_CLUSTER(.jobs = {{.ranks = 1, .scenario = ask_for_later_upcalls}},
                .edit_module = spoil_later_slots, .edit_job_data = call_a_helper);
}
