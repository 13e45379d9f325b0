/* Removing the files and folders that a client registered. This neither allocates nor locks, so
 * that it can run in the child of a process that has threads. */
#ifndef SERVER_SERVICES_REMOVE_TREE_H
#define SERVER_SERVICES_REMOVE_TREE_H

#include "server/services/path_list.h"

enum remove_flag {
    REMOVE_FOLDER = 1 << 0,
    REMOVE_RECURSIVE = 1 << 1,
    REMOVE_ONLY_EMPTY = 1 << 2, /* no file, and so only the folders that hold none */
    REMOVE_LEAVE_TOP = 1 << 3,
};

/* Removes as much as it may of an absolute path. Inside a folder it follows no link, enters no
 * other file system, and leaves what belongs to other users. It also leaves what is `ignored`:
 * whole paths, or bare names that count in any folder. */
void remove_tree(const char *path, unsigned flags, const struct path_list *ignored);

#endif
