#include "stacks.h"

#include "ranks.h"
#include "symbols.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>

/* A rank that waits in one of these polls, and is caught at another place each time. So the stack
 * ends with the call that the program made. */
static const char *const library_prefixes[] = {"MPI_", "PMPI_", "PMIx_", "PMI_", "PMI2_"};

struct shown_frame {
    const char *function, *file, *line, *module;
};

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
    fprintf(out, "%s%c", trace->problem ? trace->problem : "", 0);
    for (size_t depth = full ? trace->depth : depth_of_main(trace); depth > 0; depth--) {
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

static int compare_stacks(const void *left, const void *right)
{
    const struct stack *a = left;
    const struct stack *b = right;
    int order = strverscmp(a->job, b->job);

    if (order == 0)
        order = hwloc_bitmap_weight(a->ranks) - hwloc_bitmap_weight(b->ranks);
    if (order == 0)
        order = hwloc_bitmap_first(a->ranks) - hwloc_bitmap_first(b->ranks);
    return order;
}

/* From all zeros, until it gives false. */
static bool next_frame(const struct stack *stack, struct shown_frame *frame)
{
    const char **texts[] = {&frame->function, &frame->file, &frame->line, &frame->module};
    const char *text = frame->module ? frame->module : stack->frames.bytes;

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        text = argz_next(stack->frames.bytes, stack->frames.size, text);
        if (!text)
            return false;
        *texts[i] = text;
    }
    return true;
}

static void print_as_text(const struct stack *stack, const char *ranks, FILE *out)
{
    int count = hwloc_bitmap_weight(stack->ranks);

    print_plain(out, stack->job);
    if (count == 1)
        fprintf(out, ": rank %s\n", ranks);
    else
        fprintf(out, ": %d ranks: %s\n", count, ranks);
    if (stack->frames.bytes[0]) {
        fputs("    no stack: ", out);
        print_plain(out, stack->frames.bytes);
        fputc('\n', out);
    }
    for (struct shown_frame frame = {0}; next_frame(stack, &frame);) {
        fputs("    ", out);
        print_plain(out, *frame.function ? frame.function : "??");
        if (*frame.file) {
            fputs(" at ", out);
            print_plain(out, frame.file);
            fprintf(out, ":%ld", strtol(frame.line, NULL, 10));
        } else if (*frame.module) {
            fputs(" in ", out);
            print_plain(out, frame.module);
        }
        fputc('\n', out);
    }
}

static void print_member(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    if (*text)
        print_json(out, text, strlen(text));
    else
        fputs("null", out);
}

static void print_as_json(const struct stack *stack, const char *ranks, FILE *out)
{
    const char *separator = "";

    print_member(out, "\n  {\"job\": ", stack->job);
    print_member(out, ", \"ranks\": ", ranks);
    fprintf(out, ", \"count\": %d", hwloc_bitmap_weight(stack->ranks));
    print_member(out, ", \"problem\": ", stack->frames.bytes);
    fputs(", \"frames\": [", out);
    for (struct shown_frame frame = {0}; next_frame(stack, &frame); separator = ", ") {
        fputs(separator, out);
        print_member(out, "{\"function\": ", frame.function);
        print_member(out, ", \"file\": ", frame.file);
        if (*frame.file)
            fprintf(out, ", \"line\": %ld", strtol(frame.line, NULL, 10));
        else
            fputs(", \"line\": null", out);
        print_member(out, ", \"module\": ", frame.module);
        fputc('}', out);
    }
    fputs("]}", out);
}

void stacks_print(struct stacks *stacks, bool json, FILE *out)
{
    if (stacks->count > 1)
        qsort(stacks->items, stacks->count, sizeof *stacks->items, compare_stacks);
    if (json)
        fputc('[', out);
    for (size_t i = 0; i < stacks->count; i++) {
        char *ranks = NULL;

        hwloc_bitmap_list_asprintf(&ranks, stacks->items[i].ranks);
        if (json && i > 0)
            fputc(',', out);
        if (json)
            print_as_json(&stacks->items[i], must(ranks), out);
        else
            print_as_text(&stacks->items[i], must(ranks), out);
        free(ranks);
    }
    if (json)
        fputs("\n]\n", out);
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
