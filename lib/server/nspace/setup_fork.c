/* PMIx_server_setup_fork. Slurm calls it in the forked child, where our thread is gone and its
 * locks may be held, so it reads only what is constant after PMIx_server_init. */
#include "server/core/user.h"
#include "server/modules.h"
#include "server/nspace/redirect.h"
#include "wire/environment.h"

#include <stdio.h>

static atomic_bool started;

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    char rank[sizeof "4294967295"];
    char secret[TOKEN_SIZE];
    const struct server_contact contact = {proc->nspace, server.socket_path, server.abstract_name,
                                           secret};

    snprintf(rank, sizeof rank, "%u", proc->rank);
    job_secret(proc->nspace, secret);

    pmix_status_t status = PMIx_Setenv("PMIX_NAMESPACE", proc->nspace, true, env);
    if (status == PMIX_SUCCESS)
        status = PMIx_Setenv("PMIX_RANK", rank, true, env);
    if (status == PMIX_SUCCESS)
        status = contact_export(&contact, env);
    if (status == PMIX_SUCCESS)
        status = redirect_setup_fork(env);
    return status;
}

pmix_status_t PMIx_server_setup_fork(const pmix_proc_t *proc, char ***env)
{
    if (!started)
        return PMIX_ERR_INIT;
    if (!proc || !env || !proc->nspace[0] || proc->rank >= PMIX_RANK_VALID)
        return PMIX_ERR_BAD_PARAM;
    return modules_setup_fork(proc, env);
}

static pmix_status_t start(struct infos directives)
{
    redirect_start(directives);
    started = true;
    return PMIX_SUCCESS;
}

static void stop(void)
{
    started = false;
    redirect_stop();
}

const struct module fork_module = {.start = start, .stop = stop, .setup_fork = setup_fork};
