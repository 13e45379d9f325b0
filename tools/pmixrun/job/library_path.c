/* A program that searches for libpmix.so.2 gets ours, through a folder on LD_LIBRARY_PATH. It is
 * not the library's own folder, whose other files would shadow the user's, but one inside that
 * holds only a link. Without it a rank loads its own OpenPMIx, which the server serves too. */
#include "job/library_path.h"

#include "job/environment.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "LD_LIBRARY_PATH"
/* The loader takes both as separators, and has no way to quote them. */
#define SEPARATORS ":;"

static char folder[PATH_MAX];

void library_path_open(void)
{
    Dl_info library;
    char path[PATH_MAX];

    /* The text lies in the library, whereas a function's address may be a stub in this program. */
    if (!dladdr(PMIx_Get_version(), &library) || !realpath(library.dli_fname, path))
        return;

    char *found = text_format("%s/uvpmix-ranks", dirname(path));

    if (!strpbrk(found, SEPARATORS) && access(found, X_OK) == 0)
        snprintf(folder, sizeof folder, "%s", found);
    free(found);
}

/* As it is under another pmixrun, or in what a rank passes to a spawn. */
static bool is_first_in(const char *list)
{
    size_t length = strcspn(list, SEPARATORS);

    return length == strlen(folder) && strncmp(list, folder, length) == 0;
}

void library_path_add(char ***env)
{
    const char *others = env_get(*env, VARIABLE);

    if (!folder[0])
        return;
    /* An empty entry would mean the working directory. */
    if (!others || !others[0]) {
        env_set(env, VARIABLE, folder);
        return;
    }
    if (is_first_in(others))
        return;

    char *list = text_format("%s:%s", folder, others);

    env_set(env, VARIABLE, list);
    free(list);
}
