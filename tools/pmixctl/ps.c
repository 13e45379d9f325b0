/* ps: each rank with its process. */
#include "commands.h"
#include "common/ranks.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

static void add_rank(struct table *table, const struct job *job, const struct local_rank *rank)
{
    long long pid = local_rank_live_pid(rank);
    char *state = process_status(pid, "State");
    char *cpus = process_status(pid, "Cpus_allowed_list");
    char *command = process_status(pid, "Name");
    bool stopped = state && (*state == 'T' || *state == 't');

    cell_text(table, job->name);
    cell_number(table, rank->number);
    cell_number(table, rank->pid);
    cell_text(table, stopped ? "stopped" : rank->state);
    cell_text(table, cpus);
    cell_text(table, command);
    free(state);
    free(cpus);
    free(command);
}

static void add_job(struct table *table, const struct job *job)
{
    struct local_ranks ranks;
    pmix_status_t status = local_ranks_find(job->name, job->pid, &ranks);

    if (status != PMIX_SUCCESS)
        complain("cannot list the ranks of %s: %s", job->name, PMIx_Error_string(status));
    for (size_t i = 0; i < ranks.count; i++) {
        if (options.rank == PMIX_RANK_WILDCARD || options.rank == ranks.items[i].number)
            add_rank(table, job, &ranks.items[i]);
    }
    free(ranks.items);
}

void run_ps(void)
{
    static const char *const columns[] = {"job", "rank", "pid", "state", "cpus", "command", NULL};
    struct table table = {columns, .json = options.json};

    choose_jobs();
    for (const struct job *job = jobs; job < jobs + job_count; job++) {
        if (!job_attach(job, true))
            continue;
        add_job(&table, job);
        job_detach(job);
    }
    if (table.count == 0 && options.rank != PMIX_RANK_WILDCARD)
        complain("rank %u is not on this machine", options.rank);
    show_table(&table);
}
