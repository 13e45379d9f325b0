/* Counting a collective's members. The host may register a job or its clients after the first call
 * has come, so a count can be provisional. */
#include "server/collective/count.h"

#include "server/collective/participant.h"

/* One that has gone still counts as present while it has a call queued. */
static bool is_absent(const struct collective *collective, const struct local_client *client)
{
    if (!client || !local_client_gone(client))
        return false;
    return !participant_has_arrived(participant_find(collective, client));
}

static void count_job(struct collective *collective, const struct job *job)
{
    uint32_t size = job_rank_count(job);

    collective->expected += job->local_count;
    if (size > job->local_count)
        collective->crosses_nodes = true;
    if (size == 0 && collective->kind->host_can())
        collective->crosses_nodes = true; /* only the host knows */

    struct list_walk walk = LIST_WALK(&job->gone, struct local_client, gone_node);
    for (const struct local_client *client; (client = list_walk_next(&walk));) {
        if (is_absent(collective, client))
            collective->absent++;
    }
}

static void count_rank(struct collective *collective, const struct job *job, pmix_rank_t rank)
{
    enum place place = job_place(job, rank);

    if (place == PLACE_UNKNOWN)
        collective->counted = false;
    else if (place == PLACE_ELSEWHERE)
        collective->crosses_nodes = true;
    else
        collective->expected++;
    if (place == PLACE_NOWHERE || is_absent(collective, job_client(job, rank)))
        collective->absent++;
}

void collective_count_members(struct collective *collective)
{
    collective->expected = 0;
    collective->absent = 0;
    collective->counted = true;
    collective->crosses_nodes = false;
    collective->stale = false;
    for (size_t i = 0; i < collective->set.count; i++) {
        const pmix_proc_t *proc = &collective->set.procs[i];
        const struct job *job = jobs_find(proc->nspace);

        if (job && job->registered && proc->rank == PMIX_RANK_WILDCARD) {
            count_job(collective, job);
        } else if (job && job->registered) {
            count_rank(collective, job, proc->rank);
        } else if (jobs_departed(proc->nspace)) {
            collective->expected++;
            collective->absent++;
        } else if ((job && job->clients.count) || !collective->kind->host_can()) {
            collective->counted = false; /* it can only be a job that is yet to be registered */
        } else {
            collective->crosses_nodes = true;
        }
    }
}
