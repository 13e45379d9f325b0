/* Constructing, copying and releasing an item of any type. Every pointer in an item is a block of
 * its own from malloc, because programs free them with macros that were compiled into them. */
#include "types/hardware.h"
#include "types/table.h"

void name_load(char *name, size_t size, const char *text)
{
    size_t length = 0;

    if (text) {
        length = strnlen(text, size - 1);
        memmove(name, text, length);
    }
    memset(name + length, 0, size - length);
}

void item_construct(const struct type *type, void *item)
{
    memset(item, 0, type->size);
    if (type_id(type) == PMIX_PROC) {
        ((pmix_proc_t *)item)->rank = PMIX_RANK_UNDEF;
    } else if (type_id(type) == PMIX_DEVICE_DIST) {
        pmix_device_distance_t *distance = item;
        distance->mindist = UINT16_MAX;
        distance->maxdist = UINT16_MAX;
    } else if (type_id(type) == PMIX_NODE_PID) {
        *(pmix_node_pid_t *)item = (pmix_node_pid_t){.nodeid = UINT32_MAX, .pid = -1};
    }
}

void *items_create(pmix_data_type_t id, size_t count)
{
    const struct type *type = type_of_list(id, count);
    size_t size;

    if (!type || !count || __builtin_mul_overflow(count, type->size, &size))
        return NULL;
    void *items = malloc(size);
    if (!items)
        return NULL;
    for (size_t i = 0; i < count; i++)
        item_construct(type, item_at(type, items, i));
    if (id == PMIX_INFO)
        ((pmix_info_t *)items)[count - 1].flags = PMIX_INFO_ARRAY_END;
    return items;
}

void items_free(pmix_data_type_t id, void *items, size_t count)
{
    const struct type *type = type_of(id);

    if (items && type && !type_is_plain(type)) {
        for (size_t i = 0; i < count; i++)
            item_release(type, item_at(type, items, i));
    }
    free(items);
}

static void release_fields(const struct type *type, void *item)
{
    if (type_id(type) == PMIX_INFO && PMIx_Info_is_persistent(item))
        return;
    for (const struct field *field = type->fields; field->name[0]; field++) {
        void *member = field_at(item, field);

        if (field->count_offset)
            items_free(field->type, *(void **)member, *field_count(item, field));
        else
            item_release(&type_table[field->type], member);
    }
}

static void release_value(pmix_value_t *value)
{
    const struct type *type = type_of(value->type);

    if (!type)
        return;
    if (type->boxed)
        items_free(value->type, value->data.ptr, 1);
    else if (!type_is_plain(type))
        item_release(type, &value->data);
}

void item_release(const struct type *type, void *item)
{
    const pmix_data_array_t *array = item;

    switch (type->kind) {
    case KIND_STRING:
        free(*(char **)item);
        break;
    case KIND_ARGV:
        PMIx_Argv_free(*(char ***)item);
        break;
    case KIND_BYTES:
        free(((pmix_byte_object_t *)item)->bytes);
        break;
    case KIND_BUFFER:
        free(((pmix_data_buffer_t *)item)->base_ptr);
        break;
    case KIND_CPUSET:
        cpuset_release(item);
        break;
    case KIND_TOPOLOGY:
        topo_release(item);
        break;
    case KIND_ARRAY:
        items_free(array->type, array->array, array->size);
        break;
    case KIND_VALUE:
        release_value(item);
        break;
    case KIND_STRUCT:
        release_fields(type, item);
        break;
    default:
        break;
    }
}

pmix_status_t items_copy(const struct type *type, void **to, const void *from, size_t count)
{
    *to = NULL;
    if (!count)
        return PMIX_SUCCESS;
    if (!from)
        return PMIX_ERR_BAD_PARAM;

    size_t size;
    if (__builtin_mul_overflow(count, type->size, &size))
        return PMIX_ERR_NOMEM;

    void *items = malloc(size);
    if (!items)
        return PMIX_ERR_NOMEM;
    if (type_is_plain(type)) {
        *to = memcpy(items, from, size);
        return PMIX_SUCCESS;
    }
    for (size_t i = 0; i < count; i++) {
        void *item = memset(item_at(type, items, i), 0, type->size);
        pmix_status_t status = item_copy(type, item, item_at(type, from, i));

        if (status != PMIX_SUCCESS) {
            items_free(type_id(type), items, i + 1);
            return status;
        }
    }
    *to = items;
    return PMIX_SUCCESS;
}

static pmix_status_t copy_fields(const struct type *type, void *to, const void *from)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (const struct field *field = type->fields; field->name[0] && !status; field++) {
        const struct type *inner = &type_table[field->type];
        void *member = field_at(from, field);

        if (field->count_offset) {
            size_t count = *field_count(from, field);

            *field_count(to, field) = count;
            status = items_copy(inner, field_at(to, field), *(void **)member, count);
        } else {
            status = item_copy(inner, field_at(to, field), member);
        }
    }
    return status;
}

static pmix_status_t copy_bytes(pmix_byte_object_t *to, const pmix_byte_object_t *from)
{
    void *bytes;
    pmix_status_t status = items_copy(&type_table[PMIX_BYTE], &bytes, from->bytes, from->size);

    *to = (pmix_byte_object_t){bytes, 0};
    if (bytes)
        to->size = from->size;
    return status;
}

static pmix_status_t copy_string(char **to, const char *from)
{
    *to = NULL;
    if (!from)
        return PMIX_SUCCESS;
    *to = strdup(from);
    if (!*to)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t copy_argv(char ***to, char **from)
{
    *to = PMIx_Argv_copy(from);
    if (from && !*to)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

static pmix_status_t copy_array(pmix_data_array_t *to, const pmix_data_array_t *from)
{
    const struct type *type = type_of_list(from->type, from->size);

    if (!type)
        return PMIX_ERR_UNKNOWN_DATA_TYPE;
    to->type = from->type;
    to->size = from->size;
    return items_copy(type, &to->array, from->array, from->size);
}

static pmix_status_t copy_value(pmix_value_t *to, const pmix_value_t *from)
{
    const struct type *type = type_of(from->type);

    if (!type)
        return PMIX_ERR_UNKNOWN_DATA_TYPE;
    to->type = from->type;
    if (type->boxed)
        return items_copy(type, &to->data.ptr, from->data.ptr, from->data.ptr != NULL);
    return item_copy(type, &to->data, &from->data);
}

pmix_status_t item_copy(const struct type *type, void *to, const void *from)
{
    switch (type->kind) {
    case KIND_NAME:
        memcpy(to, from, strnlen(from, type->size - 1));
        return PMIX_SUCCESS;
    case KIND_FLAGS:
        *(pmix_info_directives_t *)to = load_flags(from);
        return PMIX_SUCCESS;
    case KIND_STRING:
        return copy_string(to, *(char *const *)from);
    case KIND_ARGV:
        return copy_argv(to, *(char **const *)from);
    case KIND_BYTES:
        return copy_bytes(to, from);
    case KIND_BUFFER:
        return PMIx_Data_copy_payload(to, (pmix_data_buffer_t *)from);
    case KIND_CPUSET:
        return cpuset_copy(to, from);
    case KIND_TOPOLOGY:
        return topo_copy(to, from);
    case KIND_ARRAY:
        return copy_array(to, from);
    case KIND_VALUE:
        return copy_value(to, from);
    case KIND_STRUCT:
        return copy_fields(type, to, from);
    default:
        memcpy(to, from, type->size);
        return PMIX_SUCCESS;
    }
}
