/* Fences, on one node and across several. */
#include "support/cluster.h"
#include "support/outcome.h"

#include <stdlib.h>
#include <string.h>

static bool has_word(const pmix_proc_t *proc)
{
    pmix_value_t *value = NULL;
    bool found = PMIx_Get(proc, "word", INFOS(FLAG(PMIX_OPTIONAL)), &value) == PMIX_SUCCESS;

    PMIx_Value_free(value, 1);
    return found;
}

static void commit_word(void)
{
    put_string("word", textf("%1000u", me.rank));
    CHECK_OK(PMIx_Commit());
}

RANK_SCENARIO(hold_each_other_back)
{
    commit_word();
    for (int round = 0; round < 20; round++) {
        mark(textf("%d.%u", round, me.rank));
        barrier();
        for (pmix_rank_t rank = 0; rank < job_size(); rank++)
            CHECK(marked(textf("%d.%u", round, rank)));
    }
}

static void count_fences(void)
{
    CHECK_EQ(host_calls.fence_nb, cluster.nodes > 1 ? 20 : 0);
    CHECK(host_calls.fence_bytes < 1000);
}

Test(fence, is_a_barrier_that_moves_no_data_and_spares_the_host_when_local)
{
    for (int nodes = 1; nodes <= 3; nodes += 2)
        RUN_CLUSTER(.nodes = nodes, .jobs = {{.ranks = 6, .scenario = hold_each_other_back}},
                    .before_finalize = count_fences);
}

/* Slurm takes the slow ring for any fence that has this directive, even a false one. */
static pmix_status_t refuse_ring(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                 size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                                 void *context)
{
    CHECK(!find_info(info, ninfo, PMIX_COLLECT_DATA));
    char *copy = memcpy(malloc(size), data, size); /* like Slurm, it never frees `data` */
    return host_module.fence_nb(procs, count, info, ninfo, copy, size, done, context);
}

static void have_no_ring(pmix_server_module_t *module)
{
    module->fence_nb = refuse_ring;
}

Test(fence, stays_on_slurms_tree_while_that_waits_for_every_node)
{
    RUN_CLUSTER(.nodes = 3,
                .jobs = {{"slurm.pmix.1.0", .ranks = 6, .scenario = hold_each_other_back}},
                .edit_module = have_no_ring, .before_finalize = count_fences);
}

/* Even and odd ranks fence apart, each rank naming the members in its own order. */
RANK_SCENARIO(fence_in_halves)
{
    pmix_proc_t half[4], all[6];

    commit_word();
    for (pmix_rank_t i = 0; i < 4; i++)
        half[i] = *peer((me.rank + 2 * i) % 6);
    CHECK_OK(PMIx_Fence(half, 4, INFOS(FLAG(PMIX_COLLECT_DATA))));
    for (int i = 0; i < 3; i++)
        CHECK(has_word(&half[i]));

    for (pmix_rank_t i = 0; i < 6; i++)
        all[i] = *peer(5 - i);
    CHECK_OK(PMIx_Fence(me.rank % 2 ? all : NULL, me.rank % 2 ? 6 : 0, NULL, 0));
    CHECK_OK(PMIx_Fence(&me, 1, NULL, 0));
    CHECK_OK(PMIx_Fence(peer(PMIX_RANK_LOCAL_PEERS), 1, NULL, 0));
    CHECK_STATUS(PMIx_Fence(peer((me.rank + 1) % 6), 1, NULL, 0), PMIX_ERR_BAD_PARAM);
    half[1].rank = 6;
    CHECK_STATUS(PMIx_Fence(half, 2, NULL, 0), PMIX_ERR_BAD_PARAM);
}

static pmix_status_t check_members(const pmix_proc_t procs[], size_t count,
                                   const pmix_info_t info[], size_t ninfo, char *data, size_t size,
                                   pmix_modex_cbfunc_t done, void *context)
{
    CHECK(count == 3 || (count == 1 && procs[0].rank == PMIX_RANK_WILDCARD));
    for (size_t i = 1; i < count; i++)
        CHECK_EQ(procs[i].rank, procs[i - 1].rank + 2);
    return host_module.fence_nb(procs, count, info, ninfo, data, size, done, context);
}

static void watch_members(pmix_server_module_t *module)
{
    module->fence_nb = check_members;
}

Test(fence, takes_any_subset_in_any_order)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = fence_in_halves}},
                .edit_module = watch_members);
}

RANK_SCENARIO(fence_two_jobs)
{
    pmix_proc_t jobs[] = {{"job1", PMIX_RANK_WILDCARD}, {"job0", PMIX_RANK_WILDCARD}};

    commit_word();
    mark(textf("%s.%u", me.nspace, me.rank));
    CHECK_OK(PMIx_Fence(jobs, 2, INFOS(FLAG(PMIX_COLLECT_DATA))));
    for (pmix_rank_t i = 0; i < 4; i++)
        CHECK(has_word(proc_of(jobs[i / 2].nspace, i % 2)));
}

static void register_second_job_late(const struct job *job, void *list)
{
    (void)list;
    if (strcmp(job->name, "job1") == 0)
        await_mark("job0.1");
}

static void stay_on_one_node(pmix_server_module_t *module)
{
    module->fence_nb = NULL;
}

Test(fence, spans_namespaces)
{
    RUN_CLUSTER(.nodes = 2,
                .jobs = {
                    {.ranks = 2, .scenario = fence_two_jobs, .nodes = 1, .only_where_it_runs = 1},
                    {.ranks = 2,
                     .scenario = fence_two_jobs,
                     .first_node = 1,
                     .nodes = 1,
                     .only_where_it_runs = true}});
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = fence_two_jobs},
                         {.ranks = 2, .scenario = fence_two_jobs}},
                .edit_module = stay_on_one_node, .edit_job_data = register_second_job_late);
}

