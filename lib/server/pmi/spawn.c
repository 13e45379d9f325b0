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

/* Every program borrows the same environment. */
static void put_app(struct writer *out, const struct pmi_program *program, char **env,
                    const char *callers_folder)
{
    pmix_app_t app = {0};
    pmix_status_t status = set_command(&app, program);

    if (status == PMIX_SUCCESS)
        status = set_hints(&app, &program->hints, callers_folder);
    if (status != PMIX_SUCCESS)
        writer_fail(out, status);
    app.env = env;
    put_item(out, PMIX_APP, &app);
    app.env = NULL;
    PMIx_App_destruct(&app);
}

static void on_spawned(struct pmi_call *call, const struct msg *reply)
{
    struct reader in = msg_reader(reply);
    const char *job = get_name(&in, PMIX_MAX_NSLEN);
    pmix_status_t status = reply->status != PMIX_SUCCESS ? reply->status : in.error;

    if (status == PMIX_SUCCESS)
        pmi_finish(call, (struct pmi_reply){.value = job});
    else
        pmi_finish_status(call, status);
}

void pmi_spawn(struct pmi_call *call)
{
    const struct pmi_spawn *spawn = &call->request->spawn;
    struct msg msg = {.command = CMD_SPAWN};
    char link[NAME_BYTES], folder[PATH_MAX], **env = NULL;
    pmix_status_t status = set_preput(&env, &spawn->preput);

    snprintf(link, sizeof link, "/proc/%d/cwd", call->channel->sender.pid);
    ssize_t length = readlink(link, folder, sizeof folder - 1);
    folder[length > 0 ? length : 0] = '\0';

    if (status != PMIX_SUCCESS)
        writer_fail(&msg.out, status);
    put_items(&msg.out, PMIX_INFO, NULL, 0);
    put_uint(&msg.out, spawn->count);
    for (size_t i = 0; i < spawn->count && msg.out.error == PMIX_SUCCESS; i++) {
        put_app(&msg.out, &spawn->programs[i], env, folder);
        if (msg.out.buf.size > LIMIT_PMI_APPS_BYTES)
            writer_fail(&msg.out, PMIX_ERR_OUT_OF_RESOURCE);
    }
    PMIx_Argv_free(env);
    pmi_send(call, &msg, on_spawned);
}
