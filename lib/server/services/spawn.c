/* Spawn: the host starts the job, and the reply brings the parent its data. */
#include "server/collective/connect.h"
#include "server/core/job_refs.h"
#include "server/iof/cache.h"
#include "server/modex/job_fetch.h"
#include "server/modex/modex.h"
#include "server/modules.h"

#include <stdlib.h>
#include <string.h>

struct spawn {
    struct job_fetch fetch;
    pmix_proc_t child;
    pmix_info_t order[3]; /* to kill it */
};

static void on_spawned(pmix_status_t status, pmix_nspace_t nspace, void *ticket)
{
    struct upcall answer = {.status = status};

    if (status == PMIX_SUCCESS)
        answer.data = arena_text(&answer.arena, nspace);
    upcall_answer(ticket, answer);
}

static pmix_status_t reply_with_child(struct request *req)
{
    struct spawn *spawn = req->state;
    struct spawn_results *results = &request_results(req)->spawn;

    results->nspace = spawn->child.nspace;
    results->jobs = job_refs_of_set(req, &(struct procset){&spawn->child, 1});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_fetched(struct job_fetch *fetch)
{
    return reply_with_child(fetch->wait.req);
}

/* False unless the host has started a job and named it. */
static bool read_child(struct request *req)
{
    struct spawn *spawn = req->state;

    PMIx_Load_procid(&spawn->child, req->upcall.data, PMIX_RANK_WILDCARD);
    return req->upcall.status == PMIX_SUCCESS && spawn->child.nspace[0];
}

static void let_go(struct upcall *answer)
{
    request_release(CONTAINER_OF(answer, struct request, upcall));
}

/* The parent has been told that there is no job, and will never learn this one's name. */
static void kill_latecomer(struct upcall *answer)
{
    struct request *req = CONTAINER_OF(answer, struct request, upcall);
    struct spawn *spawn = req->state;

    if (!read_child(req)) {
        let_go(answer);
        return;
    }
    PMIx_Info_load(&spawn->order[0], PMIX_JOB_CTRL_KILL, &(bool){true}, PMIX_BOOL);
    PMIx_Info_load(&spawn->order[1], PMIX_USERID, &(uint32_t){req->peer->uid}, PMIX_UINT32);
    PMIx_Info_load(&spawn->order[2], PMIX_GRPID, &(uint32_t){req->peer->gid}, PMIX_UINT32);

    void *ticket = upcall_begin(answer, let_go);
    upcall_returned(ticket,
                    server.host.job_control(&req->peer->proc, &spawn->child, 1, spawn->order,
                                            COUNT_OF(spawn->order), upcall_infos, ticket));
}

static void on_settled(struct request *req)
{
    if (req->status == PMIX_ERR_TIMEOUT && req->upcall.ticket && server.host.job_control)
        req->upcall.done = kill_latecomer;
}

static pmix_status_t on_answer(struct request *req)
{
    struct spawn *spawn = req->state;

    if (req->upcall.status != PMIX_SUCCESS)
        return req->upcall.status;
    request_clear_timeout(req); /* the job runs, so it is too late to time out */
    if (!read_child(req))
        return reply_with_child(req);
    iof_cache_configure(spawn->child.nspace, req->directives);
    connect_family(&req->peer->proc, spawn->child.nspace);
    return job_fetch_begin(&spawn->fetch, req, (struct procset){&spawn->child, 1}, on_fetched);
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* Either of the command and the arguments stands in for the other. Open MPI starts the arguments
 * with the command and MPICH does not, so only the name tells which was meant. */
static pmix_status_t complete_app(pmix_app_t *app)
{
    bool has_argv = app->argv && app->argv[0];
    const char *program = app->cmd || !has_argv ? app->cmd : app->argv[0];

    if (!program || !*program)
        return PMIX_ERR_JOB_NO_EXE_SPECIFIED;
    if (app->maxprocs < 0)
        return PMIX_ERR_BAD_PARAM;
    if (!has_argv || strcmp(file_name(app->argv[0]), file_name(program)) != 0)
        return PMIx_Argv_prepend_nosize(&app->argv, program);
    if (!app->cmd)
        app->cmd = strdup(program);
    return app->cmd ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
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

static pmix_status_t on_spawn(struct request *req)
{
    int64_t seconds = infos_integer(req->directives, PMIX_SPAWN_TIMEOUT, 0);
    size_t count = req->args.spawn.apps.count;
    pmix_app_t *apps = (pmix_app_t *)req->args.spawn.apps.items;
    struct infos infos = host_directives(req);

    req->state = arena_alloc(&req->arena, 1, sizeof(struct spawn));
    if (seconds > 0 && seconds <= INT32_MAX)
        request_set_timeout(req, (uint64_t)seconds * 1000);
    for (size_t i = 0; i < count && req->arena.error == PMIX_SUCCESS; i++)
        req->arena.error = complete_app(&apps[i]);
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    if (count == 0)
        return PMIX_ERR_BAD_PARAM;
    if (!server.host.spawn)
        return PMIX_ERR_NOT_SUPPORTED;
    req->on_settled = on_settled;
    return server.host.spawn(&req->peer->proc, infos.items, infos.count, apps, count, on_spawned,
                             request_ticket_then(req, on_answer));
}

const struct module spawn_module = {
    .routes = ROUTES({CMD_SPAWN, on_spawn}),
};
