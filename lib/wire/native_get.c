/* Reads what native_put.c writes, from bytes that nobody vouches for. */
#include "wire/native.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

struct decoder {
    struct reader in;
    const struct msg *msg;
    struct arena *arena;
};

/* Room for one more item, zeroed, in a list whose length the message does not tell. */
static void *append(struct decoder *decoder, struct buf *list, size_t size)
{
    if (decoder->in.error != PMIX_SUCCESS)
        return NULL;
    if (!budget_charge(decoder->in.budget, size)) {
        reader_fail(&decoder->in, PMIX_ERR_OUT_OF_RESOURCE);
        return NULL;
    }
    if (!buf_reserve(list, size)) {
        reader_fail(&decoder->in, PMIX_ERR_NOMEM);
        return NULL;
    }
    list->size += size;
    return memset(list->bytes + list->size - size, 0, size);
}

static struct any_list keep_appended(struct decoder *decoder, struct buf *list, size_t size)
{
    return (struct any_list){arena_own(decoder->arena, PMIX_BYTE, list->bytes, 0),
                             list->size / size};
}

static struct segment_ref get_segment(struct decoder *decoder)
{
    uint64_t id = get_uint(&decoder->in);

    return (struct segment_ref){id, msg_segment(decoder->msg, id)};
}

static struct any_list get_jobs(struct decoder *decoder, bool with_stacks)
{
    struct reader *in = &decoder->in;
    struct buf jobs = {0};

    for (const char *nspace; (nspace = get_str(in));) {
        if (strlen(nspace) > PMIX_MAX_NSLEN)
            reader_fail(in, PMIX_ERR_UNPACK_FAILURE);

        struct job_ref *job = append(decoder, &jobs, sizeof *job);
        if (!job)
            break;
        job->nspace = nspace;
        job->data = get_segment(decoder);
        if (with_stacks)
            job->depth = get_bounded(in, KV_STACK_DEPTH);
        for (size_t level = 0; level < job->depth; level++)
            job->stack[level] = get_segment(decoder);
    }
    return keep_appended(decoder, &jobs, sizeof(struct job_ref));
}

static void get_member(struct reader *in, pmix_proc_t *member)
{
    struct reader ahead = *in;
    const char *mark = get_str(&ahead);

    if (!mark || *mark)
        return;
    *in = ahead;
    get_item(in, PMIX_PROC, member);
}

static struct any_list get_entries(struct decoder *decoder)
{
    size_t count = get_count(&decoder->in);
    struct kv_entry *entries = arena_alloc(decoder->arena, count, sizeof *entries);

    for (size_t i = 0; entries && i < count; i++) {
        if (!get_entry(&decoder->in, &entries[i])) {
            reader_fail(&decoder->in, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
            return (struct any_list){0};
        }
    }
    return (struct any_list){entries, count};
}

static struct any_list get_list(struct decoder *decoder, pmix_data_type_t type)
{
    size_t count;
    void *items = get_items(&decoder->in, type, &count);

    items = arena_own(decoder->arena, type, items, count);
    if (!items)
        return (struct any_list){0};
    return (struct any_list){items, count};
}

static struct any_list get_cached(struct decoder *decoder)
{
    struct any_list ids = get_list(decoder, PMIX_UINT64);

    segment_ids_sort((uint64_t *)ids.items, ids.count);
    return ids;
}

static struct any_list get_answers(struct decoder *decoder)
{
    struct buf answers = {0};

    while (reader_more(&decoder->in)) {
        struct query_answer *answer = append(decoder, &answers, sizeof *answer);
        if (!answer)
            break;
        answer->query = get_uint(&decoder->in);
        answer->status = get_status(&decoder->in);

        struct any_list infos = get_list(decoder, PMIX_INFO);
        answer->infos = (struct infos){infos.items, infos.count};
    }
    return keep_appended(decoder, &answers, sizeof(struct query_answer));
}

static char **get_words(struct decoder *decoder)
{
    char **argv = get_argv(&decoder->in);

    return arena_own(decoder->arena, PMIX_STRING, argv, (size_t)PMIx_Argv_count(argv));
}

static const pmix_value_t *get_one_value(struct decoder *decoder)
{
    pmix_value_t *value = reader_alloc(&decoder->in, 1, sizeof *value);

    if (value)
        get_value(&decoder->in, value);
    return arena_own(decoder->arena, PMIX_VALUE, value, 1);
}

static void get_field(struct decoder *decoder, const struct field_spec *field, void *message)
{
    struct reader *in = &decoder->in;
    void *member = field_member(field, message);
    struct bytes *bytes = member;

    switch ((enum field_kind)field->kind) {
    case FIELD_NUMBER:
        if (!field_set_number(field, message, get_uint(in)))
            reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
        break;
    case FIELD_INTEGER:
    case FIELD_STATUS:
        *(pmix_status_t *)member = get_status(in);
        break;
    case FIELD_FLAG:
        *(bool *)member = get_bool(in);
        break;
    case FIELD_TEXT:
        *(const char **)member = get_str(in);
        break;
    case FIELD_NAME:
        *(const char **)member = get_name(in, PMIX_MAX_NSLEN);
        break;
    case FIELD_PROC:
        get_item(in, PMIX_PROC, member);
        break;
    case FIELD_MEMBER:
        get_member(in, member);
        break;
    case FIELD_ARGV:
        *(char ***)member = get_words(decoder);
        break;
    case FIELD_VALUE:
        *(const pmix_value_t **)member = get_one_value(decoder);
        break;
    case FIELD_BYTES:
        bytes->items = get_bytes(in, &bytes->count);
        break;
    case FIELD_LIST:
        field_set_list(field, message, get_list(decoder, field->type));
        break;
    case FIELD_CACHED:
        field_set_list(field, message, get_cached(decoder));
        break;
    case FIELD_ENTRIES:
        field_set_list(field, message, get_entries(decoder));
        break;
    case FIELD_JOBS:
    case FIELD_JOB_DATA:
        field_set_list(field, message, get_jobs(decoder, field->kind == FIELD_JOBS));
        break;
    case FIELD_ANSWERS:
        field_set_list(field, message, get_answers(decoder));
        break;
    case FIELD_END:
        break;
    }
}

static struct reader get_fields(const struct msg *msg, const struct field_spec *fields,
                                void *message, struct arena *arena, bool own_pointers)
{
    struct decoder decoder = {msg_reader(msg), msg, arena};

    decoder.in.budget = arena->budget;
    decoder.in.own_pointers = own_pointers;
    for (const struct field_spec *field = fields; field->kind != FIELD_END; field++) {
        if (field->traits & FIELD_OPTIONAL && !reader_more(&decoder.in))
            break;
        get_field(&decoder, field, message);
        reader_fail(&decoder.in, arena->error);
    }
    arena_fail(arena, decoder.in.error);
    return decoder.in;
}

struct reader msg_get_args(const struct msg *msg, union args *args, struct arena *arena,
                           bool own_pointers)
{
    memset(args, 0, sizeof *args);
    return get_fields(msg, command_spec(msg->command)->request, args, arena, own_pointers);
}

struct reader msg_get_results(const struct msg *msg, union results *results, struct arena *arena,
                              bool own_pointers)
{
    memset(results, 0, sizeof *results);
    if (msg->out.buf.size == 0)
        return msg_reader(msg);
    return get_fields(msg, command_spec(msg->command)->reply, results, arena, own_pointers);
}
