/* Prints merged stacks, for a terminal or as JSON. */
#include "stacks.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>

struct shown_frame {
    const char *function, *file, *line, *module;
};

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
    const char *text = frame->module;

    if (!text)
        text = stack->frames.bytes;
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
        must(ranks);
        if (json && i > 0)
            fputc(',', out);
        if (json)
            print_as_json(&stacks->items[i], ranks, out);
        else
            print_as_text(&stacks->items[i], ranks, out);
        free(ranks);
    }
    if (json)
        fputs("\n]\n", out);
}