RANK_SCENARIO(need_the_host)
{
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_NOT_SUPPORTED);
}

Test(fence, is_not_supported_across_nodes_without_the_upcall)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = need_the_host}},
                .edit_module = stay_on_one_node);
}

RANK_SCENARIO(fence_many_at_once)
{
    enum {
        FENCES = 50
    };
    struct outcome whole[FENCES] = {0}, pair[FENCES] = {0};
    pmix_proc_t two[] = {me, *peer(me.rank ^ 2)};

    commit_word();
    for (int i = 0; i < FENCES; i++) {
        CHECK_OK(PMIx_Fence_nb(NULL, 0, INFOS(INFO(PMIX_COLLECT_DATA, PMIX_BOOL, flag, i % 2)),
                               outcome_op, &whole[i]));
        CHECK_OK(PMIx_Fence_nb(two, 2, NULL, 0, outcome_op, &pair[i]));
    }
    for (int i = 0; i < FENCES; i++) {
        CHECK_OK(outcome_await(&whole[i]));
        CHECK_OK(outcome_await(&pair[i]));
    }
    CHECK(has_word(peer(me.rank ^ 3)));
}

static void count_many(void)
{
    CHECK_EQ(host_calls.fence_nb, 150);
}

Test(fence, runs_many_at_once)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = fence_many_at_once}},
                .before_finalize = count_many);
}

RANK_SCENARIO(fence_early)
{
    struct outcome fenced = {0};

    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &fenced));
    CHECK_OK(PMIx_Commit()); /* the server has the fence by now */
    mark(textf("fencing%u", me.rank));
    CHECK_OK(outcome_await(&fenced));
    CHECK(marked("last"));
}

static void await_the_one_before(const pmix_proc_t *proc)
{
    if (proc->rank > 0)
        await_mark(textf("fencing%u", proc->rank - 1));
    if (proc->rank == 2)
        mark("last");
}

Test(fence, waits_for_neighbours_that_are_not_registered_yet)
{
    RUN_CLUSTER(.jobs = {{.ranks = 3, .scenario = fence_early}}, .registration = ONE_BY_ONE,
                .before_client = await_the_one_before);
}

RANK_SCENARIO(time_out_and_try_again)
{
    if (me.rank < 3) {
        CHECK_STATUS(PMIx_Fence(NULL, 0, INFOS(INT_INFO(PMIX_TIMEOUT, 1))), PMIX_ERR_TIMEOUT);

        struct outcome again = {0};
        CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &again));
        CHECK_OK(PMIx_Commit());
        mark(textf("again%u", me.rank));
        CHECK_OK(outcome_await(&again));
    } else {
        for (int rank = 0; rank < 3; rank++)
            await_mark(textf("again%d", rank));
        barrier();
    }
    commit_word();
    exchange();
    CHECK(has_word(peer(3 - me.rank)));
}

Test(fence, that_timed_out_has_not_happened)
{
    for (int nodes = 1; nodes <= 2; nodes++)
        RUN_CLUSTER(.nodes = nodes, .jobs = {{.ranks = 4, .scenario = time_out_and_try_again}});
}

RANK_SCENARIO(lose_a_member)
{
    pmix_proc_t living[] = {*peer(0), *peer(1), *peer(2)};
    struct outcome pending = {0};

    barrier();
    if (me.rank == 3) {
        for (int rank = 0; rank < 3; rank++)
            await_mark(textf("waiting%d", rank));
        die();
    }
    CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &pending));
    CHECK_OK(PMIx_Commit());
    mark(textf("waiting%u", me.rank));
    CHECK(outcome_await(&pending) != PMIX_SUCCESS);
    for (int again = 0; again < 3; again++)
        CHECK(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS);
    CHECK_OK(PMIx_Fence(living, 3, NULL, 0));
}

Test(fence, fails_on_every_node_when_a_member_dies_and_others_go_on)
{
    for (int i = 0; i < 4; i++)
        RUN_CLUSTER(.nodes = 1 + i % 2, .jobs = {{.ranks = 4, .scenario = lose_a_member}},
                    .deaths = 1, .hides_deaths = i / 2);
}

SCENARIO(leave_a_fence_behind)
{
    struct outcome left = {0};

    CHECK_OK(PMIx_Init(&me, NULL, 0));
    if (me.rank == 0) {
        CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, outcome_op, &left));
    } else {
        await_mark("finalized");
        barrier();
    }
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_EQ(left.calls, me.rank == 0);
    mark("finalized");
}

Test(fence, counts_a_member_that_entered_and_finalized)
{
    RUN_CLUSTER(.jobs = {{.ranks = 2, .scenario = leave_a_fence_behind}});
}

static pmix_status_t answer_badly(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                  size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t done,
                                  void *context)
{
    static int round;

    (void)procs, (void)count, (void)info, (void)ninfo;
    if (round == 0)
        done(PMIX_SUCCESS, data, size - 1, context, free, data);
    else
        done(PMIX_ERROR, NULL, 0, context, free, data);
    done(PMIX_SUCCESS, NULL, 0, context, free, malloc(1));
    return round++ ? PMIX_ERROR : PMIX_SUCCESS;
}

static void break_the_fence(pmix_server_module_t *module)
{
    module->fence_nb = answer_badly;
}

RANK_SCENARIO(suffer_the_host)
{
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERROR);
}

Test(fence, fails_on_a_damaged_answer_or_an_error_and_ignores_a_second_answer)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = suffer_the_host}},
                .edit_module = break_the_fence);
}
