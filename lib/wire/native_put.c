/* Writes a command's fields. native_get.c mirrors this file, function by function. */
#include "wire/native.h"

#include <stdlib.h>

static int compare_ids(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

void segment_ids_sort(uint64_t *ids, size_t count)
{
    if (count > 1)
        qsort(ids, count, sizeof *ids, compare_ids);
}

static bool is_lacking(struct segment_ids cached, struct segment_ref ref)
{
    if (!ref.segment)
        return false;
    return cached.count == 0 ||
           !bsearch(&ref.id, cached.items, cached.count, sizeof ref.id, compare_ids);
}

static void put_segment(struct msg *msg, struct segment_ref ref, struct segment_ids cached)
{
    put_uint(&msg->out, ref.id);
    if (is_lacking(cached, ref))
        msg_attach(msg, ref.segment);
}

/* A stack changes only by gaining a new top, so that tells whether the receiver has it all. */
static bool has_news(const struct job_ref *job, struct segment_ids cached)
{
    if (is_lacking(cached, job->data))
        return true;
    return job->depth > 0 && is_lacking(cached, job->stack[job->depth - 1]);
}

static void put_jobs(struct msg *msg, const struct job_refs *jobs, struct segment_ids cached,
                     bool with_stacks)
{
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job_ref *job = &jobs->items[i];

        if (!has_news(job, cached))
            continue;
        put_str(&msg->out, job->nspace);
        put_segment(msg, job->data, cached);
        if (!with_stacks)
            continue;
        put_uint(&msg->out, job->depth);
        for (size_t level = 0; level < job->depth; level++)
            put_segment(msg, job->stack[level], cached);
    }
    put_str(&msg->out, NULL);
}

/* It stands before a list of jobs, none of which has an empty name. */
static void put_member(struct writer *out, const pmix_proc_t *member)
{
    if (!member->nspace[0])
        return;
    put_str(out, "");
    put_item(out, PMIX_PROC, member);
}

static void put_entries(struct writer *out, const struct entries *entries)
{
    put_uint(out, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        put_entry(out, &entries->items[i]);
}

static void put_answers(struct writer *out, const struct query_answers *answers)
{
    for (size_t i = 0; i < answers->count; i++) {
        const struct query_answer *answer = &answers->items[i];

        put_uint(out, answer->query);
        put_int(out, answer->status);
        put_items(out, PMIX_INFO, answer->infos.items, answer->infos.count);
    }
}

static void put_list(struct writer *out, pmix_data_type_t type, struct any_list list)
{
    put_items(out, type, list.items, list.count);
}

static void put_field(struct msg *msg, const struct field_spec *field, const void *message,
                      struct segment_ids cached)
{
    struct writer *out = &msg->out;
    const void *member = field_member(field, message);
    const struct bytes *bytes = member;

    switch ((enum field_kind)field->kind) {
    case FIELD_NUMBER:
        put_uint(out, field_number(field, message));
        break;
    case FIELD_INTEGER:
    case FIELD_STATUS:
        put_int(out, *(const pmix_status_t *)member);
        break;
    case FIELD_FLAG:
        put_bool(out, *(const bool *)member);
        break;
    case FIELD_TEXT:
    case FIELD_NAME:
        put_str(out, *(const char *const *)member);
        break;
    case FIELD_PROC:
        put_item(out, PMIX_PROC, member);
        break;
    case FIELD_MEMBER:
        put_member(out, member);
        break;
    case FIELD_ARGV:
        put_argv(out, *(char **const *)member);
        break;
    case FIELD_VALUE:
        put_value(out, *(const pmix_value_t *const *)member);
        break;
    case FIELD_BYTES:
        put_bytes(out, bytes->items, bytes->count);
        break;
    case FIELD_LIST:
        put_list(out, field->type, field_list(field, message));
        break;
    case FIELD_CACHED:
        put_list(out, PMIX_UINT64, field_list(field, message));
        break;
    case FIELD_ENTRIES:
        put_entries(out, member);
        break;
    case FIELD_JOBS:
    case FIELD_JOB_DATA:
        put_jobs(msg, member, cached, field->kind == FIELD_JOBS);
        break;
    case FIELD_ANSWERS:
        put_answers(out, member);
        break;
    case FIELD_END:
        break;
    }
}

static void put_fields(struct msg *msg, const struct field_spec *fields, const void *message,
                       struct segment_ids cached)
{
    size_t count = 0;

    while (fields[count].kind != FIELD_END)
        count++;
    while (count > 0 && field_is_absent(&fields[count - 1], message))
        count--;
    for (size_t i = 0; i < count; i++)
        put_field(msg, &fields[i], message, cached);
}

void msg_put_args(struct msg *msg, const union args *args)
{
    put_fields(msg, command_spec(msg->command)->request, args, (struct segment_ids){0});
}

void msg_put_results(struct msg *msg, const union results *results, struct segment_ids cached)
{
    put_fields(msg, command_spec(msg->command)->reply, results, cached);
}
