/* An arena owns arrays of any data type, and frees them all at once. What it holds is charged to a
 * budget. It remembers its first error and allocates nothing after it, so a caller makes all its
 * allocations and checks once. All zeros is an empty arena with no limit. */
#ifndef TYPES_ARENA_H
#define TYPES_ARENA_H

#include "types/types.h"

struct arena {
    struct arena_block *blocks;
    struct budget *budget; /* or NULL; its owner refunds it */
    pmix_status_t error;
};

void arena_fail(struct arena *arena, pmix_status_t error);

/* Each of these gives NULL for a count of 0, and after an error. */

/* Zeroed memory. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* A deep copy. */
void *arena_copy(struct arena *arena, pmix_data_type_t type, const void *items, size_t count);
/* Takes an array from malloc, for items_free. After an error it is freed at once. */
void *arena_own(struct arena *arena, pmix_data_type_t type, void *items, size_t count);

/* NULL stays NULL. */
char *arena_text(struct arena *arena, const char *text);
char **arena_argv(struct arena *arena, char *const *argv);
/* A list that borrows `infos`, and has `ours` in place of any with the same keys. */
struct infos arena_overlay(struct arena *arena, struct infos infos, struct infos ours);

/* Frees one array of processes early, and refunds it. It passes over any that is not its own. */
void arena_drop_procs(struct arena *arena, const pmix_proc_t *procs);
void arena_free(struct arena *arena);

#endif
