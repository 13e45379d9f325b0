/* Spawn: the host starts the job, and the reply brings the parent its data. The request waits first
 * for the host, and then for that data if the job runs elsewhere. */
#include "runtime/self.h"
#include "server/collective/connection.h"
#include "server/core/job_refs.h"
#include "server/iof/cache.h"
#include "server/modex/job_fetch.h"
#include "server/modules.h"
#include "server/services/fork_exec.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* In the request's arena. It has an upcall of its own, since the host's answer matters even after
 * the request has timed out. */
struct pending_spawn {
    struct wait wait;
    struct request *req; /* held while the upcall is out */
    struct upcall upcall;
    struct job_fetch fetch;
    pmix_proc_t child; /* without a namespace, unless the host has started a job and named it */
    pmix_info_t kill_directives[3];
};

static void describe_spawn(const struct wait *wait, struct wait_description *description)
{
    (void)wait;
    description->on_host = true;
}

static const struct wait_ops spawn_ops = {.describe = describe_spawn};

static void on_spawned(pmix_status_t status, pmix_nspace_t nspace, void *ticket)
{
    struct upcall answer = {.status = status};

    if (status == PMIX_SUCCESS)
        answer.data = arena_text(&answer.arena, nspace);
    upcall_answer(ticket, answer);
}

