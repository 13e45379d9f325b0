/* Reading and setting a message's members by their rows in the table. */
#include "wire/fields.h"

#include "types/table.h"

#include <assert.h>
#include <string.h>

/* By memcpy, since each list has a type of its own. */
struct any_list field_list(const struct field_spec *field, const void *message)
{
    struct any_list list;

    assert(field->size == sizeof list);
    memcpy(&list, field_member(field, message), sizeof list);
    return list;
}

void field_set_list(const struct field_spec *field, void *message, struct any_list list)
{
    assert(field->size == sizeof list);
    if (!list.items)
        list.count = 0;
    memcpy(field_member(field, message), &list, sizeof list);
}

uint64_t field_number(const struct field_spec *field, const void *message)
{
    return load_uint(field_member(field, message), field->size);
}

bool field_set_number(const struct field_spec *field, void *message, uint64_t number)
{
    store_bits(field_member(field, message), field->size, number);
    return number <= largest_uint(field->size);
}

bool field_is_absent(const struct field_spec *field, const void *message)
{
    if (!(field->traits & FIELD_OPTIONAL))
        return false;
    if (field->kind == FIELD_LIST) {
        struct any_list list = field_list(field, message);

        return !list.items && list.count == 0;
    }
    return field_number(field, message) == 0;
}

struct infos infos_even_if_none(struct infos infos)
{
    static const pmix_info_t none;

    if (!infos.items)
        infos.items = &none;
    return infos;
}

struct infos *args_directives(enum command command, const union args *args)
{
    for (const struct field_spec *field = command_spec(command)->request; field->kind; field++) {
        if (field->traits & FIELD_DIRECTIVES)
            return field_member(field, args);
    }
    return NULL;
}

struct segment_ids args_cached(enum command command, const union args *args)
{
    const struct field_spec *first = command_spec(command)->request;

    if (first->kind != FIELD_CACHED)
        return (struct segment_ids){0};
    return *(const struct segment_ids *)field_member(first, args);
}

static void keep_list(const struct field_spec *field, union args *args, pmix_data_type_t type,
                      struct arena *arena)
{
    struct any_list list = field_list(field, args);

    list.items = arena_copy(arena, type, list.items, list.count);
    field_set_list(field, args, list);
}

static void keep_entries(struct entries *entries, struct arena *arena)
{
    struct kv_entry *copies = arena_alloc(arena, entries->count, sizeof *copies);

    if (!copies)
        entries->count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        copies[i] = entries->items[i];
        copies[i].key = arena_text(arena, copies[i].key);
        copies[i].value = arena_copy(arena, PMIX_BYTE, copies[i].value, copies[i].size);
    }
    entries->items = copies;
}

void args_keep(enum command command, union args *args, struct arena *arena)
{
    for (const struct field_spec *field = command_spec(command)->request; field->kind; field++) {
        void *member = field_member(field, args);

        switch (field->kind) {
        case FIELD_TEXT:
        case FIELD_NAME:
            *(const char **)member = arena_text(arena, *(const char **)member);
            break;
        case FIELD_ARGV:
            *(char ***)member = arena_argv(arena, *(char ***)member);
            break;
        case FIELD_BYTES:
            keep_list(field, args, PMIX_BYTE, arena);
            break;
        case FIELD_LIST:
            keep_list(field, args, field->type, arena);
            break;
        case FIELD_CACHED:
            keep_list(field, args, PMIX_UINT64, arena);
            break;
        case FIELD_ENTRIES:
            keep_entries(member, arena);
            break;
        default: /* it points to nothing */
            break;
        }
    }
}
