/* Stock Open MPI programs on our library, under pmixrun. Debian's finds it with nothing set, and
 * conda-forge's needs the redirect. */
#include "support/peers.h"

#include <stdlib.h>

static void all_to_all(enum mpi mpi, const char *shared_memory)
{
    static const int sizes[] = {1, 2, 64};
    const char *program = mpi_program(mpi, "alltoall");

    patience = 300;
    setenv("OMPI_MCA_btl", textf("self,%s", shared_memory), 1);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        struct command *run = RUN_OK("pmixrun -n %d %s", sizes[i], program);

        CHECK_CONTAINS(run->out, textf("all-to-all of %d is right", sizes[i]));
        CHECK_CONTAINS(run->out, textf("sharing memory: %d\n", sizes[i]));
        CHECK_OURS(run, sizes[i], sizes[i]);
        CHECK_NO_COMPLAINT(run);
        CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
    }
}

Test(open_mpi, version_4_runs_over_shared_memory)
{
    all_to_all(OPEN_MPI_4, "vader");
}

Test(open_mpi, version_5_runs_over_shared_memory)
{
    ask_for_redirect();
    all_to_all(OPEN_MPI_5, "sm");
}

static void with_default_settings(enum mpi mpi)
{
    struct command *run = RUN_OK("unset ${!OMPI_*}; pmixrun -n 2 %s", mpi_program(mpi, "alltoall"));

    CHECK_CONTAINS(run->out, "all-to-all of 2 is right");
    CHECK_OURS(run, 2, 2);
}

Test(open_mpi, version_4_runs_with_default_settings)
{
    with_default_settings(OPEN_MPI_4);
}

Test(open_mpi, version_5_runs_with_default_settings)
{
    ask_for_redirect();
    with_default_settings(OPEN_MPI_5);
}

static void end_badly(enum mpi mpi)
{
    const char *program = mpi_program(mpi, "alltoall");
    struct command *aborted = RUN("pmixrun -n 4 %s abort", program);
    struct command *killed = RUN("pmixrun -n 4 %s kill", program);

    CHECK_OURS(aborted, 4, 4);
    CHECK_EQ(aborted->status, 7);
    CHECK_CONTAINS(aborted->err, "rank 3");
    CHECK_EQ(killed->status, 137);
    CHECK_CONTAINS(killed->err, "rank 3");
    EVENTUALLY(command_all_ended(aborted) && command_all_ended(killed));
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

Test(open_mpi, version_4_aborts_and_dies)
{
    end_badly(OPEN_MPI_4);
}

Test(open_mpi, version_5_aborts_and_dies)
{
    ask_for_redirect();
    end_badly(OPEN_MPI_5);
}

Test(open_mpi, version_5_runs_as_a_singleton)
{
    struct command *run =
        RUN_OK("LD_AUDIT=%s %s || exit", quoted(REDIRECT), mpi_program(OPEN_MPI_5, "alltoall"));

    CHECK_CONTAINS(run->out, "all-to-all of 1 is right");
    CHECK_OURS(run, 1, 0);
}

Test(open_mpi, runs_hpcc)
{
    use_mpi(OPEN_MPI_4);
    need_package("hpcc", "command -v hpcc");
    RUN_OK("cp %s hpccinf.txt", quoted(SOURCE_DIR "/test/consumers/programs/hpccinf.txt"));
    patience = 300;

    struct command *run = RUN_OK("pmixrun -n 4 -x LD_DEBUG=libs -x LD_DEBUG_OUTPUT=loader hpcc; "
                                 "sed -n 's|.*calling init: \\(.*/libpmix.so\\)|\\1|p' loader.* | "
                                 "xargs -d '\\n' realpath | sed 's/^/rank loaded /'");
    const char *results = read_text("hpccoutf.txt");
    CHECK_CONTAINS(results, "\nSuccess=1\n");
    CHECK_CONTAINS(results, "\nCommWorldProcs=4\n");
    CHECK_OURS(run, 4, 0);
}

Test(open_mpi, runs_mpi4py)
{
    use_mpi(OPEN_MPI_4);
    need_package("mpi4py", "/usr/bin/python3 -c 'import mpi4py'");

    struct command *run = RUN_OK("pmixrun -n 4 /usr/bin/python3 %s",
                                 quoted(SOURCE_DIR "/test/consumers/programs/squares.py"));
    CHECK_CONTAINS(run->out, "the squares add up to 14\n");
    CHECK_OURS(run, 4, 0);
}
