/* pmixrun's command line, and the place that a rank finds itself in: variables, folder, CPUs and
 * limits. */
#include "support/scenario.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_one_line(const struct command *command, int status, const char *part)
{
    CHECK_EQ(command->status, status);
    CHECK_CONTAINS(command->err, part);
    CHECK_EQ(occurrences(command->err, "\n"), 1);
    CHECK_STR(command->out, "");
}

Test(options, version)
{
    CHECK_CONTAINS(RUN_OK("pmixrun --version")->out, "pmixrun " UVPMIX_VERSION "\n");
    check_one_line(RUN("pmixrun -V >/dev/full"), 1, "No space left");
}

Test(options, every_flag_is_documented_and_completed)
{
    char *flags = RUN_OK("pmixrun --help | grep -oE '^  -[a-z-]+' | sed -E 's/^ *-+//'")->out;
    const char *page = read_text(SOURCE_DIR "/docs/pmixrun.md");
    const char *manual = RUN_OK("sed 's/\\\\-/-/g' %s/tools/pmixrun/pmixrun.1", SOURCE_DIR)->out;
    const char *offered = RUN_OK(". %s/tools/pmixrun/completion.bash; COMP_WORDS=(pmixrun -); "
                                 "COMP_CWORD=1; _pmixrun; printf '%%s\\n' \"${COMPREPLY[@]}\"",
                                 SOURCE_DIR)
                              ->out;

    CHECK(occurrences(flags, "\n") > 20);
    for (char *flag; (flag = strsep(&flags, "\n")) && *flag;) {
        CHECK_CONTAINS(page, textf("-%s", flag));
        CHECK_CONTAINS(manual, textf("-%s", flag));
        CHECK_CONTAINS(offered, textf("-%s\n", flag));
    }
}

Test(options, mistakes_get_one_line)
{
    static const char *const cases[][2] = {
        {"", "no program"},
        {"true :", "no program"},
        {"--bogus true", "unknown option '--bogus'"},
        {"$'--a\\nb\\e[2J' true", "unknown option '--a b?[2J'"},
        {"-n", "-n needs N"},
        {"--mca btl", "needs KEY VALUE"},
        {"-n 0 true", "from 1 to 65535"},
        {"-n -1 true", "not '-1'"},
        {"-n 2x true", "not '2x'"},
        {"-n 99999999999999999999 true", "from 1 to 65535"},
        {"--timeout 1.5 true", "not '1.5'"},
        {"--bind-to moon true", "not 'moon'"},
        {"--tag-output=yes true", "takes no value"},
        {"-x =1 true", "name of a variable"},
        {"-x '' true", "name of a variable"},
        {"--pset a,b true", "no comma"},
    };

    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
        check_one_line(RUN("pmixrun %s", cases[i][0]), 2, cases[i][1]);
}

Test(options, spellings_of_other_launchers)
{
    CHECK_STR(RUN_OK("pmixrun --oversubscribe -allow-run-as-root -np 2 -mca btl self --wdir=/ -- "
                     "sh -c 'echo $OMPI_MCA_btl $PWD $0' -n")
                  ->out,
              "self / -n\nself / -n\n");
}

Test(options, variables_reach_the_right_programs)
{
    const char *show = "sh -c 'echo $PMIXRUN_RANK $A,$B,$C,$D,$E,${F-unset}'";

    CHECK_STR(RUN_OK("E=kept pmixrun -n 1 -x 'A=a=1' -x E -x F -env B b %s : -n 2 -x C=c -genv D d "
                     "%s | sort",
                     show, show)
                  ->out,
              "0 a=1,b,,d,kept,unset\n1 a=1,,c,d,kept,unset\n2 a=1,,c,d,kept,unset\n");
}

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

Test(ranks, the_redirect_can_be_turned_off)
{
    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 env")->out, "libuvpmix-redirect.so");
    CHECK(!strstr(RUN_OK("pmixrun -n 1 --no-redirect env")->out, "libuvpmix-redirect.so"));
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

/* Each rank's CPUs in rank order, on a made-up machine of two packages with one core each. */
static const char *bindings(const char *prefix, const char *options)
{
    cpu_set_t allowed;

    CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed))
        cr_skip_test("needs CPUs 0 and 1");
    return RUN_OK("HWLOC_THISSYSTEM=1 %s pmixrun %s sh -c 'echo $PMIXRUN_RANK $(grep "
                  "Cpus_allowed_list /proc/self/status)' | sort | cut -d' ' -f3 | xargs",
                  prefix, options)
        ->out;
}

Test(binding, levels)
{
    const char *split = "HWLOC_SYNTHETIC='pack:2 numa:1 core:1 pu:1' taskset -c 0,1";
    const char *shared = "HWLOC_SYNTHETIC='pack:1 numa:1 core:2 pu:1' taskset -c 0,1";
    const char *threads = "HWLOC_SYNTHETIC='pack:1 core:1 pu:2' taskset -c 0,1";

    CHECK_STR(bindings(split, ""), "0-1 0-1\n");
    CHECK_STR(bindings(split, "-n 2 --bind-to none"), "0-1 0-1\n");
    CHECK_STR(bindings(split, "-n 3 --bind-to core"), "0 1 0\n");
    CHECK_STR(bindings(split, "-n 3 --bind-to package"), "0 1 0\n");
    CHECK_STR(bindings(split, "-n 2 --bind-to numa"), "0 1\n");
    CHECK_STR(bindings(split, "--cpus-per-rank 2"), "0-1\n");
    CHECK_STR(bindings(shared, "-n 2 --cpus-per-rank 1"), "0 1\n");
    CHECK_STR(bindings(shared, "-n 2 --bind-to socket --cpus-per-rank 1"), "0-1 0-1\n");
    CHECK_STR(bindings(threads, "--bind-to core"), "0-1\n");
    CHECK_STR(bindings(threads, "--bind-to hwthread"), "0 1\n");
}

Test(binding, stays_within_pmixruns_own_cpus)
{
    CHECK_STR(bindings("taskset -c 1", "-n 2 --bind-to core"), "1 1\n");
    CHECK_STR(bindings("taskset -c 1", "--bind-to package"), "1\n");
}

RANK_SCENARIO(knows_its_cpus)
{
    CHECK_CONTAINS(get_string(&me, PMIX_CPUSET), "hwloc:");
    CHECK_CONTAINS(get_string(peer(1 - me.rank), PMIX_LOCALITY_STRING), "CR");
}

Test(binding, is_reported_and_told_to_the_ranks)
{
    struct command *run = RUN_OK("pmixrun -n 2 --bind-to core --report-bindings %s",
                                 scenario_command(knows_its_cpus));

    CHECK_EQ(occurrences(run->err, ") is bound to CPUs "), 2);
    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 --report-bindings true")->err, ") is not bound\n");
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
