/* Debian's python3-pmix, and pmixctl and the trace under Slurm. */
#include "support/tools.h"

#define PYTHON "/usr/bin/python3 -W ignore " SOURCE_DIR "/test/consumers/programs/python_pmix.py"

TestSuite(tools, .init = confine_search);

Test(tools, python_runs_a_client)
{
    need_package("python3-pmix", "/usr/bin/python3 -c 'import pmix'");
    CHECK_EQ(occurrences(RUN_OK("pmixrun -n 2 " PYTHON " client")->out, "client passed"), 2);
}

Test(tools, python_finalizes_beside_a_running_handler)
{
    need_package("python3-pmix", "/usr/bin/python3 -c 'import pmix'");
    CHECK_EQ(occurrences(RUN_OK("pmixrun -n 2 " PYTHON " busy")->out, "finalize returned"), 2);
}

Test(tools, python_runs_a_tool)
{
    need_package("python3-pmix", "/usr/bin/python3 -c 'import pmix'");
    command_start("pmixrun -n 3 sh -c 'touch up; exec sleep 600'");
    EVENTUALLY(access("up", F_OK) == 0);
    CHECK_CONTAINS(RUN_OK("LD_LIBRARY_PATH=%s " PYTHON " tool", quoted(BUILD_DIR "/lib"))->out,
                   "tool passed");
}

/* Rank 3 never calls Init. A second step of the allocation runs pmixctl on its node. */
Test(tools, pmixctl_names_the_missing_rank_on_a_slurm_node_for_a_user)
{
    need_root();
    ask_for_redirect();

    const char *client = example_program("client");
    const char *nobody = as_nobody();
    write_text(
        "job",
        textf(
            "srun -N3 -n6 --mpi=pmix sh -c '[ $SLURM_PROCID != 3 ] || exec sleep 600; exec %s' &\n"
            "ctl() { srun --overlap --mpi=none -N1 -n1 -w $1 ./pmixctl $2 | tr -s ' '; }\n"
            "until ctl n2 why | grep ' fence '; do sleep 0.1; done\n"
            "until ctl n1 why | grep 'ask on its other nodes'; do sleep 0.1; done\n"
            "id -u; ctl n2 ps; ctl n2 'signal KILL' 2>&1\n",
            client));

    struct command *run = SLURM_OK("%s salloc -N3 -n6 sh job", nobody);
    CHECK_CONTAINS(run->out, " 2 3 0-1,4-5 false -\n");
    CHECK_CONTAINS(run->out, "\n65534\n");
    CHECK_CONTAINS(run->out, " before-init ");
    CHECK_CONTAINS(run->out, "admits no tools");
}

Test(tools, slurms_pmix_debug_writes_a_log_that_is_roots)
{
    need_root();
    ask_for_redirect();

    const char *client = example_program("client");
    struct command *run =
        SLURM_OK("log=$(dirname $SLURM_CONF)/n1/spool/uvpmix-trace.log; " AS_NOBODY
                 " srun -w n1 --mpi=pmix %s && "
                 "! test -e $log && PMIX_DEBUG=1 " AS_NOBODY
                 " srun -w n1 --mpi=pmix %s && stat -c '%%U %%a' $log && cat $log",
                 client, client);

    CHECK_CONTAINS(run->out, "\nroot 600\n");
    CHECK_CONTAINS(run->out, ":0 commit #2 last=true greeting");
}
