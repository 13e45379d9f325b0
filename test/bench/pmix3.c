/* OpenPMIx 3.2 as a libpmix.so.2. It comes as a plugin of Open MPI that exports the whole API. This
 * is linked to that, and adds the two later helpers that a wire-up calls. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

/* Of 3.2. */
void pmix_value_load(pmix_value_t *value, const void *data, pmix_data_type_t type);

pmix_status_t PMIx_Info_load(pmix_info_t *info, const char *key, const void *data,
                             pmix_data_type_t type)
{
    *info = (pmix_info_t){.flags = 0};
    snprintf(info->key, sizeof info->key, "%s", key);
    pmix_value_load(&info->value, data, type);
    return PMIX_SUCCESS;
}

/* A wire-up has no other values that own memory. */
void PMIx_Value_destruct(pmix_value_t *value)
{
    if (value->type == PMIX_STRING)
        free(value->data.string);
    if (value->type == PMIX_BYTE_OBJECT || value->type == PMIX_REGEX)
        free(value->data.bo.bytes);
}
