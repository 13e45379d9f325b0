/* The ranks' call stacks, merged: each distinct stack once, with the ranks that share it. This is
 * what `pmixctl stack` and `pmixrun --timeout` show. */
#ifndef COMMON_STACKS_H
#define COMMON_STACKS_H

#include "text.h"

#include <hwloc.h>

struct stack {
    char *job;
    /* Texts, each with its NUL: why there are no frames, or ""; then for each frame, outermost
     * first, its function, file, line and module. */
    pmix_byte_object_t frames;
    hwloc_bitmap_t ranks;
};

/* All zeros is empty. */
struct stacks {
    struct stack *items;
    size_t count;
    bool full; /* keep the frames inside MPI and PMIx, and those before main */
};

/* Adds one rank, or all for the wildcard, of a job on the server in use, whose host has that pid.
 */
pmix_status_t stacks_capture(struct stacks *stacks, const char *job, pid_t host, pmix_rank_t rank);
/* The set that a job's ranks with those frames go into. It copies what it is given. */
hwloc_bitmap_t stacks_ranks_with(struct stacks *stacks, const char *job, pmix_byte_object_t frames);
/* Whether any stack could not be read. */
bool stacks_have_gaps(const struct stacks *stacks);
/* The rarest first. */
void stacks_print(struct stacks *stacks, bool json, FILE *out);
void stacks_free(struct stacks *stacks);

#endif
