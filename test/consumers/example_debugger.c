/* examples/debugger.c launches, attaches to and releases a job under pmixrun. */
#include "support/peers.h"
#include "support/scenario.h"

Test(example_debugger, holds_a_job_and_releases_it)
{
    const char *debugger = example_program("debugger");
    struct command *run =
        RUN_OK("%s pmixrun --stop-in-init -n 3 %s", debugger, example_program("client"));

    CHECK_EQ(occurrences(run->out, " is held as process "), 3);
    CHECK_EQ(occurrences(run->out, " of 3 read "), 3);
    CHECK_CONTAINS(run->out, "the launcher has ended with status 0\n");

    run = RUN("%s ./missing", debugger);
    CHECK_STR(run->err, "debugger: ./missing: PMIX_ERR_JOB_EXE_NOT_FOUND\n");
    CHECK_EQ(run->status, 1);
}

Test(example_debugger, releases_open_mpi_and_gives_its_status)
{
    const char *program = mpi_program(OPEN_MPI_4, "alltoall");
    struct command *run =
        RUN("%s pmixrun --stop-in-init -n 2 %s abort", example_program("debugger"), program);

    CHECK_CONTAINS(run->out, "rank 1 is held as process ");
    CHECK_CONTAINS(run->out, "all-to-all of 2 is right");
    CHECK_EQ(run->status, 7);
}
