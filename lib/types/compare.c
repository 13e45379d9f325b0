/* Orders two values of one type: numbers by size, and everything else member by member, up to the
 * first difference. A missing member comes before any other. */
#include "types/hardware.h"
#include "types/table.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static pmix_value_cmp_t compare(const struct type *type, const void *a, const void *b);

static pmix_value_cmp_t compare_text(const char *a, const char *b, size_t longest)
{
    if (!a || !b)
        return ORDER(a != NULL, b != NULL);
    return order_of(strncmp(a, b, longest));
}

/* A NaN equals a NaN here, so that every value equals its copy. */
static pmix_value_cmp_t compare_reals(double a, double b)
{
    if (isnan(a) || isnan(b))
        return ORDER(!isnan(a), !isnan(b));
    return ORDER(a, b);
}

static pmix_value_cmp_t compare_procs(const pmix_proc_t *a, const pmix_proc_t *b)
{
    pmix_value_cmp_t order = compare_text(a->nspace, b->nspace, sizeof a->nspace);

    if (order != PMIX_EQUAL)
        return order;
    return ORDER(a->rank, b->rank);
}

static pmix_value_cmp_t compare_lists(const struct type *type, const void *a, size_t a_count,
                                      const void *b, size_t b_count)
{
    if (!a)
        a_count = 0;
    if (!b)
        b_count = 0;
    for (size_t i = 0; i < a_count && i < b_count; i++) {
        pmix_value_cmp_t order = compare(type, item_at(type, a, i), item_at(type, b, i));

        if (order != PMIX_EQUAL)
            return order;
    }
    return ORDER(a_count, b_count);
}

static pmix_value_cmp_t compare_argvs(char **a, char **b)
{
    return compare_lists(&type_table[PMIX_STRING], a, (size_t)PMIx_Argv_count(a), b,
                         (size_t)PMIx_Argv_count(b));
}

static pmix_value_cmp_t compare_bytes(pmix_byte_object_t a, pmix_byte_object_t b)
{
    int difference = 0;

    if (!a.bytes)
        a.size = 0;
    if (!b.bytes)
        b.size = 0;
    if (a.size > 0 && b.size > 0)
        difference = memcmp(a.bytes, b.bytes, MIN(a.size, b.size));
    if (difference != 0)
        return order_of(difference);
    return ORDER(a.size, b.size);
}

static pmix_value_cmp_t compare_arrays(const pmix_data_array_t *a, const pmix_data_array_t *b)
{
    const struct type *type = type_of_list(a->type, a->size);

    if (a->type != b->type)
        return PMIX_VALUE_TYPE_DIFFERENT;
    if (!type)
        return PMIX_VALUE_COMPARISON_NOT_AVAIL;
    return compare_lists(type, a->array, a->size, b->array, b->size);
}

static pmix_value_cmp_t compare_fields(const struct type *type, const void *a, const void *b)
{
    pmix_value_cmp_t order = PMIX_EQUAL;

    for (const struct field *field = type->fields; field->name[0] && order == PMIX_EQUAL; field++) {
        const struct type *inner = &type_table[field->type];

        if (field->count_offset)
            order = compare_lists(inner, *(void **)field_at(a, field), *field_count(a, field),
                                  *(void **)field_at(b, field), *field_count(b, field));
        else
            order = compare(inner, field_at(a, field), field_at(b, field));
    }
    return order;
}

static pmix_value_cmp_t compare(const struct type *type, const void *a, const void *b)
{
    switch ((enum kind)type->kind) {
    case KIND_NONE:
        break;
    case KIND_BOOL:
        return ORDER(load_uint(a, 1) != 0, load_uint(b, 1) != 0);
    case KIND_INT:
        return ORDER(load_int(a, type->size), load_int(b, type->size));
    case KIND_UINT:
    case KIND_POINTER:
        return ORDER(load_uint(a, type->size), load_uint(b, type->size));
    case KIND_REAL:
        return compare_reals(load_real(a, type->size), load_real(b, type->size));
    case KIND_PROC:
        return compare_procs(a, b);
    case KIND_NAME:
        return compare_text(a, b, type->size);
    case KIND_FLAGS: /* where an info stands in its array makes no difference */
        return ORDER(load_flags(a) | PMIX_INFO_ARRAY_END, load_flags(b) | PMIX_INFO_ARRAY_END);
    case KIND_STRING:
        return compare_text(*(char *const *)a, *(char *const *)b, PTRDIFF_MAX);
    case KIND_ARGV:
        return compare_argvs(*(char **const *)a, *(char **const *)b);
    case KIND_BYTES:
    case KIND_BUFFER:
        return compare_bytes(item_bytes(type, a), item_bytes(type, b));
    case KIND_CPUSET:
        return cpuset_compare(a, b);
    case KIND_TOPOLOGY:
        return topo_compare(a, b);
    case KIND_ARRAY:
        return compare_arrays(a, b);
    case KIND_VALUE:
        return PMIx_Value_compare((pmix_value_t *)a, (pmix_value_t *)b);
    case KIND_STRUCT:
        return compare_fields(type, a, b);
    }
    return PMIX_EQUAL;
}

pmix_value_cmp_t PMIx_Value_compare(pmix_value_t *first, pmix_value_t *second)
{
    if (!first || !second)
        return PMIX_VALUE_COMPARISON_NOT_AVAIL;
    if (first->type != second->type)
        return PMIX_VALUE_TYPE_DIFFERENT;

    const struct type *type = type_of(first->type);
    if (!type)
        return PMIX_VALUE_COMPARISON_NOT_AVAIL;
    return compare_lists(type, value_item(type, first), 1, value_item(type, second), 1);
}
