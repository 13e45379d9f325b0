/* Memory, strings and info arrays: see util.h. */
#include "util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *printable(char *text)
{
    for (unsigned char *c = (unsigned char *)text; *c; c++) {
        bool c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;

        if (c1_control)
            c[0] = c[1] = '?';
        else if (*c == '\n' || *c == '\t')
            *c = ' ';
        else if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    return text;
}

void die(int status, const char *format, ...)
{
    char line[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    fprintf(stderr, "pmixrun: %s\n", printable(line));
    _exit(status);
}

void *allocate(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size));
}

char *text_copy(const char *text)
{
    return must(strdup(text));
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return must(length < 0 ? NULL : text);
}

void must_succeed(pmix_status_t status)
{
    if (!succeeded(status))
        die(EXIT_FAILURE, "cannot go on: %s", PMIx_Error_string(status));
}

void text_replace(char **owner, const char *text)
{
    char *copy = text ? text_copy(text) : NULL;

    free(*owner);
    *owner = copy;
}

void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (size > buffer->capacity - buffer->size) {
        buffer->capacity = 2 * buffer->size + size;
        buffer->bytes = must(realloc(buffer->bytes, buffer->capacity));
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

static pmix_info_t *infos_grow(struct infos *infos)
{
    if (infos->count == infos->capacity) {
        infos->capacity = 2 * infos->capacity + 4;
        infos->items = must(reallocarray(infos->items, infos->capacity, sizeof(pmix_info_t)));
    }
    return memset(&infos->items[infos->count++], 0, sizeof(pmix_info_t));
}

void infos_add(struct infos *infos, const char *key, const void *data, pmix_data_type_t type)
{
    must_succeed(PMIx_Info_load(infos_grow(infos), key, data, type));
}

void infos_add_value(struct infos *infos, const char *key, const pmix_value_t *value)
{
    pmix_info_t *info = infos_grow(infos);

    PMIx_Load_key(info->key, key);
    must_succeed(PMIx_Value_xfer(&info->value, value));
}

void infos_copy(struct infos *infos, const pmix_info_t *info)
{
    infos_add_value(infos, info->key, &info->value);
}

const pmix_info_t *infos_find(const struct infos *infos, const char *key)
{
    return info_find(infos->items, infos->count, key);
}

void infos_nest(struct infos *infos, const char *key, struct infos *nested)
{
    pmix_info_t *info = infos_grow(infos);
    pmix_data_array_t *array = allocate(1, sizeof(*array));

    *array = (pmix_data_array_t){.type = PMIX_INFO, .size = nested->count, .array = nested->items};
    *nested = (struct infos){0};
    PMIx_Load_key(info->key, key);
    info->value = (pmix_value_t){.type = PMIX_DATA_ARRAY, .data.darray = array};
}

void infos_free(struct infos *infos)
{
    for (size_t i = 0; i < infos->count; i++)
        PMIx_Info_destruct(&infos->items[i]);
    free(infos->items);
    *infos = (struct infos){0};
}

const pmix_info_t *info_find(const pmix_info_t *info, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(info[i].key, key) == 0)
            return &info[i];
    return NULL;
}

bool info_true(const pmix_info_t *info)
{
    return info && PMIX_INFO_TRUE(info);
}

const char *info_text(const pmix_info_t *info)
{
    return info && info->value.type == PMIX_STRING ? info->value.data.string : NULL;
}

const pmix_proc_t *info_proc(const pmix_info_t *info)
{
    return info && info->value.type == PMIX_PROC ? info->value.data.proc : NULL;
}

const pmix_data_array_t *info_array(const pmix_info_t *info)
{
    return info && info->value.type == PMIX_DATA_ARRAY ? info->value.data.darray : NULL;
}

const pmix_byte_object_t *info_bytes(const pmix_info_t *info)
{
    return info && info->value.type == PMIX_BYTE_OBJECT ? &info->value.data.bo : NULL;
}

bool info_number(const pmix_info_t *info, int64_t *number)
{
    return info && PMIx_Value_get_number(&info->value, number, PMIX_INT64) == PMIX_SUCCESS;
}

bool is_reserved(const char *key)
{
    return strncmp(key, "pmix.", 5) == 0;
}

bool succeeded(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

bool same_proc(const pmix_proc_t *a, const pmix_proc_t *b)
{
    return a->rank == b->rank && strcmp(a->nspace, b->nspace) == 0;
}

bool proc_matches(const pmix_proc_t *pattern, const pmix_proc_t *proc)
{
    return !pattern->nspace[0] ||
           ((pattern->rank == PMIX_RANK_WILDCARD || pattern->rank == proc->rank) &&
            strcmp(pattern->nspace, proc->nspace) == 0);
}

void ignore_result(pmix_status_t status, void *unused)
{
    (void)status;
    (void)unused;
}
