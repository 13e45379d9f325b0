/* Text for the trace, by the table of commands. Each item is cut short, and so is the line. */
#include "wire/describe.h"

#include "base/limits.h"
#include "types/table.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

enum {
    ITEM_BYTES = 400,
    DECODED_BYTES = 1 << 20
};

static bool has_room(const struct buf *line)
{
    return line->size <= LIMIT_TRACE_LINE_BYTES;
}

void describe_proc(struct buf *line, const pmix_proc_t *proc)
{
    buf_printf(line, "%.*s:", PMIX_MAX_NSLEN, proc->nspace);
    if (proc->rank < PMIX_RANK_VALID)
        buf_printf(line, "%" PRIu32, proc->rank);
    else if (proc->rank == PMIX_RANK_WILDCARD)
        buf_printf(line, "*");
    else
        buf_printf(line, "-");
}

void describe_text(struct buf *line, const char *text)
{
    buf_printf(line, "%.*s", ITEM_BYTES, text);
    if (strnlen(text, ITEM_BYTES + 1) > ITEM_BYTES)
        buf_printf(line, "...");
}

/* Consumes the text, which is NULL if it could not be made. */
static void describe_made(struct buf *line, char *text)
{
    if (text)
        describe_text(line, text);
    else
        describe_text(line, "?");
    free(text);
}

static void describe_string(struct buf *line, const char *text)
{
    if (!text) {
        buf_printf(line, "none");
        return;
    }
    buf_printf(line, "\"");
    describe_text(line, text);
    buf_printf(line, "\"");
}

static void describe_info(struct buf *line, const pmix_info_t *info)
{
    buf_printf(line, "%.*s", PMIX_MAX_KEYLEN, info->key);
    if (info->flags & PMIX_INFO_REQD)
        buf_printf(line, "(required)");
    buf_printf(line, "=");
    if (PMIx_Check_key(info->key, PMIX_CREDENTIAL) || PMIx_Check_key(info->key, PMIX_CRYPTO_KEY))
        buf_printf(line, "(hidden)");
    else
        describe_made(line, PMIx_Value_string(&info->value));
}

static void describe_item(struct buf *line, pmix_data_type_t type, void *item)
{
    char *text = NULL;

    switch (type) {
    case PMIX_PROC:
        describe_proc(line, item);
        break;
    case PMIX_STATUS:
        describe_text(line, PMIx_Error_string(*(pmix_status_t *)item));
        break;
    case PMIX_INFO:
        describe_info(line, item);
        break;
    default:
        PMIx_Data_print(&text, "", item, type);
        describe_made(line, text);
    }
}

static void describe_list(struct buf *line, pmix_data_type_t type, struct any_list list)
{
    buf_printf(line, "[");
    for (size_t i = 0; list.items && i < list.count && has_room(line); i++) {
        if (i > 0)
            buf_printf(line, ", ");
        describe_item(line, type, item_at(type_of(type), list.items, i));
    }
    buf_printf(line, "]");
}

/* The values may be a peer's bytes, so they are decoded within a budget. */
static void describe_entries(struct buf *line, const struct entries *entries)
{
    struct budget budget = {.limit = DECODED_BYTES};

    for (size_t i = 0; i < entries->count && has_room(line); i++) {
        const struct kv_entry *entry = &entries->items[i];
        struct reader in = reader_of(entry->value, entry->size);
        pmix_value_t value;

        in.budget = &budget;
        get_value(&in, &value);
        buf_printf(line, " %s(%s)=", entry->key, PMIx_Scope_string(entry->scope));
        if (in.error == PMIX_SUCCESS)
            describe_made(line, PMIx_Value_string(&value));
        else
            describe_made(line, NULL);
        PMIx_Value_destruct(&value);
    }
}

static void describe_jobs(struct buf *line, const struct job_refs *jobs)
{
    for (size_t i = 0; i < jobs->count && has_room(line); i++)
        buf_printf(line, " job=%s", jobs->items[i].nspace);
}

static void describe_answers(struct buf *line, const struct query_answers *answers)
{
    for (size_t i = 0; i < answers->count && has_room(line); i++) {
        const struct query_answer *answer = &answers->items[i];

        buf_printf(line, " query=%" PRIu64 " status=%s answers=", answer->query,
                   PMIx_Error_string(answer->status));
        describe_list(line, PMIX_INFO, (struct any_list){answer->infos.items, answer->infos.count});
    }
}

static void describe_argv(struct buf *line, char **argv)
{
    if (argv)
        describe_made(line, PMIx_Argv_join(argv, ','));
    else
        describe_text(line, "all");
}

static void describe_value(struct buf *line, const struct field_spec *field, const void *message)
{
    void *member = field_member(field, message);

    switch (field->kind) {
    case FIELD_NUMBER:
        buf_printf(line, "%" PRIu64, field_number(field, message));
        break;
    case FIELD_INTEGER:
        buf_printf(line, "%d", *(int *)member);
        break;
    case FIELD_STATUS:
        describe_item(line, PMIX_STATUS, member);
        break;
    case FIELD_FLAG:
        describe_text(line, *(bool *)member ? "true" : "false");
        break;
    case FIELD_TEXT:
    case FIELD_NAME:
        describe_string(line, *(const char **)member);
        break;
    case FIELD_PROC:
    case FIELD_MEMBER:
        describe_proc(line, member);
        break;
    case FIELD_ARGV:
        describe_argv(line, *(char ***)member);
        break;
    case FIELD_VALUE:
        describe_made(line, PMIx_Value_string(*(pmix_value_t **)member));
        break;
    case FIELD_BYTES:
        buf_printf(line, "%zu", field_list(field, message).count);
        break;
    default:
        describe_list(line, field->type, field_list(field, message));
    }
}

static void describe_field(struct buf *line, const struct field_spec *field, const void *message)
{
    void *member = field_member(field, message);

    if (field_is_absent(field, message))
        return;
    if (field->kind == FIELD_MEMBER && !((pmix_proc_t *)member)->nspace[0])
        return;
    switch (field->kind) {
    case FIELD_CACHED:
        break;
    case FIELD_ENTRIES:
        describe_entries(line, member);
        break;
    case FIELD_JOBS:
    case FIELD_JOB_DATA:
        describe_jobs(line, member);
        break;
    case FIELD_ANSWERS:
        describe_answers(line, member);
        break;
    default:
        buf_printf(line, " %s=", field->name);
        if (field->traits & FIELD_SECRET)
            describe_text(line, "(hidden)");
        else
            describe_value(line, field, message);
    }
}

void describe_fields(struct buf *line, const struct field_spec *fields, const void *message)
{
    for (; fields->kind != FIELD_END && has_room(line); fields++)
        describe_field(line, fields, message);
}
