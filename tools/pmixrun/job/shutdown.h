/* Decides when pmixrun is done, and whether what the ranks have left running is killed. It does no
 * I/O: the loop shows it how things stand, and does what the stage calls for. */
#ifndef PMIXRUN_JOB_SHUTDOWN_H
#define PMIXRUN_JOB_SHUTDOWN_H

#include <stdbool.h>
#include <stdint.h>

/* Milliseconds. */
enum {
    LINGER_TIME = 1000,        /* for a failed rank's filter, such as tee, to finish its output */
    HURRIED_LINGER_TIME = 100, /* the same after an interrupt */
    KILLING_TIME = 2000,       /* a process that is stuck in the kernel is not waited for */
    HURRIED_FLUSH_TIME = 400,  /* the least that a reader gets after an interrupt */
};

enum shutdown_stage {
    STAGE_RUNNING,
    STAGE_DRAINING,
    STAGE_LINGERING,
    STAGE_KILLING,
    STAGE_FLUSHING,
    STAGE_DONE,
};

/* All zeros at first. */
struct shutdown {
    enum shutdown_stage stage;
    uint64_t deadline; /* of the stage, or 0 */
};

struct shutdown_view {
    uint64_t now;
    uint64_t give_up_at; /* set by an interrupt or the time limit; else 0 */
    bool failed;
    bool ranks_left;
    bool descendants_left;
    bool streams_open;
    bool output_pending; /* read from the streams, and yet to be written */
};

/* Takes one transition, and returns false if none applies. */
bool shutdown_advance(struct shutdown *shutdown, const struct shutdown_view *view);

#endif
