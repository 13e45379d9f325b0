/* How a job under pmixrun ends: failures and their statuses, signals, time limits, going on without
 * a rank, and leaving nothing behind. */
#include "support/scenario.h"
#include "support/tools.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void wait_for_ever(void)
{
    for (;;)
        pause();
}

/* Rank 1 fails as its arguments say. The others ignore SIGTERM. */
RANK_SCENARIO(one_fails)
{
    int number = (int)strtol(scenario_args[1], NULL, 10);

    signal(SIGTERM, SIG_IGN);
    barrier();
    if (me.rank != 1)
        wait_for_ever();
    fprintf(stderr, "last words of %d\n", (int)getpid());
    if (strcmp(scenario_args[0], "signal") == 0)
        raise(number);
    if (strcmp(scenario_args[0], "abort") == 0)
        PMIx_Abort(number, scenario_args[2], NULL, 0);
    _exit(strcmp(scenario_args[0], "exit") == 0 ? number : 0);
}

static void check_failure(const char *how, int status, const char *cause)
{
    struct command *run = RUN("pmixrun -n 3 %s %s", scenario_command(one_fails), how);
    long pid = strtol(run->err + strcspn(run->err, "0123456789"), NULL, 10);

    CHECK_STR(run->err,
              textf("last words of %ld\npmixrun: rank 1 (pid %ld) %s\n", pid, pid, cause));
    CHECK_EQ(run->status, status);
    EVENTUALLY(command_all_ended(run));
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

Test(failure, by_signal)
{
    check_failure("signal 9", 137, "was killed by signal 9 (Killed)");
}

Test(failure, by_exit_without_finalize)
{
    check_failure("exit 3", 3, "exited with status 3 without calling Finalize");
    check_failure("exit 0", 1, "exited with status 0 without calling Finalize");
}

Test(failure, by_abort)
{
    check_failure("abort 7", 7, "aborted with status 7");
    check_failure("abort 256 $'two\\nlines\\e[2J'", 1, "aborted with status 256: two lines?[2J");
}

RANK_SCENARIO(aborts_another)
{
    barrier();
    if (me.rank == 0)
        CHECK_OK(PMIx_Abort(7, "it is stuck", (pmix_proc_t *)peer(1), 1));
    wait_for_ever();
}

Test(failure, by_the_abort_of_another_rank)
{
    struct command *run = RUN("pmixrun -n 2 %s", scenario_command(aborts_another));

    CHECK_CONTAINS(run->err, ") aborted other processes with status 7: it is stuck\n");
    CHECK_EQ(run->status, 7);
}

Test(failure, of_a_program_without_pmix)
{
    struct command *run = RUN("pmixrun -n 2 sleep 600 : -n 4 sh -c 'exit 5'");

    CHECK_EQ(run->status, 5);
    CHECK_EQ(occurrences(run->err, "\n"), 1);
    CHECK_CONTAINS(run->err, "exited with status 5\n");
}

/* Rank 1 leaves "before" or "after" rank 0's Init. */
SCENARIO(one_skips_init)
{
    bool before = strcmp(scenario_args[0], "before") == 0;

    if (strcmp(getenv("PMIXRUN_RANK"), "1") == 0) {
        mark("before");
        await_mark(scenario_args[0]);
        return;
    }
    if (before)
        EVENTUALLY(kill(await_mark("before"), 0) < 0);
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    mark("after");
    wait_for_ever();
}

Test(failure, by_exit_without_the_init_that_others_call)
{
    for (int i = 0; i < 2; i++) {
        struct command *run =
            RUN("pmixrun -n 2 %s %s", scenario_command(one_skips_init), i ? "before" : "after");

        CHECK_EQ(run->status, 1);
        CHECK_CONTAINS(run->err, "pmixrun: rank 1 ");
        CHECK_CONTAINS(run->err, "exited with status 0 without calling Init");
        CHECK_EQ(occurrences(run->err, "\n"), 1);
    }
}

Test(failure, inside_a_wrapper_that_lives_on)
{
    struct command *run =
        RUN("pmixrun -n 2 sh -c '\"$@\"; sleep 600' - %s exit 0", scenario_command(one_fails));

    CHECK_EQ(run->status, 1);
    CHECK_CONTAINS(run->err, "closed its connection without calling Finalize");
}

RANK_SCENARIO(speaks_of_a_loss)
{
    CHECK_OK(
        PMIx_Notify_event(PMIX_ERR_LOST_CONNECTION, &me, PMIX_RANGE_LOCAL, NULL, 0, NULL, NULL));
    /* This outlasts the time that a lost rank has to exit. */
    CHECK_STATUS(PMIx_Lookup(&(pmix_pdata_t){.key = "absent"}, 1,
                             INFOS(FLAG(PMIX_WAIT), INT_INFO(PMIX_TIMEOUT, 1))),
                 PMIX_ERR_TIMEOUT);
}

Test(failure, is_not_an_event_that_a_rank_raises)
{
    CHECK_STR(RUN_OK("pmixrun -n 1 %s", scenario_command(speaks_of_a_loss))->err, "");
}

RANK_SCENARIO(dies_under_a_fence)
{
    barrier();
    if (me.rank == 3)
        die();
    PMIx_Fence(NULL, 0, NULL, 0);
    _exit(1);
}

Test(failure, the_cause_is_blamed_and_not_its_victims)
{
    for (int i = 0; i < 5; i++) {
        struct command *run = RUN("pmixrun -n 4 %s", scenario_command(dies_under_a_fence));

        CHECK_CONTAINS(run->err, "pmixrun: rank 3 ");
        CHECK_EQ(run->status, 137);
    }
}

SCENARIO(fails_after_finalize)
{
    CHECK_OK(PMIx_Init(&me, NULL, 0));
    CHECK_OK(PMIx_Finalize(NULL, 0));
    if (me.rank == 0)
        _exit(4);
    await_mark("go");
    puts("results");
}

Test(failure, after_finalize_lets_the_others_finish)
{
    struct command *run = command_start("pmixrun -n 2 %s", scenario_command(fails_after_finalize));

    EVENTUALLY(command_printed(run, "exited with status 4"));
    mark("go");
    CHECK_EQ(command_wait(run)->status, 4);
    CHECK_STR(run->out, "results\n");
}

static atomic_int failed_rank = -1;

static void on_failure(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                       size_t count, pmix_info_t *results, size_t result_count,
                       pmix_event_notification_cbfunc_fn_t done, void *cbdata)
{
    (void)id, (void)code, (void)source, (void)results, (void)result_count;
    CHECK_EQ(find_info(info, count, PMIX_EXIT_CODE)->data.integer, 137);
    failed_rank = (int)find_info(info, count, PMIX_EVENT_AFFECTED_PROC)->data.proc->rank;
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, cbdata);
}

