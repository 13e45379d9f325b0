/* Shows an item as one line for people to read, such as
 *     {key: "pmix.job.size", flags: 0, value: PMIX_UINT32 4}
 * Control characters are escaped, so the line is safe in a log or on a terminal. Each function
 * returns false for want of memory. */
#include "types/hardware.h"
#include "types/table.h"

#include <float.h>
#include <inttypes.h>

static bool print(struct buf *text, const struct type *type, const void *item);

static bool add(struct buf *text, const char *words)
{
    return buf_append(text, words, strlen(words));
}

static bool print_escaped(struct buf *text, const char *string, size_t longest)
{
    bool ok = true;

    for (size_t i = 0; ok && i < longest && string[i]; i++) {
        unsigned char c = (unsigned char)string[i];

        if (c < ' ' || c == 0x7f)
            ok = buf_printf(text, "\\x%02x", c);
        else if (c == '"' || c == '\\')
            ok = buf_printf(text, "\\%c", c);
        else
            ok = buf_append(text, &c, 1);
    }
    return ok;
}

static bool print_quoted(struct buf *text, const char *string, size_t longest)
{
    if (!string)
        return add(text, "NULL");
    return add(text, "\"") && print_escaped(text, string, longest) && add(text, "\"");
}

static bool print_unsigned(struct buf *text, pmix_data_type_t id, uint64_t number)
{
    const char *name = constant_name(id, (int64_t)number);

    if (name)
        return add(text, name);
    return buf_printf(text, "%" PRIu64, number);
}

static bool print_signed(struct buf *text, pmix_data_type_t id, int64_t number)
{
    const char *name = constant_name(id, number);

    if (name)
        return add(text, name);
    return buf_printf(text, "%" PRId64, number);
}

static bool print_proc(struct buf *text, const pmix_proc_t *proc)
{
    return print_escaped(text, proc->nspace, sizeof proc->nspace) && add(text, ":") &&
           print_unsigned(text, PMIX_PROC_RANK, proc->rank);
}

static bool print_bytes(struct buf *text, pmix_byte_object_t bytes)
{
    enum {
        SHOWN = 32
    };

    if (!bytes.bytes || bytes.size == 0)
        return add(text, "0 bytes");
    if (!buf_printf(text, "%zu bytes ", bytes.size))
        return false;
    for (size_t i = 0; i < bytes.size; i++) {
        if (i == SHOWN)
            return add(text, "...");
        if (!buf_printf(text, "%02x", (unsigned char)bytes.bytes[i]))
            return false;
    }
    return true;
}

static bool print_list(struct buf *text, const struct type *type, const void *items, size_t count)
{
    if (!type || !items)
        count = 0;
    if (!add(text, "["))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !add(text, ", "))
            return false;
        if (!print(text, type, item_at(type, items, i)))
            return false;
    }
    return add(text, "]");
}

static bool print_member(struct buf *text, const struct field *field, const void *item)
{
    const struct type *type = &type_table[field->type];
    void *member = field_at(item, field);

    if (field->count_offset)
        return print_list(text, type, *(void **)member, *field_count(item, field));
    return print(text, type, member);
}

static bool print_fields(struct buf *text, const struct type *type, const void *item)
{
    const char *before = "{";

    for (const struct field *field = type->fields; field->name[0]; field++) {
        if (!buf_printf(text, "%s%s: ", before, field->name) || !print_member(text, field, item))
            return false;
        before = ", ";
    }
    return add(text, "}");
}

static bool print_typed(struct buf *text, pmix_data_type_t id, const void *item)
{
    const struct type *type = type_of(id);

    if (!print_unsigned(text, PMIX_DATA_TYPE, id))
        return false;
    if (!type || type->kind == KIND_NONE)
        return true;
    if (!item)
        return add(text, " NULL");
    return add(text, " ") && print(text, type, item);
}

