#include "server/core/host_call.h"

#include <stdlib.h>

static pmix_status_t host_call_run(void *argument)
{
    struct host_call *host_call = argument;

    if (!server.running)
        return PMIX_ERR_INIT;
    return host_call->run(host_call);
}

static void host_call_free(struct host_call *host_call)
{
    if (host_call->destruct)
        host_call->destruct(host_call);
    free(host_call);
}

static void host_call_work(struct ordered_task *task)
{
    struct host_call *host_call = CONTAINER_OF(task, struct host_call, task);

    host_call->status = host_call_run(host_call);
}

static void host_call_finish(struct ordered_task *task)
{
    struct host_call *host_call = CONTAINER_OF(task, struct host_call, task);

    host_call->cbfunc(host_call->status, host_call->cbdata);
    host_call_free(host_call);
}

static pmix_status_t host_call_post(struct host_call *host_call)
{
    host_call->task = (struct ordered_task){.work = host_call_work, .finish = host_call_finish};

    pmix_status_t status = progress_post_ordered(&host_call->task);
    if (status != PMIX_SUCCESS)
        host_call_free(host_call);
    return status;
}

pmix_status_t host_call_send(struct host_call *host_call)
{
    if (!server_ready()) {
        host_call_free(host_call);
        return PMIX_ERR_INIT;
    }
    if (host_call->cbfunc)
        return host_call_post(host_call);

    pmix_status_t status = progress_call(host_call_run, host_call);
    host_call_free(host_call);
    if (status == PMIX_SUCCESS)
        return PMIX_OPERATION_SUCCEEDED;
    return status;
}
