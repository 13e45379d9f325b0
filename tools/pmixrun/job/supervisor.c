/* A rank has a process and a connection, whose ends are reported in either order.
 *
 *   Process   Event                              Next
 *   NEW       job.c has started it               RUNNING
 *   RUNNING   job.c has reaped it                REAPED
 *   REAPED    its exit is reported, and the      DONE, with a verdict from verdict.c
 *             verdict has nothing to wait for
 *
 *   Connection   Event                           Next
 *   any          Init                            OPEN
 *   OPEN         Finalize                        FINALIZED
 *   OPEN         the socket closes               LOST: a failure, if the process outlives
 * LOST_AFTER
 *
 * A verdict waits, for VERDICT_AFTER at most, in two cases:
 * - The rank has exited with its connection OPEN. libpmi2 exits without waiting for its abort to be
 *   read, so the library has yet to report either that abort or the loss.
 * - The rank has failed after another was LOST. A dying rank's sockets close before its parent
 *   hears of it, so a peer that fails because of it can be the first to be reaped.
 *
 * A failure ends every job, unless the job keeps going or fails alone. A rank is `settled` once it
 * has been blamed or is being ended, and gets no verdict after that. */
#include "job/supervisor.h"

#include "job/job.h"
#include "job/verdict.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static struct jobs *supervised;
static const struct supervisor_ops *ops;
/* Ranks that wait for their verdict, in the order of their exits. */
static TAILQ_HEAD(, rank) exited = TAILQ_HEAD_INITIALIZER(exited);
/* The first rank that is LOST, and neither settled nor done. */
static const struct rank *first_lost;
static bool ending;
static bool failed;
static int exit_status;

void supervisor_init(struct jobs *table, const struct supervisor_ops *operations)
{
    supervised = table;
    ops = operations;
}

static uint64_t deadline_in(uint64_t milliseconds)
{
    uint64_t when = ops->now() + milliseconds;

    ops->wake_at(when);
    return when;
}

/* Clears a deadline that has come, and asks to be woken for one that has not. */
static bool expire(uint64_t *deadline, uint64_t now)
{
    if (*deadline == 0)
        return false;
    if (*deadline > now) {
        ops->wake_at(*deadline);
        return false;
    }
    *deadline = 0;
    return true;
}

static void note_failure(int status)
{
    if (!failed)
        exit_status = status;
    failed = true;
}

static void forget_loss(struct rank *rank)
{
    rank->lost_at = 0;
    if (first_lost == rank)
        first_lost = NULL;
}

static void settle(struct rank *rank)
{
    rank->settled = true;
    forget_loss(rank);
}

static void end_rank(struct rank *rank, int signal, uint64_t grace)
{
    if (rank->process != PROCESS_RUNNING)
        return;
    if (rank->kill_at && signal != SIGKILL)
        return;
    ops->signal(rank, signal);
    ops->signal(rank, SIGCONT);
    rank->kill_at = deadline_in(grace);
}

static void end_job(struct job *job, int signal, uint64_t grace)
{
    if (job->alive && job->status == PMIX_SUCCESS)
        job->status = PMIX_ERR_JOB_KILLED_BY_CMD;
    for (uint32_t i = 0; i < job->size; i++) {
        settle(&job->ranks[i]);
        end_rank(&job->ranks[i], signal, grace);
    }
}

static void end_all(int signal, uint64_t grace)
{
    ending = true;
    for (struct job *job = TAILQ_FIRST(supervised); job; job = TAILQ_NEXT(job, link))
        end_job(job, signal, grace);
}

/* A spawned job does, if its parent will hear of its end or has asked for it. */
static bool fails_alone(const struct rank *rank)
{
    const struct job *job = rank->job;

    if (!job->spec.parent.nspace[0])
        return false;
    return job->spec.notify_end || job->spawned_by_tool || rank->commanded;
}

static void blame(struct rank *rank, pmix_status_t job_status, const char *cause, int status)
{
    ops->report_failure(rank, cause);
    settle(rank);
    if (!rank->job->culprit) {
        rank->job->culprit = rank;
        rank->job->status = job_status;
    }
    if (!fails_alone(rank))
        note_failure(status);
}

static void spread_failure(struct rank *rank)
{
    if (rank->job->spec.keep_going) {
        ops->announce_failure(rank);
    } else if (fails_alone(rank)) {
        ops->announce_failure(rank);
        end_job(rank->job, SIGTERM, KILL_AFTER);
    } else {
        end_all(SIGTERM, KILL_AFTER);
    }
}

static void apply_verdict(struct rank *rank, struct verdict verdict)
{
    int status = rank->exit_code;

    rank->state = verdict.state;
    if (verdict.job_status == PMIX_SUCCESS)
        return;
    /* All ranks may return the same error after Finalize, and one line says it. */
    if (!verdict.ends_others && rank->job->culprit)
        return;
    /* A status of 0 stays the rank's own, but is no success of pmixrun's. */
    if (status == 0)
        status = EXIT_FAILURE;
    blame(rank, verdict.job_status, verdict.cause, status);
    if (verdict.ends_others)
        spread_failure(rank);
}

