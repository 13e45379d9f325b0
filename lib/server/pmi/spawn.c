/* A PMI spawn as a PMIx one, and the keys that it puts for the new job. Each of those becomes two
 * variables, a key's and a value's, with the same number. */
#include "base/limits.h"
#include "server/pmi/pmi.h"
#include "types/info_array.h"

#include <limits.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NAME_BYTES = 64
};

/* Keys have the even places, and values the odd ones. */
static void name_preput(char name[NAME_BYTES], size_t place)
{
    snprintf(name, NAME_BYTES, "UVPMIX_PREPUT_%s_%zu", place % 2 ? "VALUE" : "KEY", place / 2);
}

pmix_status_t pmi_take_preput(char **env, char ***preput)
{
    for (size_t place = 0;; place++) {
        char name[NAME_BYTES];

        name_preput(name, place);
        char **found = env_find(env, name);
        if (!found)
            return PMIX_SUCCESS;
        if (PMIx_Argv_append_nosize(preput, strchr(*found, '=') + 1) != PMIX_SUCCESS)
            return PMIX_ERR_NOMEM;
        env_unset(env, name);
    }
}

pmix_status_t pmi_store_preput(struct pmi_job *job, char *const *preput)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (; preput && preput[0] && preput[1] && status == PMIX_SUCCESS; preput += 2)
        status = pmi_table_set(&job->preput, preput[0], preput[1]);
    return status;
}

static pmix_status_t set_preput(char ***env, const struct pmi_dictionary *preput)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t place = 0; place < 2 * preput->keys.count && status == PMIX_SUCCESS; place++) {
        const struct pmi_list *list = place % 2 ? &preput->values : &preput->keys;
        char name[NAME_BYTES];

        name_preput(name, place);
        status = PMIx_Setenv(name, list->items[place / 2], true, env);
    }
    return status;
}

static pmix_status_t set_command(pmix_app_t *app, const struct pmi_program *program)
{
    app->maxprocs = program->ranks;
    app->cmd = strdup(program->path);
    app->argv = calloc(program->args.count + 2, sizeof *app->argv);
    if (!app->cmd || !app->argv)
        return PMIX_ERR_NOMEM;
    for (size_t i = 0; i <= program->args.count; i++) {
        app->argv[i] = strdup(i ? program->args.items[i - 1] : program->path);
        if (!app->argv[i])
            return PMIX_ERR_NOMEM;
    }
    return PMIX_SUCCESS;
}

/* The new ranks start where the caller is, which is also what a relative `wdir` starts from. */
static pmix_status_t set_folder(pmix_app_t *app, const char *wdir, const char *callers)
{
    if (wdir && wdir[0] != '/' && *callers) {
        if (asprintf(&app->cwd, "%s/%s", callers, wdir) < 0)
            app->cwd = NULL;
    } else {
        app->cwd = strdup(wdir ? wdir : callers);
    }
    return app->cwd ? PMIX_SUCCESS : PMIX_ERR_NOMEM;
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
    return infos.error != PMIX_SUCCESS ? infos.error : set_folder(app, wdir, callers_folder);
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
    char link[NAME_BYTES];

    snprintf(link, sizeof link, "/proc/%d/cwd", pid);

    ssize_t length = readlink(link, folder, PATH_MAX - 1);
    folder[length > 0 ? length : 0] = 0;
}

void pmi_spawn(struct pmi_call *call)
{
    const struct pmi_spawn *spawn = &call->request->spawn;
    size_t count = spawn->count;
    pmix_app_t *apps = calloc(count + 1, sizeof *apps);
    char folder[PATH_MAX];
    char **env = NULL;
    pmix_status_t status = apps ? set_preput(&env, &spawn->preput) : PMIX_ERR_NOMEM;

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
