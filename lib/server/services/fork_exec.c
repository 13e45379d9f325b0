/* The library as a small host: it registers a job on this node, starts its processes, and tells the
 * launcher when they have all ended. They share the launcher's standard streams.
 *
 * SIGCHLD is the program's, and older kernels have no pidfd, so a timer looks for ended ones. */
#include "server/services/fork_exec.h"

#include "base/descriptor.h"
#include "event/listen.h"
#include "server/core/server.h"
#include "types/info_array.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    REAP_INTERVAL_MS = 50
};

struct child_job {
    struct list node;
    pmix_nspace_t name;
    struct timer reaper;
    int keepalive; /* the pipe's write end, or -1 */
    int exit_code; /* of the first process that has failed */
    uint32_t size;
    pid_t pids[]; /* 0 for a process that does not run */
};

/* What one application's processes start with. */
struct command_line {
    const pmix_app_t *app;
    const char *folder;
    char **env;
};

static struct list jobs;

static bool succeeded(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

static uint32_t size_of(const pmix_app_t *app)
{
    return app->maxprocs > 0 ? (uint32_t)app->maxprocs : 1;
}

static void child_job_free(struct child_job *job)
{
    timer_stop(&job->reaper);
    list_remove(&job->node);
    if (job->keepalive >= 0)
        close(job->keepalive);
    free(job);
}

static void announce_end(const struct child_job *job)
{
    pmix_status_t status = job->exit_code ? PMIX_ERR_JOB_NON_ZERO_TERM : PMIX_SUCCESS;
    pmix_proc_t all;

    PMIx_Load_procid(&all, job->name, PMIX_RANK_WILDCARD);

    pmix_info_t infos[] = {
        {PMIX_EVENT_AFFECTED_PROC, .value = {PMIX_PROC, .data.proc = &all}},
        {PMIX_NSPACE, .value = {PMIX_STRING, .data.string = all.nspace}},
        {PMIX_JOB_TERM_STATUS, .value = {PMIX_STATUS, .data.status = status}},
        {PMIX_EXIT_CODE, .value = {PMIX_INT, .data.integer = job->exit_code}},
    };
    listen_raise(&(struct event){PMIX_EVENT_JOB_END, server.proc, PMIX_RANGE_PROC_LOCAL,
                                 .infos = {infos, COUNT_OF(infos)}, .flags = EVENT_FROM_NODE});
}

/* False while it runs. One that the program has reaped itself counts as a success. */
static bool reap(struct child_job *job, pmix_rank_t rank)
{
    pmix_proc_t proc;
    int status = 0;

    if (waitpid(job->pids[rank], &status, WNOHANG) == 0)
        return false;
    job->pids[rank] = 0;
    if (job->exit_code == 0)
        job->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    PMIx_Load_procid(&proc, job->name, rank);
    PMIx_server_deregister_client(&proc, NULL, NULL);
    return true;
}

static void on_reaper(struct timer *timer)
{
    struct child_job *job = CONTAINER_OF(timer, struct child_job, reaper);
    bool runs = false;

    for (pmix_rank_t rank = 0; rank < job->size; rank++) {
        if (job->pids[rank] && !reap(job, rank))
            runs = true;
    }
    if (runs) {
        timer_start(timer, REAP_INTERVAL_MS, on_reaper);
        return;
    }
    PMIx_server_deregister_nspace(job->name, NULL, NULL);
    announce_end(job);
    child_job_free(job);
}

static void add_applications(struct info_array *infos, struct apps apps)
{
    pmix_rank_t first = 0;

    for (uint32_t i = 0; i < apps.count; i++) {
        uint32_t size = size_of(&apps.items[i]);
        struct info_array app = {0};

        info_array_add(&app, PMIX_APPNUM, &i, PMIX_UINT32);
        info_array_add(&app, PMIX_APP_SIZE, &size, PMIX_UINT32);
        info_array_add(&app, PMIX_APPLDR, &first, PMIX_PROC_RANK);
        info_array_nest(infos, PMIX_APP_INFO_ARRAY, &app);
        first += size;
    }
}

static bool is_job_data(const pmix_info_t *info)
{
    static const char *const keys[] = {PMIX_SPAWNED, PMIX_PARENT_ID, PMIX_DEBUG_TARGET,
                                       PMIX_DEBUG_STOP_IN_INIT};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(info->key, keys[i]) == 0)
            return true;
    }
    return false;
}

