#include "server/slurm.h"

#include "server/handlers.h"
#include "server/jobs.h"
#include "wire/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct job *step; /* a slurmstepd serves one */
static bool needs_ring;

bool slurm_owns(const char *nspace)
{
    static const char prefix[] = "slurm.pmix.";

    return strncmp(nspace, prefix, strlen(prefix)) == 0;
}

const char *slurm_refuses_fence(const struct procset *set)
{
    for (size_t i = 0; step && i < set->count; i++) {
        const pmix_proc_t *proc = &set->procs[i];

        if (strcmp(proc->nspace, step->name) != 0)
            return "Slurm cannot fence with another job step";
        if (proc->rank != PMIX_RANK_WILDCARD && job_place(step, proc->rank) == PLACE_ELSEWHERE)
            return "Slurm cannot fence a subset of ranks across nodes: fence the whole job";
    }
    return NULL;
}

bool slurm_fence_ended_short(const struct procset *set, size_t other_nodes)
{
    bool ended_short =
        step && procset_has_nspace(set, step->name) && other_nodes + 1 < job_node_count(step->data);

    needs_ring |= ended_short;
    return ended_short;
}

bool slurm_needs_ring(void)
{
    return needs_ring;
}

bool slurm_forbids_modex(const pmix_proc_t *proc)
{
    return step && (strcmp(proc->nspace, step->name) != 0 || proc->rank >= job_rank_count(step));
}

/* In an OCI container the task sees the server's temporary folder at another path, which slurmstepd
 * puts in its own environment after PMIx_server_init. */
static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    const char *inside = getenv("PMIX_SERVER_TMPDIR");
    char *path;

    if (!inside || !*inside || !slurm_owns(proc->nspace))
        return PMIX_SUCCESS;
    if (asprintf(&path, "%s%s", inside, server.socket_path + strlen(server.tmpdir)) < 0)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = PMIx_Setenv(ENV_SERVER, path, true, env);
    free(path);
    return status;
}

static void on_job_changed(struct job *job)
{
    if (job->registered && slurm_owns(job->name))
        step = job;
}

static void on_job_removed(struct job *job)
{
    if (job == step) {
        step = NULL;
        needs_ring = false;
    }
}

const struct chapter slurm_chapter = {
    .setup_fork = setup_fork,
    .job_changed = on_job_changed,
    .job_removed = on_job_removed,
};
