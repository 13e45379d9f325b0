/* The ranks' output in files, prefixes, and how much pmixrun says of its own. */
#include "support/scenario.h"

#define RANK "sh -c 'echo out $PMIXRUN_RANK; echo err $PMIXRUN_RANK >&2'"

Test(files, as_open_mpi_4_names_them)
{
    struct command *run = RUN_OK("mkdir -p a/1/rank.07; seq 99 >a/1/rank.07/stdout; "
                                 "pmixrun -n 10 --output-filename a " RANK);

    CHECK_STR(read_text("a/1/rank.07/stdout"), "out 7\n");
    CHECK_STR(read_text("a/1/rank.07/stderr"), "err 7\n");
    CHECK_EQ(occurrences(run->out, "out"), 10);

    run =
        RUN_OK("pmixrun -n 2 --merge-stderr-to-stdout --output-filename b/c:nojobid,nocopy " RANK);
    CHECK_STR(read_text("b/c/rank.1/stdout"), "out 1\nerr 1\n");
    CHECK_EQ(count_entries("b/c/rank.1"), 1);
    CHECK_STR(run->out, "");
}

Test(files, as_open_mpi_5_names_them)
{
    RUN_OK("pmixrun -n 2 --output dir=a " RANK "; pmixrun -n 2 --output file=b " RANK);
    CHECK_STR(RUN_OK("cat a/run-*@1/rank.1/std{out,err} b.run-*@1.0.{out,err}")->out,
              "out 1\nerr 1\nout 0\nerr 0\n");
}

Test(files, by_a_pattern_that_ranks_may_share)
{
    struct command *run =
        RUN_OK("pmixrun -n 3 -outfile-pattern o.%%g.%%r.%%%% -errfile-pattern errors " RANK);

    CHECK_STR(read_text("o.0.2.%"), "out 2\n");
    CHECK_STR(RUN_OK("sort errors")->out, "err 0\nerr 1\nerr 2\n");
    CHECK_STR(run->out, "");
    RUN_OK("pmixrun -n 2 -outfile-pattern big.%%r seq 300000; seq 300000 | cmp - big.1");
}

Test(files, one_that_cannot_be_written_fails_the_job)
{
    struct command *run = RUN("touch file; pmixrun -n 2 --output-filename file touch started");

    CHECK_STR(run->err, "pmixrun: cannot write file/1/rank.0/stdout: Not a directory\n");
    CHECK_EQ(run->status, 1);
    RUN_OK("test ! -e started");

    run = RUN("pmixrun -n 2 -outfile-pattern /dev/full echo results");
    CHECK_STR(run->err, "pmixrun: cannot write /dev/full: No space left on device\n");
    CHECK_EQ(run->status, 1);
}

Test(prefix, is_a_pattern)
{
    CHECK_STR(RUN_OK("pmixrun -l -n 1 true : -n 1 printf 'a\\nb'")->out, "[1] a\n[1] b");
    CHECK_STR(RUN_OK("pmixrun -prepend-pattern '%%j %%p %%c %%s 5%%' -n 1 echo a")->out,
              "1 0 stdout %s 5%a\n");
}

Test(messages, quiet_and_verbose)
{
    struct command *run = RUN("pmixrun --quiet -n 1 sh -c 'exit 3'");

    CHECK_STR(run->err, "");
    CHECK_EQ(run->status, 3);
    CHECK_CONTAINS(RUN("pmixrun --quiet -n 1 ./missing")->err, "cannot run ./missing");

    run = RUN_OK("pmixrun --verbose -n 2 true");
    CHECK_EQ(occurrences(run->err, " runs /"), 2);
    CHECK_EQ(occurrences(run->err, " has ended with status 0\n"), 2);
}
