/* The common types have a form of their own. Any other is shown as the library prints it. */
#include "value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    SHOWN_BYTES = 32
};

static void print_hex(FILE *out, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%02x", (unsigned char)bytes[i]);
}

static void print_bytes(FILE *out, const pmix_byte_object_t *object, bool json)
{
    if (json) {
        fputc('"', out);
        print_hex(out, object->bytes, object->size);
        fputc('"', out);
        return;
    }
    if (object->size > SHOWN_BYTES) {
        print_hex(out, object->bytes, SHOWN_BYTES);
        fputs("... ", out);
    } else if (object->size > 0) {
        print_hex(out, object->bytes, object->size);
        fputc(' ', out);
    }
    fprintf(out, "(%zu bytes)", object->size);
}

static void print_proc(FILE *out, const pmix_proc_t *proc, bool json)
{
    bool has_rank = proc->rank < PMIX_RANK_VALID;

    if (!json) {
        print_plain(out, proc->nspace);
        if (has_rank)
            fprintf(out, ":%u", proc->rank);
        return;
    }
    fputs("{\"job\": ", out);
    print_text(out, proc->nspace, true);
    if (has_rank)
        fprintf(out, ", \"rank\": %u}", proc->rank);
    else
        fputs(", \"rank\": null}", out);
}

static void print_info(FILE *out, const pmix_info_t *info, bool json)
{
    if (!json) {
        print_plain(out, info->key);
        fputc('=', out);
        print_value(out, &info->value, false);
        return;
    }
    fputc('{', out);
    print_text(out, info->key, true);
    fputs(": ", out);
    print_value(out, &info->value, true);
    fputc('}', out);
}

/* These four are false, and print nothing, for what has no form of its own. */

static bool print_array(FILE *out, const pmix_data_array_t *array, bool json)
{
    if (!array || (array->type != PMIX_INFO && array->type != PMIX_PROC))
        return false;
    fputc('[', out);
    for (size_t i = 0; i < array->size; i++) {
        if (i > 0)
            fputs(", ", out);
        if (array->type == PMIX_INFO)
            print_info(out, (const pmix_info_t *)array->array + i, json);
        else
            print_proc(out, (const pmix_proc_t *)array->array + i, json);
    }
    fputc(']', out);
    return true;
}

static bool print_real(FILE *out, double real, int digits)
{
    if (!isfinite(real)) /* JSON has no such number */
        return false;
    fprintf(out, "%.*g", digits, real);
    return true;
}

static bool print_integer(FILE *out, const pmix_value_t *value)
{
    uint64_t natural;
    int64_t integer;

    if (PMIx_Value_get_number(value, &natural, PMIX_UINT64) == PMIX_SUCCESS)
        fprintf(out, "%" PRIu64, natural);
    else if (PMIx_Value_get_number(value, &integer, PMIX_INT64) == PMIX_SUCCESS)
        fprintf(out, "%" PRId64, integer);
    else
        return false;
    return true;
}

static bool print_own_form(FILE *out, const pmix_value_t *value, bool json)
{
    switch (value->type) {
    case PMIX_STRING:
        if (!value->data.string)
            return false;
        print_text(out, value->data.string, json);
        return true;
    case PMIX_BOOL:
        fputs(value->data.flag ? "true" : "false", out);
        return true;
    case PMIX_STATUS:
        print_text(out, PMIx_Error_string(value->data.status), json);
        return true;
    case PMIX_BYTE_OBJECT:
        print_bytes(out, &value->data.bo, json);
        return true;
    case PMIX_PROC:
        if (!value->data.proc)
            return false;
        print_proc(out, value->data.proc, json);
        return true;
    case PMIX_TIME:
        fprintf(out, "%lld", (long long)value->data.time);
        return true;
    case PMIX_DATA_ARRAY:
        return print_array(out, value->data.darray, json);
    case PMIX_FLOAT:
        return print_real(out, value->data.fval, FLT_DECIMAL_DIG);
    case PMIX_DOUBLE:
        return print_real(out, value->data.dval, DBL_DECIMAL_DIG);
    default:
        return print_integer(out, value);
    }
}

void print_value(FILE *out, const pmix_value_t *value, bool json)
{
    if (print_own_form(out, value, json))
        return;

    char *text = must(PMIx_Value_string(value));
    print_text(out, text, json);
    free(text);
}
