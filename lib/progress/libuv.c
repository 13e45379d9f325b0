/* The functions of libuv that we use, loaded with the first loop (base/lazy.h). */
#include "base/lazy.h"

#include <errno.h>
#include <uv.h>

/* Julia and Node export a libuv of their own. */
static struct lazy_library library = {.soname = "libuv.so.1", .isolate_from = "uv_run"};

/* clang-format off */
LAZY(int, uv_loop_init, (uv_loop_t *loop), (loop), -ELIBACC)
LAZY(int, uv_loop_close, (uv_loop_t *loop), (loop), -ELIBACC)
LAZY(int, uv_run, (uv_loop_t *loop, uv_run_mode mode), (loop, mode), 0)
LAZY(int, uv_backend_fd, (const uv_loop_t *loop), (loop), -1)
LAZY(int, uv_backend_timeout, (const uv_loop_t *loop), (loop), -1)
LAZY(void, uv_update_time, (uv_loop_t *loop), (loop), 0)
LAZY(void, uv_walk, (uv_loop_t *loop, uv_walk_cb visit, void *arg), (loop, visit, arg), 0)
LAZY(void, uv_close, (uv_handle_t *handle, uv_close_cb done), (handle, done), 0)
LAZY(int, uv_is_closing, (const uv_handle_t *handle), (handle), 1)
LAZY(int, uv_prepare_init, (uv_loop_t *loop, uv_prepare_t *prepare), (loop, prepare), -ELIBACC)
LAZY(int, uv_prepare_start, (uv_prepare_t *prepare, uv_prepare_cb run), (prepare, run), -ELIBACC)
LAZY(int, uv_poll_init, (uv_loop_t *loop, uv_poll_t *poll, int fd), (loop, poll, fd), -ELIBACC)
LAZY(int, uv_poll_start, (uv_poll_t *poll, int events, uv_poll_cb run), (poll, events, run),
     -ELIBACC)
LAZY(int, uv_timer_init, (uv_loop_t *loop, uv_timer_t *timer), (loop, timer), -ELIBACC)
LAZY(int, uv_timer_start, (uv_timer_t *timer, uv_timer_cb run, uint64_t ms, uint64_t repeat),
     (timer, run, ms, repeat), -ELIBACC)
/* clang-format on */
