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

/* Returns 0 or an errno. */
static int check_folder(const char *path)
{
    char *inside = text_format("%s/.", path);
    int error = 0;

    if (access(inside, X_OK) < 0)
        error = errno;
    free(inside);
    return error;
}

static pmix_status_t find_wdir(struct app *app)
{
    char *wdir = realpath(app->wdir, NULL);
    int error = wdir ? check_folder(wdir) : errno;

    if (wdir && !error) {
        free(app->wdir);
        app->wdir = wdir;
        return PMIX_SUCCESS;
    }
    say("cannot enter %s: %s", app->wdir, strerror(error));
    free(wdir);
    if (error == EACCES)
        return PMIX_ERR_JOB_WDIR_NOT_ACCESSIBLE;
    return PMIX_ERR_JOB_WDIR_NOT_FOUND;
}

/* Takes `path` as the program if it is one, and else frees it. Keeps the most telling error: in a
 * search, a folder of that name or one that is closed to us tells nothing. */
static bool consider(struct app *app, char *path, int *error)
{
    bool is_search = !strchr(app->program, '/');
    struct stat status;

    if (stat(path, &status) < 0) {
        if (!is_search && errno != ENOENT && errno != ENOTDIR)
            *error = errno;
    } else if (S_ISDIR(status.st_mode)) {
        if (!is_search)
            *error = EISDIR;
    } else if (access(path, X_OK) < 0) {
        *error = errno;
    } else {
        app->path = path;
        return true;
    }
    free(path);
    return false;
}

/* `folders` is a list like PATH, whose relative entries start from `base`. It may be NULL. */
static bool search(struct app *app, const char *folders, const char *base, int *error)
{
    for (const char *folder = folders; folder;) {
        int length = (int)strcspn(folder, ":");
        char *path;

        if (*folder == '/')
            path = text_format("%.*s/%s", length, folder, app->program);
        else
            path = text_format("%s/%.*s/%s", base, length, folder, app->program);
        if (consider(app, path, error))
            return true;
        if (folder[length] == '\0')
            break;
        folder += length + 1;
    }
    return false;
}

/* As a shell does, and then as mpiexec does: in the ranks' folder, and in pmixrun's. */
static bool locate(struct app *app, const char *cwd, int *error)
{
    const char *name = app->program;
    const char *base = app->wdir ? app->wdir : cwd;
    const char *path = env_get(app->env, "PATH");

    if (!path)
        path = "/usr/bin:/bin";
    if (*name == '/')
        return consider(app, text_copy(name), error);
    if (!strchr(name, '/')) {
        if (search(app, app->search, base, error) || search(app, path, base, error))
            return true;
    }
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
