/* The basic calls across the nodes of the test host, in every way that it can treat the library. */
#include "support/cluster.h"

#include <stdlib.h>

static void read_every_word(void)
{
    for (pmix_rank_t rank = 0; rank < job_size(); rank++)
        CHECK_STR(get_string(peer(rank), "word"), textf("from %u", rank));
}

RANK_SCENARIO(wire_up)
{
    CHECK_STR(get_string(&me, PMIX_HOSTNAME), textf("node%d", this_node));
    put_string("word", textf("from %u", me.rank));
    exchange();
    read_every_word();
}

static void one_fence_and_no_fetch(void)
{
    CHECK_EQ(host_calls.fence_nb, 1);
    CHECK_EQ(host_calls.direct_modex, 0);
}

Test(host, answers_in_any_style)
{
    for (enum answer_style style = ANSWER_FROM_THREAD; style <= ANSWER_TWICE; style++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = wire_up}}, .answers = style,
                    .before_finalize = one_fence_and_no_fetch);
}

Test(host, orders_blobs_in_any_way)
{
    for (enum blob_order order = BLOBS_BY_NODE; order <= BLOBS_OWN_FIRST; order++)
        RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 5, .scenario = wire_up, .cyclic = true}},
                    .blobs = order);
}

Test(host, registers_in_any_order)
{
    for (enum registration order = NSPACE_FIRST; order <= ONE_BY_ONE; order++)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 4, .scenario = wire_up}}, .registration = order);
}

RANK_SCENARIO(fetch_on_demand)
{
    put_string("word", textf("from %u", me.rank));
    CHECK_OK(PMIx_Commit());
    barrier();
    read_every_word();
    barrier();
}

Test(host, serves_direct_modex)
{
    RUN_CLUSTER(.nodes = 3, .jobs = {{.ranks = 6, .scenario = fetch_on_demand}});
}

RANK_SCENARIO(trade_names)
{
    pmix_pdata_t found = {.key = "door"};

    if (me.rank == 0)
        CHECK_OK(PMIx_Publish(INFOS(TEXT_INFO("door", "green"))));
    CHECK_OK(PMIx_Lookup(&found, 1, INFOS(FLAG(PMIX_WAIT))));
    CHECK_STR(found.value.data.string, "green");
    CHECK_EQ(found.proc.rank, 0);
    PMIx_Value_destruct(&found.value);
    barrier();
    CHECK_OK(PMIx_Unpublish(NULL, NULL, 0));
    barrier();
    CHECK_STATUS(PMIx_Lookup(&found, 1, NULL, 0), PMIX_ERR_NOT_FOUND);
}

Test(host, serves_names)
{
    RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = 2, .scenario = trade_names}});
}

RANK_SCENARIO(lose_the_last_rank)
{
    if (me.rank == job_size() - 1)
        die();
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS);
}

Test(host, fails_a_fence_that_needs_a_dead_rank)
{
    for (int ranks = 2; ranks <= 4; ranks += 2)
        RUN_CLUSTER(.nodes = 2, .jobs = {{.ranks = ranks, .scenario = lose_the_last_rank}},
                    .deaths = 1);
}

RANK_SCENARIO(give_up)
{
    if (me.rank == 1)
        PMIx_Abort(7, "no luck", NULL, 0);
    await_mark("never");
}

Test(host, hears_an_abort)
{
    struct command *run = command_wait(
        cluster_start(&(struct cluster){.nodes = 2, .jobs = {{.ranks = 2, .scenario = give_up}}}));

    CHECK_EQ(run->status, 7);
    CHECK_CONTAINS(run->err, "rank 1 of job0 aborted with 7: no luck");
}

RANK_SCENARIO(be_wrong)
{
    CHECK_EQ(me.rank, 99);
}

Test(host, fails_when_a_check_in_a_rank_fails)
{
    struct command *run = command_wait(
        cluster_start(&(struct cluster){.jobs = {{.ranks = 1, .scenario = be_wrong}}}));

    CHECK_EQ(run->status, 1);
    CHECK_CONTAINS(run->err, "me.rank is 0, not 99");
}

Test(command, ends_all_that_it_started)
{
    struct command *run = RUN("setsid sleep 1000 & echo $!; exit 3");
    pid_t orphan = atoi(run->out);

    CHECK_EQ(run->status, 3);
    CHECK(process_lives(orphan) && !command_all_ended(run));
    command_kill(run);
    CHECK(!process_lives(orphan));
}
