/* pmixrun: a resource manager for one machine, written on the public PMIx headers alone.
 *
 * One thread runs a libuv loop and owns all state. To learn how a host is written, read
 * host/server.c (the module table), host/registration.c (job data) and job/launch.c (starting
 * ranks), in that order. */
#include "cli/options.h"
#include "cli/spec.h"
#include "host/server.h"
#include "io/sink.h"
#include "io/stdin.h"
#include "job/keepalive.h"
#include "job/launch.h"
#include "job/library_path.h"
#include "job/loop.h"
#include "job/process.h"
#include "job/session.h"
#include "job/signals.h"
#include "job/supervisor.h"
#include "join/join.h"
#include "placement/display.h"
#include "placement/plan.h"
#include "placement/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A closed standard descriptor would be reused for a pipe, and then be mistaken for a stream. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            die(EXIT_FAILURE, "cannot open /dev/null: %s", strerror(errno));
}

static size_t descriptors_wanted(const struct spec *spec)
{
    return 4 * (size_t)spec->plan.size + 128;
}

static void report_pid(const char *path)
{
    FILE *file = stdout;

    if (strcmp(path, "+") == 0)
        file = stderr;
    else if (strcmp(path, "-") != 0)
        file = fopen(path, "we");
    if (!file || fprintf(file, "%d\n", (int)getpid()) < 0 || fflush(file) != 0)
        die(EXIT_FAILURE, "cannot write the pid to %s: %s", path, strerror(errno));
    if (file != stdout && file != stderr)
        fclose(file);
}

/* This comes before the server starts, so that a refusal leaves nothing to clear up, and the server
 * can be given the topology if the plan has needed it. */
static void plan_first_job(struct options *options)
{
    struct spec *spec = &options->spec;
    char *problem;

    if (plan_make(spec, 0, &problem) != PMIX_SUCCESS)
        die(EXIT_FAILURE, "%s", problem);
    if (spec->plan.warning && options->verbosity != VERBOSITY_QUIET)
        fprintf(stderr, "pmixrun: %s\n", printable(spec->plan.warning));
    if (options->display_allocation)
        display_allocation(spec);
    if (options->display_map || options->do_not_launch)
        display_map(spec);
    if (fflush(stdout) != 0)
        die(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
}

static int exit_status_for(pmix_status_t failure)
{
    if (failure == PMIX_ERR_JOB_EXE_NOT_FOUND)
        return EXIT_NOT_FOUND;
    return failure == PMIX_ERR_JOB_APP_NOT_EXECUTABLE ? EXIT_CANNOT_RUN : EXIT_FAILURE;
}

static void start_first_job(struct spec *spec)
{
    struct job *job;
    pmix_status_t status = launch(spec, &job);

    if (status != PMIX_SUCCESS) {
        supervisor_fail(exit_status_for(status));
        return;
    }
    input_forward(job);
    if (job->spec.apps[0].stop_in_init)
        say("job %s of pid %d is held in PMIx_Init until a tool releases it", job->nspace,
            (int)getpid());
}

int main(int argc, char **argv)
{
    struct options options;

    fill_standard_descriptors();
    keepalive_take();
    topology_open();
    options_parse(&options, argc > 0 ? argv + 1 : argv);
    plan_first_job(&options);
    if (options.do_not_launch) {
        spec_free(&options.spec);
        topology_close();
        return EXIT_SUCCESS;
    }
    if (options.pid_file)
        report_pid(options.pid_file);

    /* These need pmixrun to have one thread. */
    process_prepare(descriptors_wanted(&options.spec));
    session_open(argv);
    signals_start();

    sinks_open(options.verbosity);
    loop_init(&options);
    keepalive_watch();
    if (options.redirect != REDIRECT_NEVER)
        library_path_open();
    server_start(&options);
    join_start(options.share_names);
    start_first_job(&options.spec);

    int status = loop_run();

    server_stop();
    topology_close();
    session_close();
    signals_finish();
    /* A normal exit would wait for the thread that a stuck reader holds in write(). */
    if (!sinks_idle())
        _exit(status);
    return status;
}
