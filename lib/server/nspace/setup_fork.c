/* PMIx_server_setup_fork. Slurm calls it in the forked child, where our thread is gone and its
 * locks may be held, so it reads only what is constant after PMIx_server_init. */
#include "base/diag.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "wire/environment.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

#define REDIRECT_NAME "libuvpmix-redirect.so"
#define TLS_RESERVE "glibc.rtld.optional_static_tls"

static atomic_bool started;
/* The audit module beside this library, which has a rank load ours whatever its RPATH says. */
static char *redirect;

/* LD_AUDIT has no way to quote its separator, and glibc passes over a long entry in silence. */
static bool check_audit_path(const char *path)
{
    if (!strchr(path, ':') && strlen(path) < NAME_MAX)
        return true;
    diag("ranks may load another libpmix.so.2: LD_AUDIT takes no path with a ':' or of over %d "
         "bytes, such as %s",
         NAME_MAX - 1, path);
    return false;
}

static void find_redirect(void)
{
    Dl_info library;
    char *path = dladdr(&started, &library) ? realpath(library.dli_fname, NULL) : NULL;

    if (!path)
        return;
    *strrchr(path, '/') = '\0';
    if (asprintf(&redirect, "%s/" REDIRECT_NAME, path) < 0) {
        redirect = NULL;
    } else if (access(redirect, R_OK) != 0 || !check_audit_path(redirect)) {
        free(redirect);
        redirect = NULL;
    }
    free(path);
}

/* Puts an item first in a variable's list, unless the list mentions `sign` already. */
static pmix_status_t add_to_list(char ***env, const char *name, const char *item, const char *sign)
{
    size_t length = strlen(name);
    const char *others = "";
    char *list;

    for (char **entry = *env; entry && *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            others = *entry + length + 1;
    }
    if (strstr(others, sign))
        return PMIX_SUCCESS;
    if (asprintf(&list, "%s%s%s", item, *others ? ":" : "", others) < 0)
        return PMIX_ERR_NOMEM;

    pmix_status_t status = PMIx_Setenv(name, list, true, env);
    free(list);
    return status;
}

/* Under LD_AUDIT, glibc sizes static TLS before it has seen the program's libraries, and its usual
 * reserve is too small for jemalloc. */
static pmix_status_t add_redirect(char ***env)
{
    pmix_status_t status = add_to_list(env, "LD_AUDIT", redirect, redirect);

    if (status != PMIX_SUCCESS)
        return status;
    return add_to_list(env, "GLIBC_TUNABLES", TLS_RESERVE "=4096", TLS_RESERVE);
}

static pmix_status_t setup_fork(const pmix_proc_t *proc, char ***env)
{
    char rank[sizeof "4294967295"];
    char secret[TOKEN_SIZE];
    const struct server_contact contact = {proc->nspace, server.socket_path, server.abstract_name,
                                           secret};

    snprintf(rank, sizeof rank, "%u", proc->rank);
    job_secret(proc->nspace, secret);

    pmix_status_t status = PMIx_Setenv("PMIX_NAMESPACE", proc->nspace, true, env);
    if (status == PMIX_SUCCESS)
        status = PMIx_Setenv("PMIX_RANK", rank, true, env);
    if (status == PMIX_SUCCESS)
        status = contact_export(&contact, env);
    if (status == PMIX_SUCCESS && redirect)
        status = add_redirect(env);
    return status;
}

pmix_status_t PMIx_server_setup_fork(const pmix_proc_t *proc, char ***env)
{
    if (!started)
        return PMIX_ERR_INIT;
    if (!proc || !env || !proc->nspace[0] || proc->rank >= PMIX_RANK_VALID)
        return PMIX_ERR_BAD_PARAM;
    return modules_setup_fork(proc, env);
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

const struct module fork_module = {.start = start, .stop = stop, .setup_fork = setup_fork};
