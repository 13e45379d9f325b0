/* Finds an application's folder and program once, before any rank starts, so that a mistake costs
 * one line. */
#include "job/program.h"

#include "io/sink.h"
#include "job/environment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pmix_status_t find_wdir(struct app *app)
{
    char *wdir = realpath(app->wdir, NULL);
    char *inside = wdir ? text_format("%s/.", wdir) : NULL;
    int error = inside && access(inside, X_OK) == 0 ? 0 : errno;

    free(inside);
    if (error || !wdir) {
        say("cannot enter %s: %s", app->wdir, strerror(error));
        free(wdir);
        return error == EACCES ? PMIX_ERR_JOB_WDIR_NOT_ACCESSIBLE : PMIX_ERR_JOB_WDIR_NOT_FOUND;
    }
    free(app->wdir);
    app->wdir = wdir;
    return PMIX_SUCCESS;
}

/* Takes `path` as the program if it is one. Otherwise keeps the most telling error. */
static bool consider(struct app *app, char *path, int *error)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        if (errno != ENOENT && errno != ENOTDIR && strchr(app->program, '/'))
            *error = errno;
    } else if (S_ISDIR(status.st_mode)) {
        *error = strchr(app->program, '/') ? EISDIR : *error;
    } else if (access(path, X_OK) < 0) {
        *error = errno;
    } else {
        app->path = path;
        return true;
    }
    free(path);
    return false;
}

/* `folders` is a list like PATH, whose relative entries start from `base`. */
static bool search(struct app *app, const char *folders, const char *base, int *error)
{
    while (folders) {
        int length = (int)strcspn(folders, ":");
        char *path = *folders == '/'
                         ? text_format("%.*s/%s", length, folders, app->program)
                         : text_format("%s/%.*s/%s", base, length, folders, app->program);

        if (consider(app, path, error))
            return true;
        folders = folders[length] ? folders + length + 1 : NULL;
    }
    return false;
}

/* As a shell does, and then as mpiexec does: in the ranks' folder, and in pmixrun's. */
static bool locate(struct app *app, const char *cwd, int *error)
{
    const char *name = app->program;
    const char *base = app->wdir ? app->wdir : cwd;
    const char *path = env_get(app->env, "PATH");

    if (*name == '/')
        return consider(app, text_copy(name), error);
    if (!strchr(name, '/') && (search(app, app->search, base, error) ||
                               search(app, path ? path : "/usr/bin:/bin", base, error)))
        return true;
    if (strncmp(name, "./", 2) == 0)
        name += 2;
    return consider(app, text_format("%s/%s", base, name), error) ||
           consider(app, text_format("%s/%s", cwd, name), error);
}

pmix_status_t program_find(struct app *app)
{
    pmix_status_t status = app->wdir ? find_wdir(app) : PMIX_SUCCESS;

    if (status != PMIX_SUCCESS)
        return status;

    char *cwd = getcwd(NULL, 0);
    int error = ENOENT;
    bool found = locate(app, cwd ? cwd : ".", &error);

    free(cwd);
    if (found)
        return PMIX_SUCCESS;
    say("cannot run %s: %s", app->program, strerror(error));
    return error == ENOENT ? PMIX_ERR_JOB_EXE_NOT_FOUND : PMIX_ERR_JOB_APP_NOT_EXECUTABLE;
}
