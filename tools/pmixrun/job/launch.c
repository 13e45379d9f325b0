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
#include "job/starter.h"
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
    FEWEST_SIDE_BY_SIDE = 8,  /* fewer ranks do not repay the starters' threads */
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

static void release_process(struct process *process)
{
    for (size_t i = 0; i < COUNT_OF(process->stdio); i++)
        close_if_open(process->stdio[i]);
    close_if_open(process->inherited_fd);
    PMIx_Argv_free(process->argv);
    PMIx_Argv_free(process->env);
}

static pmix_status_t explain_failure(const struct rank *rank, const struct process *process)
{
    int error = process->error;

    if (error == ECANCELED)
        return PMIX_ERR_JOB_FAILED_TO_LAUNCH;
    if (process->step) {
        say("cannot %s rank %u: %s", process->step, rank->number, strerror(error));
        return PMIX_ERR_JOB_FAILED_TO_LAUNCH;
    }
    say("cannot run %s: %s", rank->app->program,
        error == ENOENT ? "its interpreter is missing" : strerror(error));
    return PMIX_ERR_JOB_APP_NOT_EXECUTABLE;
}

/* After a success the process is the caller's to release. */
static pmix_status_t prepare_process(struct rank *rank, struct process *process)
{
    const struct app *app = rank->app;

    *process = (struct process){
        .path = app->path,
        .wdir = app->wdir,
        .argv = must(PMIx_Argv_copy(app->argv)),
        .stdio = {-1, -1, -1},
        .cpus = rank->cpus,
        .stop_on_exec = app->stop_on_exec,
        .step = "connect",
    };
    if (app->index_argv) {
        free(process->argv[0]);
        process->argv[0] = text_format("%s-%u", app->argv[0], rank->number);
    }

    pmix_status_t status = environment_for_rank(rank, &process->env, &process->inherited_fd);

    if (status == PMIX_SUCCESS)
        process->error = open_streams(rank, process->stdio);
    else
        say("cannot prepare rank %u: %s", rank->number, PMIx_Error_string(status));
    if (process->error) {
        input_close(rank);
        status = explain_failure(rank, process);
    }
    if (status != PMIX_SUCCESS)
        release_process(process);
    return status;
}

/* Only the first failure of a job is told, and goes in `*status`. */
static void take_outcome(struct rank *rank, struct process *process, pmix_status_t *status)
{
    if (process->error) {
        input_close(rank);
        if (*status == PMIX_SUCCESS)
            *status = explain_failure(rank, process);
    } else {
        rank_started(rank, process->pid);
        say_at(VERBOSITY_VERBOSE, "rank %u (pid %d) of job %u runs %s", rank->number,
               (int)process->pid, rank->job->number, rank->app->path);
    }
    release_process(process);
}

static pmix_status_t start_in_turn(struct job *job)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (uint32_t i = 0; i < job->size && status == PMIX_SUCCESS; i++) {
        struct process process;

        status = prepare_process(&job->ranks[i], &process);
        if (status != PMIX_SUCCESS)
            break;
        process_start(&process);
        take_outcome(&job->ranks[i], &process, &status);
    }
    return status;
}

static pmix_status_t start_side_by_side(struct job *job)
{
    struct process processes[STARTERS];
    pmix_status_t status = PMIX_SUCCESS;
    uint32_t begun = 0;

    for (uint32_t done = 0;; done++) {
        while (status == PMIX_SUCCESS && begun < job->size && begun - done < STARTERS) {
            struct process *process = &processes[begun % STARTERS];

            status = prepare_process(&job->ranks[begun], process);
            if (status == PMIX_SUCCESS)
                starter_begin(begun++ % STARTERS, process);
        }
        if (done == begun)
            return status;
        starter_await(done % STARTERS);
        take_outcome(&job->ranks[done], &processes[done % STARTERS], &status);
    }
}

/* A rank that is being started holds about twice the descriptors of one that runs. */
static pmix_status_t start_ranks(struct job *job)
{
    size_t all = ranks_alive() + job->size + 2 * (size_t)STARTERS;

    if (job->size >= FEWEST_SIDE_BY_SIDE && descriptors_suffice(all, DESCRIPTORS_PER_RANK))
        return start_side_by_side(job);
    return start_in_turn(job);
}

static void undo_launch(struct job *job)
{
    for (uint32_t i = 0; i < job->size; i++)
        rank_signal(&job->ranks[i], SIGKILL);
    for (uint32_t i = 0; i < job->size; i++) {
        if (job->ranks[i].process != PROCESS_RUNNING)
            continue;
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
    if (status == PMIX_SUCCESS)
        status = start_ranks(job);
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
