/* The programs in examples/, built as their comments say. */
#include "support/peers.h"
#include "support/scenario.h"

static void check_greetings(const struct command *run, int size)
{
    for (int rank = 0; rank < size; rank++)
        CHECK_CONTAINS(run->out, textf("rank %d of %d read \"hello from rank %d\"\n", rank, size,
                                       (rank + 1) % size));
}

Test(examples, client_runs_under_pmixrun_and_the_example_host)
{
    const char *client = example_program("client");

    check_greetings(RUN_OK("pmixrun -n 4 %s", client), 4);
    check_greetings(RUN_OK("%s 3 %s", example_program("host"), client), 3);
}

RANK_SCENARIO(aborts_with_256)
{
    PMIx_Abort(256, NULL, NULL, 0);
}

Test(examples, host_reports_failures)
{
    const char *host = example_program("host");
    struct command *missing = RUN("%s 2 ./missing", host);

    CHECK_EQ(missing->status, 127);
    CHECK_STR(missing->err, "host: ./missing: No such file or directory\n");
    CHECK_EQ(RUN("%s 2 sh -c '[ $PMIX_RANK = 0 ] && exec sleep 1000; exit 3'", host)->status, 3);
    CHECK_EQ(RUN("%s 1 %s", host, scenario_command(aborts_with_256))->status, 1);
    CHECK_EQ(RUN("%s 0 true", host)->status, 2);
}

static void host_runs(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "alltoall"), *host = example_program("host");

    ask_for_redirect();
    struct command *run = RUN_OK("%s 2 %s", host, program);
    CHECK_CONTAINS(run->out, "all-to-all of 2 is right");
    CHECK_OURS(run, 2, 2);
    CHECK_EQ(RUN("%s 2 %s abort", host, program)->status, 7);
}

Test(examples, host_runs_open_mpi_4)
{
    host_runs(OPEN_MPI_4);
}

Test(examples, host_runs_open_mpi_5)
{
    host_runs(OPEN_MPI_5);
}

Test(examples, mpi_program_runs_under_pmixrun)
{
    use_mpi(OPEN_MPI_4);
    struct command *run = RUN_OK("mpicc.openmpi %s -o mpi && pmixrun -n 4 ./mpi",
                                 quoted(SOURCE_DIR "/examples/mpi.c"));

    CHECK_EQ(occurrences(run->out, " of 4: the ranks add up to 6\n"), 4);
}

Test(examples, event_loop_is_a_host_with_one_thread)
{
    const char *client = example_program("client");

    RUN_OK("cc -D_GNU_SOURCE -Wall -Wextra -Werror %s -o event_loop "
           "$(pkg-config --cflags --libs libuv) %s",
           quoted(SOURCE_DIR "/examples/event_loop.c"),
           RUN_OK("pkg-config --cflags --libs pmix")->out);
    check_greetings(RUN_OK("./event_loop 3 %s", client), 3);
    CHECK_STR(RUN_OK("./event_loop 1 sh -c 'ls /proc/$PPID/task | wc -l'")->out, "1\n");
    CHECK_EQ(RUN("./event_loop 2 ./missing")->status, 127);
    CHECK_EQ(RUN("./event_loop 1 %s", scenario_command(aborts_with_256))->status, 1);
    CHECK_CONTAINS(RUN_OK("./event_loop 2 %s", mpi_program(OPEN_MPI_4, "alltoall"))->out,
                   "all-to-all of 2 is right");
}
