/* Recognizing the host: Open MPI's mpirun by the name that it gives the server, Slurm, which
 * gives none, by the name of its job, and Flux by a function that its shell exports. */
#include "server/core/quirks.h"

#include "server/core/job.h"
#include "server/handlers.h"
#include "server/hosts/flux.h"
#include "server/hosts/orte.h"
#include "server/hosts/slurm.h"

static const struct quirks no_quirks;
static const struct quirks *_Atomic chosen = &no_quirks;

pmix_server_module_t host_upcalls;

const struct quirks *quirks(void)
{
    return chosen;
}

const char *quirks_refuse_fence(const struct procset *set)
{
    if (!quirks()->refuse_fence)
        return NULL;
    return quirks()->refuse_fence(set);
}

bool quirks_forbid_modex(const pmix_proc_t *proc)
{
    return quirks()->forbids_modex && quirks()->forbids_modex(proc);
}

static void choose(const struct quirks *host)
{
    host_upcalls = server.host;
    if (host->fence_nb && server.host.fence_nb)
        server.host.fence_nb = host->fence_nb;
    if (host->direct_modex && server.host.direct_modex)
        server.host.direct_modex = host->direct_modex;
    chosen = host;
}

static pmix_status_t start(struct infos directives)
{
    (void)directives;
    if (orte_names_server(server.proc.nspace))
        choose(&orte_quirks);
    else if (flux_is_host())
        choose(&flux_quirks);
    return PMIX_SUCCESS;
}

static void stop(void)
{
    if (quirks()->stop)
        quirks()->stop();
    chosen = &no_quirks;
}

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    if (!quirks()->setup_fork)
        return PMIX_SUCCESS;
    return quirks()->setup_fork(proc, env);
}

static void on_job_changed(struct job *job)
{
    if (quirks() == &no_quirks && slurm_names_job(job->name))
        choose(&slurm_quirks);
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
