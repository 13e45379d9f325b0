/* The client part of a process (runtime/life.h): finding and leaving its server, and Abort. */
#include "client/api/event.h"
#include "client/core/call.h"
#include "client/core/debugger.h"
#include "client/core/session.h"
#include "progress/external.h"
#include "progress/progress.h"
#include "runtime/life.h"
#include "types/support.h"

#include <sched.h>
#include <uvpmix.h>

enum {
    ABORT_DEADLINE_MS = 5000
};

static pmix_status_t declare(struct init_call *call)
{
    declare_model(call->directives);
    return PMIX_SUCCESS;
}

static pmix_status_t start(struct init_call *call)
{
    pmix_status_t status = client_join();

    /* That status tells Open MPI 5 that it is a singleton, and it would go on and hang. */
    if (status == PMIX_ERR_UNREACH)
        return PMIX_ERR_INIT;
    if (status != PMIX_SUCCESS)
        return status;
    call->became_singleton = self_link_lacks(LINK_REMOTE);
    status = hold_for_debugger();
    if (status != PMIX_SUCCESS)
        return status;
    return declare(call);
}

/* A server that is lost is no reason to fail: all is released either way. */
static pmix_status_t stop(struct infos directives)
{
    pmix_status_t status = PMIX_SUCCESS;

    if (infos_flag(directives, PMIX_EMBED_BARRIER))
        status = PMIx_Fence(NULL, 0, NULL, 0);

    struct link *link = self_rank_link();
    if (link)
        client_disconnect(link);
    link_unref(link);
    return status;
}

const struct part part_client = {
    .id = PART_CLIENT,
    .init_function = "PMIx_Init",
    .start = start,
    .init_again = declare,
    .stop = stop,
};

pmix_status_t PMIx_Init(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo)
{
    struct init_call call = {.directives = {info, ninfo}, .name = proc};
    pmix_status_t status = support_check("PMIx_Init", call.directives);

    if (status != PMIX_SUCCESS)
        return status;
    status = life_init(&part_client, &call);
    /* Open MPI 5 expects this of a singleton, and a library that works all the same. */
    if (status == PMIX_SUCCESS && call.became_singleton)
        return PMIX_ERR_UNREACH;
    return status;
}

int PMIx_Initialized(void)
{
    return self_ready();
}

pmix_status_t PMIx_Finalize(const pmix_info_t info[], size_t ninfo)
{
    struct infos directives = {info, ninfo};
    pmix_status_t status = support_check("PMIx_Finalize", directives);

    if (status != PMIX_SUCCESS)
        return status;
    return life_finalize(&part_client, directives);
}

/* Where our own thread makes all progress, a caller that polls only needs to let it run. */
void PMIx_Progress(void)
{
    if (self_ready() && progress_is_external())
        progress_take_turn();
    else
        sched_yield();
}

pmix_status_t uvpmix_progress_fd(int *fd)
{
    if (!fd)
        return PMIX_ERR_BAD_PARAM;
    *fd = -1;
    if (!self_ready())
        return PMIX_ERR_INIT;
    if (!progress_is_external())
        return PMIX_ERR_INVALID_OPERATION;
    *fd = external_descriptor();
    return PMIX_SUCCESS;
}

void PMIx_Progress_thread_stop(const pmix_info_t *info, size_t ninfo)
{
    if (self_ready() &&
        support_check("PMIx_Progress_thread_stop", (struct infos){info, ninfo}) == PMIX_SUCCESS)
        progress_park();
}

pmix_status_t PMIx_Abort(int status, const char msg[], pmix_proc_t procs[], size_t nprocs)
{
    struct link_request request = {.command = CMD_ABORT, .deadline_ms = ABORT_DEADLINE_MS};

    request.args.abort = (struct abort_args){status, msg, procs_or_none(procs, nprocs)};
    return client_wait_op(&request);
}
