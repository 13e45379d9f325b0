/* The list with which programs gather infos before they know how many there are. It is linked, so
 * that an info keeps its address while others are added. */
#include "base/list.h"
#include "types/table.h"

struct info_list {
    struct list entries;
    size_t count;
};

struct info_entry {
    struct list link;
    pmix_info_t info;
};

enum info_placement {
    AT_END,
    AT_FRONT,
    UNLESS_PRESENT,
    IN_PLACE_OF_PRESENT
};

static pmix_info_t *find(struct info_list *list, const char *key)
{
    struct list_walk walk = LIST_WALK(&list->entries, struct info_entry, link);

    for (struct info_entry *entry; (entry = list_walk_next(&walk));) {
        if (PMIx_Check_key(entry->info.key, key))
            return &entry->info;
    }
    return NULL;
}

/* Consumes the info. */
static pmix_status_t add_entry(struct info_list *list, pmix_info_t *info, bool at_front)
{
    struct info_entry *entry = malloc(sizeof *entry);
    struct list *before = &list->entries;

    if (!entry) {
        PMIx_Info_destruct(info);
        return PMIX_ERR_NOMEM;
    }
    entry->info = *info;
    if (at_front && list->count > 0)
        before = list_first(&list->entries);
    list_append(before, &entry->link);
    list->count++;
    return PMIX_SUCCESS;
}

/* Consumes the info, which was loaded with that status, whether it is kept or not. */
static pmix_status_t place(struct info_list *list, pmix_info_t *info, pmix_status_t status,
                           enum info_placement where)
{
    if (status != PMIX_SUCCESS)
        return status;
    if (!list) {
        PMIx_Info_destruct(info);
        return PMIX_ERR_BAD_PARAM;
    }
    if (where == AT_END || where == AT_FRONT)
        return add_entry(list, info, where == AT_FRONT);

    pmix_info_t *present = find(list, info->key);
    if (!present)
        return add_entry(list, info, false);
    if (where == UNLESS_PRESENT) {
        PMIx_Info_destruct(info);
    } else {
        PMIx_Info_destruct(present);
        *present = *info;
    }
    return PMIX_SUCCESS;
}

static enum info_placement unique(bool overwrite)
{
    if (overwrite)
        return IN_PLACE_OF_PRESENT;
    return UNLESS_PRESENT;
}

static pmix_status_t load_value(pmix_info_t *info, const char *key, const pmix_value_t *value)
{
    pmix_status_t status = PMIx_Info_load(info, key, NULL, PMIX_UNDEF);

    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_Value_xfer(&info->value, value);
}

void *PMIx_Info_list_start(void)
{
    return calloc(1, sizeof(struct info_list));
}

pmix_status_t PMIx_Info_list_add(void *list, const char *key, const void *data,
                                 pmix_data_type_t type)
{
    pmix_info_t info;

    return place(list, &info, PMIx_Info_load(&info, key, data, type), AT_END);
}

pmix_status_t PMIx_Info_list_prepend(void *list, const char *key, const void *data,
                                     pmix_data_type_t type)
{
    pmix_info_t info;

    return place(list, &info, PMIx_Info_load(&info, key, data, type), AT_FRONT);
}

pmix_status_t PMIx_Info_list_add_unique(void *list, const char *key, const void *data,
                                        pmix_data_type_t type, bool overwrite)
{
    pmix_info_t info;

    return place(list, &info, PMIx_Info_load(&info, key, data, type), unique(overwrite));
}

pmix_status_t PMIx_Info_list_add_value(void *list, const char *key, const pmix_value_t *value)
{
    pmix_info_t info;

    return place(list, &info, load_value(&info, key, value), AT_END);
}

pmix_status_t PMIx_Info_list_add_value_unique(void *list, const char *key,
                                              const pmix_value_t *value, bool overwrite)
{
    pmix_info_t info;

    return place(list, &info, load_value(&info, key, value), unique(overwrite));
}

pmix_status_t PMIx_Info_list_xfer(void *list, const pmix_info_t *src)
{
    pmix_info_t info;

    return place(list, &info, PMIx_Info_xfer(&info, src), AT_END);
}

pmix_status_t PMIx_Info_list_xfer_unique(void *list, const pmix_info_t *src, bool overwrite)
{
    pmix_info_t info;

    return place(list, &info, PMIx_Info_xfer(&info, src), unique(overwrite));
}

pmix_status_t PMIx_Info_list_insert(void *list, pmix_info_t *src)
{
    return PMIx_Info_list_xfer(list, src);
}

size_t PMIx_Info_list_get_size(void *list)
{
    const struct info_list *infos = list;

    if (!infos)
        return 0;
    return infos->count;
}

pmix_info_t *PMIx_Info_list_get_info(void *list, void *position, void **next)
{
    struct info_list *infos = list;
    struct list *at = position;

    if (!at && infos)
        at = list_first(&infos->entries);
    if (next)
        *next = NULL;
    if (!at)
        return NULL;
    if (next && infos)
        *next = list_next(&infos->entries, at);
    return &CONTAINER_OF(at, struct info_entry, link)->info;
}

pmix_status_t PMIx_Info_list_convert(void *list, pmix_data_array_t *array)
{
    struct info_list *infos = list;

    if (!infos || !array)
        return PMIX_ERR_BAD_PARAM;
    PMIx_Data_array_construct(array, infos->count, PMIX_INFO);
    if (infos->count == 0)
        return PMIX_ERR_EMPTY;
    if (!array->array)
        return PMIX_ERR_NOMEM;

    pmix_info_t *to = array->array;
    struct list_walk walk = LIST_WALK(&infos->entries, struct info_entry, link);
    for (const struct info_entry *entry; (entry = list_walk_next(&walk)); to++) {
        pmix_status_t status = PMIx_Info_xfer(to, &entry->info);

        if (status != PMIX_SUCCESS) {
            PMIx_Data_array_destruct(array);
            return status;
        }
        to->flags &= ~PMIX_INFO_ARRAY_END; /* it may have ended the array that it came from */
    }
    PMIx_Info_set_end(to - 1);
    return PMIX_SUCCESS;
}

void PMIx_Info_list_release(void *list)
{
    struct info_list *infos = list;
    struct info_entry *entry;

    if (!infos)
        return;
    while ((entry = LIST_POP_ITEM(&infos->entries, struct info_entry, link))) {
        PMIx_Info_destruct(&entry->info);
        free(entry);
    }
    free(infos);
}
