/* The place that a rank of pmixrun finds itself in: variables, folder and limits. */
#include "one_line.h"
#include "support/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Test(ranks, wrapper_scripts_can_pick_a_gpu)
{
    CHECK_STR(RUN_OK("pmixrun -n 2 sh -c 'echo $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_LOCAL_RANK "
                     "$MPI_LOCALRANKID $PMIX_RANK $PMI_RANK / $OMPI_COMM_WORLD_SIZE "
                     "$OMPI_COMM_WORLD_LOCAL_SIZE $MPI_LOCALNRANKS $PMIXRUN_SIZE' | sort")
                  ->out,
              "0 0 0 0 0 / 2 2 2 2\n1 1 1 1 1 / 2 2 2 2\n");
}

Test(ranks, a_program_is_found_as_users_expect)
{
    RUN_OK("mkdir sub bin; for f in here sub/there bin/onpath; do "
           "printf '#!/bin/sh\\necho %%s ${PWD##*/}\\n' $f >$f; chmod +x $f; done");
    CHECK_STR(RUN_OK("pmixrun -n 1 here")->out, "here work\n");
    CHECK_STR(RUN_OK("pmixrun -n 1 --wdir sub ./there")->out, "sub/there sub\n");
    CHECK_STR(RUN_OK("pmixrun -n 1 --wdir sub ./here")->out, "here sub\n");
    CHECK_STR(RUN_OK("pmixrun -n 1 -x PATH=$PWD/bin onpath")->out, "bin/onpath work\n");
}

