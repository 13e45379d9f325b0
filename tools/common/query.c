/* Queries with a time limit, since a server that is looked into may be stopped or stuck. */
#include "query.h"

#include <assert.h>
#include <string.h>

enum {
    QUERY_TIMEOUT_SECONDS = 10
};

pmix_status_t ask(const char *key, const pmix_info_t *qualifier, pmix_value_t *answer)
{
    const pmix_info_t timeout = {PMIX_TIMEOUT,
                                 .value = {PMIX_INT, .data.integer = QUERY_TIMEOUT_SECONDS}};
    char *keys[] = {(char *)key, NULL};
    pmix_info_t qualifiers[2];
    pmix_query_t query = {.keys = keys, .qualifiers = qualifiers};
    pmix_info_t *results;
    size_t count;

    /* A search has a shorter limit of its own, for each server. */
    if (strcmp(key, PMIX_QUERY_AVAIL_SERVERS) != 0)
        qualifiers[query.nqual++] = timeout;
    if (qualifier)
        qualifiers[query.nqual++] = *qualifier;
    *answer = (pmix_value_t){0};

    pmix_status_t status = PMIx_Query_info(&query, 1, &results, &count);
    if (count > 0) {
        *answer = results[0].value;
        results[0].value = (pmix_value_t){0};
    }
    PMIx_Info_free(results, count);
    return status;
}

pmix_status_t ask_about(const char *key, const char *nspace, pmix_value_t *answer)
{
    pmix_info_t job = {PMIX_NSPACE, .value = {PMIX_STRING, .data.string = (char *)nspace}};

    if (!nspace)
        return ask(key, NULL, answer);
    return ask(key, &job, answer);
}

struct attributes attributes_of(const pmix_value_t *value)
{
    if (!value || value->type != PMIX_DATA_ARRAY)
        return (struct attributes){0};

    const pmix_data_array_t *array = value->data.darray;
    if (!array || array->type != PMIX_INFO)
        return (struct attributes){0};
    return (struct attributes){array->array, array->size};
}

struct attributes attributes_at(struct attributes list, size_t index)
{
    assert(index < list.count);
    return attributes_of(&list.items[index].value);
}

const pmix_value_t *attribute_find(struct attributes attributes, const char *key)
{
    for (size_t i = 0; i < attributes.count; i++) {
        if (strcmp(attributes.items[i].key, key) == 0)
            return &attributes.items[i].value;
    }
    return NULL;
}

const char *attribute_text(struct attributes attributes, const char *key)
{
    const pmix_value_t *value = attribute_find(attributes, key);

    if (!value || value->type != PMIX_STRING || !value->data.string)
        return "";
    return value->data.string;
}

long long attribute_number(struct attributes attributes, const char *key)
{
    const pmix_value_t *value = attribute_find(attributes, key);
    int64_t number;

    if (!value || PMIx_Value_get_number(value, &number, PMIX_INT64) != PMIX_SUCCESS)
        return -1;
    return number;
}
