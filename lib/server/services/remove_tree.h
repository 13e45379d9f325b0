/* Removing the files and folders that a client registered. These calls neither allocate nor lock,
 * so that they can run in the child of a process that has threads. */
#ifndef SERVER_SERVICES_REMOVE_TREE_H
#define SERVER_SERVICES_REMOVE_TREE_H

#include <stddef.h>

enum purge_flag {
    PURGE_FOLDER = 1 << 0,
    PURGE_RECURSIVE = 1 << 1,
    PURGE_ONLY_EMPTY = 1 << 2, /* no file, and so only the folders that hold none */
    PURGE_LEAVE_TOP = 1 << 3,
};

/* Strings end to end, each with its NUL: whole paths, or bare names that count in any folder. */
struct spared {
    const char *names;
    size_t size;
};

/* Removes as much as it may of an absolute path. Inside a folder it follows no link, enters no
 * other file system, and leaves what belongs to other users. */
void purge(const char *path, unsigned flags, struct spared spared);

#endif
