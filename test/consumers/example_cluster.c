/* The host over several nodes in examples/cluster. */
#include "support/dynamics.h"
#include "support/peers.h"

#include <signal.h>
#include <unistd.h>

enum {
    GREETING = PMIX_EXTERNAL_ERR_BASE - 1
};

static void build_cluster(void)
{
    isolate_network();
    setenv("PKG_CONFIG_PATH", BUILD_DIR "/pkgconfig", 1);
    RUN_OK("eval \"flags=($(pkg-config --cflags --libs pmix))\"; "
           "cc -D_GNU_SOURCE -Wall -Wextra -Werror -pthread %s/*.c -o cluster \"${flags[@]}\"",
           quoted(SOURCE_DIR "/examples/cluster"));
}

/* On 3 nodes of 2 ranks. */
RANK_SCENARIO(meets_across_nodes)
{
    pmix_rank_t opposite = (me.rank + 3) % 6;
    pmix_proc_t pair[] = {me, *peer(opposite)};

    CHECK_STR(get_string(&me, PMIX_HOSTNAME), textf("node%u", me.rank / 2));
    LISTEN_FOR(GREETING);
    put_string("direct", textf("%u", me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_STR(get_string(peer(opposite), "direct"), textf("%u", opposite));

    put_string("paired", textf("%u", me.rank));
    CHECK_OK(PMIx_Commit());
    CHECK_OK(PMIx_Fence(pair, 2, INFOS(FLAG(PMIX_COLLECT_DATA))));
    CHECK_STR(at_hand(peer(opposite), "paired"), textf("%u", opposite));

    if (me.rank == 0)
        CHECK_OK(PMIx_Notify_event(GREETING, &me, PMIX_RANGE_NAMESPACE,
                                   INFOS(TEXT_INFO(PMIX_PSET_NAME, "hello")), NULL, NULL));
    EVENTUALLY(occurrences(journal_text(), " hello\n") == 1);
    barrier();
}

Test(example_cluster, serves_gets_fences_and_events)
{
    build_cluster();
    RUN_OK("./cluster 3 2 %s", scenario_command(meets_across_nodes));
    CHECK_EQ(RUN("./cluster 2 1 ./missing")->status, 127);
    CHECK_EQ(RUN("./cluster 0 1 true")->status, 2);
}

/* On 3 nodes of 1 rank. */
RANK_SCENARIO(outlives_a_node)
{
    pmix_proc_t survivors[] = {*peer(0), *peer(1)};

    LISTEN_FOR(PMIX_EVENT_NODE_DOWN);
    barrier();
    if (me.rank == 2) {
        kill(getppid(), SIGKILL);
        pause();
    }
    CHECK_STATUS(PMIx_Fence(NULL, 0, NULL, 0), PMIX_ERR_UNREACH);
    CHECK_STR(get_text(peer(2), "never put", NULL, 0), "PMIX_ERR_UNREACH");
    EVENTUALLY(strstr(journal_text(), PMIx_Error_string(PMIX_EVENT_NODE_DOWN)));
    CHECK_OK(PMIx_Fence(survivors, 2, NULL, 0));
    puts("survived");
}

Test(example_cluster, fails_what_waits_for_a_dead_node)
{
    build_cluster();

    struct command *run = RUN("./cluster --keep-going 3 1 %s", scenario_command(outlives_a_node));
    CHECK_STR(run->err, "cluster: node2 has died\n");
    CHECK_STR(run->out, "survived\nsurvived\n");
    CHECK_EQ(run->status, 1);

    run = RUN("./cluster 2 1 sh -c '[ $PMIX_RANK = 0 ] || kill -KILL $PPID; exec sleep 1000'");
    CHECK_STR(run->err, "cluster: node1 has died\n");
    CHECK_EQ(run->status, 1);
}

static void cluster_runs(enum mpi mpi)
{
    build_cluster();

    const char *program = mpi_program(mpi, "alltoall");
    struct command *run = RUN_OK("unset OMPI_MCA_btl_tcp_if_include; ./cluster 2 2 %s", program);

    CHECK_CONTAINS(run->out, "all-to-all of 4 is right");
    CHECK_CONTAINS(run->out, "sharing memory: 2\n");
    CHECK_EQ(RUN("./cluster 2 1 %s abort", program)->status, 7);
}

Test(example_cluster, runs_open_mpi_4)
{
    cluster_runs(OPEN_MPI_4);
}

Test(example_cluster, runs_open_mpi_5)
{
    cluster_runs(OPEN_MPI_5);
}

Test(example_cluster, runs_mpich)
{
    cluster_runs(MPICH_4);
}
