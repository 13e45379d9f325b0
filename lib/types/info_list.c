/* The list with which programs gather infos before they know how many there are. It is linked, so
 * that an info keeps its address while others are added. */
#include "base/list.h"
#include "types/table.h"

struct info_list {
    struct list entries;
    size_t count;
};

struct entry {
    struct list link;
    pmix_info_t info;
};

enum placement {
    AT_END,
    AT_FRONT,
    UNLESS_PRESENT,
    IN_PLACE_OF_PRESENT
};

static struct entry *entry_of(struct list *link)
{
    return CONTAINER_OF(link, struct entry, link);
}

static pmix_info_t *find(struct info_list *list, const char *key)
{
    for (struct list *at = list_first(&list->entries); at; at = list_next(&list->entries, at)) {
        if (PMIx_Check_key(entry_of(at)->info.key, key))
            return &entry_of(at)->info;
    }
    return NULL;
}

/* Takes the info, which was loaded with that status, whether it is kept or not. */
static pmix_status_t place(struct info_list *list, pmix_info_t *info, pmix_status_t status,
                           enum placement where)
{
    if (status != PMIX_SUCCESS)
        return status;

    pmix_info_t *present = list && where >= UNLESS_PRESENT ? find(list, info->key) : NULL;
    if (present) {
        PMIx_Info_destruct(where == UNLESS_PRESENT ? info : present);
        if (where == IN_PLACE_OF_PRESENT)
            *present = *info;
        return PMIX_SUCCESS;
    }

    struct entry *entry = list ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        PMIx_Info_destruct(info);
        return list ? PMIX_ERR_NOMEM : PMIX_ERR_BAD_PARAM;
    }
    entry->info = *info;
    list_append(where == AT_FRONT && list->count ? list->entries.next : &list->entries,
                &entry->link);
    list->count++;
    return PMIX_SUCCESS;
}

static enum placement unique(bool overwrite)
{
    return overwrite ? IN_PLACE_OF_PRESENT : UNLESS_PRESENT;
}

static pmix_status_t load_value(pmix_info_t *info, const char *key, const pmix_value_t *value)
{
    pmix_status_t status = PMIx_Info_load(info, key, NULL, PMIX_UNDEF);

    return status != PMIX_SUCCESS ? status : PMIx_Value_xfer(&info->value, value);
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
    return list ? ((struct info_list *)list)->count : 0;
}

pmix_info_t *PMIx_Info_list_get_info(void *list, void *position, void **next)
{
    struct info_list *infos = list;
    struct list *at = position;

    if (!at && infos)
        at = list_first(&infos->entries);
    if (next)
        *next = at && infos ? list_next(&infos->entries, at) : NULL;
    return at ? &entry_of(at)->info : NULL;
}

pmix_status_t PMIx_Info_list_convert(void *list, pmix_data_array_t *array)
{
    struct info_list *infos = list;

    if (!infos || !array)
        return PMIX_ERR_BAD_PARAM;
    PMIx_Data_array_construct(array, infos->count, PMIX_INFO);
    if (!array->array)
        return infos->count ? PMIX_ERR_NOMEM : PMIX_ERR_EMPTY;

    pmix_info_t *to = array->array;
    for (struct list *at = list_first(&infos->entries); at; at = list_next(&infos->entries, at)) {
        pmix_status_t status = PMIx_Info_xfer(to, &entry_of(at)->info);

        if (status != PMIX_SUCCESS) {
            PMIx_Data_array_destruct(array);
            return status;
        }
        to++->flags &= ~PMIX_INFO_ARRAY_END; /* it may have ended the array that it came from */
    }
    PMIx_Info_set_end(to - 1);
    return PMIX_SUCCESS;
}

void PMIx_Info_list_release(void *list)
{
    struct info_list *infos = list;

    for (struct list *at; infos && (at = list_pop(&infos->entries));) {
        PMIx_Info_destruct(&entry_of(at)->info);
        free(entry_of(at));
    }
    free(infos);
}
