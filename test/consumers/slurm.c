/* Debian's Slurm, unmodified, as the host on three nodes. */
#include "support/peers.h"
#include "support/scenario.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SRUN "srun -N3 -n6 --mpi=pmix"
#define IN_BLOCKS "n1 n1 n2 n2 n3 n3"
/* Slurm's own default, under which its tree fence on three nodes does not wait. */
#define WIDE_TREE "-W 50"

/* These are tests of ranks on our library. own_openpmix.c has the others. */
TestSuite(slurm, .init = ask_for_redirect);

static void check_all_to_all(struct command *run, const char *placement, int hosts)
{
    check_success_at(HERE, command_wait(run));
    CHECK_CONTAINS(run->out, "all-to-all of 6 is right");
    CHECK_CONTAINS(run->out, textf("nodes: %s\nsharing memory: 2\n", placement));
    CHECK_OURS(run, 6, hosts);
}

static void in_every_way(enum mpi mpi)
{
    static const struct {
        const char *cluster, *command, *placement;
    } ways[] = {
        {"", "SLURM_PMIX_FENCE=tree " SRUN, IN_BLOCKS},
        {"", "SLURM_PMIX_FENCE=ring " SRUN " -m cyclic", "n1 n2 n3 n1 n2 n3"},
        {"", "OMPI_MCA_pmix_base_collect_data=0 " SRUN, IN_BLOCKS},
        {"",
         "OMPI_MCA_pmix_base_collect_data=0 OMPI_MCA_pmix_base_async_modex=1 " SRUN " -m cyclic",
         "n1 n2 n3 n1 n2 n3"},
        {WIDE_TREE, SRUN, IN_BLOCKS},
        {WIDE_TREE, "SLURM_PMIX_DIRECT_CONN=0 " SRUN, IN_BLOCKS},
    };
    const char *program = mpi_program(mpi, "alltoall");

    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        check_all_to_all(slurm_start(ways[i].cluster, "%s %s", ways[i].command, program),
                         ways[i].placement, 6);
}

Test(slurm, runs_open_mpi_4_with_every_fence_and_placement)
{
    in_every_way(OPEN_MPI_4);
}

Test(slurm, runs_open_mpi_5_with_every_fence_and_placement)
{
    in_every_way(OPEN_MPI_5);
}

Test(slurm, runs_open_mpi_4_for_a_user_who_is_not_root)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");

    check_all_to_all(slurm_start("", AS_NOBODY " " SRUN " %s", program), IN_BLOCKS, 0);
}

Test(slurm, runs_open_mpi_5_for_a_user_who_is_not_root)
{
    const char *program = mpi_program(OPEN_MPI_5, "alltoall");

    need_root();
    /* The install may lie in root's home, so the user gets it mounted at another place. */
    CHECK(unshare(CLONE_NEWNS) == 0);
    RUN_OK("mount --make-rprivate / && mount --bind -o ro --mkdir %s ompi5",
           quoted(conda_prefix("ompi5")));
    struct command *run = SLURM(
        "OPAL_PREFIX=$PWD/ompi5 LD_LIBRARY_PATH=$PWD/ompi5/lib " AS_NOBODY " " SRUN " %s", program);
    RUN_OK("umount ompi5");
    check_all_to_all(run, IN_BLOCKS, 0);
}

static void end_badly(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "alltoall");
    struct command *run = SLURM_OK(SRUN " %s abort >/dev/null; echo \"abort gave $?\"; " SRUN
                                        " %s kill >/dev/null; echo \"kill gave $?\"; " SRUN " %s",
                                   program, program, program);

    CHECK_CONTAINS(run->out, "abort gave 7\n");
    /* The other ranks may see its sockets close, and abort with a status of their own. */
    CHECK_CONTAINS(run->out, "kill gave ");
    CHECK_EQ(occurrences(run->out, "kill gave 0\n"), 0);
    check_all_to_all(run, IN_BLOCKS, 6);
}

Test(slurm, ends_a_failed_step_of_open_mpi_4_and_runs_the_next)
{
    end_badly(OPEN_MPI_4);
}

Test(slurm, ends_a_failed_step_of_open_mpi_5_and_runs_the_next)
{
    end_badly(OPEN_MPI_5);
}

Test(slurm, ends_the_step_when_the_dead_rank_was_alone_on_its_node)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");
    struct command *run =
        SLURM_OK("srun -N3 -n3 --mpi=pmix %s kill || echo the step has failed", program);

    CHECK_CONTAINS(run->out, "all-to-all of 3 is right");
    CHECK_CONTAINS(run->out, "the step has failed\n");
}

