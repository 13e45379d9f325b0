/* Programs on our library under launchers that run on stock OpenPMIx. */
#include "integration/openpmix_link/ranks.h"
#include "support/openpmix.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY BUILD_DIR "/lib/libpmix.so.2"
#define SRUN AS_NOBODY " srun --mpi=pmix -N3 -n6"
#define THREE_NODES "nodes: n1 n1 n2 n2 n3 n3\n"

enum launcher {
    MPIRUN_4_EMBEDDED, /* conda-forge's, on 3.2 */
    MPIRUN_4,          /* Debian's, on 4.2 */
    MPIRUN_5,          /* conda-forge's, on 5.0 */
};

static const char *mpirun(enum launcher launcher)
{
    const char *program = "mpirun.openmpi";

    use_mpi(OPEN_MPI_4);
    if (launcher == MPIRUN_4_EMBEDDED)
        program = quoted(textf("%s/bin/mpirun", conda_prefix("ompi4e")));
    if (launcher == MPIRUN_5) {
        use_mpi(OPEN_MPI_5);
        program = quoted(textf("%s/bin/mpirun", conda_prefix("ompi5")));
    }
    return textf("%s --oversubscribe", program);
}

/* Open MPI 5 takes nodes that share an address for one, so each gets a network of its own. All are
 * joined to a bridge in the test's network, out of which no link leads. */
static const char *mpirun_on_three_nodes(enum launcher launcher)
{
    const char *start = mpirun(launcher);
    const char *agent = "--mca plm_rsh_agent";

    need_root();
    test_folder();
    write_text("agent",
               "#!/bin/sh\nexec unshare --uts --net sh -e \"$(dirname \"$0\")/node\" \"$@\"\n");
    write_text("node", textf("node=$1; shift\n"
                             "hostname $node\n"
                             "ip link add eth0 type veth peer name to-$$ netns %d\n"
                             "nsenter --net --target %d ip link set to-$$ up master eth0\n"
                             "ip address add 10.77.0.${node#n}/24 dev eth0\n"
                             "ip link set eth0 address 02:00:00:00:00:0${node#n} up\n"
                             "ip link set lo up\n"
                             "exec sh -c \"$*\"\n",
                             getpid(), getpid()));
    RUN_OK("chmod +x agent && ip link add eth0 address 02:00:00:00:00:fe up type bridge && "
           "ip address add 10.77.0.254/24 dev eth0");
    if (launcher == MPIRUN_5)
        agent = "--prtemca plm_ssh_agent";
    return textf("env -u OMPI_MCA_btl_tcp_if_include %s %s \"$PWD/agent\" -H n1:2,n2:2,n3:2 -N 2",
                 start, agent);
}

/* An mpirun may put its own libraries first in the path. */
static struct command *run_ranks(const char *launch, scenario_fn *body, const char *arguments)
{
    struct command *run =
        RUN_OK("%s env -u LD_LIBRARY_PATH %s %s", launch, scenario_command(body), arguments);

    CHECK_EQ(occurrences(run->err, "uvpmix: "), 0);
    return run;
}

static void exchanges_and_aborts(enum launcher launcher)
{
    const char *launch = mpirun_on_three_nodes(launcher);

    CHECK_CONTAINS(run_ranks(launch, ranks.exchange, "")->out, THREE_NODES);
    run_ranks(launch, ranks.put_again, "");
    CHECK_EQ(RUN("%s -n 3 %s", mpirun(launcher), scenario_command(ranks.abort))->status, 7);
}

Test(client, runs_under_open_mpi_4_on_openpmix_3)
{
    exchanges_and_aborts(MPIRUN_4_EMBEDDED);
    run_ranks(textf("%s -n 3", mpirun(MPIRUN_4_EMBEDDED)), ranks.events, "local");
}

Test(client, runs_under_open_mpi_4_on_openpmix_4)
{
    const char *launch = textf("%s -n 3", mpirun(MPIRUN_4));

    exchanges_and_aborts(MPIRUN_4);
    run_ranks(launch, ranks.events, "local");
    run_ranks(launch, ranks.refused_events, "job");
}

Test(client, runs_under_open_mpi_5)
{
    exchanges_and_aborts(MPIRUN_5);
}

Test(client, has_names_events_groups_and_spawn_under_open_mpi_5)
{
    const char *launch = mpirun_on_three_nodes(MPIRUN_5);

    run_ranks(launch, ranks.names, "");
    run_ranks(launch, ranks.events, "job");
    run_ranks(launch, ranks.groups, "");
    run_ranks(textf("%s -n 2", mpirun(MPIRUN_5)), ranks.spawn, "");
}

Test(client, takes_the_nearest_of_nested_launchers)
{
    const char *outer = textf("%s -n 1", mpirun(MPIRUN_5));
    /* An mpirun refuses to start inside another unless these go. */
    const char *inner = textf("bash -c 'unset ${!OMPI_@}; exec \"$@\"' - %s --allow-run-as-root",
                              mpirun(MPIRUN_4_EMBEDDED));
    const char *const launches[] = {
        textf("%s pmixrun -n 3", outer),
        textf("pmixrun --no-redirect -n 1 %s -n 3", mpirun(MPIRUN_5)),
        textf("%s %s -n 3", outer, inner),
    };

    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
        const char *nodes = strstr(run_ranks(launches[i], ranks.exchange, "")->out, "nodes:");

        CHECK_EQ(occurrences(nodes, " "), 3);
    }
}

