/* A growing array of infos. It doubles, so an info moves when others are added. */
#include "types/info_array.h"

#include <assert.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FIRST_CAPACITY = 4
};

void info_array_fail(struct info_array *array, pmix_status_t error)
{
    if (array->error == PMIX_SUCCESS)
        array->error = error;
}

/* A zeroed info at the end, or NULL after an error. */
static pmix_info_t *extend(struct info_array *array)
{
    if (array->error != PMIX_SUCCESS)
        return NULL;
    if (array->count == array->capacity) {
        size_t capacity = MAX(array->capacity * 2, FIRST_CAPACITY);
        pmix_info_t *items = reallocarray(array->items, capacity, sizeof *items);

        if (!items) {
            array->error = PMIX_ERR_NOMEM;
            return NULL;
        }
        array->items = items;
        array->capacity = capacity;
    }

    pmix_info_t *info = &array->items[array->count++];
    memset(info, 0, sizeof *info);
    return info;
}

void info_array_add(struct info_array *array, const char *key, const void *data,
                    pmix_data_type_t type)
{
    pmix_info_t *info = extend(array);

    if (info)
        array->error = PMIx_Info_load(info, key, data, type);
}

void info_array_copy(struct info_array *array, struct infos infos)
{
    for (size_t i = 0; i < infos.count; i++) {
        pmix_info_t *info = extend(array);

        if (!info)
            return;
        array->error = PMIx_Info_xfer(info, &infos.items[i]);
        info->flags &= ~PMIX_INFO_ARRAY_END;
    }
}

void info_array_nest(struct info_array *array, const char *key, struct info_array *inner)
{
    pmix_data_array_t nested = {.type = PMIX_INFO, .size = inner->count, .array = inner->items};

    info_array_fail(array, inner->error);
    info_array_add(array, key, &nested, PMIX_DATA_ARRAY);
    info_array_free(inner);
}

void info_array_remove(struct info_array *array, size_t index)
{
    pmix_info_t *info = &array->items[index];

    assert(index < array->count);
    PMIx_Info_destruct(info);
    array->count--;
    memmove(info, info + 1, (array->count - index) * sizeof *info);
}

void info_array_free(struct info_array *array)
{
    items_free(PMIX_INFO, array->items, array->count);
    *array = (struct info_array){0};
}
