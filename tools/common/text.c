#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SHOWN_BYTES = 32,
    PATIENCE_SECONDS = 10
};

void *must(void *allocated)
{
    if (!allocated) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        _exit(EXIT_FAILURE);
    }
    return allocated;
}

FILE *text_open(struct text *text)
{
    return text->out = must(open_memstream(&text->bytes, &text->size));
}

char *text_close(struct text *text)
{
    bool failed = ferror(text->out);

    return must(fclose(text->out) == 0 && !failed ? text->bytes : NULL);
}

/* The length of the character at the start, or 0 if that is not UTF-8. */
static size_t decode(const unsigned char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;

    *code = *bytes;
    if (*bytes < 0x80)
        return 1;
    if (*bytes < 0xc0 || *bytes > 0xf4 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    return *code < least[length] || *code > 0x10ffff || *code >> 11 == 0x1b ? 0 : length;
}

/* With those that break a line or turn its direction. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void print_plain(FILE *out, const char *text)
{
    const unsigned char *at = (const void *)text;
    uint32_t code;

    for (size_t left = strlen(text), length; left > 0; at += length, left -= length) {
        length = decode(at, left, &code);
        if (length && !is_control(code)) {
            fwrite(at, 1, length, out);
        } else {
            fprintf(out, "\\x%02x", *at);
            length = 1;
        }
    }
}

void print_json(FILE *out, const char *bytes, size_t size)
{
    const unsigned char *at = (const void *)bytes;
    uint32_t code;

    fputc('"', out);
    for (size_t length; size > 0; at += length, size -= length) {
        length = decode(at, size, &code);
        if (length == 0) {
            fputs("\\ufffd", out);
            length = 1;
        } else if (code == '"' || code == '\\' || code == '\n') {
            fprintf(out, "\\%c", code == '\n' ? 'n' : *at);
        } else if (is_control(code)) {
            fprintf(out, "\\u%04" PRIx32, code);
        } else {
            fwrite(at, 1, length, out);
        }
    }
    fputc('"', out);
}

static void print_text(FILE *out, const char *text, bool json)
{
    if (json)
        print_json(out, text, strlen(text));
    else
        print_plain(out, text);
}

static void print_bytes(FILE *out, const pmix_byte_object_t *object, bool json)
{
    size_t shown = json || object->size < SHOWN_BYTES ? object->size : SHOWN_BYTES;

    fputs(json ? "\"" : "", out);
    for (size_t i = 0; i < shown; i++)
        fprintf(out, "%02x", (unsigned char)object->bytes[i]);
    if (json)
        fputc('"', out);
    else
        fprintf(out, "%s(%zu bytes)",
                shown < object->size ? "... "
                : shown              ? " "
                                     : "",
                object->size);
}

static void print_proc(FILE *out, const pmix_proc_t *proc, bool json)
{
    fputs(json ? "{\"job\": " : "", out);
    print_text(out, proc->nspace, json);
    if (proc->rank < PMIX_RANK_VALID)
        fprintf(out, json ? ", \"rank\": %u}" : ":%u", proc->rank);
    else if (json)
        fputs(", \"rank\": null}", out);
}

static void print_info(FILE *out, const pmix_info_t *info, bool json)
{
    fputs(json ? "{" : "", out);
    print_text(out, info->key, json);
    fputs(json ? ": " : "=", out);
    print_value(out, &info->value, json);
    fputs(json ? "}" : "", out);
}

static bool print_array(FILE *out, const pmix_data_array_t *array, bool json)
{
    if (!array || (array->type != PMIX_INFO && array->type != PMIX_PROC))
        return false;
    fputc('[', out);
    for (size_t i = 0; i < array->size; i++) {
        fputs(i ? ", " : "", out);
        if (array->type == PMIX_INFO)
            print_info(out, (const pmix_info_t *)array->array + i, json);
        else
            print_proc(out, (const pmix_proc_t *)array->array + i, json);
    }
    fputc(']', out);
    return true;
}

static bool print_number(FILE *out, const pmix_value_t *value)
{
    double real = value->type == PMIX_FLOAT ? value->data.fval : value->data.dval;
    uint64_t natural;
    int64_t integer;

    if (value->type == PMIX_FLOAT || value->type == PMIX_DOUBLE)
        return isfinite(real) && fprintf(out, "%.*g", value->type == PMIX_FLOAT ? 9 : 17, real);
    if (value->type == PMIX_TIME)
        return fprintf(out, "%lld", (long long)value->data.time);
    if (PMIx_Value_get_number(value, &natural, PMIX_UINT64) == PMIX_SUCCESS)
        return fprintf(out, "%" PRIu64, natural);
    return PMIx_Value_get_number(value, &integer, PMIX_INT64) == PMIX_SUCCESS &&
           fprintf(out, "%" PRId64, integer);
}

void print_value(FILE *out, const pmix_value_t *value, bool json)
{
    if (value->type == PMIX_STRING && value->data.string) {
        print_text(out, value->data.string, json);
    } else if (value->type == PMIX_BOOL) {
        fputs(value->data.flag ? "true" : "false", out);
    } else if (value->type == PMIX_STATUS) {
        print_text(out, PMIx_Error_string(value->data.status), json);
    } else if (value->type == PMIX_BYTE_OBJECT) {
        print_bytes(out, &value->data.bo, json);
    } else if (value->type == PMIX_PROC && value->data.proc) {
        print_proc(out, value->data.proc, json);
    } else if (value->type == PMIX_DATA_ARRAY ? !print_array(out, value->data.darray, json)
                                              : !print_number(out, value)) {
        char *text = must(PMIx_Value_string(value));

        print_text(out, text, json);
        free(text);
    }
}

struct facts facts_of(const pmix_value_t *value)
{
    const pmix_data_array_t *array =
        value && value->type == PMIX_DATA_ARRAY ? value->data.darray : NULL;

    return array && array->type == PMIX_INFO ? (struct facts){array->array, array->size}
                                             : (struct facts){0};
}

const pmix_value_t *fact(struct facts facts, const char *key)
{
    for (size_t i = 0; i < facts.count; i++) {
        if (strcmp(facts.items[i].key, key) == 0)
            return &facts.items[i].value;
    }
    return NULL;
}

const char *fact_text(struct facts facts, const char *key)
{
    const pmix_value_t *value = fact(facts, key);

    return value && value->type == PMIX_STRING && value->data.string ? value->data.string : "";
}

long long fact_number(struct facts facts, const char *key)
{
    const pmix_value_t *value = fact(facts, key);
    int64_t number;

    return value && PMIx_Value_get_number(value, &number, PMIX_INT64) == PMIX_SUCCESS ? number : -1;
}

pmix_status_t ask(const char *key, const pmix_info_t *qualifier, pmix_value_t *answer)
{
    pmix_info_t qualifiers[2] = {
        {PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = PATIENCE_SECONDS}}};
    /* A search has a shorter patience of its own, for each server. */
    bool timed = strcmp(key, PMIX_QUERY_AVAIL_SERVERS) != 0;
    pmix_query_t query = {(char *[]){(char *)key, NULL}, qualifiers + !timed,
                          (size_t)timed + (qualifier != NULL)};
    pmix_info_t *results;
    size_t count;

    if (qualifier)
        qualifiers[1] = *qualifier;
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

    return ask(key, nspace ? &job : NULL, answer);
}
