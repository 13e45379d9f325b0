/* How much memory a value or an info takes, with all that it points to. What hwloc keeps behind a
 * cpuset or a topology is not known, and not counted. */
#include "types/table.h"

static size_t owned_by(const struct type *type, const void *item);

static size_t size_of_list(const struct type *type, const void *items, size_t count)
{
    if (!type || !items)
        return 0;

    size_t size = count * type->size;
    for (size_t i = 0; i < count && !type_is_plain(type); i++)
        size += owned_by(type, item_at(type, items, i));
    return size;
}

static size_t size_of_text(const char *text)
{
    if (!text)
        return 0;
    return strlen(text) + 1;
}

static size_t owned_by_fields(const struct type *type, const void *item)
{
    size_t size = 0;

    for (const struct field *field = type->fields; field->name[0]; field++) {
        const struct type *inner = &type_table[field->type];
        void *member = field_at(item, field);

        if (field->count_offset)
            size += size_of_list(inner, *(void **)member, *field_count(item, field));
        else
            size += owned_by(inner, member);
    }
    return size;
}

static size_t owned_by_value(const pmix_value_t *value)
{
    const struct type *type = type_of(value->type);

    if (!type)
        return 0;
    if (type->boxed)
        return size_of_list(type, value->data.ptr, 1);
    return owned_by(type, &value->data);
}

static size_t owned_by(const struct type *type, const void *item)
{
    const pmix_data_array_t *array = item;

    switch (type->kind) {
    case KIND_STRING:
        return size_of_text(*(char *const *)item);
    case KIND_ARGV: {
        char **argv = *(char **const *)item;
        return size_of_list(&type_table[PMIX_STRING], argv, (size_t)PMIx_Argv_count(argv) + 1);
    }
    case KIND_BYTES:
    case KIND_BUFFER:
        return item_bytes(type, item).size;
    case KIND_CPUSET:
        return size_of_text(((const pmix_cpuset_t *)item)->source);
    case KIND_TOPOLOGY:
        return size_of_text(((const pmix_topology_t *)item)->source);
    case KIND_ARRAY:
        return size_of_list(type_of(array->type), array->array, array->size);
    case KIND_VALUE:
        return owned_by_value(item);
    case KIND_STRUCT:
        return owned_by_fields(type, item);
    default:
        return 0;
    }
}

size_t items_size(pmix_data_type_t id, const void *items, size_t count)
{
    return size_of_list(type_of(id), items, count);
}

pmix_status_t PMIx_Value_get_size(const pmix_value_t *value, size_t *size)
{
    if (!value || !size)
        return PMIX_ERR_BAD_PARAM;
    *size = size_of_list(&type_table[PMIX_VALUE], value, 1);
    if (!type_of(value->type))
        return PMIX_ERR_UNKNOWN_DATA_TYPE;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Info_get_size(const pmix_info_t *info, size_t *size)
{
    if (!info || !size)
        return PMIX_ERR_BAD_PARAM;
    *size = size_of_list(&type_table[PMIX_INFO], info, 1);
    if (!type_of(info->value.type))
        return PMIX_ERR_UNKNOWN_DATA_TYPE;
    return PMIX_SUCCESS;
}
