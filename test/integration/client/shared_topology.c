/* The copy of a large topology that a node's ranks share. */
#include "support/scenario.h"

#include <hwloc.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_NODE "HWLOC_SYNTHETIC='pack:2 numa:4 l3:2 l2:8 core:1 pu:2' "

enum {
    THREADS = 256
};

static hwloc_obj_t load_root(void)
{
    pmix_topology_t lent = {0};

    CHECK_OK(PMIx_Load_topology(&lent));
    CHECK_EQ(hwloc_get_nbobjs_by_type(lent.topology, HWLOC_OBJ_PU), THREADS);
    return hwloc_get_root_obj(lent.topology);
}

static uintptr_t copy_address(void)
{
    return (uintptr_t)get_number(peer(PMIX_RANK_WILDCARD), PMIX_HWLOC_SHMEM_ADDR);
}

static bool is_in_copy(hwloc_obj_t object)
{
    size_t size = (size_t)get_number(peer(PMIX_RANK_WILDCARD), PMIX_HWLOC_SHMEM_SIZE);

    return (uintptr_t)object - copy_address() < size;
}

static bool job_has(const char *key)
{
    pmix_value_t *value = NULL;
    pmix_status_t status =
        PMIx_Get(peer(PMIX_RANK_WILDCARD), key, INFOS(FLAG(PMIX_OPTIONAL)), &value);

    PMIx_Value_free(value, 1);
    return status == PMIX_SUCCESS;
}

/* ThreadSanitizer allows no mapping in the middle of the address space. */
static bool can_map_mid_way(void)
{
    void *wanted = (void *)((uintptr_t)__builtin_frame_address(0) / 3 >> 21 << 21);
    void *got = mmap(wanted, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    munmap(got, 1);
    return got == wanted;
}

static void take_the_address(void)
{
    void *address = (void *)copy_address();

    CHECK(mmap(address, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == address);
}

RANK_SCENARIO(load_in_each_way)
{
    if (!can_map_mid_way()) {
        CHECK(!job_has(PMIX_HWLOC_SHMEM_FILE));
        load_root();
        return;
    }

    const char *path = get_string(peer(PMIX_RANK_WILDCARD), PMIX_HWLOC_SHMEM_FILE);
    if (me.rank == 0) {
        CHECK(is_in_copy(load_root()));
        load_root()->userdata = &me;
    }
    if (me.rank == 1) {
        take_the_address();
        CHECK(!is_in_copy(load_root()));
    }
    barrier();

    /* As in a container that lacks the server's folder. */
    if (me.rank == 2) {
        CHECK(rename(path, textf("%s.away", path)) == 0);
        CHECK(!job_has(PMIX_HWLOC_SHMEM_FILE));
        CHECK(!is_in_copy(load_root()));
        CHECK(rename(textf("%s.away", path), path) == 0);
    }
    barrier();
    if (me.rank == 3)
        CHECK(is_in_copy(load_root()) && !load_root()->userdata);
}

Test(shared_topology, is_mapped_where_it_can_be_and_leaves_no_file)
{
    const char *folder = textf("%s/own", test_folder());

    RUN_OK("mkdir %s", folder);
    RUN_OK("TMPDIR=%s " LARGE_NODE "pmixrun --bind-to none -n 4 %s", folder,
           scenario_command(load_in_each_way));
    CHECK_EQ(count_entries(folder), 0);
}

RANK_SCENARIO(load_alone)
{
    CHECK(!job_has(PMIX_HWLOC_SHMEM_FILE));
    load_root();
}

Test(shared_topology, is_not_written_for_one_rank)
{
    RUN_OK(LARGE_NODE "pmixrun --bind-to none -n 1 %s", scenario_command(load_alone));
}