/* A copy, since the nodes do not see all of /tmp, where the build may lie. */
static struct command *run_scenario(const char *cluster, const char *settings, scenario_fn *body)
{
    char **argv = scenario_argv(body);

    RUN_OK("cp %s ranks", quoted(argv[0]));
    return command_wait(
        slurm_start(cluster, "%s " SRUN " ./ranks %s %s", settings, argv[1], argv[2]));
}

static bool has_mapped(const char *path)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[1024];
    bool found = false;

    CHECK(maps);
    while (!found && fgets(line, sizeof line, maps))
        found = strstr(line, path) != NULL;
    fclose(maps);
    return found;
}

RANK_SCENARIO(map_the_topology)
{
    const char *path = get_string(peer(PMIX_RANK_WILDCARD), PMIX_HWLOC_SHMEM_FILE);
    pmix_topology_t lent = {0};

    CHECK(!has_mapped(path));
    CHECK_OK(PMIx_Load_topology(&lent));
    CHECK(has_mapped(path));
    barrier();
}

Test(slurm, lets_any_users_ranks_share_a_large_topology)
{
    setenv("HWLOC_SYNTHETIC", "pack:2 numa:4 l3:2 l2:8 core:1 pu:2", true); /* for the daemons */
    check_success_at(HERE, run_scenario("", "env -u HWLOC_SYNTHETIC", map_the_topology));
    check_success_at(HERE, run_scenario("", "env -u HWLOC_SYNTHETIC " AS_NOBODY, map_the_topology));
}

/* In each round one rank is last to arrive. It holds back until all the others are in the fence,
 * and a little longer, to give a fence that does not wait the time to show it. */
RANK_SCENARIO(arrive_in_turn)
{
    for (pmix_rank_t last = 0; last < job_size(); last++) {
        for (pmix_rank_t rank = 0; me.rank == last && rank < job_size(); rank++) {
            if (rank != last)
                await_mark(textf("round %u, rank %u", last, rank));
        }
        if (me.rank == last)
            usleep(50000);
        mark(textf("round %u, rank %u", last, me.rank));
        barrier();
        CHECK(marked(textf("round %u, rank %u", last, last)));
    }
}

Test(slurm, fence_is_a_barrier_with_the_default_tree_width)
{
    check_success_at(HERE, run_scenario(WIDE_TREE, "", arrive_in_turn));
}

Test(slurm, fence_is_a_barrier_in_a_tree)
{
    check_success_at(HERE, run_scenario("", "", arrive_in_turn));
}

Test(slurm, fence_is_a_barrier_when_it_is_forced_into_a_tree_that_does_not_wait)
{
    check_success_at(HERE, run_scenario(WIDE_TREE, "SLURM_PMIX_FENCE=tree", arrive_in_turn));
}

Test(slurm, fence_is_a_barrier_without_direct_connections)
{
    check_success_at(HERE, run_scenario(WIDE_TREE, "SLURM_PMIX_DIRECT_CONN=0", arrive_in_turn));
}

/* The requests that relay a fence are for the nodes' lowest ranks, as these Gets are. */
RANK_SCENARIO(get_between_fences)
{
    barrier();
    if (me.rank % 2 == 1) {
        mark(textf("rank %u asks", me.rank));
        for (pmix_rank_t rank = 0; rank < 6; rank += 2) {
            pmix_value_t *value = NULL;

            CHECK_OK(PMIx_Get(peer(rank), "word", INFOS(INT_INFO(PMIX_TIMEOUT, 600)), &value));
            CHECK_STR(value->data.string, textf("from %u", rank));
            PMIx_Value_free(value, 1);
        }
    } else {
        await_mark(textf("rank %u asks", (me.rank + 3) % 6));
        put_string("word", textf("from %u", me.rank));
        CHECK_OK(PMIx_Commit());
    }
    barrier();
}

Test(slurm, gets_wait_for_a_commit_between_fences_that_are_forced_into_a_tree)
{
    check_success_at(HERE, run_scenario(WIDE_TREE, "SLURM_PMIX_FENCE=tree", get_between_fences));
}

RANK_SCENARIO(exit_without_finalize)
{
    barrier();
    _exit(me.rank == 5 ? 3 : 0);
}

