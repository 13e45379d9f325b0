/* Putting data into a pmix_value_t, and getting it out again. */
#include "types/table.h"

#include <math.h>
#include <stdatomic.h>

static const struct type *const value_type = &type_table[PMIX_VALUE];

void PMIx_Value_destruct(pmix_value_t *value)
{
    if (!value)
        return;
    item_release(value_type, value);
    memset(value, 0, sizeof *value);
}

pmix_status_t PMIx_Value_xfer(pmix_value_t *dest, const pmix_value_t *src)
{
    pmix_value_t copy;

    if (!dest || !src)
        return PMIX_ERR_BAD_PARAM;
    memset(&copy, 0, sizeof copy);
    pmix_status_t status = item_copy(value_type, &copy, src);
    if (status != PMIX_SUCCESS)
        PMIx_Value_destruct(&copy);
    *dest = copy;
    return status;
}

pmix_status_t PMIx_Value_load(pmix_value_t *value, const void *data, pmix_data_type_t type)
{
    const struct type *row = type_of(type);
    pmix_value_t lent;

    if (!value)
        return PMIX_ERR_BAD_PARAM;
    memset(&lent, 0, sizeof lent);
    lent.type = type;
    if (!row || !data) /* a flag without data is true */
        lent.data.flag = type == PMIX_BOOL;
    else if (row->boxed || type == PMIX_STRING || type == PMIX_POINTER)
        lent.data.ptr = (void *)data;
    else if (type == PMIX_REGEX)
        lent.data.bo = (pmix_byte_object_t){(char *)data, strlen(data) + 1};
    else
        memcpy(&lent.data, data, row->size);

    if (!row || row->boxed || !type_is_plain(row))
        return PMIx_Value_xfer(value, &lent);
    *value = lent;
    return PMIX_SUCCESS;
}

/* Strings and bytes are unloaded as a bare block, without the struct around them. */
static pmix_status_t unload_block(pmix_byte_object_t block, void **data, size_t *size)
{
    pmix_status_t status = items_copy(&type_table[PMIX_BYTE], data, block.bytes, block.size);

    *size = 0;
    if (*data)
        *size = block.size;
    return status;
}

/* The size leaves out the NUL. */
static pmix_status_t unload_string(char *text, void **data, size_t *size)
{
    pmix_byte_object_t block = {text, 0};

    if (text)
        block.size = strlen(text) + 1;

    pmix_status_t status = unload_block(block, data, size);
    if (*size > 0)
        *size -= 1;
    return status;
}

static const pmix_value_t *_Atomic needs_storage;

const pmix_value_t *value_require_storage(const pmix_value_t *value)
{
    return atomic_exchange(&needs_storage, value);
}

pmix_status_t PMIx_Value_unload(pmix_value_t *value, void **data, size_t *size)
{
    if (!value || !data || !size)
        return PMIX_ERR_BAD_PARAM;

    const struct type *type = type_of_list(value->type, 1);
    if (!type)
        return PMIX_ERR_UNKNOWN_DATA_TYPE;
    if (type->kind == KIND_BYTES)
        return unload_block(value->data.bo, data, size);
    if (type->kind == KIND_STRING)
        return unload_string(value->data.string, data, size);

    const void *item = value_item(type, value);
    if (!item)
        return PMIX_ERR_BAD_PARAM;
    if (!*data && value == needs_storage)
        return PMIX_ERR_BAD_PARAM;
    *size = type->size;
    if (type->kind == KIND_POINTER)
        *data = value->data.ptr;
    else if (*data && type->kind == KIND_NAME)
        name_load(*data, type->size, item);
    else if (*data && (type_is_plain(type) || value->type == PMIX_TIMEVAL))
        memcpy(*data, item, type->size);
    else
        return items_copy(type, data, item, 1);
    return PMIX_SUCCESS;
}

static pmix_boolean_t truth_of(bool flag)
{
    if (flag)
        return PMIX_BOOL_TRUE;
    return PMIX_BOOL_FALSE;
}

static pmix_boolean_t truth_of_text(const char *text)
{
    if (!text)
        return PMIX_BOOL_TRUE;
    text += strspn(text, " \t\n\v\f\r");

    size_t digits = strspn(text, "0123456789");
    if (digits > 0 && !text[digits])
        return truth_of(strspn(text, "0") < digits);
    if (!*text || strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0)
        return PMIX_BOOL_TRUE;
    if (strcasecmp(text, "no") == 0 || strcasecmp(text, "false") == 0)
        return PMIX_BOOL_FALSE;
    return PMIX_NON_BOOL;
}

