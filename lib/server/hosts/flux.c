/* Flux never frees the blob that its fence_nb is given, so its shell would grow with each fence.
 * Without PMIX_COLLECT_DATA it drops the blob, and with it a node's failure and its time limits. */
#include "server/hosts/flux.h"

#include "server/core/server.h"
#include "types/info_array.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Its names for jobs and servers have no fixed form, but the shell exports this to its plugins. */
bool flux_is_host(void)
{
    return dlsym(RTLD_DEFAULT, "flux_plugin_get_shell") != NULL;
}

/* It has made its own copies by the time that it returns. */
static pmix_status_t fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t cbfunc,
                              void *cbdata)
{
    struct info_array directives = {0};

    info_array_copy(&directives, (struct infos){info, ninfo});
    if (!infos_find(info_array_view(&directives), PMIX_COLLECT_DATA))
        info_array_add(&directives, PMIX_COLLECT_DATA, &(bool){true}, PMIX_BOOL);

    pmix_status_t status = directives.error;
    if (status == PMIX_SUCCESS)
        status = host_upcalls.fence_nb(procs, nprocs, directives.items, directives.count, data,
                                       size, cbfunc, cbdata);
    info_array_free(&directives);
    free(data);
    return status;
}

/* Flux names the job's own folder, and counts on the server to tell its tasks. Other hosts' ranks
 * are not told, since the variable would confine their tools and move their own servers. */
static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    (void)proc;
    return PMIx_Setenv("PMIX_SERVER_TMPDIR", server.tmpdir, true, env);
}

const struct quirks flux_quirks = {.fence_nb = fence_nb, .setup_fork = setup_fork};