static void finish_rank(struct rank *rank)
{
    rank->exit_code = verdict_exit_code(rank);
    if (!rank->settled)
        apply_verdict(rank, verdict_on_exit(rank));
    else if (rank->state < PMIX_PROC_STATE_ERROR && rank->wait_status == 0)
        rank->state = PMIX_PROC_STATE_TERMINATED;
    else if (rank->state < PMIX_PROC_STATE_ERROR)
        rank->state = PMIX_PROC_STATE_KILLED_BY_CMD;

    /* When all jobs end, the shutdown kills these and says so. */
    if (rank->kill_at && !ending)
        ops->kill_group(rank);
    rank->kill_at = 0;
    rank->verdict_at = 0;
    forget_loss(rank);

    assert(rank->job->alive > 0);
    rank->process = PROCESS_DONE;
    rank->job->alive--;
    if (rank->job->alive == 0)
        rank->job->deadline = 0;
    ops->rank_done(rank);
}

static bool verdict_must_wait(const struct rank *rank)
{
    if (rank->settled || rank->verdict_at == 0)
        return false;
    if (WIFEXITED(rank->wait_status) && rank->connection == CONNECTION_OPEN)
        return true;
    return rank->wait_status != 0 && first_lost && first_lost != rank;
}

/* Every event ends with this. One verdict may free those before it, so each starts a new pass. */
static void give_verdicts(void)
{
    struct rank *rank = TAILQ_FIRST(&exited);

    while (rank) {
        if (verdict_must_wait(rank)) {
            rank = TAILQ_NEXT(rank, exited_link);
            continue;
        }
        TAILQ_REMOVE(&exited, rank, exited_link);
        finish_rank(rank);
        rank = TAILQ_FIRST(&exited);
    }
}

void supervisor_job_started(struct job *job)
{
    if (job->spec.timeout)
        job->deadline = deadline_in(job->spec.timeout * UINT64_C(1000));
}

/* Those that have left without Init were no failures until now. */
static void judge_again(struct job *job)
{
    for (struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (rank->process == PROCESS_DONE && !rank->settled)
            apply_verdict(rank, verdict_on_exit(rank));
    }
}

void supervisor_rank_connected(struct rank *rank)
{
    rank->connection = CONNECTION_OPEN;
    forget_loss(rank);
    if (rank->state == PMIX_PROC_STATE_RUNNING)
        rank->state = PMIX_PROC_STATE_CONNECTED;
    if (!rank->job->initialized) {
        rank->job->initialized = true;
        judge_again(rank->job);
    }
    give_verdicts();
}

void supervisor_rank_finalized(struct rank *rank)
{
    rank->connection = CONNECTION_FINALIZED;
    give_verdicts();
}

void supervisor_rank_lost(struct rank *rank)
{
    if (rank->connection != CONNECTION_OPEN)
        return;
    rank->connection = CONNECTION_LOST;
    if (rank->settled || rank->process == PROCESS_DONE)
        return;
    rank->lost_at = deadline_in(LOST_AFTER);
    if (!first_lost)
        first_lost = rank;
    give_verdicts();
}

void supervisor_rank_aborted(struct rank *rank, int exit_code, const char *cause)
{
    if (rank->settled || rank->process == PROCESS_DONE)
        return;
    rank->state = PMIX_PROC_STATE_CALLED_ABORT;
    rank->exit_code = exit_code;
    blame(rank, PMIX_ERR_JOB_ABORTED, cause, exit_code);
    if (fails_alone(rank) || rank->job->spec.keep_going) {
        ops->announce_failure(rank);
        end_job(rank->job, SIGTERM, KILL_AFTER);
    } else {
        end_all(SIGTERM, KILL_AFTER);
    }
    give_verdicts();
}

void supervisor_rank_exited(struct rank *rank)
{
    assert(rank->process == PROCESS_REAPED);
    rank->verdict_at = ops->now() + VERDICT_AFTER;
    if (verdict_must_wait(rank))
        ops->wake_at(rank->verdict_at);
    TAILQ_INSERT_TAIL(&exited, rank, exited_link);
    give_verdicts();
}

/* The process lives on, so it is a wrapper around the program that died. */
static void fail_lost_rank(struct rank *rank)
{
    rank->exit_code = EXIT_FAILURE;
    apply_verdict(rank, verdict_on_loss());
    end_rank(rank, SIGTERM, KILL_AFTER);
}

static void check_deadlines(struct job *job, uint64_t now)
{
    if (expire(&job->deadline, now)) {
        ops->report_timeout(job);
        job->status = PMIX_ERR_TIMEOUT;
        end_job(job, SIGTERM, KILL_AFTER);
    }
    for (struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (expire(&rank->kill_at, now))
            ops->signal(rank, SIGKILL);
        if (expire(&rank->lost_at, now) && rank->process == PROCESS_RUNNING)
            fail_lost_rank(rank);
        expire(&rank->verdict_at, now);
    }
}

void supervisor_tick(void)
{
    uint64_t now = ops->now();

    for (struct job *job = TAILQ_FIRST(supervised); job; job = TAILQ_NEXT(job, link))
        check_deadlines(job, now);
    give_verdicts();
}

void supervisor_end_rank(struct rank *rank, int signal)
{
    end_rank(rank, signal, KILL_AFTER);
}

void supervisor_end_all(int status, int signal, uint64_t grace)
{
    note_failure(status);
    end_all(signal, grace);
    give_verdicts();
}

void supervisor_fail(int status)
{
    supervisor_end_all(status, SIGTERM, KILL_AFTER);
}

bool supervisor_ending(void)
{
    return ending;
}

bool supervisor_failed(void)
{
    return failed;
}

int supervisor_exit_status(void)
{
    return exit_status;
}
