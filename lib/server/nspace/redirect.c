/* libuvpmix-redirect.so has a process load this library whatever its RPATH says, but any module in
 * LD_AUDIT breaks sanitizers and valgrind. So ranks get it only on request, and do not inherit it
 * from a host that was itself switched by it. */
#include "server/nspace/redirect.h"

#include "base/buf.h"
#include "base/diag.h"
#include "types/types.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

#define REDIRECT_NAME "libuvpmix-redirect.so"
#define TLS_RESERVE "glibc.rtld.optional_static_tls"

/* The path of the module beside this library, or NULL if ranks are not to get it. */
static char *redirect;
/* The host has the module in its own LD_AUDIT, and has not asked for it in the ranks. */
static bool for_host_alone;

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
    char *path = dladdr(&redirect, &library) ? realpath(library.dli_fname, NULL) : NULL;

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

/* Empty if the variable is not set. */
static const char *value_of(char **env, const char *name)
{
    size_t length = strlen(name);

    for (; env && *env; env++) {
        if (strncmp(*env, name, length) == 0 && (*env)[length] == '=')
            return *env + length + 1;
    }
    return "";
}

/* Puts an item first in a variable's list, unless the list mentions `sign` already. */
static pmix_status_t add_to_list(char ***env, const char *name, const char *item, const char *sign)
{
    const char *others = value_of(*env, name);
    char *list;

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

static bool is_redirect(const char *path)
{
    return strcmp(basename(path), REDIRECT_NAME) == 0;
}

/* Other modules in the list stay. */
static pmix_status_t remove_redirect(char ***env)
{
    char *list = strdup(value_of(*env, "LD_AUDIT"));
    struct buf kept = {0};
    bool fits = list != NULL;
    pmix_status_t status = PMIX_ERR_NOMEM;

    for (char *rest = list, *path; fits && (path = strsep(&rest, ":"));) {
        if (*path && !is_redirect(path))
            fits = buf_append(&kept, path, strlen(path)) && buf_append(&kept, ":", 1);
    }
    if (fits && kept.size) {
        kept.bytes[kept.size - 1] = '\0';
        status = PMIx_Setenv("LD_AUDIT", kept.bytes, true, env);
    } else if (fits) {
        env_unset(*env, "LD_AUDIT");
        status = PMIX_SUCCESS;
    }
    buf_free(&kept);
    free(list);
    return status;
}

pmix_status_t redirect_setup_fork(char ***env)
{
    if (redirect)
        return add_redirect(env);
    if (for_host_alone)
        return remove_redirect(env);
    return PMIX_SUCCESS;
}

static bool is_wanted(struct infos directives)
{
    if (infos_find(directives, UVPMIX_REDIRECT))
        return infos_flag(directives, UVPMIX_REDIRECT);
    return strcmp(value_of(environ, "UVPMIX_REDIRECT"), "1") == 0;
}

void redirect_start(struct infos directives)
{
    if (is_wanted(directives))
        find_redirect();
    else
        for_host_alone = strstr(value_of(environ, "LD_AUDIT"), REDIRECT_NAME) != NULL;
}

void redirect_stop(void)
{
    free(redirect);
    redirect = NULL;
    for_host_alone = false;
}
