/* Joins the two state machines, supervisor.c and shutdown.c, to the clock, the processes and the
 * output. Nothing here waits but libuv. */
#include "job/loop.h"

#include "cleanup/leftovers.h"
#include "host/events.h"
#include "host/publish.h"
#include "host/tools.h"
#include "host/upcall.h"
#include "io/output.h"
#include "io/sink.h"
#include "job/job.h"
#include "job/shutdown.h"
#include "job/supervisor.h"
#include "job/timeout.h"
#include "join/join.h"
#include "join/rpc.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <uv.h>

enum {
    KILL_ROUND_MILLISECONDS = 2,
};

/* One timer serves every deadline: when it fires, all of them are looked at. */
static uv_timer_t timer;
static uint64_t timer_at;
static uint64_t time_limit_at;
static uint64_t give_up_at;
static uint64_t grace;
static bool interrupted;
static struct shutdown progress;

static void on_timer(uv_timer_t *handle);

static uint64_t now(void)
{
    uv_update_time(uv_default_loop());
    return uv_now(uv_default_loop());
}

static void wake_at(uint64_t when)
{
    if (timer_at && timer_at <= when)
        return;

    uint64_t current = now();

    timer_at = when;
    uv_timer_start(&timer, on_timer, when > current ? when - current : 0, 0);
}

static void kill_group(const struct rank *rank)
{
    kill(-rank->pid, SIGKILL);
}

static void say_of_rank(enum verbosity level, const struct rank *rank, const char *news)
{
    char *name = rank_name(rank);

    say_at(level, "%s %s", name, news);
    free(name);
}

/* The line comes after the rank's own last words. */
static void report_failure(struct rank *rank, const char *cause)
{
    output_catch_up(rank);
    say_of_rank(VERBOSITY_NORMAL, rank, cause);
}

static void report_job_timeout(const struct job *job)
{
    say("job %u timed out after %u s", job->number, job->spec.timeout);
}

static void on_job_done(struct job *job)
{
    pmix_proc_t all = job_proc(job, PMIX_RANK_WILDCARD);

    names_forget_application(&all);
    announce_end(job);
    join_job_done(job);
    job_retire(job);
}

static void on_rank_done(struct rank *rank)
{
    pmix_proc_t proc = job_proc(rank->job, rank->number);
    char *news = text_format("has ended with status %d", rank->exit_code);

    say_of_rank(VERBOSITY_VERBOSE, rank, news);
    free(news);
    output_detach(rank);
    /* Ranks that are being ended need not hear of each other: they would only complain. */
    if (!supervisor_ending())
        PMIx_server_deregister_client(&proc, ignore_result, NULL);
    names_forget_process(&proc);
    announce_exit(rank);
    if (rank->job->alive == 0)
        on_job_done(rank->job);
}

static const struct supervisor_ops supervisor_ops = {
    .now = now,
    .wake_at = wake_at,
    .signal = rank_signal,
    .kill_group = kill_group,
    .report_failure = report_failure,
    .report_timeout = report_job_timeout,
    .announce_failure = announce_failure,
    .rank_done = on_rank_done,
};

static void serve_exit(const struct upcall *call)
{
    supervisor_rank_exited(call->cbdata);
}

void loop_reap(void)
{
    int wait_status;

    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        struct rank *rank = rank_reaped(pid);

        if (!rank)
            continue;
        rank->wait_status = wait_status;
        /* The rank's Finalize or Abort may still be in the queue, and must come first. */
        upcall_post(&(struct upcall){.serve = serve_exit, .cbdata = rank});
    }
}

/* Orphans come to pmixrun, so without a child it has no descendant. */
static bool has_children(void)
{
    siginfo_t info;

    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 || errno != ECHILD;
}

void loop_interrupt(int signal)
{
    if (interrupted) {
        supervisor_end_all(EXIT_SIGNAL_BASE + signal, SIGKILL, grace);
        give_up_at = now();
    } else {
        supervisor_end_all(EXIT_SIGNAL_BASE + signal, signal, grace);
        give_up_at = now() + grace;
    }
    interrupted = true;
}

static void check_time_limit(void)
{
    if (time_limit_at == 0 || supervisor_ending())
        return;
    if (now() < time_limit_at) {
        wake_at(time_limit_at);
        return;
    }
    /* A job that has finished is not failed for a slow reader of its output. */
    if (!has_children())
        return;
    say("the time limit has passed; ending the job");
    report_waiting();
    supervisor_fail(EXIT_TIMEOUT);
    give_up_at = now() + grace;
}

static void on_timer(uv_timer_t *handle)
{
    timer_at = 0;
    loop_reap();
    supervisor_tick();
    check_time_limit();
    /* Otherwise libuv would go on to wait for input before loop_run looks again. */
    uv_stop(handle->loop);
}

void loop_init(const struct options *options)
{
    uv_timer_init(uv_default_loop(), &timer);
    supervisor_init(&jobs, &supervisor_ops);
    grace = options->grace * UINT64_C(1000);
    if (options->timeout) {
        time_limit_at = now() + options->timeout * UINT64_C(1000);
        wake_at(time_limit_at);
    }
}

static bool has_ranks_left(void)
{
    const struct job *job = TAILQ_FIRST(&jobs);

    while (job && job->alive == 0)
        job = TAILQ_NEXT(job, link);
    return job != NULL;
}

static struct shutdown_view look(void)
{
    struct shutdown_view view = {
        .now = uv_now(uv_default_loop()),
        .give_up_at = give_up_at,
        .failed = supervisor_failed(),
        .ranks_left = has_ranks_left(),
        .streams_open = !output_closed(),
        .output_pending = !sinks_idle() || !tools_idle() || !rpc_idle(),
    };

    if (progress.stage == STAGE_LINGERING)
        view.descendants_left = has_children();
    /* Looking for them and killing them is one pass over /proc. */
    if (progress.stage == STAGE_KILLING)
        view.descendants_left = has_children() && leftovers_kill();
    return view;
}

static void advance(void)
{
    struct shutdown_view view = look();

    while (shutdown_advance(&progress, &view)) {
        if (progress.stage == STAGE_FLUSHING) {
            loop_reap();
            output_finish();
            leftovers_report();
        }
        view = look();
    }
    if (progress.stage == STAGE_KILLING)
        wake_at(view.now + KILL_ROUND_MILLISECONDS);
    if (progress.deadline > view.now)
        wake_at(progress.deadline);
    if (give_up_at > view.now)
        wake_at(give_up_at);
}

int loop_run(void)
{
    for (advance(); progress.stage != STAGE_DONE; advance())
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    return supervisor_exit_status();
}

bool loop_takes_jobs(void)
{
    return progress.stage == STAGE_RUNNING && !supervisor_ending();
}

int64_t loop_time_left(const struct job *job)
{
    uint64_t deadline = time_limit_at;
    uint64_t current = now();

    if (job && job->deadline && (deadline == 0 || job->deadline < deadline))
        deadline = job->deadline;
    if (deadline == 0)
        return -1;
    if (deadline <= current)
        return 0;
    return (int64_t)((deadline - current) / 1000);
}