RANK_SCENARIO(survives)
{
    pmix_status_t code = PMIX_ERR_PROC_ABORTED_BY_SIG;

    CHECK(PMIx_Register_event_handler(&code, 1, NULL, 0, on_failure, NULL, NULL) >= 0);
    barrier();
    if (me.rank == 2)
        die();
    CHECK(PMIx_Fence(NULL, 0, NULL, 0) != PMIX_SUCCESS);
    EVENTUALLY(failed_rank == 2);
    CHECK_OK(PMIx_Fence((pmix_proc_t[]){*peer(0), *peer(1)}, 2, NULL, 0));
    puts("survived");
}

Test(keep_going, survivors_hear_and_go_on)
{
    struct command *run = RUN("pmixrun --keep-going -n 3 %s", scenario_command(survives));

    CHECK_STR(run->out, "survived\nsurvived\n");
    CHECK_EQ(occurrences(run->err, "\n"), 1);
    CHECK_EQ(run->status, 137);
}

Test(keep_going, an_abort_still_ends_the_job)
{
    CHECK_EQ(RUN("pmixrun --keep-going -n 3 %s abort 7", scenario_command(one_fails))->status, 7);
}

RANK_SCENARIO(one_stays_away)
{
    if (me.rank != 2)
        PMIx_Fence(NULL, 0, NULL, 0);
    wait_for_ever();
}

Test(timeout, names_the_missing_rank_and_ends_the_job)
{
    struct command *run =
        time_out_while_waiting(textf("-n 3 %s", scenario_command(one_stays_away)), " 0-1 2 ");

    CHECK_EQ(run->status, 124);
    CHECK_CONTAINS(run->err, " 0-1 2 ");
    CHECK_CONTAINS(run->err, " fence ");
    EVENTUALLY(command_all_ended(run));
    RUN_OK("pmixrun --timeout 600 true");
}

/* Prints the number of each signal that it gets, and exits on none. */
SCENARIO(hears_signals)
{
    sigset_t all;

    sigfillset(&all);
    sigdelset(&all, SIGTSTP);
    sigprocmask(SIG_BLOCK, &all, NULL);
    mark(textf("ready%s", getenv("PMIXRUN_RANK")));
    for (;;) {
        printf("<%d>\n", sigwaitinfo(&all, NULL));
        fflush(stdout);
    }
}

