/* Lists of paths. They are searched from the start, since LIMIT_CLEANUP_PATHS keeps them short. */
#include "server/services/path_list.h"

#include <assert.h>
#include <string.h>

static size_t entry_size(const char *path)
{
    return 1 + strlen(path) + 1;
}

bool path_list_next(const struct path_list *list, size_t *cursor, struct path_entry *entry)
{
    if (*cursor >= list->entries.size)
        return false;
    entry->flags = (unsigned char)list->entries.bytes[*cursor];
    entry->path = list->entries.bytes + *cursor + 1;
    *cursor += entry_size(entry->path);
    return true;
}

/* The flags of the path's entry, or NULL. */
static char *find_flags(const struct path_list *list, const char *path)
{
    struct path_entry entry;
    size_t start = 0;

    for (size_t cursor = 0; path_list_next(list, &cursor, &entry); start = cursor) {
        if (strcmp(entry.path, path) == 0)
            return list->entries.bytes + start;
    }
    return NULL;
}

bool path_lists_overlap(const struct path_list *one, const struct path_list *other)
{
    struct path_entry entry;

    for (size_t cursor = 0; path_list_next(other, &cursor, &entry);) {
        if (find_flags(one, entry.path))
            return true;
    }
    return false;
}

bool path_list_add(struct path_list *list, const char *path, unsigned char flags)
{
    if (!buf_reserve(&list->entries, entry_size(path)))
        return false;
    buf_append(&list->entries, &flags, 1);
    buf_append(&list->entries, path, strlen(path) + 1);
    list->count++;
    return true;
}

bool path_list_add_all(struct path_list *list, const struct path_list *more)
{
    if (!buf_append(&list->entries, more->entries.bytes, more->entries.size))
        return false;
    list->count += more->count;
    return true;
}

bool path_list_reserve(struct path_list *list, const struct path_list *more)
{
    return buf_reserve(&list->entries, more->entries.size);
}

size_t path_list_merge(struct path_list *list, const struct path_list *more)
{
    struct path_entry entry;
    size_t unneeded = 0;

    assert(list->entries.capacity - list->entries.size >= more->entries.size);
    for (size_t cursor = 0; path_list_next(more, &cursor, &entry);) {
        char *flags = find_flags(list, entry.path);

        if (flags) {
            *flags = (char)entry.flags;
            unneeded += entry_size(entry.path);
        } else {
            path_list_add(list, entry.path, entry.flags);
        }
    }
    return unneeded;
}

void path_list_free(struct path_list *list)
{
    buf_free(&list->entries);
    list->count = 0;
}
