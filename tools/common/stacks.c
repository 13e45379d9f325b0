/* Captures the ranks' stacks, and merges those that have the same frames. */
#include "stacks.h"

#include "ranks.h"
#include "symbols.h"

#include <stdlib.h>
#include <string.h>

/* A rank that waits in one of these polls, and is caught at another place each time. So the stack
 * ends with the call that the program made. */
static const char *const library_prefixes[] = {"MPI_", "PMPI_", "PMIx_", "PMI_", "PMI2_"};

hwloc_bitmap_t stacks_ranks_with(struct stacks *stacks, const char *job, pmix_byte_object_t frames)
{
    for (size_t i = 0; i < stacks->count; i++) {
        const struct stack *stack = &stacks->items[i];

        if (stack->frames.size == frames.size && strcmp(stack->job, job) == 0 &&
            memcmp(stack->frames.bytes, frames.bytes, frames.size) == 0)
            return stack->ranks;
    }

    struct stack stack = {must(strdup(job)), frames, must(hwloc_bitmap_alloc())};
    stack.frames.bytes = must(calloc(frames.size + 1, 1)); /* the last text ends, whatever came */
    memcpy(stack.frames.bytes, frames.bytes, frames.size);
    stacks->items = must(reallocarray(stacks->items, stacks->count + 1, sizeof stack));
    stacks->items[stacks->count++] = stack;
    return stack.ranks;
}

static bool is_library_call(const char *function)
{
    for (size_t i = 0; i < sizeof library_prefixes / sizeof *library_prefixes; i++) {
        if (strncmp(function, library_prefixes[i], strlen(library_prefixes[i])) == 0)
            return true;
    }
    return false;
}

static void write_site(FILE *out, const struct call_site *site)
{
    fprintf(out, "%s%c%s%c%d%c%s%c", site->function, 0, site->file, 0, site->line, 0, site->module,
            0);
}

static size_t depth_of_main(const struct backtrace *trace)
{
    for (size_t depth = trace->depth; depth > 0; depth--) {
        if (strcmp(trace->sites[depth - 1]->function, "main") == 0)
            return depth;
    }
    return trace->depth;
}

static void write_frames(FILE *out, const struct backtrace *trace, bool full)
{
    size_t depth = trace->depth;

    if (!full)
        depth = depth_of_main(trace);
    if (trace->problem)
        fputs(trace->problem, out);
    fputc('\0', out);
    for (; depth > 0; depth--) {
        const struct call_site *site = trace->sites[depth - 1];
        const char *function = site->function;

        if (full || !is_library_call(function)) {
            write_site(out, site);
            continue;
        }
        if (strncmp(function, "PMPI_", strlen("PMPI_")) == 0)
            function++; /* the name that the program used */
        write_site(out, &(struct call_site){function, "", 0, site->module});
        return;
    }
}

static void add_backtrace(struct stacks *stacks, const char *job, long long rank,
                          const struct backtrace *trace)
{
    struct text text;

    write_frames(text_open(&text), trace, stacks->full);

    char *bytes = text_close(&text);
    hwloc_bitmap_set(stacks_ranks_with(stacks, job, (pmix_byte_object_t){bytes, text.size}),
                     (unsigned)rank);
    free(bytes);
}

pmix_status_t stacks_capture(struct stacks *stacks, const char *job, pid_t host, pmix_rank_t rank)
{
    struct local_ranks ranks;
    pmix_status_t status = local_ranks_find(job, host, &ranks);
    struct backtrace *traces = must(calloc(ranks.count + 1, sizeof *traces));
    size_t count = 0;

    for (size_t i = 0; i < ranks.count; i++) {
        long long pid = local_rank_live_pid(&ranks.items[i]);

        if (pid < 0 || (rank != PMIX_RANK_WILDCARD && rank != ranks.items[i].number))
            continue;
        ranks.items[count] = ranks.items[i];
        traces[count++].pid = (pid_t)pid;
    }
    unwind_all(traces, count);
    for (size_t i = 0; i < count; i++) {
        add_backtrace(stacks, job, ranks.items[i].number, &traces[i]);
        free(traces[i].sites);
    }
    symbols_forget();
    free(traces);
    free(ranks.items);
    return status;
}

bool stacks_have_gaps(const struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->count; i++) {
        if (stacks->items[i].frames.bytes[0])
            return true;
    }
    return false;
}

void stacks_free(struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->count; i++) {
        free(stacks->items[i].job);
        free(stacks->items[i].frames.bytes);
        hwloc_bitmap_free(stacks->items[i].ranks);
    }
    free(stacks->items);
    stacks->items = NULL;
    stacks->count = 0;
}
