/* Decides what follows when a rank ends, and when pmixrun is done.
 *
 * A rank fails if it aborts, dies of a signal, or exits without Finalize or, in a job where nobody
 * calls Init, with a status other than 0. That ends every job, unless the job keeps going. A
 * spawned job whose parent asked to hear of its end, or itself ended it, fails alone. */
#include "job/supervisor.h"

#include "cleanup/watchdog.h"
#include "host/events.h"
#include "host/publish.h"
#include "host/tools.h"
#include "host/upcall.h"
#include "io/output.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/timeout.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

/* Milliseconds. */
enum {
    KILL_AFTER = 400,   /* from SIGTERM to SIGKILL */
    LOST_AFTER = 400,   /* for a rank whose connection broke to exit, and so show why */
    STRAYS_AFTER = 1000 /* for what the ranks started, such as tee, to finish its output */
};

static uv_timer_t alarm_clock;
static uint64_t alarm_at, session_deadline, sweep_at, give_up_at, grace;
static int exit_status = -1;
static bool ending, interrupted, swept, given_up;
/* The first rank whose connection broke and whose exit has not been seen. */
static pid_t first_lost;

static void on_alarm(uv_timer_t *timer);

static uint64_t now(void)
{
    uv_update_time(uv_default_loop());
    return uv_now(uv_default_loop());
}

/* One timer serves every deadline: when it rings, all of them are looked at. */
static uint64_t wake_at(uint64_t when)
{
    if (!alarm_at || when < alarm_at) {
        uint64_t current = now();

        alarm_at = when;
        uv_timer_start(&alarm_clock, on_alarm, when > current ? when - current : 0, 0);
    }
    return when;
}

/* Clears a deadline that has come, and keeps the timer set for one that has not. */
static bool is_due(uint64_t *deadline)
{
    if (!*deadline)
        return false;
    if (*deadline > uv_now(uv_default_loop())) {
        wake_at(*deadline);
        return false;
    }
    *deadline = 0;
    return true;
}

static void note_status(int status)
{
    if (exit_status < 0)
        exit_status = status;
}

static void end_within(struct rank *rank, int signal, uint64_t patience)
{
    if (!rank->alive || (rank->kill_at && signal != SIGKILL))
        return;
    rank_signal(rank, signal);
    rank_signal(rank, SIGCONT);
    rank->kill_at = wake_at(now() + patience);
}

void rank_end(struct rank *rank, int signal)
{
    end_within(rank, signal, KILL_AFTER);
}

static void end_job(struct job *job, int signal, uint64_t patience)
{
    if (job->alive && job->status == PMIX_SUCCESS)
        job->status = PMIX_ERR_JOB_KILLED_BY_CMD;
    for (uint32_t i = 0; i < job->size; i++) {
        job->ranks[i].settled = true;
        end_within(&job->ranks[i], signal, patience);
    }
}

static void end_all(int signal, uint64_t patience)
{
    ending = true;
    for (struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link))
        end_job(job, signal, patience);
}

void supervisor_fail(int status)
{
    note_status(status);
    end_all(SIGTERM, KILL_AFTER);
}

void supervisor_interrupt(int signal)
{
    note_status(EXIT_SIGNAL_BASE + signal);
    end_all(interrupted ? SIGKILL : signal, grace);
    give_up_at = wake_at(now() + (interrupted ? 0 : grace) + KILL_AFTER);
    interrupted = true;
}

bool supervisor_ending(void)
{
    return ending;
}

static bool fails_alone(const struct rank *rank)
{
    const struct spec *spec = &rank->job->spec;
    bool parent_is_tool = !job_find(spec->parent.nspace);

    return spec->parent.nspace[0] && (spec->notify_end || rank->commanded || parent_is_tool);
}

/* Says one line, after the rank's own last words. Consumes `cause`. */
static void blame(struct rank *rank, pmix_status_t job_status, char *cause)
{
    char *name = rank_name(rank);

    output_catch_up(rank);
    say("%s %s", name, cause);
    free(name);
    free(cause);
    rank->settled = true;
    if (!rank->job->culprit) {
        rank->job->culprit = rank;
        rank->job->status = job_status;
    }
    if (!fails_alone(rank))
        note_status(rank->exit_code);
}

static void spread_failure(struct rank *rank)
{
    if (rank->job->spec.keep_going) {
        announce_failure(rank);
    } else if (fails_alone(rank)) {
        announce_failure(rank);
        end_job(rank->job, SIGTERM, KILL_AFTER);
    } else {
        end_all(SIGTERM, KILL_AFTER);
    }
}