static pmix_status_t register_job(const struct child_job *job, struct infos directives,
                                  struct apps apps)
{
    struct info_array infos = {0};
    char ranks[32];

    snprintf(ranks, sizeof ranks, "0-%u", job->size - 1);
    info_array_add(&infos, PMIX_NODE_MAP, server.hostname, PMIX_STRING);
    info_array_add(&infos, PMIX_PROC_MAP, ranks, PMIX_STRING);
    info_array_add(&infos, PMIX_UNIV_SIZE, &job->size, PMIX_UINT32);
    add_applications(&infos, apps);
    for (size_t i = 0; i < directives.count; i++) {
        if (is_job_data(&directives.items[i]))
            info_array_copy(&infos, (struct infos){&directives.items[i], 1});
    }

    pmix_status_t status = infos.error;
    if (status == PMIX_SUCCESS)
        status = PMIx_server_register_nspace(job->name, (int)job->size, infos.items, infos.count,
                                             NULL, NULL);
    info_array_free(&infos);
    return status;
}

static pmix_status_t apply(struct command_line *line, const pmix_info_t *info)
{
    const pmix_value_t *value = &info->value;

    if (strcmp(info->key, PMIX_WDIR) == 0) {
        if (value->type != PMIX_STRING)
            return PMIX_ERR_BAD_PARAM;
        line->folder = value->data.string;
        return PMIX_SUCCESS;
    }
    if (strcmp(info->key, PMIX_SET_ENVAR) == 0) {
        if (value->type != PMIX_ENVAR || !value->data.envar.envar)
            return PMIX_ERR_BAD_PARAM;
        return PMIx_Setenv(value->data.envar.envar, value->data.envar.value, true, &line->env);
    }
    if (info->flags & PMIX_INFO_REQD && !(info->flags & PMIX_INFO_REQD_PROCESSED) &&
        !is_job_data(info))
        return PMIX_ERR_NOT_SUPPORTED;
    return PMIX_SUCCESS;
}

/* `setting` is NAME=VALUE. */
static pmix_status_t set_variable(char ***env, const char *setting)
{
    const char *equals = strchr(setting, '=');

    if (!equals)
        return PMIX_ERR_BAD_PARAM;

    char *name = strndup(setting, (size_t)(equals - setting));
    if (!name)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = PMIx_Setenv(name, equals + 1, true, env);
    free(name);
    return status;
}

/* The environment is the caller's to free, whatever the status. */
static pmix_status_t prepare(struct command_line *line, struct infos directives, int keepalive)
{
    const pmix_app_t *app = line->app;
    char number[16];

    line->folder = app->cwd;
    line->env = PMIx_Argv_copy(environ);
    if (!line->env && environ && environ[0])
        return PMIX_ERR_NOMEM;
    snprintf(number, sizeof number, "%d", keepalive);

    pmix_status_t status = PMIx_Setenv(PMIX_KEEPALIVE_PIPE, number, true, &line->env);
    for (char **setting = app->env; setting && *setting && status == PMIX_SUCCESS; setting++)
        status = set_variable(&line->env, *setting);
    for (size_t i = 0; i < directives.count && status == PMIX_SUCCESS; i++)
        status = apply(line, &directives.items[i]);
    for (size_t i = 0; i < app->ninfo && status == PMIX_SUCCESS; i++)
        status = apply(line, &app->info[i]);
    return status;
}

/* Both ends are close-on-exec and above 2. */
static bool open_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    ends[0] = descriptor_lift(ends[0]);
    ends[1] = descriptor_lift(ends[1]);
    if (ends[0] >= 0 && ends[1] >= 0)
        return true;
    close(ends[0] >= 0 ? ends[0] : ends[1]);
    return false;
}

