/* Jobs: what is asked for, how it is started, and how it ends. All of this belongs to the main
 * thread. */
#ifndef PMIXRUN_JOB_H
#define PMIXRUN_JOB_H

#include "util.h"

#include <hwloc.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Local and node ranks have 16 bits. */
#define MAX_RANKS 65535
/* What pmixrun needs beside those for each rank. */
#define SPARE_DESCRIPTORS 48

/* spec.c: a job as the command line or PMIx_Spawn describes it. */

enum binding {
    BIND_DEFAULT,
    BIND_NONE,
    BIND_HWTHREAD,
    BIND_CORE,
    BIND_PACKAGE,
    BIND_NUMA,
};

struct output_style {
    bool tag, timestamp, merge;
    bool for_tool; /* the library gets it before anyone has pulled, to keep for the spawner */
};

struct app {
    char **argv;
    char *program; /* as given; argv[0] may differ */
    char *path;    /* what is run, once it has been found */
    char *wdir;    /* NULL for pmixrun's own */
    char *search;  /* folders to look in before PATH */
    char **env;    /* whole */
    char **psets;
    uint32_t size; /* 0 for one rank on each core */
    struct output_style output;
    bool index_argv, session_wdir, stop_on_exec, stop_in_init;
};

struct spec {
    struct app *apps;
    size_t app_count;
    enum binding binding;
    uint32_t cpus_per_rank;
    uint32_t timeout;       /* seconds, or 0 */
    pmix_rank_t stdin_rank; /* or PMIX_RANK_WILDCARD, or PMIX_RANK_UNDEF for none */
    pmix_proc_t parent;     /* an empty namespace for the first job */
    bool report_bindings, no_oversubscribe, keep_going, stop_in_app;
    /* What the parent wants to be told. */
    bool notify_start, notify_end, notify_exits, notify_failures, silent_success;
};

/* The new application has pmixrun's environment. Earlier pointers to applications go stale. */
struct app *spec_add_app(struct spec *spec);
void spec_free(struct spec *spec);
bool binding_from_name(const char *name, enum binding *binding);

/* options.c: exits after --help, --version or a mistake. */

struct options {
    struct spec spec;
    uint32_t timeout, grace; /* seconds */
    bool no_redirect;
};

void options_parse(struct options *options, char **argv);

/* job.c: the table of jobs. */

struct rank {
    struct job *job;
    struct app *app;
    pmix_rank_t number;
    pid_t pid;
    pmix_proc_state_t state;
    int exit_code;
    int ordered_code;    /* the exit code from an abort that named it, or 0 */
    hwloc_bitmap_t cpus; /* NULL if not bound */
    struct input *input; /* NULL if its standard input is closed */
    bool alive;          /* started, and not reaped yet */
    bool initialized;    /* between Init and Finalize */
    bool stayed_away;    /* it exited with 0 and never called Init */
    bool at_breakpoint;  /* it has said that it waits for a debugger */
    bool commanded;      /* a client or a tool asked for its end */
    bool settled;        /* its end is accounted for, and will be no news */
    /* Times on the loop's clock, or 0. */
    uint64_t kill_at, lost_at;
};