pmix_boolean_t PMIx_Value_true(const pmix_value_t *value)
{
    if (!value)
        return PMIX_NON_BOOL;
    switch (value->type) {
    case PMIX_UNDEF:
        return PMIX_BOOL_TRUE;
    case PMIX_BOOL:
        return truth_of(value->data.byte != 0);
    case PMIX_STRING:
        return truth_of_text(value->data.string);
    default:
        return PMIX_NON_BOOL;
    }
}

static bool is_number(const struct type *type)
{
    return type && (type->kind == KIND_INT || type->kind == KIND_UINT || type->kind == KIND_REAL);
}

/* A long double holds every 64-bit integer exactly. */
static long double load_number(const struct type *type, const void *item)
{
    if (type->kind == KIND_REAL)
        return load_real(item, type->size);
    if (type->kind == KIND_INT)
        return (long double)load_int(item, type->size);
    return (long double)load_uint(item, type->size);
}

pmix_status_t PMIx_Value_get_number(const pmix_value_t *value, void *dest, pmix_data_type_t type)
{
    if (!value || !dest)
        return PMIX_ERR_BAD_PARAM;

    const struct type *from = type_of(value->type);
    const struct type *to = type_of(type);
    pmix_value_t result = {0};

    if (!is_number(from) || !is_number(to))
        return PMIX_ERR_BAD_PARAM;

    long double number = load_number(from, &value->data);
    if (number < 0 && to->kind == KIND_UINT)
        return PMIX_ERR_CHANGE_SIGN;
    if (to->kind == KIND_REAL)
        store_real(&result.data, to->size, (double)number);
    else if (number >= 0 && number <= (long double)UINT64_MAX)
        store_bits(&result.data, to->size, (uint64_t)number);
    else if (number < 0 && number >= (long double)INT64_MIN)
        store_bits(&result.data, to->size, (uint64_t)(int64_t)number);

    long double stored = load_number(to, &result.data);
    if (stored != number && !(isnan(stored) && isnan(number)))
        return PMIX_ERR_LOST_PRECISION;
    memcpy(dest, &result.data, to->size);
    return PMIX_SUCCESS;
}

bool value_integer(const pmix_value_t *value, int64_t *number)
{
    if (!value)
        return false;

    const struct type *type = type_of(value->type);
    if (!type)
        return false;
    if (type->kind == KIND_INT) {
        *number = load_int(&value->data, type->size);
        return true;
    }
    if (type->kind != KIND_UINT)
        return false;

    uint64_t magnitude = load_uint(&value->data, type->size);
    if (magnitude > INT64_MAX)
        return false;
    *number = (int64_t)magnitude;
    return true;
}

/* The items of a data array of that type. */
static const void *array_items(const pmix_value_t *value, pmix_data_type_t id, size_t *count)
{
    *count = 0;
    if (!value || value->type != PMIX_DATA_ARRAY)
        return NULL;

    const pmix_data_array_t *array = value->data.darray;
    if (!array || array->type != id || !array->array || array->size == 0)
        return NULL;
    *count = array->size;
    return array->array;
}

struct infos value_infos(const pmix_value_t *value)
{
    struct infos infos;

    infos.items = array_items(value, PMIX_INFO, &infos.count);
    return infos;
}

const pmix_proc_t *value_procs(const pmix_value_t *value, size_t *count)
{
    if (!value || value->type != PMIX_PROC)
        return array_items(value, PMIX_PROC, count);
    *count = value->data.proc != NULL;
    return value->data.proc;
}

bool value_names_proc(const pmix_value_t *value, const pmix_proc_t *proc)
{
    size_t count;

    if (value->type == PMIX_UNDEF)
        return true;
    if (value->type == PMIX_BOOL)
        return value->data.flag;
    if (value->type == PMIX_PROC_RANK)
        return PMIx_Check_rank(value->data.rank, proc->rank);

    const pmix_proc_t *procs = value_procs(value, &count);
    for (size_t i = 0; i < count; i++) {
        if (PMIx_Check_procid(&procs[i], proc))
            return true;
    }

    const pmix_rank_t *ranks = array_items(value, PMIX_PROC_RANK, &count);
    for (size_t i = 0; i < count; i++) {
        if (PMIx_Check_rank(ranks[i], proc->rank))
            return true;
    }
    return false;
}
