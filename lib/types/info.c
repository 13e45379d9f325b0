/* Infos: loading one, its flags, and finding a directive among several. */
#include "types/table.h"

pmix_status_t PMIx_Info_load(pmix_info_t *info, const char *key, const void *data,
                             pmix_data_type_t type)
{
    if (!info)
        return PMIX_ERR_BAD_PARAM;
    /* Cut short, it would be another key. */
    if (!key || strnlen(key, sizeof info->key) == sizeof info->key) {
        PMIx_Info_construct(info);
        return PMIX_ERR_BAD_PARAM;
    }
    name_load(info->key, sizeof info->key, key);
    info->flags = 0;
    return PMIx_Value_load(&info->value, data, type);
}

pmix_status_t PMIx_Info_xfer(pmix_info_t *dest, const pmix_info_t *src)
{
    if (!dest || !src)
        return PMIX_ERR_BAD_PARAM;
    name_load(dest->key, sizeof dest->key, src->key);
    dest->flags = load_flags(&src->flags);
    return PMIx_Value_xfer(&dest->value, &src->value);
}

pmix_boolean_t PMIx_Info_true(const pmix_info_t *info)
{
    if (!info)
        return PMIX_NON_BOOL;
    return PMIx_Value_true(&info->value);
}

#define FLAG(setter, tester, bit)                                                                  \
    void PMIx_Info_##setter(pmix_info_t *info)                                                     \
    {                                                                                              \
        info->flags |= (bit);                                                                      \
    }                                                                                              \
    bool PMIx_Info_##tester(const pmix_info_t *info)                                               \
    {                                                                                              \
        return (info->flags & (bit)) != 0;                                                         \
    }

FLAG(required, is_required, PMIX_INFO_REQD)
FLAG(processed, was_processed, PMIX_INFO_REQD_PROCESSED)
FLAG(set_end, is_end, PMIX_INFO_ARRAY_END)
FLAG(qualifier, is_qualifier, PMIX_INFO_QUALIFIER)
FLAG(persistent, is_persistent, PMIX_INFO_PERSISTENT)

void PMIx_Info_optional(pmix_info_t *info)
{
    info->flags &= ~(pmix_info_directives_t)PMIX_INFO_REQD;
}

bool PMIx_Info_is_optional(const pmix_info_t *info)
{
    return !PMIx_Info_is_required(info);
}

const pmix_info_t collect_data = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};

const pmix_value_t *infos_find(struct infos infos, const char *key)
{
    if (!infos.items)
        return NULL;
    for (size_t i = infos.count; i-- > 0;) {
        if (strncmp(infos.items[i].key, key, sizeof(pmix_key_t)) == 0)
            return &infos.items[i].value;
    }
    return NULL;
}

bool infos_flag(struct infos infos, const char *key)
{
    return PMIx_Value_true(infos_find(infos, key)) == PMIX_BOOL_TRUE;
}

const char *infos_string(struct infos infos, const char *key)
{
    const pmix_value_t *value = infos_find(infos, key);

    if (!value || value->type != PMIX_STRING)
        return NULL;
    return value->data.string;
}

int64_t infos_integer(struct infos infos, const char *key, int64_t otherwise)
{
    int64_t number;

    if (!value_integer(infos_find(infos, key), &number))
        return otherwise;
    return number;
}
