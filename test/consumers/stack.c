/* pmixctl stack on an MPI job that is deadlocked, under pmixrun and across Slurm's nodes. */
#include "support/tools.h"

TestSuite(stack, .init = confine_search);

static const char *deadlock(enum mpi mpi)
{
    setenv("OMPI_CFLAGS", "-g -O2", 1);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 1);
    return mpi_program(mpi, "deadlock");
}

static bool names_the_stray_rank(const char *text)
{
    const char *stray = strstr(text, ": rank 5\n");
    const char *others = strstr(text, ": 7 ranks: 0-4,6-7\n");
    const char *receive = strstr(text, "deadlock.c:9\n    MPI_Recv in libmpi");

    return stray && others && stray < receive && receive < others &&
           strstr(stray, "\n    wait_for_a_message at ") && strstr(others, "MPI_Barrier");
}

Test(stack, names_the_stray_rank_under_pmixrun)
{
    struct command *job = command_start("pmixrun -n 8 %s", deadlock(OPEN_MPI_4));

    EVENTUALLY(command_printed(job, "rank 5 is up"));
    EVENTUALLY(names_the_stray_rank(RUN_OK("pmixctl stack")->out));
    CHECK_STR(RUN_OK("pmixctl stack --json | python3 -c 'import json, sys; s = json.load(sys.stdin)"
                     "[0]; print(s[\"ranks\"], [(f[\"function\"], f[\"line\"]) for f in "
                     "s[\"frames\"]])'")
                  ->out,
              "5 [('main', 22), ('wait_for_a_message', 9), ('MPI_Recv', None)]\n");
    CHECK_CONTAINS(RUN_OK("pmixctl stack --full --rank 5")->out, "_start");
}

Test(stack, names_the_stray_rank_across_slurms_nodes_for_a_user)
{
    need_root();
    ask_for_redirect();

    const char *program = deadlock(OPEN_MPI_4);
    const char *nobody = as_nobody();
    write_text("job", textf("exec 3< <(srun -N3 -n8 --mpi=pmix %s)\n"
                            "head -n 8 <&3 >/dev/null\n"
                            "until found=$(./pmixctl stack --all-nodes) &&\n"
                            "    [[ $found == *Recv*'7 ranks'* ]]; do sleep 0.1; done\n"
                            "echo \"$found\"; ./pmixctl why --all-nodes\n",
                            program));

    struct command *run = SLURM_OK("%s salloc -N3 -n8 -O bash job", nobody);
    CHECK(names_the_stray_rank(run->out));
    CHECK_CONTAINS(run->out, "No rank waits in a PMIx or PMI call");
}

/* Ranks 2 and 3 are all of their node, where no call tells of them. */
Test(stack, why_merges_slurms_nodes)
{
    need_root();
    ask_for_redirect();
    write_text("job", textf("srun -N3 -n6 --mpi=pmix sh -c 'case $SLURM_PROCID in 2|3|5) "
                            "exec sleep 600; esac; exec %s' &\n"
                            "until ./pmixctl why --all-nodes | tr -s ' ' | grep ' 0-1,4 '; "
                            "do sleep 0.1; done\n",
                            example_program("client")));

    struct command *run = SLURM_OK("%s salloc -N3 -n6 sh job", as_nobody());
    CHECK_CONTAINS(run->out, " 0-1,4 2-3,5 - false -\n");
}