Test(slurm, keeps_the_status_of_a_step_whose_ranks_all_end_without_finalizing)
{
    CHECK_EQ(run_scenario("", "", exit_without_finalize)->status, 3);
}

RANK_SCENARIO(fence_over_lists)
{
    pmix_proc_t all[6];

    for (pmix_rank_t rank = 0; rank < 6; rank++)
        all[rank] = *peer(5 - rank);
    CHECK_OK(PMIx_Fence(all, 6, NULL, 0));
    if (me.rank <= 1)
        CHECK_OK(PMIx_Fence((pmix_proc_t[]){*peer(0), *peer(1)}, 2, NULL, 0));
    if (me.rank == 0 || me.rank == 5)
        CHECK_STATUS(PMIx_Fence((pmix_proc_t[]){*peer(0), *peer(5)}, 2, NULL, 0),
                     PMIX_ERR_NOT_SUPPORTED);
    barrier();
}

Test(slurm, fence_over_some_ranks_of_several_nodes_fails_with_the_reason)
{
    struct command *run = check_success_at(HERE, run_scenario("", "", fence_over_lists));

    CHECK_CONTAINS(run->err, "Slurm");
}

static void count_success(pmix_status_t status, void *count)
{
    CHECK_OK(status);
    ++*(_Atomic int *)count;
}

RANK_SCENARIO(fence_many_times)
{
    static _Atomic int done;

    for (int round = 0; round < 20; round++) {
        put_string("round", textf("%d of rank %u", round, me.rank));
        exchange();
        pmix_rank_t far = (me.rank + 3) % 6;
        CHECK_STR(get_string(peer(far), "round"), textf("%d of rank %u", round, far));
        barrier();
    }
    for (int i = 0; i < 4; i++)
        CHECK_OK(PMIx_Fence_nb(NULL, 0, NULL, 0, count_success, (void *)&done));
    EVENTUALLY(done == 4);
}

Test(slurm, fences_follow_each_other_and_overlap)
{
    check_success_at(HERE, run_scenario("", "", fence_many_times));
    check_success_at(HERE, run_scenario(WIDE_TREE, "", fence_many_times));
    check_success_at(HERE, run_scenario(WIDE_TREE, "SLURM_PMIX_FENCE=tree", fence_many_times));
}

static _Atomic int open_gets;

static void on_hopeless_get(pmix_status_t status, pmix_value_t *value, void *unused)
{
    (void)value, (void)unused;
    CHECK(status != PMIX_SUCCESS);
    open_gets--;
}

/* Each count of these directives is another way to ask. */
static void start_hopeless_gets(const pmix_proc_t *proc, const char *key)
{
    static pmix_info_t directives[] = {INT_INFO(PMIX_TIMEOUT, 1), FLAG(PMIX_GET_REFRESH_CACHE)};

    /* With neither a rank nor a timeout, a Get rightly waits for any rank to put the key. */
    for (size_t count = proc->rank == PMIX_RANK_UNDEF; count <= 2; count++) {
        open_gets++;
        pmix_status_t status = PMIx_Get_nb(proc, key, directives, count, on_hopeless_get, NULL);
        if (status != PMIX_SUCCESS)
            on_hopeless_get(status, NULL, NULL);
    }
}

/* Slurm's direct_modex crashes on anything but a real rank of the step. */
RANK_SCENARIO(get_what_is_not_there)
{
    const pmix_proc_t *procs[] = {
        peer(PMIX_RANK_WILDCARD),
        peer(PMIX_RANK_UNDEF),
        peer(6),
        peer(1000000),
        peer(PMIX_RANK_LOCAL_NODE),
        peer((me.rank + 3) % 6),
        proc_of("another", 0),
        proc_of("another", PMIX_RANK_WILDCARD),
        proc_of("slurm.pmix.99.0", 3),
    };

    put_string("word", textf("from %u", me.rank));
    CHECK_OK(PMIx_Commit());
    barrier();
    for (size_t i = 0; i < sizeof procs / sizeof *procs; i++) {
        start_hopeless_gets(procs[i], "absent");
        start_hopeless_gets(procs[i], PMIX_CREDENTIAL);
    }
    EVENTUALLY(open_gets == 0);
    for (pmix_rank_t rank = 0; rank < 6; rank++) {
        CHECK_STR(get_string(peer(rank), "word"), textf("from %u", rank));
        /* Slurm gives every rank the id of the node that it tells. */
        CHECK_EQ(get_number(peer(rank), PMIX_NODEID), rank / 2);
        CHECK_STR(get_string(peer(rank), PMIX_HOSTNAME), textf("n%u", rank / 2 + 1));
    }
    barrier();
}

