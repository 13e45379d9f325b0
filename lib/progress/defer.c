/* A task that is allocated together with a copy of its argument. */
#include "progress/defer.h"

#include "progress/progress.h"

#include <stdlib.h>
#include <string.h>

struct deferred {
    struct task task;
    void (*run)(void *argument);
    max_align_t argument[];
};

struct deferred_op {
    pmix_status_t outcome;
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
};

static void run_deferred(struct task *task)
{
    struct deferred *deferred = CONTAINER_OF(task, struct deferred, task);

    deferred->run(deferred->argument);
    free(deferred);
}

pmix_status_t progress_defer(void (*run)(void *argument), const void *argument, size_t size)
{
    struct deferred *deferred = malloc(sizeof *deferred + size);

    if (!deferred)
        return PMIX_ERR_NOMEM;
    *deferred = (struct deferred){.run = run};
    if (size > 0)
        memcpy(deferred->argument, argument, size);

    pmix_status_t status = progress_post(&deferred->task, run_deferred);
    if (status != PMIX_SUCCESS)
        free(deferred);
    return status;
}

static void run_op(void *argument)
{
    const struct deferred_op *op = argument;

    op->cbfunc(op->outcome, op->cbdata);
}

pmix_status_t progress_defer_op(pmix_status_t outcome, pmix_op_cbfunc_t cbfunc, void *cbdata)
{
    struct deferred_op op = {outcome, cbfunc, cbdata};

    if (!cbfunc)
        return outcome;
    return progress_defer(run_op, &op, sizeof op);
}
