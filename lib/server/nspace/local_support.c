/* PMIx_server_setup_local_support: what the host has brought from the launcher's server. Directives
 * for the environment are kept for PMIx_server_setup_fork, and the rest joins the job's data. */
#include "server/core/host_call.h"
#include "server/core/job.h"
#include "server/modules.h"
#include "server/nspace/envar.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* One call's directives, which never change once they are in the list. */
struct local_setup {
    struct local_setup *_Atomic next;
    struct local_setup *next_retired;
    pmix_nspace_t nspace;
    struct info_array directives;
};

struct setup_call {
    struct host_call host_call;
    struct local_setup *setup;
    struct info_array attributes;
};

/* setup_fork can take no lock, so it counts itself in, and a setup that has left the list is only
 * freed once there is no reader. */
static struct local_setup *_Atomic setups;
static atomic_uint readers;
static struct local_setup *retired;

static void setup_free(struct local_setup *setup)
{
    if (setup)
        info_array_free(&setup->directives);
    free(setup);
}

static pmix_status_t deliver(struct host_call *host_call)
{
    struct setup_call *call = CONTAINER_OF(host_call, struct setup_call, host_call);
    const struct job *job = jobs_find(call->setup->nspace);
    struct local_setup *_Atomic *end = &setups;

    if (!job || !job->registered)
        return PMIX_ERR_NOT_FOUND;
    if (call->attributes.count) {
        pmix_status_t status = PMIx_server_register_nspace(job->name, -1, call->attributes.items,
                                                           call->attributes.count, NULL, NULL);
        if (status != PMIX_OPERATION_SUCCEEDED)
            return status;
    }
    while (*end)
        end = &(*end)->next;
    *end = call->setup;
    call->setup = NULL;
    return PMIX_SUCCESS;
}

static void call_destruct(struct host_call *host_call)
{
    struct setup_call *call = CONTAINER_OF(host_call, struct setup_call, host_call);

    setup_free(call->setup);
    info_array_free(&call->attributes);
}

pmix_status_t PMIx_server_setup_local_support(const pmix_nspace_t nspace, pmix_info_t info[],
                                              size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    if (!nspace || (ninfo && !info))
        return PMIX_ERR_BAD_PARAM;

    struct setup_call *call = calloc(1, sizeof *call);
    struct local_setup *setup = calloc(1, sizeof *setup);
    if (!call || !setup) {
        free(call);
        free(setup);
        return PMIX_ERR_NOMEM;
    }
    call->host_call = (struct host_call){deliver, call_destruct, cbfunc, .cbdata = cbdata};
    call->setup = setup;
    PMIx_Load_nspace(setup->nspace, nspace);
    envar_directives_sort((struct infos){info, ninfo}, &setup->directives, &call->attributes);

    pmix_status_t status = setup->directives.error;
    if (status == PMIX_SUCCESS)
        status = call->attributes.error;
    if (status == PMIX_SUCCESS)
        return host_call_send(&call->host_call);
    call_destruct(&call->host_call);
    free(call);
    return status;
}

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    pmix_status_t status = PMIX_SUCCESS;

    readers++;
    for (const struct local_setup *setup = setups; setup; setup = setup->next) {
        if (strcmp(setup->nspace, proc->nspace) != 0)
            continue;
        for (size_t i = 0; i < setup->directives.count && status == PMIX_SUCCESS; i++)
            status = envar_directive_apply(&setup->directives.items[i], env);
    }
    readers--;
    return status;
}

static void free_retired(void)
{
    while (retired && readers == 0) {
        struct local_setup *setup = retired;

        retired = setup->next_retired;
        setup_free(setup);
    }
}

static void job_removed(struct job *job)
{
    struct local_setup *_Atomic *at = &setups;

    for (struct local_setup *setup; (setup = *at);) {
        if (strcmp(setup->nspace, job->name) == 0) {
            *at = setup->next;
            setup->next_retired = retired;
            retired = setup;
        } else {
            at = &setup->next;
        }
    }
    free_retired();
}

const struct module application_module = {
    .stop = free_retired, .setup_fork = setup_fork, .job_removed = job_removed};
