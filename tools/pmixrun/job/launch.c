/* Turns a spec into running ranks: checks it, registers the job with the library, and starts each
 * rank with its streams, environment and CPUs. A job starts whole or not at all. */
#include "job/launch.h"

#include "cli/spec.h"
#include "host/registration.h"
#include "io/input.h"
#include "io/output.h"
#include "io/sink.h"
#include "job/environment.h"
#include "job/job.h"
#include "job/loop.h"
#include "job/process.h"
#include "job/program.h"
#include "job/supervisor.h"
#include "placement/display.h"
#include "placement/plan.h"
#include "placement/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DESCRIPTORS_PER_RANK = 4, /* output, errors, PMIx and PMI */
};

static bool descriptors_suffice(size_t ranks, size_t each)
{
    return ranks * each + SPARE_DESCRIPTORS <= process_descriptor_limit();
}

/* Ranks that have just ended, or whose output waits for a slow reader, still hold some. */
static void reclaim_descriptors(size_t new_ranks)
{
    size_t sockets = (size_t)ranks_alive() * (DESCRIPTORS_PER_RANK - 2);
    size_t wanted = sockets + output_stream_count() + new_ranks * DESCRIPTORS_PER_RANK;

    if (descriptors_suffice(wanted, 1))
        return;
    loop_reap();
    output_reclaim();
}

/* The first job comes with its plan. */
static pmix_status_t make_plan(struct spec *spec)
{
    char *problem = NULL;

    if (spec->plan.size > 0)
        return PMIX_SUCCESS;

    pmix_status_t status = plan_make(spec, ranks_alive(), &problem);

    if (problem)
        say("%s", problem);
    free(problem);
    return status;
}

static pmix_status_t check_streams(const struct spec *spec)
{
    size_t size = spec->plan.size;

    reclaim_descriptors(size);

    size_t all = size + ranks_alive();

    if (!descriptors_suffice(all, DESCRIPTORS_PER_RANK - 1))
        say("cannot run %zu ranks with %zu descriptors: raise ulimit -Hn", all,
            process_descriptor_limit());
    else if (spec->stdin_rank >= size && spec->stdin_rank <= PMIX_RANK_VALID)
        say("cannot give standard input to rank %u of %zu", spec->stdin_rank, size);
    else
        return PMIX_SUCCESS;
    return PMIX_ERR_JOB_INSUFFICIENT_RESOURCES;
}

static void take_planned_cpus(struct job *job)
{
    hwloc_bitmap_t *cpus = job->spec.plan.cpus;

    for (uint32_t i = 0; cpus && i < job->size; i++) {
        job->ranks[i].cpus = cpus[i];
        cpus[i] = NULL;
    }
}

static pmix_status_t prepare(struct job *job)
{
    size_t width = job->spec.policy.cpus_per_rank ? job->spec.policy.cpus_per_rank : 1;

    take_planned_cpus(job);
    job->oversubscribed = (ranks_alive() + job->size) * width > topology_cpus();
    if (mkdir(job->folder, S_IRWXU) < 0) {
        say("cannot make %s: %s", job->folder, strerror(errno));
        return PMIX_ERR_JOB_SYS_OP_FAILED;
    }
    for (size_t i = 0; i < job->spec.app_count; i++) {
        struct app *app = &job->spec.apps[i];

        if (app->session_wdir)
            text_replace(&app->wdir, job->folder);
        environment_for_app(job, app);
    }

    pmix_status_t status = job_register(job);

    if (status != PMIX_SUCCESS)
        say("cannot register the job with the PMIx server: %s", PMIx_Error_string(status));
    return status;
}