static struct command *start_listeners(const char *before, const char *options)
{
    struct command *run = command_start("%s exec pmixrun %s -n 2 %s", before, options,
                                        scenario_command(hears_signals));

    await_mark("ready0");
    await_mark("ready1");
    return run;
}

static void check_passed_on(struct command *run, int signal)
{
    const char *line = textf("<%d>\n", signal);

    kill(run->pid, signal);
    EVENTUALLY(command_printed(run, line) && occurrences(run->out, line) == 2);
}

Test(signals, are_passed_on_and_a_second_interrupt_kills)
{
    struct command *run = start_listeners("", "--grace 600");

    check_passed_on(run, SIGUSR1);
    check_passed_on(run, SIGUSR2);
    check_passed_on(run, SIGINT);
    CHECK(process_lives(await_mark("ready0")));
    kill(run->pid, SIGINT);
    CHECK_EQ(command_wait(run)->status, 130);
    CHECK_STR(run->err, "");
}

Test(signals, nohup_holds_and_the_grace_runs_out)
{
    struct command *run = start_listeners("trap '' HUP;", "--grace 1");

    kill(run->pid, SIGHUP);
    kill(run->pid, SIGTERM);
    CHECK_EQ(command_wait(run)->status, 143);
    CHECK_EQ(occurrences(run->out, "<1>"), 0);
}

Test(signals, suspend_and_resume_the_whole_job)
{
    struct command *run = start_listeners("", "");
    pid_t rank = await_mark("ready1");

    kill(run->pid, SIGTSTP);
    EVENTUALLY(process_stopped(rank) && process_stopped(run->pid));
    kill(run->pid, SIGCONT);
    EVENTUALLY(!process_stopped(rank));
}

Test(signals, ctrl_c_is_for_a_debugger_unless_it_comes_twice)
{
    const char *rank = scenario_command(hears_signals);
    /* A debugger is known by its name. */
    struct command *run = command_start("set -- %s; ln -s $1 gdb; shift; "
                                        "exec pmixrun --grace 0 -n 1 ./gdb \"$@\" : -n 1 %s",
                                        rank, rank);

    await_mark("ready0");
    await_mark("ready1");
    kill(run->pid, SIGINT);
    EVENTUALLY(command_printed(run, "<2>\n") && command_printed(run, "interrupted the debugger"));
    check_passed_on(run, SIGUSR1);
    CHECK_EQ(occurrences(run->out, "<2>"), 1);
    EVENTUALLY(kill(run->pid, SIGINT) < 0 || !process_lives(run->pid));
    CHECK_EQ(command_wait(run)->status, 130);
}

/* Leaves files in both folders, and a daemon that has shed all that ties it to the rank. */
RANK_SCENARIO(litters)
{
    const char *folder = get_string(peer(PMIX_RANK_WILDCARD), PMIX_NSDIR);
    const char *shm = getenv("OMPI_MCA_btl_sm_backing_directory");

    write_text("precious", "kept");
    write_text(textf("%s/segment", shm), "litter");
    CHECK(symlink(keep(getcwd(NULL, 0)), textf("%s/link", folder)) == 0);
    /* In the foreground, so that the daemon has left the rank's group before anyone signals it. */
    CHECK_EQ(system("setsid --wait env -i sh -c 'sleep 600 <&- >&- 2>&- &'; sleep 600 &"), 0);
    mark("littered");
    await_mark("leave");
}

static struct command *start_litter(const char *launcher)
{
    struct command *run = command_start("exec %s -n 1 %s", launcher, scenario_command(litters));

    await_mark("littered");
    return run;
}

static void check_nothing_left(struct command *run)
{
    glob_t found;

    command_wait(run);
    EVENTUALLY(command_all_ended(run));
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
    CHECK_EQ(glob(textf("/dev/shm/pmixrun.%d.*", (int)run->pid), 0, NULL, &found), GLOB_NOMATCH);
    CHECK_STR(read_text("precious"), "kept");
}

Test(leftovers, none_after_an_interrupt_and_it_says_so)
{
    struct command *run = start_litter("pmixrun");

    kill(run->pid, SIGTERM);
    check_nothing_left(run);
    CHECK_CONTAINS(run->err, "pmixrun: killed what the ranks had left running: ");
}

Test(leftovers, none_after_a_failure_and_it_says_so)
{
    struct command *run = RUN("pmixrun -n 1 sh -c 'setsid sleep 600 & echo $!; "
                              "until grep -q sleep /proc/$!/comm; do :; done; exit 3'");

    CHECK_EQ(run->status, 3);
    CHECK_CONTAINS(run->err, textf("left running: sleep (pid %ld)\n", strtol(run->out, NULL, 10)));
    EVENTUALLY(command_all_ended(run));
}