Test(slurm, survives_any_get)
{
    check_success_at(HERE, run_scenario("", "", get_what_is_not_there));
}

/* Slurm ends the step on any event that reaches its handler. */
RANK_SCENARIO(raise_events)
{
    CHECK_OK(PMIx_Notify_event(PMIX_MODEL_DECLARED, &me, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    PMIx_Notify_event(PMIX_EXTERNAL_ERR_BASE - 1, &me, PMIX_RANGE_NAMESPACE, NULL, 0, NULL, NULL);
    CHECK_OK(PMIx_Finalize(NULL, 0));
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    barrier();
}

Test(slurm, is_not_told_of_harmless_events)
{
    check_success_at(HERE, run_scenario("", "", raise_events));
}

Test(slurm, runs_programs_that_do_not_use_pmix)
{
    struct command *run = SLURM_OK(AS_NOBODY " " SRUN " hostname | sort");

    CHECK_STR(run->out, "n1\nn1\nn2\nn2\nn3\nn3\n");
    CHECK_NO_COMPLAINT(run);
}

/* The private cluster keeps the servers' folders under /run. */
#define HIDE_SERVER_FOLDER "mount -t tmpfs none /run"

static struct command *run_in_container(const char *namespaces, const char *set_up)
{
    const char *client = example_program("client");

    return SLURM(AS_NOBODY " " SRUN " unshare --user --map-root-user %s sh -c '%s && exec %s'",
                 namespaces, set_up, client);
}

Test(slurm, serves_a_container_that_has_the_folder_or_the_network)
{
    struct command *without_folder = run_in_container("--mount --pid --fork", HIDE_SERVER_FOLDER);
    struct command *without_network = run_in_container("--net", "true");

    CHECK_EQ(occurrences(check_success_at(HERE, without_folder)->out, " of 6 read "), 6);
    CHECK_EQ(occurrences(check_success_at(HERE, without_network)->out, " of 6 read "), 6);
}

Test(slurm, tells_a_container_that_has_neither_why_it_cannot_connect)
{
    struct command *run = run_in_container("--mount --net", HIDE_SERVER_FOLDER);

    CHECK(run->status != 0);
    CHECK_CONTAINS(run->err, "uvpmix: ");
    CHECK_CONTAINS(run->err, "/socket");
}

Test(slurm_defaults, leave_the_loaders_variables_as_the_user_has_them)
{
    const char *show = "srun -N1 --mpi=pmix env | grep -E '^(LD_|GLIBC_)' | sort";
    struct command *run = SLURM_OK("%s; echo then; export LD_AUDIT= LD_PRELOAD=libm.so.6 "
                                   "LD_LIBRARY_PATH=/mine GLIBC_TUNABLES=glibc.malloc.check=0; %s",
                                   show, show);

    CHECK_STR(run->out, "then\nGLIBC_TUNABLES=glibc.malloc.check=0\nLD_AUDIT=\n"
                        "LD_LIBRARY_PATH=/mine\nLD_PRELOAD=libm.so.6\n");
}

/* The node n2 is on OpenPMIx. */
static void check_mixed_step_ends(const char *srun)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");
    const char *await_n2 =
        "until grep -q 'done with job' ${SLURM_CONF%/*}/n2.log; do sleep 0.1; done";
    struct command *run = command_wait(
        slurm_start("-O n2", "%s %s || echo the step has failed; %s", srun, program, await_n2));

    CHECK_CONTAINS(run->out, "the step has failed\n");
    CHECK_EQ(run->status, 0); /* so our data has not crashed that node's slurmstepd */
    CHECK_CONTAINS(run->err, "uvpmix: another node of this job runs OpenPMIx");
}

Test(slurm_defaults, end_a_step_that_has_a_node_on_openpmix_and_say_so)
{
    check_mixed_step_ends(SRUN);
}

Test(slurm_defaults, end_such_a_step_even_if_its_fences_collect_nothing)
{
    check_mixed_step_ends("OMPI_MCA_pmix_base_collect_data=0 " SRUN);
}

Test(slurm_defaults, end_such_a_step_even_if_only_one_node_is_ours)
{
    check_mixed_step_ends("OMPI_MCA_pmix_base_collect_data=0 " SRUN " -N2");
}
