/* A rank fails if it dies of a signal, or exits without Finalize, or with a status other than 0.
 * Only in a job where nobody calls Init may it leave out Finalize. */
#include "job/verdict.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

int verdict_exit_code(const struct rank *rank)
{
    if (rank->state == PMIX_PROC_STATE_CALLED_ABORT)
        return rank->exit_code;
    if (rank->ordered_code)
        return rank->ordered_code;
    if (WIFSIGNALED(rank->wait_status))
        return EXIT_SIGNAL_BASE + WTERMSIG(rank->wait_status);
    return WEXITSTATUS(rank->wait_status);
}

static struct verdict killed(const struct rank *rank)
{
    struct verdict verdict = {
        .state = PMIX_PROC_STATE_ABORTED_BY_SIG,
        .job_status = PMIX_ERR_JOB_ABORTED_BY_SIG,
        .ends_others = true,
    };
    int signal = WTERMSIG(rank->wait_status);
    const char *why = "";

    if (rank->commanded) {
        verdict.state = PMIX_PROC_STATE_KILLED_BY_CMD;
        verdict.job_status = PMIX_ERR_JOB_KILLED_BY_CMD;
        why = " on request";
    }
    snprintf(verdict.cause, sizeof(verdict.cause), "was killed by signal %d (%s)%s", signal,
             strsignal(signal), why);
    return verdict;
}

static struct verdict skipped(const struct rank *rank, const char *call)
{
    struct verdict verdict = {
        .state = PMIX_PROC_STATE_TERM_WO_SYNC,
        .job_status = PMIX_ERR_JOB_TERM_WO_SYNC,
        .ends_others = true,
    };

    snprintf(verdict.cause, sizeof(verdict.cause), "exited with status %d without calling %s",
             rank->exit_code, call);
    return verdict;
}

static struct verdict exited_with_error(const struct rank *rank)
{
    struct verdict verdict = {
        .state = PMIX_PROC_STATE_TERM_NON_ZERO,
        .job_status = PMIX_ERR_JOB_NON_ZERO_TERM,
        /* After Finalize nobody waits for it, and the others may have results to write. */
        .ends_others = rank->connection != CONNECTION_FINALIZED,
    };

    snprintf(verdict.cause, sizeof(verdict.cause), "exited with status %d", rank->exit_code);
    return verdict;
}

struct verdict verdict_on_exit(const struct rank *rank)
{
    if (WIFSIGNALED(rank->wait_status))
        return killed(rank);
    if (rank->connection == CONNECTION_OPEN || rank->connection == CONNECTION_LOST)
        return skipped(rank, "Finalize");
    if (rank->exit_code != 0)
        return exited_with_error(rank);
    /* Open MPI goes on after a fence that failed, and may then wait for such a rank for ever. */
    if (rank->connection == CONNECTION_NONE && rank->job->initialized && !rank->commanded)
        return skipped(rank, "Init, which other ranks call");
    return (struct verdict){.state = PMIX_PROC_STATE_TERMINATED};
}

struct verdict verdict_on_loss(void)
{
    return (struct verdict){
        .state = PMIX_PROC_STATE_COMM_FAILED,
        .job_status = PMIX_ERR_JOB_TERM_WO_SYNC,
        .ends_others = true,
        .cause = "closed its connection without calling Finalize",
    };
}