/* A status of 0 stays the rank's own, but is no success of pmixrun's. */
static void blame_for_skipping(struct rank *rank, const char *call)
{
    int code = rank->exit_code;

    rank->state = PMIX_PROC_STATE_TERM_WO_SYNC;
    rank->exit_code = code ? code : EXIT_FAILURE;
    blame(rank, PMIX_ERR_JOB_TERM_WO_SYNC,
          text_format("exited with status %d without calling %s", code, call));
    rank->exit_code = code;
}

/* Open MPI goes on after a fence that failed, and may then wait for such a rank for ever. */
static void judge_absence(struct rank *rank)
{
    if (!rank->stayed_away || rank->settled || !rank->job->initialized)
        return;
    blame_for_skipping(rank, "Init, which other ranks call");
    spread_failure(rank);
}

static void judge(struct rank *rank, int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        int signal = WTERMSIG(wait_status);

        rank->state =
            rank->commanded ? PMIX_PROC_STATE_KILLED_BY_CMD : PMIX_PROC_STATE_ABORTED_BY_SIG;
        blame(rank, rank->commanded ? PMIX_ERR_JOB_KILLED_BY_CMD : PMIX_ERR_JOB_ABORTED_BY_SIG,
              text_format("was killed by signal %d (%s)%s", signal, strsignal(signal),
                          rank->commanded ? " on request" : ""));
    } else if (rank->initialized) {
        blame_for_skipping(rank, "Finalize");
    } else if (rank->exit_code != 0) {
        bool finalized = rank->state == PMIX_PROC_STATE_CONNECTED;

        rank->state = PMIX_PROC_STATE_TERM_NON_ZERO;
        /* After Finalize nobody waits for it, and the others may have results to write. */
        if (!finalized || !rank->job->culprit)
            blame(rank, PMIX_ERR_JOB_NON_ZERO_TERM,
                  text_format("exited with status %d", rank->exit_code));
        if (finalized)
            return;
    } else {
        rank->stayed_away = rank->state == PMIX_PROC_STATE_RUNNING && !rank->commanded;
        rank->state = PMIX_PROC_STATE_TERMINATED;
        judge_absence(rank);
        return;
    }
    spread_failure(rank);
}

static void on_rank_exit(struct rank *rank, int wait_status)
{
    struct job *job = rank->job;
    pmix_proc_t proc = job_proc(job, rank->number);

    if (rank->state != PMIX_PROC_STATE_CALLED_ABORT)
        rank->exit_code = rank->ordered_code         ? rank->ordered_code
                          : WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
                                                     : WEXITSTATUS(wait_status);
    if (!rank->settled)
        judge(rank, wait_status);
    else if (rank->state < PMIX_PROC_STATE_ERROR)
        rank->state = wait_status ? PMIX_PROC_STATE_KILLED_BY_CMD : PMIX_PROC_STATE_TERMINATED;
    /* The rest of its process group goes with a rank that was ended. */
    if (rank->kill_at && !ending)
        kill(-rank->pid, SIGKILL);
    rank->kill_at = rank->lost_at = 0;

    /* Ranks that are being ended need not hear of each other: they would only complain. */
    if (!ending)
        PMIx_server_deregister_client(&proc, ignore_result, NULL);
    names_forget(&proc);
    announce_exit(rank);
    if (job->alive == 0) {
        proc.rank = PMIX_RANK_WILDCARD;
        job->deadline = 0;
        names_forget(&proc);
        announce_end(job);
        job_retire(job);
    }
}

static void account_for(pid_t pid, int wait_status)
{
    struct rank *rank = rank_reaped(pid);

    if (pid == first_lost)
        first_lost = 0;
    if (rank)
        on_rank_exit(rank, wait_status);
}

/* A dying rank's sockets close before its parent hears of it, so a peer that fails because of it
 * can be first to arrive. Give the true cause a moment. */
static void await_first_lost(pid_t failing)
{
    pid_t pid = first_lost;
    int wait_status;

    if (!pid || pid == failing || ending)
        return;
    first_lost = 0;
    for (int waited = 0; waited < KILL_AFTER / 4; waited++) {
        if (waitpid(pid, &wait_status, WNOHANG) == pid) {
            account_for(pid, wait_status);
            return;
        }
        usleep(1000);
    }
}

/* libpmi2 exits without waiting for its abort to be read. The library reports either that abort or
 * the end of the connection, unless a process that the rank started holds it open. */
static void await_last_words(const struct rank *rank)
{
    for (uint64_t until = now() + LOST_AFTER; rank && !ending && now() < until; upcalls_serve()) {
        if (!rank->initialized || rank->settled || rank->lost_at)
            return;
        usleep(200);
    }
}

void supervisor_reap(void)
{
    int wait_status;

    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        /* Its Finalize or Abort was posted before it exited. */
        upcalls_serve();
        if (WIFEXITED(wait_status))
            await_last_words(rank_with_pid(pid));
        if (wait_status != 0)
            await_first_lost(pid);
        account_for(pid, wait_status);
    }
}

