/* Writes items of any type. decode.c mirrors this file, function by function.
 *
 *   struct       its fields, in the table's order
 *   list         a count, then the items; one-byte numbers as one run of bytes
 *   proc         its namespace and its rank as a signed number, so that a wildcard is one byte;
 *                in a list, a NULL namespace repeats the one before
 *   argv         0 for NULL, or the count plus 1 and the strings
 *   data array   the type, then a list
 *   value        the type, then the item; if the value points to the item, first whether it has one
 */
#include "types/hardware.h"
#include "types/table.h"

static void put_any(struct writer *out, const struct type *type, const void *item);

static void put_limited_bytes(struct writer *out, const void *bytes, size_t size)
{
    if (size && !bytes)
        writer_fail(out, PMIX_ERR_BAD_PARAM);
    else if (size > LIMIT_VALUE_BYTES)
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    else
        put_bytes(out, bytes, size);
}

static void put_limited_str(struct writer *out, const char *text)
{
    if (text && strnlen(text, LIMIT_VALUE_BYTES + 1) > LIMIT_VALUE_BYTES)
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    else
        put_str(out, text);
}

static void put_name(struct writer *out, const char *name, size_t size)
{
    if (strnlen(name, size) == size)
        writer_fail(out, PMIX_ERR_BAD_PARAM);
    else
        put_str(out, name);
}

static void put_proc(struct writer *out, const pmix_proc_t *proc, const pmix_proc_t *previous)
{
    if (previous && strncmp(proc->nspace, previous->nspace, sizeof proc->nspace) == 0)
        put_str(out, NULL);
    else
        put_name(out, proc->nspace, sizeof proc->nspace);
    put_int(out, (int32_t)proc->rank);
}

void put_argv(struct writer *out, char *const *argv)
{
    if (!argv) {
        put_uint(out, 0);
        return;
    }
    put_uint(out, (size_t)PMIx_Argv_count((char **)argv) + 1);
    for (; *argv; argv++)
        put_limited_str(out, *argv);
}

void put_items(struct writer *out, pmix_data_type_t id, const void *items, size_t count)
{
    const struct type *type = type_of_list(id, count);
    const void *previous = NULL;
    size_t start = out->buf.size;

    if (!type) {
        writer_fail(out, PMIX_ERR_UNKNOWN_DATA_TYPE);
        return;
    }
    if (count > 0 && !items) {
        writer_fail(out, PMIX_ERR_BAD_PARAM);
        return;
    }
    put_uint(out, count);
    if (count && type_is_octet(type)) {
        put_limited_bytes(out, items, count);
        return;
    }
    for (size_t i = 0; i < count && !out->error; i++) {
        const void *item = item_at(type, items, i);

        if (id == PMIX_PROC)
            put_proc(out, item, previous);
        else
            put_any(out, type, item);
        previous = item;
        /* Inside a value, stop as soon as it is known to be too long. */
        if (out->depth && out->buf.size - start > LONGEST_VALUE)
            writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    }
}

static void put_fields(struct writer *out, const struct type *type, const void *item)
{
    for (const struct field *field = type->fields; field->name[0]; field++) {
        void *member = field_at(item, field);

        if (field->count_offset)
            put_items(out, field->type, *(void **)member, *field_count(item, field));
        else
            put_any(out, &type_table[field->type], member);
    }
}

/* Goes down, and says whether to write it. The caller comes back up either way. */
static bool descend(struct writer *out, unsigned levels)
{
    out->depth += levels;
    if (out->depth > LIMIT_NESTING)
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    return !out->error;
}

static void put_array(struct writer *out, const pmix_data_array_t *array)
{
    put_uint(out, array->type);
    if (descend(out, 1))
        put_items(out, array->type, array->array, array->size);
    out->depth--;
}

static void put_box(struct writer *out, const struct type *type, const void *item)
{
    unsigned levels = type_nests(type) ? 1 : 0;

    put_bool(out, item != NULL);
    if (!item)
        return;
    if (descend(out, levels))
        put_any(out, type, item);
    out->depth -= levels;
}

void put_value(struct writer *out, const pmix_value_t *value)
{
    const struct type *type = type_of(value->type);
    size_t start = out->buf.size;

    put_uint(out, value->type);
    if (!type)
        writer_fail(out, PMIX_ERR_UNKNOWN_DATA_TYPE);
    else if (type->boxed)
        put_box(out, type, value->data.ptr);
    else
        put_any(out, type, &value->data);
    if (out->buf.size - start > LONGEST_VALUE)
        writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
}

static void put_any(struct writer *out, const struct type *type, const void *item)
{
    pmix_byte_object_t bytes;

    switch ((enum kind)type->kind) {
    case KIND_NONE:
        break;
    case KIND_BOOL:
        put_bool(out, load_uint(item, 1) != 0);
        break;
    case KIND_INT:
        put_int(out, load_int(item, type->size));
        break;
    case KIND_UINT:
    case KIND_POINTER:
        put_uint(out, load_uint(item, type->size));
        break;
    case KIND_REAL:
        put_double(out, load_real(item, type->size));
        break;
    case KIND_PROC:
        put_proc(out, item, NULL);
        break;
    case KIND_NAME:
        put_name(out, item, type->size);
        break;
    case KIND_FLAGS:
        put_uint(out, load_flags(item));
        break;
    case KIND_STRING:
        put_limited_str(out, *(char *const *)item);
        break;
    case KIND_ARGV:
        put_argv(out, *(char **const *)item);
        break;
    case KIND_BYTES:
    case KIND_BUFFER:
        bytes = item_bytes(type, item);
        put_limited_bytes(out, bytes.bytes, bytes.size);
        break;
    case KIND_CPUSET:
        put_limited_str(out, ((const pmix_cpuset_t *)item)->source);
        put_bitmap_of(out, item);
        break;
    case KIND_TOPOLOGY:
        put_limited_str(out, ((const pmix_topology_t *)item)->source);
        put_tree_of(out, item);
        break;
    case KIND_ARRAY:
        put_array(out, item);
        break;
    case KIND_VALUE:
        put_value(out, item);
        break;
    case KIND_STRUCT:
        put_fields(out, type, item);
        break;
    }
}

void put_item(struct writer *out, pmix_data_type_t id, const void *item)
{
    const struct type *type = type_of(id);

    if (!type)
        writer_fail(out, PMIX_ERR_UNKNOWN_DATA_TYPE);
    else if (!item)
        writer_fail(out, PMIX_ERR_BAD_PARAM);
    else
        put_any(out, type, item);
}
