/* A list of paths, each with a byte of flags, end to end in one buffer. Reading it neither
 * allocates nor locks, so the child of a process that has threads may do that. */
#ifndef SERVER_SERVICES_PATH_LIST_H
#define SERVER_SERVICES_PATH_LIST_H

#include "base/buf.h"

/* All zeros is empty. */
struct path_list {
    struct buf entries; /* the flags, the path and its NUL, for each */
    size_t count;
};

struct path_entry {
    const char *path; /* borrowed from the list */
    unsigned char flags;
};

/* Walks the entries from a cursor of 0. False at the end. */
bool path_list_next(const struct path_list *list, size_t *cursor, struct path_entry *entry);
bool path_lists_overlap(const struct path_list *one, const struct path_list *other);

/* These three are false if memory is short, and have then changed nothing. */
bool path_list_add(struct path_list *list, const char *path, unsigned char flags);
bool path_list_add_all(struct path_list *list, const struct path_list *more);
bool path_list_reserve(struct path_list *list, const struct path_list *more);

/* Follows path_list_reserve. A path that is there already only gets the new flags. Returns the
 * bytes of `more` that were not needed for that reason. */
size_t path_list_merge(struct path_list *list, const struct path_list *more);
void path_list_free(struct path_list *list);

#endif
