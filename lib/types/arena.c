/* An arena is a chain of blocks, newest first, each from malloc. */
#include "types/arena.h"

#include "types/table.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Either it points to an array that it has taken, or the memory follows it. */
struct arena_block {
    struct arena_block *next;
    pmix_data_type_t type;
    void *items;
    size_t count;
    max_align_t memory[];
};

void arena_fail(struct arena *arena, pmix_status_t error)
{
    if (arena->error == PMIX_SUCCESS)
        arena->error = error;
}

static bool charge(struct arena *arena, size_t size)
{
    if (arena->error == PMIX_SUCCESS && !budget_charge(arena->budget, size))
        arena->error = PMIX_ERR_OUT_OF_RESOURCE;
    return arena->error == PMIX_SUCCESS;
}

static struct arena_block *add_block(struct arena *arena, size_t extra)
{
    size_t size;

    if (__builtin_add_overflow(sizeof(struct arena_block), extra, &size))
        arena_fail(arena, PMIX_ERR_OUT_OF_RESOURCE);
    if (!charge(arena, size))
        return NULL;

    /* Not calloc, which passes over glibc's cache of small blocks. */
    struct arena_block *block = malloc(size);
    if (!block) {
        arena->error = PMIX_ERR_NOMEM;
        return NULL;
    }
    *block = (struct arena_block){.next = arena->blocks};
    memset(block->memory, 0, extra);
    arena->blocks = block;
    return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        arena_fail(arena, PMIX_ERR_OUT_OF_RESOURCE);
    if (bytes == 0)
        return NULL;

    struct arena_block *block = add_block(arena, bytes);
    if (!block)
        return NULL;
    return block->memory;
}

void *arena_own(struct arena *arena, pmix_data_type_t type, void *items, size_t count)
{
    if (!items)
        return NULL;

    struct arena_block *block = add_block(arena, 0);
    if (!block) {
        items_free(type, items, count);
        return NULL;
    }
    block->type = type;
    block->items = items;
    block->count = count;
    return items;
}

void *arena_copy(struct arena *arena, pmix_data_type_t type, const void *items, size_t count)
{
    void *copy = NULL;

    if (!charge(arena, items_size(type, items, count)))
        return NULL;
    arena->error = items_copy(type_of(type), &copy, items, count);
    return arena_own(arena, type, copy, count);
}

char *arena_text(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;

    size_t size = strlen(text) + 1;
    char *copy = arena_alloc(arena, size, 1);
    if (copy)
        memcpy(copy, text, size);
    return copy;
}

char **arena_argv(struct arena *arena, char *const *argv)
{
    if (!argv)
        return NULL;
    return arena_copy(arena, PMIX_STRING, argv, (size_t)PMIx_Argv_count((char **)argv) + 1);
}

struct infos arena_overlay(struct arena *arena, struct infos infos, struct infos ours)
{
    pmix_info_t *all = arena_alloc(arena, infos.count + ours.count, sizeof *all);
    size_t count = 0;

    if (!all)
        return (struct infos){0};
    for (size_t i = 0; i < infos.count; i++) {
        if (infos_find(ours, infos.items[i].key))
            continue;
        all[count] = infos.items[i];
        all[count].flags &= ~(pmix_info_directives_t)PMIX_INFO_ARRAY_END;
        count++;
    }
    for (size_t i = 0; i < ours.count; i++)
        all[count++] = ours.items[i];
    return (struct infos){all, count};
}

void arena_drop_procs(struct arena *arena, const pmix_proc_t *procs)
{
    for (struct arena_block *block = arena->blocks; block && procs; block = block->next) {
        if (block->items != procs)
            continue;
        budget_refund(arena->budget, block->count * sizeof *procs);
        free(block->items);
        block->items = NULL;
        return;
    }
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->next;
        items_free(block->type, block->items, block->count);
        free(block);
    }
}