Test(ranks, a_job_that_cannot_start_is_one_line)
{
    RUN_OK("echo text >plain; echo text >garbage; echo '#!/no/shell' >script; chmod +x garbage "
           "script");
    check_one_line(RUN("pmixrun -n 8 missing"), 127, "cannot run missing: No such file");
    check_one_line(RUN("pmixrun -n 1 echo early : -n 8 ./missing"), 127, "./missing");
    check_one_line(RUN("pmixrun -n 8 ./plain"), 126, "Permission denied");
    check_one_line(RUN("pmixrun -n 8 /tmp"), 126, "Is a directory");
    check_one_line(RUN("pmixrun -n 2 sleep 600 : -n 8 ./garbage"), 126, "Exec format error");
    check_one_line(RUN("pmixrun -n 8 ./script"), 126, "interpreter");
    check_one_line(RUN("pmixrun --wdir nowhere true"), 1, "cannot enter nowhere");
    check_one_line(RUN("pmixrun --wdir plain true"), 1, "Not a directory");
    check_one_line(RUN("pmixrun -n 2 --stdin 2 true"), 1, "rank 2 of 2");
    check_one_line(RUN("pmixrun --cpus-per-rank 60000 true"), 1, "60000 cores");
    check_one_line(RUN("pmixrun -n 65535 true : -n 1 true"), 1, "the limit is 65535");
    check_one_line(RUN("ulimit -n 200; pmixrun -n 100 true"), 1, "raise ulimit");
    check_one_line(RUN("ulimit -n 6; pmixrun -n 1 true"), 1, "raise ulimit");
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

RANK_SCENARIO(knows_its_job)
{
    const pmix_proc_t *job = peer(PMIX_RANK_WILDCARD);

    CHECK_EQ(job_size(), 3);
    CHECK_EQ(get_number(job, PMIX_LOCAL_SIZE), 3);
    CHECK_EQ(get_number(job, PMIX_JOB_NUM_APPS), 2);
    CHECK(get_number(job, PMIX_UNIV_SIZE) >= 3);
    CHECK_STR(get_string(job, PMIX_LOCAL_PEERS), "0,1,2");
    CHECK_EQ(get_number(&me, PMIX_APPNUM), me.rank > 0);
    CHECK_EQ(get_number(&me, PMIX_LOCAL_RANK), me.rank);
    CHECK_CONTAINS(get_string(job, PMIX_HWLOC_XML_V2), "type=\"PU\"");
    CHECK_EQ(access(get_string(job, PMIX_NSDIR), W_OK), 0);
}

Test(ranks, job_data)
{
    const char *rank = scenario_command(knows_its_job);

    RUN_OK("pmixrun -n 1 %s : -n 2 %s", rank, rank);
}

static const char *loader_variables(const char *launcher)
{
    return RUN_OK("unset LD_AUDIT LD_PRELOAD GLIBC_TUNABLES; %s -n 1 env | "
                  "sed -nE 's/^(LD_[A-Z_]*|GLIBC_TUNABLES)=.*/\\1/p' | sort",
                  launcher)
        ->out;
}

Test(ranks, get_the_redirect_only_if_it_is_asked_for)
{
    CHECK_STR(loader_variables("pmixrun"), "LD_LIBRARY_PATH\n");
    CHECK_STR(loader_variables("pmixrun --redirect"),
              "GLIBC_TUNABLES\nLD_AUDIT\nLD_LIBRARY_PATH\n");
    CHECK_STR(loader_variables("pmixrun --redirect --no-redirect"), "");
}

Test(ranks, search_first_a_folder_that_holds_only_our_library)
{
    const char *folder = keep(realpath(BUILD_DIR "/lib/uvpmix-ranks", NULL));
    const char *show = "pmixrun -n 1 printenv LD_LIBRARY_PATH";

    CHECK_STR(RUN_OK("ls -A %s", quoted(folder))->out, "libpmix.so.2\n");
    CHECK_STR(RUN_OK("LD_LIBRARY_PATH= %s", show)->out, textf("%s\n", folder));
    CHECK_STR(RUN_OK("LD_LIBRARY_PATH=/mine pmixrun -n 1 %s", show)->out,
              textf("%s:/mine\n", folder));
}

Test(ranks, pmixrun_itself_ignores_another_libpmix)
{
    RUN_OK("echo junk >libpmix.so.2; LD_LIBRARY_PATH=$PWD pmixrun -n 1 true");
}

Test(ranks, inherit_no_descriptor_signal_or_limit_of_ours)
{
    const char *show = "sh -c 'ulimit -Sn; exec grep -E \"^Sig(Blk|Ign)\" /proc/self/status'";

    CHECK_STR(RUN_OK("ulimit -Sn 500; pmixrun -n 1 %s", show)->out,
              RUN_OK("ulimit -Sn 500; %s", show)->out);
    /* The standard three, PMI's, and the one through which ls reads. */
    CHECK_STR(RUN_OK("pmixrun -n 3 ls /proc/self/fd | wc -l")->out, "15\n");
    RUN_OK("pmixrun -n 2 sh -c 'cat; echo out; echo err >&2' <&- >&- 2>&-");
}

RANK_SCENARIO(meets_all)
{
    barrier();
    puts("out");
    fputs("err\n", stderr);
}

Test(ranks, many_under_a_low_descriptor_limit)
{
    /* Under a hard limit too, where the ranks share one standard error. */
    static const char *const limits[] = {"-Sn", "-n"};
    int ranks = SANITIZED ? 32 : 256;

    for (int i = 0; i < 2; i++) {
        struct command *run = RUN_OK("ulimit %s %d; pmixrun -n %d %s", limits[i],
                                     SANITIZED ? 160 : 1024, ranks, scenario_command(meets_all));

        CHECK_EQ(occurrences(run->out, "out\n"), ranks);
        CHECK_EQ(occurrences(run->err, "err\n"), ranks);
    }
}

RANK_SCENARIO(uses_the_job_name_as_a_key)
{
    put_string(me.nspace, "found");
    exchange();
    CHECK_STR(get_string(peer(0), me.nspace), "found");
    CHECK(strncmp(me.nspace, "pmix", 4) != 0);
}

Test(launch, a_job_name_is_no_reserved_key)
{
    RUN_OK("pmixrun -n 2 %s", scenario_command(uses_the_job_name_as_a_key));
}

Test(launch, needs_no_tmpdir)
{
    const char *rank = scenario_command(uses_the_job_name_as_a_key);

    CHECK_STR(RUN_OK("TMPDIR=$PWD/missing pmixrun -n 2 %s", rank)->err, "");
    CHECK(access("missing", F_OK) < 0);
    RUN_OK("touch file; TMPDIR=file pmixrun -n 2 %s", rank);
    RUN_OK("TMPDIR=missing pmixrun -n 1 sh -c 'pmixctl ps --pid $PPID'");
}
