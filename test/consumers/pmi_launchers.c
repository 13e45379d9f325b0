/* Programs on our library under launchers that offer only PMI. */
#include "integration/openpmix_link/ranks.h"
#include "support/peers.h"

#include <sched.h>
#include <stdlib.h>

#define LIBRARY BUILD_DIR "/lib/libpmix.so.2"
#define SRUN AS_NOBODY " srun --mpi=pmi2 -N3 -n6"
#define THREE_NODES "nodes: n1 n1 n2 n2 n3 n3\n"

static void check_all_to_all(struct command *run, const char *library)
{
    CHECK_CONTAINS(run->out, "all-to-all of 6 is right");
    CHECK_EQ(
        occurrences(run->out, textf("rank loaded %s\n", (char *)keep(realpath(library, NULL)))), 6);
    CHECK_EQ(occurrences(run->out, "rank loaded "), 6);
    CHECK_NO_COMPLAINT(run);
}

static void runs_both_programs(const char *mpiexec)
{
    const char *program =
        textf("env LD_PRELOAD=%s %s", quoted(LIBRARY), mpi_program(OPEN_MPI_5, "alltoall"));
    struct command *run = RUN_OK("%s -n 6 %s", mpiexec, program);

    check_all_to_all(run, LIBRARY);
    CHECK_CONTAINS(run->out, "sharing memory: 6\n");
    CHECK_EQ(RUN("%s -n 2 %s abort", mpiexec, program)->status, 7);
    RUN_OK("%s -n 3 %s", mpiexec, scenario_command(ranks.put_again));
    CHECK_EQ(RUN("%s -n 3 %s", mpiexec, scenario_command(ranks.abort))->status, 7);
}

Test(hydra, of_mpich_4_runs_a_client_and_open_mpi_5)
{
    need_package("MPICH", "command -v mpiexec.mpich");
    runs_both_programs("mpiexec.mpich");
}

Test(hydra, of_mpich_5_runs_a_client_and_open_mpi_5)
{
    runs_both_programs(quoted(textf("%s/bin/mpiexec", conda_prefix("mpich5"))));
}

/* The build may lie in root's home, so the user gets copies. */
static const char *srun_of(scenario_fn *body)
{
    RUN_OK("install %s ranks", quoted(scenario_argv(body)[0]));
    return textf("LD_LIBRARY_PATH=%s " SRUN " ./ranks --scenario %s",
                 quoted(public_library_folder()), scenario_argv(body)[2]);
}

Test(slurm_pmi2, runs_a_client)
{
    struct command *run =
        on_stock_slurm(textf("%s && %s && echo passed && %s", srun_of(ranks.exchange),
                             srun_of(ranks.put_again), srun_of(ranks.abort)));

    CHECK_CONTAINS(run->out, THREE_NODES "passed\n");
    CHECK_CONTAINS(run->err, "CANCELLED");
    CHECK(run->status != 0);
}

Test(slurm_pmi2, is_nearer_than_a_launcher_that_has_run_srun)
{
    struct command *run = on_stock_slurm(textf("pmixrun -n 1 env %s", srun_of(ranks.exchange)));

    CHECK_CONTAINS(run->out, THREE_NODES);
    CHECK_EQ(run->status, 0);
}

Test(slurm_pmi2, runs_open_mpi_5)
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

    check_all_to_all(run, library);
    CHECK_CONTAINS(run->out, THREE_NODES "sharing memory: 2\n");
    CHECK_CONTAINS(run->out, "aborted with ");
    CHECK_EQ(occurrences(run->out, "aborted with 0\n"), 0);
    CHECK_CONTAINS(read_text("aborted"), "CANCELLED");
}
