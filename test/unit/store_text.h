/* Job data as text, for tests and fuzzing. Words are "KEY=VALUE", "KEY{" and "}", and each key gets
 * "pmix." before it. A value is a letter, a colon and its text: u uint32, h uint16, i int, r rank,
 * s string, x regex. Any other is a NULL string. */
#ifndef UNIT_STORE_TEXT_H
#define UNIT_STORE_TEXT_H

#include "store/job.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline pmix_value_t value_of_text(const char *text)
{
    char letter = text[0] && text[1] == ':' ? text[0] : '\0';
    uint32_t number = letter ? (uint32_t)strtoul(text + 2, NULL, 10) : 0;

    switch (letter) {
    case 'u':
        return (pmix_value_t){PMIX_UINT32, .data.uint32 = number};
    case 'h':
        return (pmix_value_t){PMIX_UINT16, .data.uint16 = (uint16_t)number};
    case 'i':
        return (pmix_value_t){PMIX_INT, .data.integer = (int)number};
    case 'r':
        return (pmix_value_t){PMIX_PROC_RANK, .data.rank = number};
    case 'x':
        return (pmix_value_t){PMIX_REGEX, .data.bo = {strdup(text + 2), strlen(text + 2) + 1}};
    default:
        return (pmix_value_t){PMIX_STRING, .data.string = letter == 's' ? strdup(text + 2) : NULL};
    }
}

static inline pmix_data_array_t *array_of_words(char **rest, unsigned depth)
{
    pmix_data_array_t *array = malloc(sizeof *array);
    struct buf infos = {0};

    for (char *word; depth < 64 && (word = strsep(rest, " \n")) && *word != '}';) {
        size_t key_size = strcspn(word, "={");
        pmix_info_t info = {0};

        if (!word[key_size])
            continue;
        snprintf(info.key, sizeof info.key, "pmix.%.*s", (int)key_size, word);
        info.value =
            word[key_size] == '='
                ? value_of_text(word + key_size + 1)
                : (pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array_of_words(rest, depth + 1)};
        buf_append(&infos, &info, sizeof info);
    }
    *array = (pmix_data_array_t){PMIX_INFO, infos.size / sizeof(pmix_info_t), infos.bytes};
    return array;
}

/* A data array of infos, for value_infos and then PMIx_Value_destruct. */
static inline pmix_value_t infos_of_text(const char *text)
{
    char *copy = strdup(text ? text : ""), *rest = copy;
    pmix_value_t value = {PMIX_DATA_ARRAY, .data.darray = array_of_words(&rest, 0)};

    free(copy);
    return value;
}

/* As above, and "[ITEM ITEM ]" for an array. Other types show only their number. */
static inline void text_of_value(const pmix_value_t *value, struct buf *text)
{
    const pmix_data_array_t *array = value->type == PMIX_DATA_ARRAY ? value->data.darray : NULL;

    if (value->type == PMIX_UINT32 || value->type == PMIX_PROC_RANK)
        buf_printf(text, "%c:%u", value->type == PMIX_UINT32 ? 'u' : 'r', value->data.uint32);
    else if (value->type == PMIX_UINT16)
        buf_printf(text, "h:%u", value->data.uint16);
    else if (value->type == PMIX_INT)
        buf_printf(text, "i:%d", value->data.integer);
    else if (value->type == PMIX_STRING)
        buf_printf(text, "%s%s", value->data.string ? "s:" : "null",
                   value->data.string ? value->data.string : "");
    else if (value->type == PMIX_PROC && value->data.proc)
        buf_printf(text, "%s.%u", value->data.proc->nspace, value->data.proc->rank);
    else
        buf_printf(text, array ? "[" : "type %u", value->type);
    for (size_t i = 0; array && i < array->size; i++) {
        if (array->type == PMIX_STRING) {
            text_of_value(&(pmix_value_t){PMIX_STRING, .data.string = ((char **)array->array)[i]},
                          text);
        } else if (array->type == PMIX_PROC) {
            text_of_value(&(pmix_value_t){PMIX_PROC, .data.proc = (pmix_proc_t *)array->array + i},
                          text);
        } else if (array->type == PMIX_INFO) {
            buf_printf(text, "%s=", ((pmix_info_t *)array->array)[i].key);
            text_of_value(&((pmix_info_t *)array->array)[i].value, text);
        }
        buf_printf(text, " ");
    }
    if (array)
        buf_printf(text, "]");
}

static inline struct job_query query_of(pmix_rank_t rank, const char *key)
{
    return (struct job_query){key,  rank,     PMIX_RANK_UNDEF, REALM_DEFAULT,
                              NULL, JOB_NONE, JOB_NONE,        JOB_NONE};
}

#endif
