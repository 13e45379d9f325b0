/* list: each server, with its jobs. */
#include "commands.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

void run_list(void)
{
    static const char *const columns[] = {"pid",   "server", "job",  "uid",
                                          "ranks", "here",   "left", NULL};
    struct table table = {columns, .json = options.json};

    for (size_t i = 0; i < job_count; i++) {
        const struct job *job = &jobs[i];

        cell_number(&table, job->pid);
        cell_text(&table, job->server.nspace);
        cell_text(&table, job->name);
        cell_number(&table, job->uid);
        if (job->size > 0)
            cell_number(&table, job->size);
        else
            cell_text(&table, NULL);
        cell_number(&table, job->local);
        cell_number(&table, job->left);
    }
    show_table(&table);
    if (job_count == 0 && !options.json)
        fputs("pmixctl: found no server of yours on this machine\n", stderr);
}
