/* Running a function on the progress thread, later. Any thread may call these. Each either fails at
 * once, or has the function run exactly once, in the order of all tasks. */
#ifndef PROGRESS_DEFER_H
#define PROGRESS_DEFER_H

#include <pmix_common.h>

/* `run` gets a copy of the argument's bytes, which is freed when it returns. What those point to
 * is for `run` to free or, after a failure, still the caller's. */
pmix_status_t progress_defer(void (*run)(void *argument), const void *argument, size_t size);

/* Ends a non-blocking call whose outcome is known already, and gives what that call should return.
 * Without a callback that is the outcome itself. */
pmix_status_t progress_defer_op(pmix_status_t outcome, pmix_op_cbfunc_t cbfunc, void *cbdata);

#endif
