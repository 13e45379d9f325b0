/* The thread's private libuv loop. */
#ifndef PROGRESS_LOOP_H
#define PROGRESS_LOOP_H

#include <stdbool.h>
#include <uv.h>

/* Returns 0 or an errno, ELIBACC if libuv cannot be loaded. The loop drains `wake_fd`, an eventfd
 * that stays the caller's, and calls `before_sleep` in every turn. */
int loop_open(int wake_fd, uv_prepare_cb before_sleep);
/* Closes every handle, so that a run of the loop ends. */
void loop_stop(void);
void loop_close(void);
/* NULL unless it is open. */
uv_loop_t *loop_current(void);

#endif
