/* The supervisor's decisions, for orders of events that real processes give only by chance. Ranks
 * are named by a letter for the job and their number, and what the supervisor does goes to a log.
 */
#include "job/supervisor.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum {
    RANKS = 2
};

static struct jobs table = TAILQ_HEAD_INITIALIZER(table);
static struct job parent, child;
static struct rank a[RANKS], b[RANKS];
static uint64_t clock_time = 1;
static uint64_t wake_time;
static char actions[1024];

static PRINTF_LIKE(2) void note(const struct rank *rank, const char *format, ...)
{
    size_t used = strlen(actions);
    char what[256];
    va_list args;

    va_start(args, format);
    vsnprintf(what, sizeof(what), format, args);
    va_end(args);
    snprintf(actions + used, sizeof(actions) - used, "%c%u %s; ", rank->job == &parent ? 'a' : 'b',
             rank->number, what);
}

static uint64_t now(void)
{
    return clock_time;
}

static void wake_at(uint64_t when)
{
    if (wake_time == 0 || when < wake_time)
        wake_time = when;
}

static void send_signal(const struct rank *rank, int signal)
{
    if (signal != SIGCONT)
        note(rank, "gets %d", signal);
}

static void kill_group(const struct rank *rank)
{
    note(rank, "group killed");
}

static void report_failure(struct rank *rank, const char *cause)
{
    note(rank, "%s", cause);
}

static void report_timeout(const struct job *job)
{
    note(job->ranks, "timed out");
}

static void announce(const struct rank *rank)
{
    note(rank, "announced");
}

static void rank_done(struct rank *rank)
{
    note(rank, "done");
}

static void add_job(struct job *job, struct rank *ranks)
{
    job->ranks = ranks;
    job->size = RANKS;
    job->alive = RANKS;
    for (pmix_rank_t i = 0; i < RANKS; i++) {
        ranks[i].job = job;
        ranks[i].number = i;
        ranks[i].process = PROCESS_RUNNING;
        ranks[i].state = PMIX_PROC_STATE_RUNNING;
    }
    TAILQ_INSERT_TAIL(&table, job, link);
    supervisor_job_started(job);
}

static void add_child(void)
{
    strcpy(child.spec.parent.nspace, "parent");
    add_job(&child, b);
}

static void set_up(void)
{
    static const struct supervisor_ops ops = {
        .now = now,
        .wake_at = wake_at,
        .signal = send_signal,
        .kill_group = kill_group,
        .report_failure = report_failure,
        .report_timeout = report_timeout,
        .announce_failure = announce,
        .rank_done = rank_done,
    };

    supervisor_init(&table, &ops);
    add_job(&parent, a);
}

TestSuite(supervisor, .init = set_up);

static void connect_all(void)
{
    supervisor_rank_connected(&a[0]);
    supervisor_rank_connected(&a[1]);
}

static void ends(struct rank *rank, int code, int signal)
{
    rank->process = PROCESS_REAPED;
    rank->wait_status = W_EXITCODE(code, signal);
    supervisor_rank_exited(rank);
}

/* The supervisor gets only the ticks that it has asked for. */
static void pass(uint64_t milliseconds)
{
    uint64_t until = clock_time + milliseconds;

    while (wake_time && wake_time <= until) {
        clock_time = wake_time;
        wake_time = 0;
        supervisor_tick();
    }
    clock_time = until;
}

static void expect(const char *wanted)
{
    cr_assert_str_eq(actions, wanted, "it did \"%s\", and not \"%s\"", actions, wanted);
    actions[0] = '\0';
}

Test(supervisor, a_success_signals_nobody)
{
    connect_all();
    for (int i = 0; i < RANKS; i++) {
        supervisor_rank_finalized(&a[i]);
        ends(&a[i], 0, 0);
    }
    expect("a0 done; a1 done; ");
    cr_assert_not(supervisor_failed());
    cr_assert_eq(parent.alive, 0);
}

Test(supervisor, a_failure_ends_the_rest_and_is_the_only_one_blamed)
{
    ends(&a[0], 3, 0);
    expect("a0 exited with status 3; a1 gets 15; a0 done; ");
    pass(KILL_AFTER - 1);
    expect("");
    pass(1);
    expect("a1 gets 9; ");
    ends(&a[1], 0, SIGKILL);
    expect("a1 done; ");
    cr_assert_eq(supervisor_exit_status(), 3);
    cr_assert_eq(a[1].state, PMIX_PROC_STATE_KILLED_BY_CMD);
}

