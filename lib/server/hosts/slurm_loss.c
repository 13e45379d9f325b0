/* Slurm answers a lost rank by killing the step, which costs a job its exit status if it was about
 * to end anyway. So it is told after a grace period.
 *
 * If that was the node's last task, slurmstepd finalizes the server within the grace period, while
 * ranks on other nodes may wait for good. The server then sits out the rest of it and uses the
 * abort upcall, since Slurm has deregistered its event handler. srun has the tasks' exit statuses
 * by then, and a step that has ended meanwhile is not affected. */
#include "server/hosts/slurm_loss.h"

#include "server/event/event.h"

#include <errno.h>

enum {
    GRACE_MS = 1000
};

static struct {
    struct buf procs; /* of pmix_proc_t: those that Slurm has yet to hear of */
    struct timer grace;
    uint64_t grace_end_ms;
    bool others_may_wait; /* the step has other nodes */
    bool step_killed;
} losses;

static void end_grace(struct timer *timer)
{
    const pmix_proc_t *procs = (const void *)losses.procs.bytes;

    (void)timer;
    for (size_t i = 0; i < losses.procs.size / sizeof *procs; i++)
        server_report_lost_rank(&procs[i]);
    buf_free(&losses.procs);
    losses.step_killed = true;
}

bool slurm_loss_take(const pmix_proc_t *proc)
{
    const struct job *step = jobs_find(proc->nspace);

    if (losses.procs.size == 0) {
        if (timer_start(&losses.grace, GRACE_MS, end_grace) != PMIX_SUCCESS)
            return false;
        losses.grace_end_ms = now_ms() + GRACE_MS;
    }
    losses.others_may_wait = step && job_rank_count(step) > step->local_count;
    return buf_append(&losses.procs, proc, sizeof *proc);
}

static void sleep_until(uint64_t ms)
{
    struct timespec end = {.tv_sec = (time_t)(ms / 1000), .tv_nsec = (long)(ms % 1000) * 1000000};

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}

void slurm_loss_stop(void)
{
    const pmix_proc_t *first = (const void *)losses.procs.bytes;

    timer_stop(&losses.grace);
    if (losses.procs.size && losses.others_may_wait && !losses.step_killed && server.host.abort) {
        sleep_until(losses.grace_end_ms);
        /* With a status of 0, srun exits as it does for any step that is killed. */
        server.host.abort(first, NULL, 0, "a rank ended without PMIx_Finalize", NULL, 0,
                          upcall_ignore, NULL);
    }
    buf_free(&losses.procs);
    losses.step_killed = false;
}
