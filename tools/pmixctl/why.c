/* why: what the ranks wait for, on this machine or on all nodes. */
#include "common/why.h"
#include "commands.h"
#include "jobs.h"
#include "nodes.h"
#include "options.h"
#include "pmixctl.h"
#include "why_nodes.h"

static pmix_status_t report_answer(const char *key, const char *nspace)
{
    pmix_value_t answer;
    pmix_status_t status = ask_about(key, nspace, &answer);

    if (status == PMIX_SUCCESS && answer.type == PMIX_DATA_ARRAY)
        report_add(key, answer.data.darray, PMIX_DATA_ARRAY);
    PMIx_Value_destruct(&answer);
    return status;
}

static pmix_status_t ask_server(struct why *report, const char *nspace)
{
    if (!options.reports)
        return why_add(report, nspace);

    pmix_status_t status = report_answer(UVPMIX_QUERY_JOBS, nspace);
    if (status != PMIX_SUCCESS)
        return status;
    return report_answer(UVPMIX_QUERY_WAITING, nspace);
}

static void add_this_node(struct why *report)
{
    for (const struct job *job = jobs; job < jobs + job_count; job++) {
        /* Asked once, a server tells once of a collective that spans its jobs. */
        bool was_asked = !options.job && job > jobs && strcmp(job[-1].uri, job->uri) == 0;

        if (was_asked || !job_attach(job, true))
            continue;

        pmix_status_t status = ask_server(report, options.job ? job->name : NULL);
        if (status != PMIX_SUCCESS)
            complain("cannot ask the server of pid %d: %s", job->pid, PMIx_Error_string(status));
        job_detach(job);
    }
}

void run_why(void)
{
    struct why report;

    if (!options.all_nodes)
        choose_jobs();
    why_begin(&report, options.json);
    if (options.all_nodes)
        why_add_all_nodes(&report);
    else
        add_this_node(&report);
    why_end(&report, stdout);
    if (options.reports)
        report_send();
}
