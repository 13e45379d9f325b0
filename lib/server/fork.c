/* PMIx_server_setup_fork. Slurm calls it in the forked child, where our thread is gone and its
 * locks may be held, so it reads only what is constant after PMIx_server_init. */
#include "server/handlers.h"
#include "wire/address.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

#define REDIRECT_NAME "libuvpmix-redirect.so"

static atomic_bool started;
/* The audit module beside this library, which has a rank load ours whatever its RPATH says. */
static char *redirect;

static void find_redirect(void)
{
    Dl_info library;
    char *path = dladdr(&started, &library) ? realpath(library.dli_fname, NULL) : NULL;

    if (!path)
        return;
    *strrchr(path, '/') = '\0';
    if (asprintf(&redirect, "%s/" REDIRECT_NAME, path) < 0) {
        redirect = NULL;
    } else if (strchr(redirect, ':') || access(redirect, R_OK) != 0) {
        free(redirect); /* LD_AUDIT has no way to quote its separator */
        redirect = NULL;
    }
    free(path);
}

static pmix_status_t add_redirect(char ***env)
{
    static const char name[] = "LD_AUDIT=";
    const char *others = "";
    char *list;

    for (char **entry = *env; entry && *entry; entry++) {
        if (strncmp(*entry, name, strlen(name)) == 0)
            others = *entry + strlen(name);
    }
    if (strstr(others, redirect))
        return PMIX_SUCCESS;
    if (asprintf(&list, "%s%s%s", redirect, *others ? ":" : "", others) < 0)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = PMIx_Setenv("LD_AUDIT", list, true, env);
    free(list);
    return status;
}

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    char rank[sizeof "4294967295"];
    const char *const settings[][2] = {
        {"PMIX_NAMESPACE", proc->nspace},
        {"PMIX_RANK", rank},
        {ENV_JOB, proc->nspace},
        {ENV_SERVER, server.socket_path},
        {ENV_ABSTRACT, server.abstract_name},
        {ENV_SECRET, server.secret},
    };
    pmix_status_t status = redirect ? add_redirect(env) : PMIX_SUCCESS;

    snprintf(rank, sizeof rank, "%u", proc->rank);
    for (size_t i = 0; i < COUNT_OF(settings) && status == PMIX_SUCCESS; i++)
        status = PMIx_Setenv(settings[i][0], settings[i][1], true, env);
    return status;
}

pmix_status_t PMIx_server_setup_fork(const pmix_proc_t *proc, char ***env)
{
    if (!started)
        return PMIX_ERR_INIT;
    if (!proc || !env || !proc->nspace[0] || proc->rank >= PMIX_RANK_VALID)
        return PMIX_ERR_BAD_PARAM;
    return chapters_setup_fork(proc, env);
}

static pmix_status_t start(struct infos directives)
{
    const char *setting = getenv("UVPMIX_REDIRECT");
    bool wanted = !setting || strcmp(setting, "0") != 0;

    if (infos_find(directives, UVPMIX_REDIRECT))
        wanted = infos_flag(directives, UVPMIX_REDIRECT);
    if (wanted)
        find_redirect();
    started = true;
    return PMIX_SUCCESS;
}

static void stop(void)
{
    started = false;
    free(redirect);
    redirect = NULL;
}

const struct chapter fork_chapter = {.start = start, .stop = stop, .setup_fork = setup_fork};
