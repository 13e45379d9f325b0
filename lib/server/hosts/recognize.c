/* Recognizing the host: Open MPI's mpirun by the name that it gives the server, Slurm, which
 * gives none, by the name of its job, and Flux by a function that its shell exports. */
#include "server/core/quirks.h"

#include "server/core/job.h"
#include "server/hosts/flux.h"
#include "server/hosts/orte.h"
#include "server/hosts/slurm.h"
#include "server/modules.h"

static pmix_status_t start(struct infos directives)
{
    (void)directives;
    if (orte_names_server(server.proc.nspace))
        quirks_choose(&orte_quirks);
    else if (flux_is_host())
        quirks_choose(&flux_quirks);
    return PMIX_SUCCESS;
}

static void stop(void)
{
    if (quirks()->stop)
        quirks()->stop();
    quirks_forget();
}

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    /* Open MPI 4 takes a rank of a launcher that it does not know for a job of its own, whatever
     * PMIX_* says. It knows those that we recognize, and must stay free to detect them. */
    if (!quirks_are_chosen() && !env_find(*env, "OMPI_MCA_schizo"))
        return PMIx_Setenv("OMPI_MCA_schizo", "ompi", true, env);
    if (!quirks()->setup_fork)
        return PMIX_SUCCESS;
    return quirks()->setup_fork(proc, env);
}

static void on_job_changed(struct job *job)
{
    if (!quirks_are_chosen() && slurm_names_job(job->name))
        quirks_choose(&slurm_quirks);
    if (quirks()->job_changed)
        quirks()->job_changed(job);
}

static void on_job_removed(struct job *job)
{
    if (quirks()->job_removed)
        quirks()->job_removed(job);
}

const struct module quirks_module = {
    .start = start,
    .stop = stop,
    .setup_fork = setup_fork,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
};
