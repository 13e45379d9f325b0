/* Open MPIs that bring their own OpenPMIx, under our server, with nothing set. */
#include "support/peers.h"

#include <stdlib.h>

#define SRUN "srun -N3 -n6 --mpi=pmix"

/* The start of the path of the library that a rank is to load. */
static const char *library_of(enum mpi mpi)
{
    if (mpi == OPEN_MPI_4)
        return "/usr/lib/";
    if (mpi == OPEN_MPI_4_EMBEDDED)
        return keep(realpath(conda_prefix("ompi4e"), NULL));
    return keep(realpath(conda_prefix("ompi5"), NULL));
}

static void check_all_to_all(struct command *run, enum mpi mpi, int ranks)
{
    CHECK_CONTAINS(run->out, textf("all-to-all of %d is right", ranks));
    CHECK_THEIRS(run, library_of(mpi), ranks);
}

static void under_pmixrun(enum mpi mpi, const char *program)
{
    struct command *run = RUN_OK("pmixrun -n 4 %s", program);
    struct command *aborted = RUN("pmixrun -n 4 %s abort", program);

    check_all_to_all(run, mpi, 4);
    CHECK_NO_COMPLAINT(run);
    check_all_to_all(aborted, mpi, 4);
    CHECK_EQ(aborted->status, 7);
}

static void under_slurm(enum mpi mpi, const char *program)
{
    struct command *run = SLURM_OK(SRUN " %s abort >/dev/null; echo \"abort gave $?\"; " SRUN " %s",
                                   program, program);

    CHECK_CONTAINS(run->out, "abort gave 7\n");
    CHECK_CONTAINS(run->out, "nodes: n1 n1 n2 n2 n3 n3\nsharing memory: 2\n");
    check_all_to_all(run, mpi, 6);
}

Test(own_openpmix, open_mpi_4_runs_and_aborts_under_pmixrun)
{
    under_pmixrun(OPEN_MPI_4_EMBEDDED, mpi_program(OPEN_MPI_4_EMBEDDED, "alltoall"));
}

Test(own_openpmix, open_mpi_5_runs_and_aborts_under_pmixrun)
{
    under_pmixrun(OPEN_MPI_5, mpi_program(OPEN_MPI_5, "alltoall"));
}

Test(own_openpmix, open_mpi_4_runs_and_aborts_under_slurm)
{
    under_slurm(OPEN_MPI_4_EMBEDDED, mpi_program(OPEN_MPI_4_EMBEDDED, "alltoall"));
}

Test(own_openpmix, open_mpi_5_runs_and_aborts_under_slurm)
{
    under_slurm(OPEN_MPI_5, mpi_program(OPEN_MPI_5, "alltoall"));
}

/* Debian's Open MPI, as in a container that has not mounted the folder. */
static const char *program_that_cannot_see(const char *folder)
{
    return textf("unshare --mount sh -c 'mount -t tmpfs none \"$0\" && exec \"$@\"' %s %s",
                 quoted(folder), mpi_program(OPEN_MPI_4, "alltoall"));
}

Test(own_openpmix, a_rank_that_cannot_see_our_install_runs_under_pmixrun)
{
    need_root();
    under_pmixrun(OPEN_MPI_4, program_that_cannot_see(BUILD_DIR "/lib"));
}

Test(own_openpmix, a_rank_that_cannot_see_our_install_runs_under_slurm)
{
    need_root();
    under_slurm(OPEN_MPI_4, program_that_cannot_see(public_library_folder()));
}

/* The server publishes its port by a name, which its two children look up. */
static void spawns_and_finds_names(enum mpi mpi)
{
    struct command *run = RUN_OK("pmixrun -n 2 %s serve libraries", mpi_program(mpi, "dynamic"));

    CHECK_CONTAINS(run->out, "serve gave 22\n");
    CHECK_THEIRS(run, library_of(mpi), 2);
    CHECK_NO_COMPLAINT(run);
}

Test(own_openpmix, open_mpi_4_spawns_and_finds_names)
{
    spawns_and_finds_names(OPEN_MPI_4_EMBEDDED);
}

Test(own_openpmix, open_mpi_5_spawns_and_finds_names)
{
    spawns_and_finds_names(OPEN_MPI_5);
}

Test(own_openpmix, open_mpi_5_makes_communicators_in_a_session)
{
    struct command *run = RUN_OK("pmixrun -n 3 %s libraries", mpi_program(OPEN_MPI_5, "sessions"));

    CHECK_EQ(occurrences(run->out, "mpi://WORLD: 3 ranks add up to 3\n"), 2);
    CHECK_THEIRS(run, library_of(OPEN_MPI_5), 3);
    CHECK_NO_COMPLAINT(run);
}

Test(own_openpmix, open_mpi_5_survives_a_killed_rank)
{
    struct command *run =
        RUN("pmixrun --keep-going --mca mpi_ft_enable 1 -n 3 %s survive libraries",
            mpi_program(OPEN_MPI_5, "dynamic"));

    CHECK_EQ(occurrences(run->out, ": the receive failed\n"), 2);
    CHECK_CONTAINS(run->out, "survive gave 42\n");
    CHECK_THEIRS(run, library_of(OPEN_MPI_5), 3);
    CHECK_EQ(run->status, 137);
}

Test(own_openpmix, a_rank_runs_the_mpirun_of_open_mpi_5)
{
    const char *program = mpi_program(OPEN_MPI_5, "alltoall");
    struct command *run = RUN_OK("pmixrun -n 1 %s/bin/mpirun --oversubscribe -n 2 %s",
                                 quoted(conda_prefix("ompi5")), program);

    CHECK_CONTAINS(run->out, "all-to-all of 2 is right");
    CHECK_EQ(occurrences(run->out, textf("rank loaded %s", library_of(OPEN_MPI_5))), 2);
    CHECK_EQ(occurrences(run->out, textf("host loaded %s", library_of(OPEN_MPI_5))), 2);
}
