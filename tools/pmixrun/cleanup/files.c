/* Removes a tree, even one in which a rank has left a folder that its owner may not empty. */
#include "cleanup/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 16,
    WALK_ON = 0,
    WALK_AGAIN = 1,
};

/* Some file systems take a chmod and change nothing. */
static bool unlock(const char *folder, mode_t old_mode)
{
    struct stat status;

    if ((old_mode & S_IRWXU) == S_IRWXU || chmod(folder, S_IRWXU) < 0)
        return false;
    return lstat(folder, &status) == 0 && status.st_mode != old_mode;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    bool is_folder = kind == FTW_DP || kind == FTW_DNR;

    (void)where;
    if (remove(path) < 0 && is_folder && unlock(path, status->st_mode))
        return WALK_AGAIN;
    return WALK_ON;
}

void remove_tree(const char *path)
{
    if (rmdir(path) == 0 || errno == ENOENT)
        return;
    while (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == WALK_AGAIN)
        continue;
}
