/* A growing array of infos, which owns copies of what it is given. It remembers its first error
 * and does nothing after it, so a caller lists its infos and checks once. All zeros is empty. */
#ifndef TYPES_INFO_ARRAY_H
#define TYPES_INFO_ARRAY_H

#include "types/types.h"

struct info_array {
    pmix_info_t *items; /* from malloc */
    size_t count, capacity;
    pmix_status_t error;
};

static inline struct infos info_array_view(const struct info_array *array)
{
    return (struct infos){array->items, array->count};
}

void info_array_fail(struct info_array *array, pmix_status_t error);
/* The arguments are those of PMIx_Info_load. */
void info_array_add(struct info_array *array, const char *key, const void *data,
                    pmix_data_type_t type);
void info_array_copy(struct info_array *array, struct infos infos);
/* Adds `inner` as one info that holds a data array, and frees it. Its error carries over. */
void info_array_nest(struct info_array *array, const char *key, struct info_array *inner);
/* Keeps the order of the others. */
void info_array_remove(struct info_array *array, size_t index);
void info_array_free(struct info_array *array);

#endif
