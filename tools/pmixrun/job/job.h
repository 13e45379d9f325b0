/* The table of jobs and their ranks. All of it belongs to the main thread. */
#ifndef PMIXRUN_JOB_JOB_H
#define PMIXRUN_JOB_JOB_H

#include "cli/spec.h"

#include <hwloc.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Open MPI 5 takes its job id from the 16 bits after the "@". */
#define LAST_JOB_NUMBER 65535

/* supervisor.c has the transitions of these two. */
enum process_state {
    PROCESS_NEW,
    PROCESS_RUNNING,
    PROCESS_REAPED,
    PROCESS_DONE,
};

enum connection_state {
    CONNECTION_NONE,
    CONNECTION_OPEN,
    CONNECTION_LOST,
    CONNECTION_FINALIZED,
};

struct rank {
    struct job *job;
    struct app *app;
    pmix_rank_t number;
    uint16_t node_rank; /* no other running rank, of any job, has it */
    pid_t pid;
    hwloc_bitmap_t cpus;      /* NULL if not bound */
    struct input *input;      /* NULL if its standard input is closed */
    struct stream *output[2]; /* its open streams, until it is done */
    bool at_breakpoint;       /* it has said that it waits for a debugger */

    enum process_state process;
    enum connection_state connection;
    pmix_proc_state_t state; /* as tools are told */
    int wait_status;
    int exit_code;
    int ordered_code; /* the exit code from an abort that named it, or 0 */
    bool commanded;   /* a client or a tool asked for its end */
    bool settled;     /* its end is accounted for, and will be no news */
    TAILQ_ENTRY(rank) exited_link;
    /* Deadlines on the loop's clock, or 0. */
    uint64_t kill_at;
    uint64_t lost_at;
    uint64_t verdict_at;
};

struct job {
    TAILQ_ENTRY(job) link;
    pmix_nspace_t nspace;
    uint32_t number;
    struct spec spec;
    struct rank *ranks;
    uint32_t size;
    uint32_t alive;           /* ranks that have started and are not done */
    pmix_rank_t first_global; /* rank 0's number among all ranks of the session */
    char *folder;
    bool spawned_by_tool;
    bool oversubscribed;
    bool has_topology;
    bool initialized; /* some rank has called Init */
    uint64_t deadline;
    pmix_status_t status;
    const struct rank *culprit; /* the first rank that failed */
};

/* Oldest first. The latest jobs that have ended are still here. */
TAILQ_HEAD(jobs, job);
extern struct jobs jobs;

/* Takes over the spec, whose sizes are known. */
struct job *job_create(struct spec *spec);
/* Its last rank is done. May destroy older jobs. */
void job_retire(struct job *job);
/* None of its ranks may be running. */
void job_destroy(struct job *job);
struct job *job_find(const char *nspace);
struct rank *rank_find(const pmix_proc_t *proc);
pmix_proc_t job_proc(const struct job *job, pmix_rank_t rank);
/* As messages name it, such as "rank 3 (pid 4242)". The caller frees it. */
char *rank_name(const struct rank *rank);
void rank_started(struct rank *rank, pid_t pid);
/* Returns NULL for a process that is no rank. */
struct rank *rank_reaped(pid_t pid);
/* NULL once it is reaped. */
struct rank *rank_with_pid(pid_t pid);
/* Reaches the rank's whole process group. Does nothing once the rank is reaped. */
void rank_signal(const struct rank *rank, int signal);
void jobs_signal(int signal);
/* Of all jobs, started and not reaped. */
uint32_t ranks_alive(void);

#endif