Test(leftovers, a_daemon_outlives_a_success)
{
    struct command *run = RUN_OK("mkfifo go; pmixrun -n 1 sh -c "
                                 "'setsid sh -c \"cat go >finished\" >/dev/null 2>&1 &'");

    CHECK_STR(run->err, "");
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
    RUN_OK("echo work >go");
    EVENTUALLY(command_all_ended(run));
    CHECK_STR(read_text("finished"), "work\n");
}

Test(leftovers, one_that_holds_the_output_is_waited_for)
{
    struct command *run = command_start("exec pmixrun -n 1 sh -c '(sleep 1.5; echo late) &'");

    CHECK_EQ(command_wait(run)->status, 0);
    CHECK_STR(run->out, "late\n");
    CHECK_STR(run->err, "");
}

Test(leftovers, the_time_limit_ends_the_wait_for_one)
{
    struct command *run = RUN("pmixrun --timeout 1 -n 1 sh -c 'setsid sleep 600 &'");

    CHECK_EQ(run->status, 124);
    EVENTUALLY(command_all_ended(run));
}

Test(leftovers, none_after_sigkill_to_the_process_group)
{
    struct command *run = start_litter("pmixrun");

    kill(-run->pid, SIGKILL);
    check_nothing_left(run);
}

Test(leftovers, none_from_a_job_that_a_test_abandons)
{
    struct command *run = start_litter("pmixrun");
    glob_t found;

    command_kill(run);
    CHECK_EQ(glob(textf("/dev/shm/pmixrun.%d.*", (int)run->pid), 0, NULL, &found), GLOB_NOMATCH);
}

/* As `pkill -9 -f` would, but among this pmixrun's own processes. */
Test(leftovers, none_after_sigkill_to_all_with_its_command_line)
{
    struct command *run = start_litter("pmixrun");

    RUN_OK("kill -KILL $(pgrep -P %d -f 'pmixrun -n') %d", (int)run->pid, (int)run->pid);
    check_nothing_left(run);
}

Test(leftovers, none_after_sigkill_before_the_first_rank)
{
    struct command *run = command_start("mkfifo machine; HWLOC_XMLFILE=machine exec pmixrun true");

    /* Opening the other end shows that pmixrun is reading the topology. */
    EVENTUALLY(open("machine", O_WRONLY | O_NONBLOCK | O_CLOEXEC) >= 0);
    kill(run->pid, SIGKILL);
    EVENTUALLY(command_all_ended(run));
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

/* The library cannot write the file, and hangs in saying so to a pipe that is full. */
Test(leftovers, none_after_sigkill_while_the_server_starts)
{
    RUN_OK("mkfifo errors");

    int errors = open("errors", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (write(errors, (char[4096]){0}, 4096) > 0)
        continue;

    struct command *run =
        command_start("touch -d yesterday \"$TMPDIR/uvpmix.$$.older\"; "
                      "PMIX_LAUNCHER_RNDZ_FILE=no/such/file exec pmixrun true 2>errors");
    EVENTUALLY(count_entries(getenv("TMPDIR")) == 3);
    kill(run->pid, SIGKILL);
    EVENTUALLY(command_all_ended(run));
    CHECK_STR(RUN_OK("ls \"$TMPDIR\"")->out, textf("uvpmix.%d.older\n", (int)run->pid));
}

Test(leftovers, none_in_folders_that_a_rank_has_locked)
{
    const char *as_user = geteuid() ? "" : "setpriv --bounding-set=-dac_override,-dac_read_search";

    RUN_OK("%s pmixrun -n 1 sh -c 'cd \"$TMPDIR\"/pmixrun.*; mkdir -p a/b; touch a/b/c; chmod 500 "
           "a/b; chmod 0 a'",
           as_user);
    CHECK_EQ(count_entries(getenv("TMPDIR")), 0);
}

Test(leftovers, none_from_a_pmixrun_inside_another)
{
    struct command *run = start_litter("pmixrun -n 1 pmixrun");

    kill(run->pid, SIGKILL);
    check_nothing_left(run);
}

Test(leftovers, another_job_is_left_alone)
{
    struct command *other = start_listeners("", "");
    struct command *run = start_litter("pmixrun");

    kill(run->pid, SIGKILL);
    EVENTUALLY(command_all_ended(run));
    check_passed_on(other, SIGUSR1);
    kill(other->pid, SIGKILL);
    EVENTUALLY(command_all_ended(other));
}
