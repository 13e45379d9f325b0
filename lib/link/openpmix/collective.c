/* Fence, connect and spawn. Their own clients spell out a group's name, and so must we. */
#include "link/openpmix/collective.h"

#include "link/openpmix/commit.h"
#include "link/openpmix/group.h"
#include "link/openpmix/job_data.h"

#include <limits.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool starts_a_job(struct procs procs, size_t index)
{
    return index == 0 || strcmp(procs.items[index].nspace, procs.items[index - 1].nspace) != 0;
}

pmix_status_t collective_renew_jobs(struct pending_call *call, struct procs procs,
                                    struct job_refs *list)
{
    size_t most = 0;

    for (size_t i = 0; i < procs.count && most <= LIMIT_CACHED_JOBS; i++)
        most += starts_a_job(procs, i);
    for (size_t i = 0; i < procs.count; i++) {
        if (!starts_a_job(procs, i))
            continue;

        struct known_job *job = known_job_ensure(call->link, procs.items[i].nspace);
        if (!job)
            return PMIX_ERR_NOMEM;
        if (known_job_is_listed(*list, job))
            continue;
        job->fences++;

        pmix_status_t status = known_job_forget_values(call->link, job);
        if (status != PMIX_SUCCESS)
            return status;
        known_job_attach(call, job, list, most);
    }
    return PMIX_SUCCESS;
}

static pmix_status_t ask_members(struct pending_call *call, reply_fn *take)
{
    struct collective_args *args = &call->args.collective;
    pmix_proc_t own_job = call->link->self;

    own_job.rank = PMIX_RANK_WILDCARD;
    if (args->procs.count == 0)
        args->procs = (struct procs){&own_job, 1};

    pmix_status_t status = group_spell_out(call, &args->procs);
    if (status == PMIX_SUCCESS)
        status = commit_at_least_once(call->link);
    if (status != PMIX_SUCCESS)
        return status;
    return pending_ask(call, call->reply.command, &call->args, take);
}

static pmix_status_t take_fence(struct pending_call *call, struct openpmix_reader *in)
{
    pmix_status_t status = reply_status(in);

    if (status != PMIX_SUCCESS)
        return status;
    return collective_renew_jobs(call, call->args.collective.procs, &call->reply.results.jobs);
}

pmix_status_t collective_fence(struct pending_call *call)
{
    struct infos *directives = &call->args.collective.infos;
    struct arena *arena = &call->reply.arena;

    if (call->link->host.waits_only_to_collect)
        *directives = arena_overlay(arena, *directives, (struct infos){&collect_data, 1});
    if (arena->error != PMIX_SUCCESS)
        return arena->error;
    return ask_members(call, take_fence);
}

static pmix_status_t read_connected_job(struct openpmix_link *link, struct openpmix_reader *in)
{
    struct openpmix_reader blob = openpmix_open_blob(in);
    const char *name = openpmix_get_name(&blob, PMIX_MAX_NSLEN);
    pmix_status_t status = PMIX_SUCCESS;

    if (*name && strcmp(name, link->self.nspace) != 0 && openpmix_more(&blob))
        status = job_data_read(link, name, &blob);
    openpmix_close(in, &blob);
    return status;
}

/* The reply lacks the jobs that have no member on this node. A Get fetches those. */
static pmix_status_t take_connect(struct pending_call *call, struct openpmix_reader *in)
{
    pmix_status_t status = reply_status(in);

    while (status == PMIX_SUCCESS && openpmix_more(in))
        status = read_connected_job(call->link, in);
    if (status != PMIX_SUCCESS)
        return status;
    return collective_renew_jobs(call, call->args.collective.procs, &call->reply.results.jobs);
}

pmix_status_t collective_connect(struct pending_call *call)
{
    return ask_members(call, take_connect);
}

pmix_status_t collective_disconnect(struct pending_call *call)
{
    return ask_members(call, pending_read_results);
}

static pmix_status_t take_spawn(struct pending_call *call, struct openpmix_reader *in)
{
    struct spawn_results *child = &call->reply.results.spawn;
    pmix_status_t status = pending_read_results(call, in);

    if (status != PMIX_SUCCESS || !child->nspace || !*child->nspace || !openpmix_more(in))
        return status;
    /* The job runs, even if its data is of no use. */
    if (job_data_read(call->link, child->nspace, in) == PMIX_SUCCESS)
        known_job_attach(call, known_job_find(call->link, child->nspace), &child->jobs, 1);
    return PMIX_SUCCESS;
}

/* Open MPI's jobs trade packed buffers, which only the library that has packed them can read. So
 * whatever has put this one into the parent goes to the children too. */
static void pass_on_library(const char *variable, const char *library, char ***env,
                            struct arena *arena)
{
    const char *value = getenv(variable);

    if (value && strstr(value, library) && !env_find(*env, variable))
        arena_fail(arena, PMIx_Setenv(variable, value, true, env));
}

static char **childs_environment(char **given, struct arena *arena)
{
    char **env = PMIx_Argv_copy(given);

    if (given && *given && !env)
        arena_fail(arena, PMIX_ERR_NOMEM);
    pass_on_library("LD_PRELOAD", "libpmix.so", &env, arena);
    pass_on_library("LD_AUDIT", "libuvpmix-redirect.so", &env, arena);
    /* A server crashes when it connects a job on the hash store, as ours is, to one on another. */
    arena_fail(arena, PMIx_Setenv("PMIX_MCA_gds", "hash", true, &env));
    return arena_own(arena, PMIX_STRING, env, (size_t)PMIx_Argv_count(env));
}

/* Their hosts count on the client to fill in what the program has left out. */
static pmix_status_t complete_app(pmix_app_t *app, struct arena *arena)
{
    char folder[PATH_MAX];

    if (!app->cmd && app->argv)
        app->cmd = app->argv[0];
    if (!app->cmd)
        return PMIX_ERR_BAD_PARAM;
    if (!app->argv || !app->argv[0])
        app->argv = arena_argv(arena, (char *[]){app->cmd, NULL});
    if (!app->cwd && getcwd(folder, sizeof folder))
        app->cwd = arena_text(arena, folder);
    app->env = childs_environment(app->env, arena);
    return arena->error;
}

pmix_status_t collective_spawn(struct pending_call *call)
{
    struct apps *apps = &call->args.spawn.apps;
    pmix_app_t *completed = arena_alloc(&call->reply.arena, apps->count, sizeof *completed);

    if (!completed)
        return call->reply.arena.error;
    for (size_t i = 0; i < apps->count; i++) {
        completed[i] = apps->items[i];

        pmix_status_t status = complete_app(&completed[i], &call->reply.arena);
        if (status != PMIX_SUCCESS)
            return status;
    }
    apps->items = completed;
    return pending_ask(call, CMD_SPAWN, &call->args, take_spawn);
}
