/* Deferred calls, each with a copy of its argument. Those that follow each other in the queue are
 * one burst, with one task and one block, so that the two threads do not meet in malloc for each.
 */
#include "progress/defer.h"

#include "progress/progress.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONG_BURST_UNITS = 16384 / sizeof(max_align_t)
};

struct deferred {
    void (*run)(void *argument);
    size_t units; /* of max_align_t, this head's included */
    max_align_t argument[];
};

struct burst {
    struct task task;
    size_t used;
    size_t capacity;
    max_align_t units[];
};

/* A call that is looking for its place. */
struct addition {
    void (*run)(void *argument);
    const void *argument;
    size_t size;
    size_t units;
    bool follows_full_burst;
};

struct deferred_op {
    pmix_status_t outcome;
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
};

static void run_burst(struct task *task)
{
    struct burst *burst = CONTAINER_OF(task, struct burst, task);

    for (size_t at = 0; at < burst->used;) {
        struct deferred *deferred = (struct deferred *)&burst->units[at];

        deferred->run(deferred->argument);
        at += deferred->units;
    }
    free(burst);
}

static bool add_to_burst(struct task *task, void *context)
{
    struct burst *burst = CONTAINER_OF(task, struct burst, task);
    struct addition *addition = context;

    if (addition->units > burst->capacity - burst->used) {
        addition->follows_full_burst = true;
        return false;
    }

    struct deferred *deferred = (struct deferred *)&burst->units[burst->used];
    deferred->run = addition->run;
    deferred->units = addition->units;
    if (addition->size > 0)
        memcpy(deferred->argument, addition->argument, addition->size);
    burst->used += addition->units;
    return true;
}

/* Most calls come alone, and get no room for others. */
static pmix_status_t post_new_burst(struct addition *addition)
{
    size_t capacity = addition->units;

    if (addition->follows_full_burst)
        capacity += LONG_BURST_UNITS;

    struct burst *burst = malloc(sizeof *burst + capacity * sizeof(max_align_t));
    if (!burst)
        return PMIX_ERR_NOMEM;
    *burst = (struct burst){.capacity = capacity};
    add_to_burst(&burst->task, addition);

    pmix_status_t status = progress_post(&burst->task, run_burst);
    if (status != PMIX_SUCCESS)
        free(burst);
    return status;
}

pmix_status_t progress_defer(void (*run)(void *argument), const void *argument, size_t size)
{
    size_t bytes = sizeof(struct deferred) + size;
    size_t units = (bytes + sizeof(max_align_t) - 1) / sizeof(max_align_t);
    struct addition addition = {run, argument, size, .units = units};

    if (progress_extend_last(run_burst, add_to_burst, &addition))
        return PMIX_SUCCESS;
    return post_new_burst(&addition);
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
