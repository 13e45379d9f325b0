/* PMIX_EXTERNAL_PROGRESS: the program's own threads take turns at being the progress thread. */
#ifndef PROGRESS_EXTERNAL_H
#define PROGRESS_EXTERNAL_H

#include <stdbool.h>
#include <uv.h>

/* Runs the loop on the calling thread. Returns the milliseconds until it next has work, apart from
 * what its descriptors announce, or -1 for never. */
typedef int external_run_fn(uv_run_mode mode);

/* Returns 0 or an errno. The two descriptors stay the caller's. */
int external_open(int loop_fd, int wake_fd, external_run_fn *run);
/* Runs the loop to its end, which the caller has asked for. No turn follows. */
void external_close(void);

/* Readable whenever a turn has work to do. -1 unless open. */
int external_descriptor(void);
/* Takes one turn without waiting, unless another thread is taking one. */
void external_take_turn(void);
/* Waits for work and takes one turn, or waits for the end of another thread's, unless `is_done`
 * holds. It waits for `ms` at most, or with -1 for ever. False, at once, unless open. */
bool external_await_turn(bool (*is_done)(void *), void *argument, int ms);

#endif
