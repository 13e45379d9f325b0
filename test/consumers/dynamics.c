/* Open MPI's dynamic processes, sessions and fault tolerance, and the examples of the same. */
#include "support/peers.h"

static void gives(const char *launcher, const char *program, const char *arguments,
                  const char *result)
{
    struct command *run = RUN_OK("%s %s %s", launcher, program, arguments);

    CHECK_STR(run->out, textf("%s\n", result));
    CHECK_NO_COMPLAINT(run);
}

static void spawns(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "dynamic");
    int rounds = long_run() ? 100 : 5;

    patience = 600;
    struct command *nest = RUN_OK("pmixrun -n 2 %s nest 2 libraries", program);
    CHECK_CONTAINS(nest->out, "nest gave 4\n");
    CHECK_OURS(nest, 2, 2);
    CHECK_NO_COMPLAINT(nest);
    gives("pmixrun -n 2", program, "multiple", "multiple gave 203");
    gives("pmixrun -n 2", program, "serve", "serve gave 22");
    gives("pmixrun -n 1", program, textf("loop %d", rounds), textf("loop gave %d", rounds));
}

Test(dynamics, open_mpi_4_spawns_connects_and_accepts)
{
    spawns(OPEN_MPI_4);
}

Test(dynamics, open_mpi_5_spawns_connects_and_accepts)
{
    ask_for_redirect();
    spawns(OPEN_MPI_5);
}

Test(dynamics, mpi4py_spawns_a_pool)
{
    use_mpi(OPEN_MPI_4);
    need_package("mpi4py", "/usr/bin/python3 -c 'import mpi4py'");
    gives("pmixrun -n 1", "/usr/bin/python3", quoted(SOURCE_DIR "/test/consumers/programs/pool.py"),
          "sum 285 elsewhere True");
}

static void makes_communicators_in_a_session(const char *program)
{
    struct command *run = RUN_OK(
        "pmixrun -n 3 --pset ocean %s libraries : -n 2 --pset ice %s libraries", program, program);

    CHECK_EQ(occurrences(run->out, "mpi://WORLD: 5 ranks add up to 10\n"), 2);
    CHECK_EQ(occurrences(run->out, "mpi://SELF: 1 ranks add up to 0\n"), 10);
    CHECK_EQ(occurrences(run->out, "mpix://SHARED: 5 ranks add up to 10\n"), 2);
    CHECK_OURS(run, 5, 5);
    CHECK_EQ(occurrences(run->out, " add up to "), 14); /* it cannot use the launcher's sets */
    CHECK_NO_COMPLAINT(run);
}

Test(dynamics, open_mpi_5_makes_communicators_in_a_session)
{
    ask_for_redirect();
    makes_communicators_in_a_session(mpi_program(OPEN_MPI_5, "sessions"));
}

Test(dynamics, so_does_open_mpi_5_preloaded_under_another_name)
{
    ask_for_redirect();

    const char *program = mpi_program(OPEN_MPI_5, "sessions");
    const char *library = textf("%s/lib/libmpi.so", conda_prefix("ompi5"));

    makes_communicators_in_a_session(textf("env LD_PRELOAD=%s %s", quoted(library), program));
}

Test(dynamics, open_mpi_5_survives_a_killed_rank)
{
    ask_for_redirect();

    const char *program = mpi_program(OPEN_MPI_5, "dynamic");
    struct command *run =
        RUN("pmixrun --keep-going --mca mpi_ft_enable 1 -n 3 %s survive libraries", program);

    CHECK_EQ(occurrences(run->out, ": the receive failed\n"), 2);
    CHECK_CONTAINS(run->out, "survive gave 42\n");
    CHECK_OURS(run, 3, 3);
    CHECK_EQ(run->status, 137);
}

Test(examples, spawn_greets_its_children)
{
    struct command *run = RUN_OK("pmixrun -n 1 %s", example_program("spawn"));

    CHECK_CONTAINS(run->out, "child 0 of 2 was told \"hello\"\n");
    CHECK_CONTAINS(run->out, "child 1 of 2 was told \"hello\"\n");
    CHECK_CONTAINS(run->out, "the children have ended: PMIX_SUCCESS\n");
}

Test(examples, group_splits_a_job)
{
    struct command *run = RUN_OK("pmixrun -n 5 %s", example_program("group"));

    CHECK_CONTAINS(run->out, "even has 3 members, and its last is rank 4\n");
    CHECK_CONTAINS(run->out, "odd has 2 members, and its last is rank 3\n");
}

Test(examples, fault_goes_on_without_a_rank)
{
    struct command *run = RUN("pmixrun --keep-going -n 3 %s", example_program("fault"));

    CHECK_EQ(occurrences(run->out, "rank 2 has died, and 2 of us go on\n"), 2);
    CHECK_EQ(run->status, 137);
}
