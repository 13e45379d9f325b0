/* Flux never frees the blob that its fence_nb is given, so its shell would grow with each fence. */
#include "server/hosts/flux.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Its names for jobs and servers have no fixed form, but the shell exports this to its plugins. */
bool flux_is_host(void)
{
    return dlsym(RTLD_DEFAULT, "flux_plugin_get_shell") != NULL;
}

/* It has made its own copy by the time that it returns. */
static pmix_status_t fence_nb(const pmix_proc_t procs[], size_t nprocs, const pmix_info_t info[],
                              size_t ninfo, char *data, size_t size, pmix_modex_cbfunc_t cbfunc,
                              void *cbdata)
{
    pmix_status_t status =
        host_upcalls.fence_nb(procs, nprocs, info, ninfo, data, size, cbfunc, cbdata);

    free(data);
    return status;
}

const struct quirks flux_quirks = {.fence_nb = fence_nb};
