/* Decides what follows when a rank ends. It does no I/O: it is told what has happened, and acts
 * through a table of operations. */
#ifndef PMIXRUN_JOB_SUPERVISOR_H
#define PMIXRUN_JOB_SUPERVISOR_H

#include "job/job.h"

/* Milliseconds. */
enum {
    KILL_AFTER = 400,    /* from SIGTERM to SIGKILL */
    LOST_AFTER = 400,    /* for a rank whose connection broke to exit, and so show why */
    VERDICT_AFTER = 400, /* for the news that may change the verdict on an exit */
};

/* None of these may call the supervisor. */
struct supervisor_ops {
    /* Milliseconds, above 0. */
    uint64_t (*now)(void);
    /* Asks for supervisor_tick at that time or earlier. A tick cancels all such requests. */
    void (*wake_at)(uint64_t when);
    void (*signal)(const struct rank *rank, int signal);
    /* Kills what is left in the process group of a rank that has exited. */
    void (*kill_group)(const struct rank *rank);
    /* Tells the user. */
    void (*report_failure)(struct rank *rank, const char *cause);
    void (*report_timeout)(const struct job *job);
    /* Tells the ranks that survive it. */
    void (*announce_failure)(const struct rank *rank);
    /* The rank has its final state. This may destroy other jobs, whose ranks are all done. */
    void (*rank_done)(struct rank *rank);
};

/* Both are borrowed for good. */
void supervisor_init(struct jobs *table, const struct supervisor_ops *operations);

/* What has happened. */
void supervisor_job_started(struct job *job);
void supervisor_rank_connected(struct rank *rank);
void supervisor_rank_finalized(struct rank *rank);
void supervisor_rank_lost(struct rank *rank);
void supervisor_rank_aborted(struct rank *rank, int exit_code, const char *cause);
/* The rank has been reaped, and all that it told the server before has been passed on. */
void supervisor_rank_exited(struct rank *rank);
void supervisor_tick(void);

/* Sends the signal, and SIGKILL if the rank is still there a little later. */
void supervisor_end_rank(struct rank *rank, int signal);
/* Ends every job by that signal, and by SIGKILL after `grace` milliseconds. The first status that
 * is given, here or by a rank's failure, is the one that pmixrun exits with. */
void supervisor_end_all(int status, int signal, uint64_t grace);
/* The same, in the way that a rank's failure does it. */
void supervisor_fail(int status);

/* Whether every job is being ended. */
bool supervisor_ending(void);
/* Whether anything has failed, but for a spawned job that fails alone. */
bool supervisor_failed(void);
int supervisor_exit_status(void);

#endif
