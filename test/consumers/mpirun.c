/* Debian's mpirun and orted as hosts on our library. Each other node is a host name of its own on
 * this machine. */
#include "support/peers.h"

static const char *mpirun(void)
{
    return textf("UVPMIX_REDIRECT=1 LD_AUDIT=%s mpirun.openmpi --oversubscribe", quoted(REDIRECT));
}

static const char *mpirun_on_three_nodes(void)
{
    need_root();
    write_text("agent",
               "#!/bin/sh\n"
               "node=$1; shift\n"
               "unset LD_AUDIT UVPMIX_REDIRECT # as ssh would\n"
               "exec unshare --uts sh -c 'hostname \"$0\"; exec sh -c \"$*\"' \"$node\" \"$@\"\n");
    RUN_OK("chmod +x agent");
    return textf(
        "%s --mca plm_rsh_agent \"$PWD/agent\" --mca orte_launch_agent %s -H na:2,nb:2,nc:2 -n 6",
        mpirun(), quoted("env UVPMIX_REDIRECT=1 LD_AUDIT=" REDIRECT " orted"));
}

Test(mpirun, hosts_one_node)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");
    struct command *run = RUN_OK("%s -n 4 %s", mpirun(), program);

    CHECK_CONTAINS(run->out, "all-to-all of 4 is right");
    CHECK_CONTAINS(run->out, "sharing memory: 4\n");
    CHECK_OURS(run, 4, 4);
    CHECK_NO_COMPLAINT(run);
    CHECK_EQ(RUN("%s -n 4 %s abort", mpirun(), program)->status, 7);
    CHECK_EQ(RUN("%s -n 4 %s kill", mpirun(), program)->status, 137);
}

Test(mpirun, keeps_the_redirect_to_itself_unless_asked)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");
    struct command *run = RUN_OK("LD_AUDIT=%s mpirun.openmpi --oversubscribe -n 2 "
                                 "sh -c 'echo ${LD_AUDIT-unset}; exec $0' %s",
                                 quoted(REDIRECT), program);

    CHECK_EQ(occurrences(run->out, "unset\n"), 2);
    CHECK_CONTAINS(run->out, "all-to-all of 2 is right");
    CHECK_THEIRS(run, "/usr/lib/", 2);
}

static void across_nodes(const char *options, const char *placement)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");
    struct command *run = RUN_OK("%s %s %s", mpirun_on_three_nodes(), options, program);

    CHECK_CONTAINS(run->out, "all-to-all of 6 is right");
    CHECK_CONTAINS(run->out, textf("nodes: %s\nsharing memory: 2\n", placement));
    CHECK_OURS(run, 6, 6);
}

Test(mpirun, hosts_three_nodes)
{
    across_nodes("", "na na nb nb nc nc");
}

Test(mpirun, hosts_three_nodes_with_cyclic_placement)
{
    across_nodes("--map-by node", "na nb nc na nb nc");
}

Test(mpirun, hosts_three_nodes_by_direct_modex)
{
    across_nodes("--mca pmix_base_async_modex 1 --mca pmix_base_collect_data 0",
                 "na na nb nb nc nc");
}

Test(mpirun, hosts_three_nodes_with_a_fence_in_the_background)
{
    across_nodes("--mca pmix_base_async_modex 1", "na na nb nb nc nc");
}

Test(mpirun, hears_an_abort_from_another_node)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");

    CHECK_EQ(RUN("%s %s abort", mpirun_on_three_nodes(), program)->status, 7);
}

static void spawns(const char *launcher, int ranks, const char *arguments, const char *result)
{
    const char *program = mpi_program(OPEN_MPI_4, "dynamic");
    struct command *run = RUN_OK("%s %s %s libraries", launcher, program, arguments);

    CHECK_CONTAINS(run->out, result);
    CHECK_OURS(run, ranks, ranks);
    CHECK_NO_COMPLAINT(run);
}

Test(mpirun, hosts_a_spawn)
{
    spawns(textf("%s -n 2", mpirun()), 2, "nest 2", "nest gave 4\n");
    spawns(textf("%s -n 2", mpirun()), 2, "serve", "serve gave 22\n");
}

Test(mpirun, hosts_a_spawn_across_nodes)
{
    spawns(mpirun_on_three_nodes(), 6, "nest 1", "nest gave 2\n");
}

Test(mpirun, joins_another_through_ompi_server)
{
    const char *program = mpi_program(OPEN_MPI_4, "join");
    const char *launcher = textf("%s --ompi-server file:uri", mpirun());

    command_start("exec ompi-server --no-daemonize -r uri");
    EVENTUALLY(RUN("test -s uri")->status == 0);

    struct command *first = command_start("%s -n 3 %s accept", launcher, program);
    struct command *second = RUN_OK("%s -n 2 %s connect", launcher, program);
    CHECK_CONTAINS(second->out, "connect gave 5\n");
    CHECK_CONTAINS(check_success_at(HERE, command_wait(first))->out, "accept gave 5\n");
}

Test(mpirun, of_version_5_keeps_its_own_library_under_the_redirect)
{
    use_mpi(OPEN_MPI_5);
    struct command *run = RUN_OK("LD_AUDIT=%s %s/bin/mpirun -n 1 echo started", quoted(REDIRECT),
                                 quoted(conda_prefix("ompi5")));

    CHECK_STR(run->out, "started\n");
}