static bool print_value(struct buf *text, const pmix_value_t *value)
{
    const struct type *type = type_of(value->type);

    if (!type)
        return print_typed(text, value->type, NULL);
    return print_typed(text, value->type, value_item(type, value));
}

static bool print_array(struct buf *text, const pmix_data_array_t *array)
{
    return add(text, "of ") && print_unsigned(text, PMIX_DATA_TYPE, array->type) &&
           add(text, " ") &&
           print_list(text, type_of_list(array->type, array->size), array->array, array->size);
}

static bool print(struct buf *text, const struct type *type, const void *item)
{
    switch ((enum kind)type->kind) {
    case KIND_NONE:
        break;
    case KIND_BOOL:
        return add(text, load_uint(item, 1) ? "true" : "false");
    case KIND_INT:
        return print_signed(text, type_id(type), load_int(item, type->size));
    case KIND_UINT:
    case KIND_FLAGS:
        return print_unsigned(text, type_id(type), load_uint(item, type->size));
    case KIND_REAL:
        return buf_printf(text, "%.*g", type->size == sizeof(float) ? FLT_DIG : DBL_DIG,
                          load_real(item, type->size));
    case KIND_POINTER:
        return buf_printf(text, "%p", *(void *const *)item);
    case KIND_PROC:
        return print_proc(text, item);
    case KIND_NAME:
        return print_quoted(text, item, type->size);
    case KIND_STRING:
        return print_quoted(text, *(char *const *)item, SIZE_MAX);
    case KIND_ARGV: {
        char **argv = *(char **const *)item;
        return print_list(text, &type_table[PMIX_STRING], argv, (size_t)PMIx_Argv_count(argv));
    }
    case KIND_BYTES:
    case KIND_BUFFER: {
        pmix_byte_object_t bytes = item_bytes(type, item);
        if (type_id(type) == PMIX_REGEX)
            return print_quoted(text, bytes.bytes, bytes.size);
        return print_bytes(text, bytes);
    }
    case KIND_CPUSET:
        return cpuset_print(text, item);
    case KIND_TOPOLOGY:
        return topo_print(text, item);
    case KIND_ARRAY:
        return print_array(text, item);
    case KIND_VALUE:
        return print_value(text, item);
    case KIND_STRUCT:
        return print_fields(text, type, item);
    }
    return true;
}

/* Ends the text and hands it over, or frees it. */
static char *finish(struct buf *text, bool ok)
{
    if (!ok || !buf_append(text, "", 1))
        buf_free(text);
    return text->bytes;
}

static char *item_string(pmix_data_type_t id, const void *item)
{
    struct buf text = {0};

    return finish(&text, item && print(&text, &type_table[id], item));
}

pmix_status_t PMIx_Data_print(char **output, const char *prefix, void *src, pmix_data_type_t type)
{
    struct buf text = {0};
    pmix_byte_object_t regex = {src, SIZE_MAX};
    const void *item = src;

    if (!output)
        return PMIX_ERR_BAD_PARAM;
    *output = NULL;
    if (!type_of(type))
        return PMIX_ERR_BAD_PARAM;
    if (type == PMIX_STRING || type == PMIX_POINTER)
        item = &src;
    else if (type == PMIX_REGEX)
        item = &regex;
    if (!prefix)
        prefix = "";
    *output = finish(&text, add(&text, prefix) && print_typed(&text, type, item));
    if (!*output)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

char *PMIx_Value_string(const pmix_value_t *value)
{
    return item_string(PMIX_VALUE, value);
}

char *PMIx_Info_string(const pmix_info_t *info)
{
    return item_string(PMIX_INFO, info);
}

char *PMIx_Proc_string(const pmix_proc_t *proc)
{
    return item_string(PMIX_PROC, proc);
}

char *PMIx_App_string(const pmix_app_t *app)
{
    return item_string(PMIX_APP, app);
}

char *PMIx_Resource_unit_string(const pmix_resource_unit_t *unit)
{
    return item_string(PMIX_RESOURCE_UNIT, unit);
}
