#include "server/pmi/variables.h"

#include "types/types.h"

#include <pmix.h>
#include <stdio.h>

static pmix_status_t set_number(const char *name, unsigned number, char ***env)
{
    char digits[sizeof "4294967295"];

    snprintf(digits, sizeof digits, "%u", number);
    return PMIx_Setenv(name, digits, true, env);
}

/* All but the way to the server. */
static pmix_status_t describe_rank(const pmix_proc_t *proc, struct job_summary job, char ***env)
{
    /* MPICH 5 aborts if it sees both PMI's and PMIx's variables and is not told which to use. */
    pmix_status_t status = PMIx_Setenv("MPIR_CVAR_PMI_VERSION", "1", false, env);

    if (status == PMIX_SUCCESS || status == PMIX_ERR_EXISTS)
        status = PMIx_Setenv("PMI_JOBID", proc->nspace, true, env);
    if (status != PMIX_SUCCESS)
        return status;

    env_unset(*env, "PMI_SPAWNED");
    if (job.spawned)
        status = PMIx_Setenv("PMI_SPAWNED", "1", true, env);
    if (status == PMIX_SUCCESS)
        status = set_number("PMI_RANK", proc->rank, env);
    if (status == PMIX_SUCCESS)
        status = set_number("PMI_SIZE", job.size, env);
    return status;
}

pmix_status_t pmi_offer_descriptor(const pmix_proc_t *proc, struct job_summary job, int fd,
                                   char ***env)
{
    pmix_status_t status = describe_rank(proc, job, env);

    if (status != PMIX_SUCCESS)
        return status;
    return set_number("PMI_FD", (unsigned)fd, env);
}

pmix_status_t pmi_offer_port(const pmix_proc_t *proc, struct job_summary job, uint16_t port,
                             char ***env)
{
    char address[sizeof "127.0.0.1:65535"];
    pmix_status_t status = describe_rank(proc, job, env);

    /* Without an id MPICH 5 does not ask for its rank, and takes itself for a job of one. */
    if (status == PMIX_SUCCESS)
        status = set_number("PMI_ID", proc->rank, env);
    if (status != PMIX_SUCCESS)
        return status;
    env_unset(*env, "PMI_FD"); /* an outer launcher's, which clients would prefer */
    snprintf(address, sizeof address, "127.0.0.1:%hu", port);
    return PMIx_Setenv("PMI_PORT", address, true, env);
}