struct job {
    TAILQ_ENTRY(job) link;
    pmix_nspace_t nspace;
    uint32_t number;
    struct spec spec;
    struct rank *ranks;
    uint32_t size, alive;
    char *folder;
    bool oversubscribed, has_topology;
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
/* Its last rank has been reaped. May destroy older jobs. */
void job_retire(struct job *job);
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
/* Reaches the rank's whole process group. */
void rank_signal(const struct rank *rank, int signal);
void jobs_signal(int signal);
uint32_t ranks_alive(void);

/* launch.c */

/* Consumes the spec. On failure it has said why, and no process is left. */
pmix_status_t launch(struct spec *spec, struct job **launched);

/* program.c: makes app->path and app->wdir absolute, or says why not. */
pmix_status_t program_find(struct app *app);

/* topology.c */

/* Call it before there is a second thread. */
void topology_open(void);
void topology_close(void);
const char *topology_xml(void);
/* Both count only what pmixrun itself may run on. The first needs no discovery. */
uint32_t topology_cpus(void);
uint32_t topology_count(enum binding level);
/* Chooses each rank's CPUs, or says why not. */
pmix_status_t topology_bind(struct job *job);
void topology_report(const struct rank *rank);

/* registration.c: tells the library about a job and its ranks. */
pmix_status_t job_register(const struct job *job);
/* Adds the topology to the job's data, unless it is there. */
pmix_status_t job_share_topology(struct job *job);
uint32_t job_universe_size(const struct job *job);

/* environment.c */

void env_set(char ***env, const char *name, const char *value);
void env_unset(char ***env, const char *name);
/* Sets each NAME=VALUE of `more`, which may be NULL. */
void env_merge(char ***env, char **more);
const char *env_get(char **env, const char *name);
void environment_for_app(const struct job *job, struct app *app);
/* The caller frees `*env` and closes `*pmi_fd`, even after a failure. */
pmix_status_t environment_for_rank(const struct rank *rank, char ***env, int *pmi_fd);

/* process.c */

struct process {
    const char *path, *wdir;
    char **argv, **env;
    int stdio[3]; /* -1 for pmixrun's own */
    int inherited_fd;
    hwloc_const_bitmap_t cpus;
    bool stop_on_exec;
};

/* Call it before there is a second thread, with about as many descriptors as will be open. */
void process_prepare(size_t descriptors);
size_t process_descriptor_limit(void);
/* Returns 0, or an errno and in `*step` what could not be done: NULL for the exec itself. */
int process_start(const struct process *process, pid_t *pid, const char **step);

/* supervisor.c: what follows when a rank ends, and when pmixrun itself is done. */

void supervisor_start(const struct options *options);
void supervisor_watch(struct job *job);
void supervisor_reap(void);
/* Seconds until the job is ended for taking too long, or -1 for never. */
int64_t supervisor_time_left(const struct job *job);
void rank_initialized(struct rank *rank);
void rank_aborted(struct rank *rank, int exit_code, const char *details);
void rank_lost(struct rank *rank);
/* Sends the signal, and SIGKILL if the rank is still there a little later. */
void rank_end(struct rank *rank, int signal);
/* Ends every job. The first status given is the one that pmixrun exits with. */
void supervisor_fail(int status);
void supervisor_interrupt(int signal);
bool supervisor_ending(void);
/* Runs the loop until all ranks and their output are done. Returns the exit status. */
int supervisor_run(void);

/* events.c: tells the processes that want to know. */

/* Once every rank that is to stop for a debugger has, tools are told. */
void announce_ready(struct rank *rank, const char *breakpoint);
void announce_start(const struct job *job);
void announce_exit(const struct rank *rank);
void announce_failure(const struct rank *rank);
void announce_end(const struct job *job);

/* signals.c */

/* Call it before there is a second thread. */
void signals_start(void);
/* Safe between vfork and exec. */
void signals_restore(void);
/* If SIGINT ended the job, dies of it, so that a shell loop around pmixrun stops too. */
void signals_finish(void);

/* session.c: what all jobs of this pmixrun share. */

struct session {
    char name[64]; /* the start of every namespace */
    char hostname[256];
    uint64_t id;
    char *folder;
    char *shm_folder; /* NULL without a usable /dev/shm */
};

extern struct session session;

/* `argv` is that of main. */
void session_open(char **argv);
/* The name of the job with this number, which the session remembers having used. */
void session_name_job(uint32_t number, pmix_nspace_t nspace);
/* The server's folder is removed too if pmixrun dies. */
void session_guard_server(const char *folder);
void session_close(void);

/* warden.c: leaves nothing behind, however pmixrun ends. */

/* Call it before there is a second thread. The warden ends by calling `last_duty`. */
void warden_start(char **argv, uint64_t unique, void (*last_duty)(void));
/* The folder and all in it are removed if pmixrun dies. */
void warden_guard(const char *folder);
/* Marks the calling process and its descendants as ours. Safe between vfork and exec. */
void warden_mark(void);
void warden_kill_marked(void);
void warden_dismiss(void);
void remove_tree(const char *path);

#endif