static const char *preloaded(const char *name)
{
    return textf("env LD_PRELOAD=%s %s", quoted(LIBRARY), mpi_program(OPEN_MPI_5, name));
}

static void check_all_to_all(struct command *run, const char *library)
{
    CHECK_CONTAINS(run->out, "all-to-all of 6 is right");
    CHECK_CONTAINS(run->out, "sharing memory: 2\n");
    CHECK_EQ(occurrences(run->out, textf("rank loaded %s\n", library)), 6);
    CHECK_EQ(occurrences(run->out, "rank loaded "), 6);
    CHECK_NO_COMPLAINT(run);
}

Test(open_mpi_5, runs_under_its_own_mpirun)
{
    const char *program = preloaded("alltoall");
    struct command *run = RUN_OK("%s %s", mpirun_on_three_nodes(MPIRUN_5), program);

    check_all_to_all(run, keep(realpath(LIBRARY, NULL)));
    CHECK_CONTAINS(run->out, THREE_NODES);
    CHECK_EQ(RUN("%s -n 2 %s abort", mpirun(MPIRUN_5), program)->status, 7);
}

Test(open_mpi_5, spawns_and_connects_by_name_under_its_own_mpirun)
{
    const char *program = preloaded("dynamic");

    CHECK_CONTAINS(RUN_OK("%s -n 2 %s serve", mpirun(MPIRUN_5), program)->out, "serve gave 22\n");
}

Test(open_mpi_5, has_sessions_under_its_own_mpirun)
{
    struct command *run = RUN_OK("%s -n 3 %s", mpirun(MPIRUN_5), preloaded("sessions"));

    CHECK_EQ(occurrences(run->out, "mpi://WORLD: 3 ranks add up to 3\n"), 2);
    CHECK_EQ(occurrences(run->out, "mpi://SELF: 1 ranks add up to 0\n"), 6);
    CHECK_NO_COMPLAINT(run);
}

/* The build may lie in root's home, so the user gets copies. */
static const char *srun_of(scenario_fn *body)
{
    RUN_OK("install %s ranks", quoted(scenario_argv(body)[0]));
    return textf("LD_LIBRARY_PATH=%s " SRUN " ./ranks --scenario %s",
                 quoted(public_library_folder()), scenario_argv(body)[2]);
}

Test(client, runs_under_stock_slurm)
{
    struct command *run = on_stock_slurm(
        textf("%s && %s && %s local && echo passed && %s", srun_of(ranks.exchange),
              srun_of(ranks.put_again), srun_of(ranks.refused_events), srun_of(ranks.abort)));

    CHECK_CONTAINS(run->out, THREE_NODES "passed\n");
    CHECK_CONTAINS(run->err, "CANCELLED");
    CHECK_EQ(occurrences(run->err, "uvpmix: "), 0);
    CHECK(run->status != 0);
}

Test(client, has_true_barriers_under_stock_slurm_on_fewer_nodes_than_its_tree_is_wide)
{
    const char *srun = srun_of(ranks.barriers);
    struct command *run =
        on_stock_slurm(textf("%s && SLURM_PMIX_FENCE=ring %s && echo passed", srun, srun));

    CHECK_STR(run->out, "passed\n");
}

/* The first node's ranks are ours, and the rest are on OpenPMIx. */
Test(client, shares_a_step_of_stock_slurm_with_ranks_on_openpmix)
{
    write_text("rank",
               textf("[ $SLURM_NODEID = 0 ] && exec %s \"$@\"\nexec %s \"$@\"\n",
                     our_program("every_call"), openpmix_program(OPENPMIX_4, "every_call")));

    struct command *run =
        on_stock_slurm(textf("LD_LIBRARY_PATH=%s SLURM_PMIX_FENCE=ring " SRUN " sh rank 4 wire_up",
                             quoted(public_library_folder())));

    CHECK_EQ(occurrences(run->out, "is done on uvpmix"), 2);
    CHECK_EQ(occurrences(run->out, "is done on OpenPMIx"), 4);
    CHECK_EQ(run->status, 0);
}

Test(open_mpi_5, runs_under_stock_slurm)
{
    const char *program = mpi_program(OPEN_MPI_5, "alltoall");
    const char *library = textf("%s/libpmix.so.2", public_library_folder());
    const char *srun =
        textf("OPAL_PREFIX=$PWD/ompi5 " SRUN " env LD_LIBRARY_PATH=$PWD/ompi5/lib LD_PRELOAD=%s %s",
              quoted(library), program);

    need_root();
    /* The install may lie in root's home, so the user gets it mounted at another place. */
    CHECK(unshare(CLONE_NEWNS) == 0);
    RUN_OK("mount --make-rprivate / && mount --bind -o ro --mkdir %s ompi5",
           quoted(conda_prefix("ompi5")));
    struct command *run = on_stock_slurm(
        textf("%s && { %s abort >/dev/null 2>aborted; echo \"aborted with $?\"; }", srun, srun));
    RUN_OK("umount ompi5");

    check_all_to_all(run, keep(realpath(library, NULL)));
    CHECK_CONTAINS(run->out, THREE_NODES);
    CHECK_CONTAINS(run->out, "aborted with ");
    CHECK_EQ(occurrences(run->out, "aborted with 0\n"), 0);
    CHECK_CONTAINS(read_text("aborted"), "CANCELLED");
}
