/* The work-arounds for Slurm and for Open MPI 4's mpirun, under a test host that has their names
 * and their faults. test/consumers has the real ones. */
#include "support/cluster.h"

#define STEP "slurm.pmix.1.0"

/* As Slurm's tree does, it waits for nobody, and never frees `data`. */
static pmix_status_t fence_short(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                 size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                                 void *context)
{
    (void)procs, (void)count, (void)info, (void)ninfo;
    host_calls.fence_nb++;
    done(PMIX_SUCCESS, data, size, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void force_the_tree(pmix_server_module_t *module)
{
    module->fence_nb = fence_short;
}

RANK_SCENARIO(meet_and_trade)
{
    for (int round = 0; round < 5; round++) {
        mark(textf("%d.%u", round, me.rank));
        barrier();
        for (pmix_rank_t rank = 0; rank < job_size(); rank++)
            CHECK(marked(textf("%d.%u", round, rank)));

        /* The first key is fetched by direct modex, and the second is collected. */
        const char *fetched = textf("fetched%d", round);
        put_string(fetched, textf("%u", me.rank));
        CHECK_OK(PMIx_Commit());
        barrier();
        for (pmix_rank_t rank = 0; rank < job_size(); rank++)
            CHECK_STR(get_string(peer(rank), fetched), textf("%u", rank));

        put_string("collected", textf("%d.%u", round, me.rank));
        exchange();
        for (pmix_rank_t rank = 0; rank < job_size(); rank++)
            CHECK_STR(get_string(peer(rank), "collected"), textf("%d.%u", round, rank));
    }
}

static void tried_the_tree_and_the_ring_once(void)
{
    CHECK_EQ(host_calls.fence_nb, 2);
}

Test(quirks, slurms_fences_are_relayed_if_none_of_its_own_waits)
{
    RUN_CLUSTER(.nodes = 4, .jobs = {{STEP, .ranks = 7, .scenario = meet_and_trade}},
                .edit_module = force_the_tree, .before_finalize = tried_the_tree_and_the_ring_once);
}

static struct {
    const pmix_proc_t *procs;
    size_t count;
    pmix_modex_cbfunc_t done;
    void *context;
    atomic_bool asked;
    char *data;
    size_t size;
} held;

static pmix_status_t hold_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                                void *context)
{
    (void)info, (void)ninfo;
    held.procs = procs;
    held.count = count;
    held.data = data;
    held.size = size;
    held.done = done;
    held.context = context;
    held.asked = true;
    return PMIX_SUCCESS;
}

static void hold_fences(pmix_server_module_t *module)
{
    module->fence_nb = hold_fence;
}

static void name_server_as_mpirun_does(void *list)
{
    CHECK_OK(PMIx_Info_list_add(list, PMIX_SERVER_NSPACE, "65536", PMIX_STRING));
}

static void read_members_late(void)
{
    pmix_value_t *value = NULL;

    EVENTUALLY(held.asked);
    /* The library's thread answers this, so it has left the upcall by then. */
    PMIx_Get(proc_of("65537", 0), "absent", INFOS(FLAG(PMIX_IMMEDIATE)), &value);

    CHECK_EQ(held.count, 4);
    for (size_t i = 0; i < held.count; i++) {
        CHECK_STR(held.procs[i].nspace, textf("%zu", 65537 + i / 2));
        CHECK_EQ(held.procs[i].rank, i % 2);
    }
    CHECK_OK(host_module.fence_nb(held.procs, held.count, NULL, 0, held.data, held.size, held.done,
                                  held.context));
}

RANK_SCENARIO(fence_with_both_jobs)
{
    pmix_proc_t both[] = {*proc_of("65537", PMIX_RANK_WILDCARD),
                          *proc_of("65538", PMIX_RANK_WILDCARD)};

    CHECK_OK(PMIx_Fence(both, 2, NULL, 0));
}

Test(quirks, mpirun_gets_two_jobs_rank_by_rank_and_may_read_them_until_it_answers)
{
    RUN_CLUSTER(.nodes = 2,
                .jobs = {{"65537", .ranks = 2, .scenario = fence_with_both_jobs},
                         {"65538", .ranks = 2, .scenario = fence_with_both_jobs}},
                .edit_module = hold_fences, .edit_init = name_server_as_mpirun_does,
                .while_running = read_members_late);
}