void rank_initialized(struct rank *rank)
{
    struct job *job = rank->job;
    bool first = !job->initialized;

    rank->initialized = job->initialized = true;
    rank->lost_at = 0;
    if (rank->state == PMIX_PROC_STATE_RUNNING)
        rank->state = PMIX_PROC_STATE_CONNECTED;
    for (uint32_t i = 0; first && i < job->size; i++)
        judge_absence(&job->ranks[i]);
}

void rank_aborted(struct rank *rank, int exit_code, const char *details)
{
    struct job *job = rank->job;

    if (rank->settled || !rank->alive)
        return;
    rank->state = PMIX_PROC_STATE_CALLED_ABORT;
    rank->exit_code = exit_code;
    blame(rank, PMIX_ERR_JOB_ABORTED, text_format("aborted with %s", details));
    if (fails_alone(rank) || job->spec.keep_going) {
        announce_failure(rank);
        end_job(job, SIGTERM, KILL_AFTER);
    } else {
        end_all(SIGTERM, KILL_AFTER);
    }
}

void rank_lost(struct rank *rank)
{
    if (!rank->alive || rank->settled || !rank->initialized)
        return;
    rank->lost_at = wake_at(now() + LOST_AFTER);
    if (!first_lost)
        first_lost = rank->pid;
}

/* The process lives on, so it is a wrapper around the program that died. */
static void on_lost_for_good(struct rank *rank)
{
    rank->state = PMIX_PROC_STATE_COMM_FAILED;
    rank->exit_code = EXIT_FAILURE;
    blame(rank, PMIX_ERR_JOB_TERM_WO_SYNC,
          text_copy("closed its connection without calling Finalize"));
    rank_end(rank, SIGTERM);
    spread_failure(rank);
}

static void check_job(struct job *job)
{
    if (is_due(&job->deadline)) {
        say("job %u timed out after %u s", job->number, job->spec.timeout);
        job->status = PMIX_ERR_TIMEOUT;
        end_job(job, SIGTERM, KILL_AFTER);
    }
    for (struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (is_due(&rank->kill_at))
            rank_signal(rank, SIGKILL);
        if (is_due(&rank->lost_at) && !rank->settled)
            on_lost_for_good(rank);
    }
}

static void time_out(void)
{
    say("the time limit has passed; ending the job");
    report_waiting();
    supervisor_fail(EXIT_TIMEOUT);
    give_up_at = wake_at(now() + grace + KILL_AFTER);
}

static void sweep(void)
{
    watchdog_kill_marked();
    supervisor_reap();
    output_finish();
    swept = true;
}

static void on_alarm(uv_timer_t *timer)
{
    (void)timer;
    alarm_at = 0;
    supervisor_reap();
    for (struct job *job = TAILQ_FIRST(&jobs); job; job = TAILQ_NEXT(job, link))
        check_job(job);
    if (is_due(&session_deadline) && !ending)
        time_out();
    if (is_due(&sweep_at) && !swept)
        sweep();
    given_up |= is_due(&give_up_at);
    /* Otherwise the loop would go on to wait for input before supervisor_run() looks again. */
    uv_stop(uv_default_loop());
}

void supervisor_start(const struct options *options)
{
    uv_timer_init(uv_default_loop(), &alarm_clock);
    grace = options->grace * UINT64_C(1000);
    if (options->timeout)
        session_deadline = wake_at(now() + options->timeout * UINT64_C(1000));
}

void supervisor_watch(struct job *job)
{
    if (job->spec.timeout)
        job->deadline = wake_at(now() + job->spec.timeout * UINT64_C(1000));
}

int64_t supervisor_time_left(const struct job *job)
{
    uint64_t deadline = session_deadline;
    uint64_t current = now();

    if (job && job->deadline && (!deadline || job->deadline < deadline))
        deadline = job->deadline;
    if (!deadline)
        return -1;
    return deadline > current ? (int64_t)((deadline - current) / 1000) : 0;
}

static bool has_children(void)
{
    siginfo_t info;

    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 || errno != ECHILD;
}

static void run_once(void)
{
    uv_run(uv_default_loop(), UV_RUN_ONCE);
}

int supervisor_run(void)
{
    while (ranks_alive() > 0)
        run_once();

    /* Orphans come to pmixrun, so any child now is something that a rank left running. */
    sweep_at = wake_at(now() + (ending ? KILL_AFTER / 4 : STRAYS_AFTER));
    ending = true;
    while (!swept && !output_closed() && has_children())
        run_once();
    if (!swept && has_children())
        sweep();
    swept = true;
    output_finish();

    while (!given_up && !(output_closed() && sinks_idle() && tools_idle()))
        run_once();
    return exit_status < 0 ? EXIT_SUCCESS : exit_status;
}