Test(supervisor, a_victim_that_is_reaped_first_waits_for_the_cause)
{
    connect_all();
    supervisor_rank_lost(&a[1]);
    supervisor_rank_lost(&a[0]);
    ends(&a[0], 1, 0);
    expect("");
    ends(&a[1], 0, SIGKILL);
    expect("a1 was killed by signal 9 (Killed); a1 done; a0 done; ");
    cr_assert_eq(supervisor_exit_status(), 137);
}

Test(supervisor, an_abort_that_is_read_after_the_exit_counts)
{
    connect_all();
    ends(&a[0], 1, 0);
    expect("");
    supervisor_rank_aborted(&a[0], 7, "aborted");
    expect("a0 aborted; a1 gets 15; a0 done; ");
    cr_assert_eq(supervisor_exit_status(), 7);
    cr_assert_eq(a[0].exit_code, 7);
}

Test(supervisor, a_connection_that_outlives_its_rank_is_not_waited_for)
{
    connect_all();
    ends(&a[0], 0, 0);
    pass(VERDICT_AFTER);
    expect("a0 exited with status 0 without calling Finalize; a1 gets 15; a0 done; ");
    cr_assert_eq(supervisor_exit_status(), 1);
    cr_assert_eq(a[0].exit_code, 0);
}

Test(supervisor, a_lost_rank_fails_unless_it_connects_again)
{
    connect_all();
    supervisor_rank_lost(&a[0]);
    supervisor_rank_connected(&a[0]);
    pass(LOST_AFTER);
    expect("");
    supervisor_rank_lost(&a[0]);
    pass(LOST_AFTER);
    expect("a0 closed its connection without calling Finalize; a0 gets 15; a1 gets 15; ");
}

Test(supervisor, an_exit_without_init_fails_once_another_rank_calls_it)
{
    ends(&a[1], 0, 0);
    expect("a1 done; ");
    supervisor_rank_connected(&a[0]);
    expect("a1 exited with status 0 without calling Init, which other ranks call; a0 gets 15; ");
}

Test(supervisor, errors_after_finalize_end_nobody_and_take_one_line)
{
    connect_all();
    for (int i = 0; i < RANKS; i++) {
        supervisor_rank_finalized(&a[i]);
        ends(&a[i], 4 + i, 0);
    }
    expect("a0 exited with status 4; a0 done; a1 done; ");
    cr_assert_eq(supervisor_exit_status(), 4);
}

Test(supervisor, a_job_that_keeps_going_is_only_told)
{
    parent.spec.keep_going = true;
    ends(&a[0], 3, 0);
    expect("a0 exited with status 3; a0 announced; a0 done; ");
    cr_assert(supervisor_failed());
    cr_assert_not(supervisor_ending());
}

Test(supervisor, a_child_ends_its_parent)
{
    add_child();
    ends(&b[0], 6, 0);
    expect("b0 exited with status 6; a0 gets 15; a1 gets 15; b1 gets 15; b0 done; ");
}

Test(supervisor, a_child_whose_parent_listens_fails_alone)
{
    child.spec.notify_end = true;
    add_child();
    ends(&b[0], 6, 0);
    expect("b0 exited with status 6; b0 announced; b1 gets 15; b0 done; ");
    ends(&b[1], 0, SIGTERM);
    expect("b1 group killed; b1 done; ");
    cr_assert_not(supervisor_failed());
    cr_assert_eq(child.status, PMIX_ERR_JOB_NON_ZERO_TERM);
}

Test(supervisor, a_child_runs_out_of_time_alone)
{
    child.spec.timeout = 2;
    add_child();
    pass(2000);
    expect("b0 timed out; b0 gets 15; b1 gets 15; ");
    cr_assert_eq(child.status, PMIX_ERR_TIMEOUT);
    cr_assert_not(supervisor_failed());
}

Test(supervisor, only_sigkill_cuts_a_grace_short)
{
    supervisor_end_all(130, SIGINT, 5000);
    expect("a0 gets 2; a1 gets 2; ");
    supervisor_fail(1);
    pass(4999);
    expect("");
    supervisor_end_all(143, SIGKILL, 5000);
    expect("a0 gets 9; a1 gets 9; ");
    cr_assert_eq(supervisor_exit_status(), 130);
}
