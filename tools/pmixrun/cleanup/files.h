/* Removing the folders that ranks have used. */
#ifndef PMIXRUN_CLEANUP_FILES_H
#define PMIXRUN_CLEANUP_FILES_H

/* Follows no link, and enters no other file system. */
void remove_tree(const char *path);

#endif
