#include "server/core/quirks.h"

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

void quirks_choose(const struct quirks *host)
{
    host_upcalls = server.host;
    if (host->fence_nb && server.host.fence_nb)
        server.host.fence_nb = host->fence_nb;
    if (host->direct_modex && server.host.direct_modex)
        server.host.direct_modex = host->direct_modex;
    chosen = host;
}

bool quirks_are_chosen(void)
{
    return chosen != &no_quirks;
}

void quirks_forget(void)
{
    chosen = &no_quirks;
}