/* In the child. Returns only if the program cannot be run. */
static pmix_status_t execute(const struct command_line *line, int keepalive)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL); /* the library's thread blocks all */
    fcntl(keepalive, F_SETFD, 0);
    if (line->folder && *line->folder && chdir(line->folder) != 0)
        return PMIX_ERR_JOB_WDIR_NOT_FOUND;
    execvpe(line->app->cmd, line->app->argv, line->env);
    if (errno == ENOENT)
        return PMIX_ERR_JOB_EXE_NOT_FOUND;
    return PMIX_ERR_JOB_APP_NOT_EXECUTABLE;
}

/* A failure comes back through a pipe, which a successful exec closes. */
static pmix_status_t start_process(const struct command_line *line, int keepalive, pid_t *pid)
{
    pmix_status_t status = PMIX_SUCCESS;
    int report[2];

    if (!open_pipe(report))
        return PMIX_ERR_OUT_OF_RESOURCE;

    pid_t child = fork();
    if (child == 0) {
        status = execute(line, keepalive);
        _exit(write(report[1], &status, sizeof status) < 0 ? 126 : 127);
    }
    close(report[1]);
    if (child < 0) {
        close(report[0]);
        return PMIX_ERR_OUT_OF_RESOURCE;
    }
    *pid = child;
    while (read(report[0], &status, sizeof status) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    return status;
}

static pmix_status_t start_rank(struct child_job *job, pmix_rank_t rank, const pmix_app_t *app,
                                struct infos directives, int keepalive)
{
    struct command_line line = {.app = app};
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, job->name, rank);

    pmix_status_t status = prepare(&line, directives, keepalive);
    if (succeeded(status))
        status = PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL);
    if (succeeded(status))
        status = PMIx_server_setup_fork(&proc, &line.env);
    if (succeeded(status))
        status = start_process(&line, keepalive, &job->pids[rank]);
    PMIx_Argv_free(line.env);
    return status;
}

static pmix_status_t start_job(struct child_job *job, struct infos directives, struct apps apps)
{
    pmix_rank_t rank = 0;
    int keepalive[2];

    if (!open_pipe(keepalive))
        return PMIX_ERR_OUT_OF_RESOURCE;
    job->keepalive = keepalive[1];

    pmix_status_t status = register_job(job, directives, apps);
    for (const pmix_app_t *app = apps.items; app < apps.items + apps.count; app++) {
        for (uint32_t i = 0; i < size_of(app) && succeeded(status); i++)
            status = start_rank(job, rank++, app, directives, keepalive[0]);
    }
    close(keepalive[0]);
    if (!succeeded(status))
        return status;
    return timer_start(&job->reaper, REAP_INTERVAL_MS, on_reaper);
}

static void abandon(struct child_job *job)
{
    for (pmix_rank_t rank = 0; rank < job->size && job->pids[rank]; rank++) {
        kill(job->pids[rank], SIGKILL);
        waitpid(job->pids[rank], NULL, 0);
    }
    PMIx_server_deregister_nspace(job->name, NULL, NULL);
    child_job_free(job);
}

pmix_status_t fork_exec_spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t ninfo,
                              const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t done,
                              void *context)
{
    static unsigned count;
    uint64_t size = 0;

    (void)parent;
    for (size_t i = 0; i < napps; i++)
        size += size_of(&apps[i]);
    if (size > UINT16_MAX) /* local ranks have 16 bits */
        return PMIX_ERR_BAD_PARAM;

    struct child_job *job = calloc(1, sizeof *job + size * sizeof *job->pids);
    if (!job)
        return PMIX_ERR_NOMEM;
    job->keepalive = -1;
    job->size = (uint32_t)size;
    snprintf(job->name, sizeof job->name, "launch-%d@%u", (int)server.pid, ++count);
    list_append(&jobs, &job->node);

    pmix_status_t status = start_job(job, (struct infos){info, ninfo}, (struct apps){apps, napps});
    if (status != PMIX_SUCCESS) {
        abandon(job);
        return status;
    }
    done(PMIX_SUCCESS, job->name, context);
    return PMIX_SUCCESS;
}

void fork_exec_stop(void)
{
    while (!list_empty(&jobs))
        child_job_free(CONTAINER_OF(jobs.next, struct child_job, node));
}
