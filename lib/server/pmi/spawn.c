#include "server/pmi/spawn.h"

#include "base/limits.h"
#include "server/pmi/preput.h"
#include "types/info_array.h"

#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_status_t set_command(pmix_app_t *app, const struct pmi_program *program)
{
    app->maxprocs = program->ranks;
    app->cmd = strdup(program->path);
    app->argv = calloc(program->args.count + 2, sizeof *app->argv);
    if (!app->cmd || !app->argv)
        return PMIX_ERR_NOMEM;

    app->argv[0] = strdup(program->path);
    if (!app->argv[0])
        return PMIX_ERR_NOMEM;
    for (size_t i = 0; i < program->args.count; i++) {
        app->argv[i + 1] = strdup(program->args.items[i]);
        if (!app->argv[i + 1])
            return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}

/* The new ranks start where the caller is, which is also what a relative `wdir` starts from. */
static pmix_status_t set_folder(pmix_app_t *app, const char *wdir, const char *callers)
{
    if (!wdir)
        app->cwd = strdup(callers);
    else if (wdir[0] == '/' || !*callers)
        app->cwd = strdup(wdir);
    else if (asprintf(&app->cwd, "%s/%s", callers, wdir) < 0)
        app->cwd = NULL;

    if (!app->cwd)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

/* MPI has an implementation pass over the hints that it does not know. */
static pmix_status_t set_hints(pmix_app_t *app, const struct pmi_dictionary *hints,
                               const char *callers_folder)
{
    static const char *const directives[][2] = {
        {"path", PMIX_PREFIX},
        {"host", PMIX_HOST},
        {"hosts", PMIX_HOST},
        {"hostfile", PMIX_HOSTFILE},
    };
    struct info_array infos = {0};
    const char *wdir = NULL;

    for (size_t i = 0; i < hints->keys.count; i++) {
        if (strcmp(hints->keys.items[i], "wdir") == 0)
            wdir = hints->values.items[i];
        for (size_t j = 0; j < COUNT_OF(directives); j++) {
            if (strcmp(hints->keys.items[i], directives[j][0]) == 0)
                info_array_add(&infos, directives[j][1], hints->values.items[i], PMIX_STRING);
        }
    }
    app->info = infos.items;
    app->ninfo = infos.count;
    if (infos.error != PMIX_SUCCESS)
        return infos.error;
    return set_folder(app, wdir, callers_folder);
}

/* Every program borrows the same environment, until apps_free. */
static pmix_status_t fill_apps(pmix_app_t *apps, const struct pmi_spawn *spawn, char **env,
                               const char *callers_folder)
{
    size_t bytes = 0;

    for (size_t i = 0; i < spawn->count; i++) {
        pmix_status_t status = set_command(&apps[i], &spawn->programs[i]);

        if (status == PMIX_SUCCESS)
            status = set_hints(&apps[i], &spawn->programs[i].hints, callers_folder);
        if (status != PMIX_SUCCESS)
            return status;
        apps[i].env = env;
        bytes += items_size(PMIX_APP, &apps[i], 1);
        if (bytes > LIMIT_PMI_APPS_BYTES)
            return PMIX_ERR_OUT_OF_RESOURCE;
    }
    return PMIX_SUCCESS;
}

static void apps_free(pmix_app_t *apps, size_t count)
{
    for (size_t i = 0; apps && i < count; i++)
        apps[i].env = NULL;
    items_free(PMIX_APP, apps, count);
}

static void on_spawned(struct pmi_call *call, const struct reply *reply)
{
    if (reply->status == PMIX_SUCCESS)
        pmi_finish(call, (struct pmi_reply){.value = reply->results->spawn.nspace});
    else
        pmi_finish_status(call, reply->status);
}

/* Empty if it cannot be told. */
static void read_folder_of(pid_t pid, char folder[PATH_MAX])
{
    char link[sizeof "/proc/-2147483648/cwd"];

    snprintf(link, sizeof link, "/proc/%d/cwd", pid);

    ssize_t length = readlink(link, folder, PATH_MAX - 1);
    if (length < 0)
        length = 0;
    folder[length] = '\0';
}

void pmi_spawn(struct pmi_call *call)
{
    const struct pmi_spawn *spawn = &call->request->spawn;
    size_t count = spawn->count;
    pmix_app_t *apps = calloc(count + 1, sizeof *apps);
    char folder[PATH_MAX];
    char **env = NULL;
    pmix_status_t status = PMIX_ERR_NOMEM;

    if (apps)
        status = pmi_set_preput(&env, &spawn->preput);
    read_folder_of(call->channel->sender.pid, folder);
    if (status == PMIX_SUCCESS)
        status = fill_apps(apps, spawn, env, folder);
    if (status == PMIX_SUCCESS) {
        pmi_send(call, CMD_SPAWN, &(union args){.spawn.apps = {apps, count}}, on_spawned);
    } else {
        pmi_diag(call->channel, "refused \"spawn\": %s", shortage_reason(status));
        pmi_finish_status(call, status);
    }
    apps_free(apps, count);
    PMIx_Argv_free(env);
}