static pmix_status_t reply_with_child(struct pending_spawn *spawn)
{
    struct spawn_results *results = &request_results(spawn->req)->spawn;

    results->nspace = spawn->child.nspace;
    results->jobs = job_refs_of_set(spawn->req, &(struct procset){&spawn->child, 1});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_fetched(struct job_fetch *fetch)
{
    return reply_with_child(CONTAINER_OF(fetch, struct pending_spawn, fetch));
}

static pmix_status_t take_answer(struct request *req)
{
    struct wait *wait = wait_of(req, &spawn_ops);

    assert(wait);

    struct pending_spawn *spawn = CONTAINER_OF(wait, struct pending_spawn, wait);
    if (spawn->upcall.status != PMIX_SUCCESS)
        return spawn->upcall.status;
    request_clear_timeout(req); /* the job runs, so it is too late to time out */
    if (!spawn->child.nspace[0])
        return reply_with_child(spawn);
    iof_cache_configure(spawn->child.nspace, req->directives);
    connect_family(&req->peer->proc, spawn->child.nspace);
    return job_fetch_begin(&spawn->fetch, req, (struct procset){&spawn->child, 1}, on_fetched);
}

static void on_killed(struct upcall *upcall)
{
    request_release(CONTAINER_OF(upcall, struct pending_spawn, upcall)->req);
}

/* The parent has been told that there is no job, and will never learn this one's name. */
static void kill_late_child(struct pending_spawn *spawn)
{
    const struct peer *parent = spawn->req->peer;
    pmix_info_t *directives = spawn->kill_directives;

    PMIx_Info_load(&directives[0], PMIX_JOB_CTRL_KILL, &(bool){true}, PMIX_BOOL);
    PMIx_Info_load(&directives[1], PMIX_USERID, &(uint32_t){parent->uid}, PMIX_UINT32);
    PMIx_Info_load(&directives[2], PMIX_GRPID, &(uint32_t){parent->gid}, PMIX_UINT32);
    request_hold(spawn->req);

    void *ticket = upcall_begin(&spawn->upcall, on_killed);
    pmix_status_t status =
        server.host.job_control(&parent->proc, &spawn->child, 1, directives,
                                COUNT_OF(spawn->kill_directives), upcall_infos, ticket);
    upcall_returned(ticket, status);
}

static void on_host_answered(struct upcall *upcall)
{
    struct pending_spawn *spawn = CONTAINER_OF(upcall, struct pending_spawn, upcall);
    struct request *req = spawn->req;

    PMIx_Load_procid(&spawn->child, upcall->data, PMIX_RANK_WILDCARD);

    bool has_child = upcall->status == PMIX_SUCCESS && spawn->child.nspace[0];
    if (!req->settled)
        request_run(req, take_answer);
    else if (req->status == PMIX_ERR_TIMEOUT && has_child && server.host.job_control)
        kill_late_child(spawn);
    request_release(req);
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return path;
    return slash + 1;
}

/* Either of the command and the arguments stands in for the other. Open MPI starts the arguments
 * with the command and MPICH does not, so only the name tells which was meant. */
static pmix_status_t complete_app(pmix_app_t *app)
{
    bool has_argv = app->argv && app->argv[0];
    const char *program = app->cmd;

    if (!program && has_argv)
        program = app->argv[0];
    if (!program || !*program)
        return PMIX_ERR_JOB_NO_EXE_SPECIFIED;
    if (app->maxprocs < 0)
        return PMIX_ERR_BAD_PARAM;
    if (!has_argv || strcmp(file_name(app->argv[0]), file_name(program)) != 0)
        return PMIx_Argv_prepend_nosize(&app->argv, program);
    if (!app->cmd)
        app->cmd = strdup(program);
    if (!app->cmd)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t complete_apps(pmix_app_t *apps, size_t count)
{
    if (count == 0)
        return PMIX_ERR_BAD_PARAM;
    for (size_t i = 0; i < count; i++) {
        pmix_status_t status = complete_app(&apps[i]);

        if (status != PMIX_SUCCESS)
            return status;
    }
    return PMIX_SUCCESS;
}

/* The caller's directives, with our word on who it is in place of its own. */
static struct infos host_directives(struct request *req)
{
    bool is_client = req->peer->client;
    const pmix_info_t ours[] = {
        {PMIX_SPAWNED, .value = {PMIX_BOOL, .data.flag = true}},
        {PMIX_PARENT_ID, .value = {PMIX_PROC, .data.proc = &req->peer->proc}},
        {PMIX_REQUESTOR_IS_CLIENT, .value = {PMIX_BOOL, .data.flag = is_client}},
        {PMIX_REQUESTOR_IS_TOOL, .value = {PMIX_BOOL, .data.flag = !is_client}},
    };

    return arena_overlay(&req->arena, req->directives, (struct infos){ours, COUNT_OF(ours)});
}

/* The library starts programs only for the launcher itself, and never for a peer. */
static pmix_server_spawn_fn_t choose_spawner(const struct request *req)
{
    if (!server.host.spawn && self.is_tool && req->peer == server.host_peer)
        return fork_exec_spawn;
    return server.host.spawn;
}

static pmix_status_t on_spawn(struct request *req)
{
    int64_t seconds = infos_integer(req->directives, PMIX_SPAWN_TIMEOUT, 0);
    size_t count = req->args.spawn.apps.count;
    pmix_app_t *apps = (pmix_app_t *)req->args.spawn.apps.items;
    struct infos infos = host_directives(req);
    struct pending_spawn *spawn = arena_alloc(&req->arena, 1, sizeof *spawn);

    if (seconds > 0 && seconds <= INT32_MAX)
        request_set_timeout(req, (uint64_t)seconds * 1000);
    if (!spawn || req->arena.error != PMIX_SUCCESS)
        return req->arena.error;

    pmix_status_t status = complete_apps(apps, count);
    if (status != PMIX_SUCCESS)
        return status;

    pmix_server_spawn_fn_t spawner = choose_spawner(req);
    if (!spawner)
        return PMIX_ERR_NOT_SUPPORTED;
    spawn->req = req;
    request_hold(req);
    wait_begin(&spawn->wait, &spawn_ops, req);

    void *ticket = upcall_begin(&spawn->upcall, on_host_answered);
    status = spawner(&req->peer->proc, infos.items, infos.count, apps, count, on_spawned, ticket);
    upcall_returned(ticket, status);
    return PMIX_SUCCESS;
}

const struct module spawn_module = {
    .routes = ROUTES({CMD_SPAWN, on_spawn}),
    .stop = fork_exec_stop,
};