/* Short of descriptors, ranks write straight to pmixrun's standard error. Returns an errno. */
static int open_streams(struct rank *rank, int stdio[3])
{
    const struct job *job = rank->job;
    pmix_rank_t reader = job->spec.stdin_rank;
    size_t all = ranks_alive() - job->alive + job->size;

    if (reader == rank->number || reader == PMIX_RANK_WILDCARD)
        stdio[0] = input_open(rank);
    else
        stdio[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (stdio[0] < 0)
        return errno;
    stdio[1] = output_open(rank, STDOUT_FILENO);
    if (stdio[1] < 0)
        return errno;
    if (rank->app->output.merge)
        stdio[2] = fcntl(stdio[1], F_DUPFD_CLOEXEC, 0);
    else if (descriptors_suffice(all, DESCRIPTORS_PER_RANK) || rank->app->output.stderr_file.form)
        stdio[2] = output_open(rank, STDERR_FILENO);
    else
        return 0;
    return stdio[2] < 0 ? errno : 0;
}

static pmix_status_t run(struct rank *rank, struct process *process)
{
    const char *step = "connect";
    pid_t pid = 0;
    int error = open_streams(rank, process->stdio);

    if (!error)
        error = process_start(process, &pid, &step);
    if (!error) {
        rank_started(rank, pid);
        say_at(VERBOSITY_VERBOSE, "rank %u (pid %d) of job %u runs %s", rank->number, (int)pid,
               rank->job->number, rank->app->path);
        return PMIX_SUCCESS;
    }
    input_close(rank);
    if (error == ECANCELED)
        return PMIX_ERR_JOB_FAILED_TO_LAUNCH;
    if (step) {
        say("cannot %s rank %u: %s", step, rank->number, strerror(error));
        return PMIX_ERR_JOB_FAILED_TO_LAUNCH;
    }
    say("cannot run %s: %s", rank->app->program,
        error == ENOENT ? "its interpreter is missing" : strerror(error));
    return PMIX_ERR_JOB_APP_NOT_EXECUTABLE;
}

static pmix_status_t start_rank(struct rank *rank)
{
    struct app *app = rank->app;
    char *name = app->argv[0];
    struct process process = {
        .path = app->path,
        .wdir = app->wdir,
        .argv = app->argv,
        .stdio = {-1, -1, -1},
        .cpus = rank->cpus,
        .stop_on_exec = app->stop_on_exec,
    };
    pmix_status_t status = environment_for_rank(rank, &process.env, &process.inherited_fd);

    char *indexed_name = NULL;

    if (app->index_argv) {
        indexed_name = text_format("%s-%u", name, rank->number);
        app->argv[0] = indexed_name;
    }
    if (status == PMIX_SUCCESS)
        status = run(rank, &process);
    else
        say("cannot prepare rank %u: %s", rank->number, PMIx_Error_string(status));
    app->argv[0] = name;
    free(indexed_name);

    for (size_t i = 0; i < COUNT_OF(process.stdio); i++)
        close_if_open(process.stdio[i]);
    close_if_open(process.inherited_fd);
    PMIx_Argv_free(process.env);
    return status;
}

static void undo_launch(struct job *job)
{
    for (uint32_t i = 0; i < job->size; i++)
        rank_signal(&job->ranks[i], SIGKILL);
    for (uint32_t i = 0; i < job->size && job->ranks[i].process == PROCESS_RUNNING; i++) {
        waitpid(job->ranks[i].pid, NULL, 0);
        rank_reaped(job->ranks[i].pid);
    }
    job_destroy(job);
}

pmix_status_t launch(struct spec *spec, struct job **launched)
{
    pmix_status_t status = make_plan(spec);

    if (status == PMIX_SUCCESS)
        status = check_streams(spec);
    for (size_t i = 0; i < spec->app_count && status == PMIX_SUCCESS; i++)
        status = program_find(&spec->apps[i]);
    if (status != PMIX_SUCCESS) {
        spec_free(spec);
        return status;
    }

    struct job *job = job_create(spec);

    status = prepare(job);
    for (uint32_t i = 0; i < job->size && status == PMIX_SUCCESS; i++)
        status = start_rank(&job->ranks[i]);
    if (status != PMIX_SUCCESS) {
        undo_launch(job);
        return status;
    }
    for (uint32_t i = 0; i < job->size && job->spec.report_bindings; i++)
        display_binding(&job->ranks[i]);
    supervisor_job_started(job);
    *launched = job;
    return PMIX_SUCCESS;
}
