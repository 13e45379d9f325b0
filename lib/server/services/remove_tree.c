/* Removing files and folders, with system calls alone. Each step goes by the descriptor of the
 * folder above, so that a link swapped in meanwhile cannot lead out of the tree. */
#include "server/services/remove_tree.h"

#include "base/limits.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct removal {
    unsigned flags;
    const struct path_list *ignored;
    dev_t device;        /* of the top folder */
    char path[PATH_MAX]; /* of what is being looked at */
};

static void remove_entry(struct removal *removal, int folder, const char *name, unsigned depth);

static bool is_ignored(const struct path_list *ignored, const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    struct path_entry entry;

    /* Only a whole path can equal the one, and only a bare name the other. */
    for (size_t cursor = 0; path_list_next(ignored, &cursor, &entry);) {
        if (strcmp(entry.path, path) == 0 || strcmp(entry.path, name) == 0)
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

static bool may_enter(struct removal *removal, int folder, unsigned depth)
{
    struct stat file;

    if (fstat(folder, &file) != 0 || !is_private(&file))
        return false;
    if (depth == 0)
        removal->device = file.st_dev;
    return file.st_dev == removal->device;
}

/* Not readdir, which allocates. */
static void remove_entries(struct removal *removal, int folder, unsigned depth)
{
    _Alignas(struct dirent64) char entries[1024];
    ssize_t size;

    while ((size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const void *)at;

            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_entry(removal, folder, entry->d_name, depth + 1);
            at += entry->d_reclen;
        }
    }
}

/* Returns whether the folder was the user's own to empty. */
static bool empty_folder(struct removal *removal, int parent, const char *name, unsigned depth)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (folder < 0)
        return false;

    bool entered = may_enter(removal, folder, depth);
    if (entered)
        remove_entries(removal, folder, depth);
    close(folder);
    return entered;
}

static void remove_subfolder(struct removal *removal, int parent, const char *name, unsigned depth)
{
    if (!(removal->flags & (REMOVE_RECURSIVE | REMOVE_ONLY_EMPTY)))
        return;
    if ((removal->flags & REMOVE_RECURSIVE) && depth < LIMIT_CLEANUP_DEPTH)
        empty_folder(removal, parent, name, depth);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_entry(struct removal *removal, int folder, const char *name, unsigned depth)
{
    size_t length = strlen(removal->path);
    struct stat file;

    if (length + strlen(name) + sizeof "/" > sizeof removal->path)
        return;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !is_private(&file))
        return;

    removal->path[length] = '/';
    memcpy(removal->path + length + 1, name, strlen(name) + 1);
    if (!is_ignored(removal->ignored, removal->path)) {
        if (S_ISDIR(file.st_mode))
            remove_subfolder(removal, folder, name, depth);
        else if (!(removal->flags & REMOVE_ONLY_EMPTY))
            unlinkat(folder, name, 0);
    }
    removal->path[length] = '\0';
}

void remove_tree(const char *path, unsigned flags, const struct path_list *ignored)
{
    struct removal removal = {.flags = flags, .ignored = ignored};

    if (strlen(path) >= sizeof removal.path || is_ignored(ignored, path))
        return;
    if (!(flags & REMOVE_FOLDER)) {
        unlink(path);
        return;
    }
    memcpy(removal.path, path, strlen(path) + 1);
    if (empty_folder(&removal, AT_FDCWD, path, 0) && !(flags & REMOVE_LEAVE_TOP))
        rmdir(path);
}
