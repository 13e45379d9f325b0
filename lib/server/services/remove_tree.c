/* Removing files and folders, with system calls alone. */
#include "server/services/remove_tree.h"

#include "base/limits.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct walk {
    unsigned flags;
    struct spared spared;
    dev_t device;
    char path[PATH_MAX]; /* of what is being looked at */
};

static bool is_spared(struct spared spared, const char *path)
{
    const char *name = strrchr(path, '/') + 1;

    for (size_t at = 0; at < spared.size; at += strlen(spared.names + at) + 1) {
        if (strcmp(spared.names + at, spared.names[at] == '/' ? path : name) == 0)
            return true;
    }
    return false;
}

/* Open MPI 4 registers the job's PMIX_TMPDIR, which under Slurm is /tmp. Root owns that. */
static bool is_private(const struct stat *file)
{
    bool shared_by_all = S_ISDIR(file->st_mode) && (file->st_mode & S_ISVTX);

    return file->st_uid == geteuid() && !shared_by_all;
}

static void purge_entry(struct walk *walk, int folder, const char *name, unsigned depth);

/* Returns whether the folder was the user's own to empty. */
static bool empty_folder(struct walk *walk, int parent, const char *name, unsigned depth)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[1024];
    struct stat file;
    ssize_t size;

    if (folder < 0)
        return false;

    bool own = fstat(folder, &file) == 0 && is_private(&file) &&
               (depth == 0 || file.st_dev == walk->device);
    if (own)
        walk->device = file.st_dev;
    while (own && (size = getdents64(folder, entries, sizeof entries)) > 0) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const void *)at;

            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                purge_entry(walk, folder, entry->d_name, depth + 1);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return own;
}

static void purge_entry(struct walk *walk, int folder, const char *name, unsigned depth)
{
    size_t length = strlen(walk->path);
    struct stat file;

    if (length + strlen(name) + 2 > sizeof walk->path ||
        fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !is_private(&file))
        return;
    walk->path[length] = '/';
    memcpy(walk->path + length + 1, name, strlen(name) + 1);
    if (is_spared(walk->spared, walk->path)) {
        /* It stays, with all that it holds. */
    } else if (!S_ISDIR(file.st_mode)) {
        if (!(walk->flags & PURGE_ONLY_EMPTY))
            unlinkat(folder, name, 0);
    } else if (walk->flags & (PURGE_RECURSIVE | PURGE_ONLY_EMPTY)) {
        if ((walk->flags & PURGE_RECURSIVE) && depth < LIMIT_CLEANUP_DEPTH)
            empty_folder(walk, folder, name, depth);
        unlinkat(folder, name, AT_REMOVEDIR);
    }
    walk->path[length] = '\0';
}

void purge(const char *path, unsigned flags, struct spared spared)
{
    struct walk walk = {.flags = flags, .spared = spared};

    if (strlen(path) >= sizeof walk.path || is_spared(spared, path))
        return;
    if (!(flags & PURGE_FOLDER)) {
        unlink(path);
        return;
    }
    memcpy(walk.path, path, strlen(path) + 1);
    if (empty_folder(&walk, AT_FDCWD, path, 0) && !(flags & PURGE_LEAVE_TOP))
        rmdir(path);
}
