/* Writes elements of any type by a walk over the table of types, and the shapes that layouts are
 * made of. decode.c mirrors this file. */
#include "openpmix/exceptions.h"
#include "openpmix/keys.h"
#include "openpmix/scalars.h"
#include "store/notation.h"

#include <pmix_server.h>

static void write_run(struct openpmix_writer *out, const struct type *type, const void *elements,
                      size_t count);

static const struct type *type_for(struct openpmix_writer *out, pmix_data_type_t id)
{
    return openpmix_type_of(out->dialect.encoding, id, &out->error);
}

static void write_integer(struct openpmix_writer *out, const struct type *type, const void *element)
{
    const struct type *sent = openpmix_sent_as(type);
    uint64_t bits = load_uint(element, type->size);
    char converted[sizeof bits];

    if (type_id(type) == PMIX_STATUS)
        bits = (uint64_t)openpmix_status_to_peer(out->dialect.release, (pmix_status_t)bits);
    store_bits(converted, sent->size, bits);
    if (sent->kind == KIND_INT)
        openpmix_write_int(out, load_int(converted, sent->size), sent->size);
    else
        openpmix_write_uint(out, load_uint(converted, sent->size), sent->size);
}

static void write_name(struct openpmix_writer *out, const char *name, size_t size)
{
    if (strnlen(name, size) == size)
        openpmix_writer_fail(out, PMIX_ERR_BAD_PARAM);
    else
        openpmix_write_string(out, name);
}

static void write_proc(struct openpmix_writer *out, const pmix_proc_t *proc)
{
    write_name(out, proc->nspace, sizeof proc->nspace);
    openpmix_write_uint(out, proc->rank, sizeof proc->rank);
}

static void write_argv(struct openpmix_writer *out, char **argv)
{
    size_t count = (size_t)PMIx_Argv_count(argv);

    openpmix_write_count(out, count);
    for (size_t i = 0; i < count; i++)
        openpmix_write_string(out, argv[i]);
}

static void write_object(struct openpmix_writer *out, const struct type *type, const void *element)
{
    pmix_byte_object_t object = item_bytes(type, element);

    /* These two go only as strings, which a value can become and an array's element cannot. */
    if (type_id(type) == PMIX_REGEX || type_id(type) == PMIX_COMPRESSED_STRING)
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    if (object.size > LIMIT_VALUE_BYTES)
        openpmix_writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    openpmix_write_bytes(out, object.bytes, object.size);
}

/* The bare list, as in "0-3". */
static void write_cpuset(struct openpmix_writer *out, const pmix_cpuset_t *cpuset)
{
    char *text = NULL;

    if (cpuset->bitmap)
        openpmix_writer_fail(out, PMIx_server_generate_cpuset_string(cpuset, &text));
    openpmix_write_string(out, text ? text + strlen(TOPOLOGY_SOURCE ":") : NULL);
    free(text);
}

static void write_sized_run(struct openpmix_writer *out, const struct type *type,
                            const void *elements, size_t count)
{
    openpmix_write_size(out, count);
    write_run(out, type, elements, count);
}

static void write_field(struct openpmix_writer *out, const struct field *field, const void *owner)
{
    const struct type *type = &type_table[field->type];
    void *member = field_at(owner, field);

    if (field->count_offset)
        write_sized_run(out, type, *(void **)member, *field_count(owner, field));
    else
        write_run(out, type, member, 1);
}

static void write_fields(struct openpmix_writer *out, const struct type *type, const void *element)
{
    for (const struct field *field = type->fields; field->name[0]; field++) {
        switch (openpmix_field_form(type, field)) {
        case FORM_USUAL:
            write_field(out, field, element);
            break;
        case FORM_OMITTED:
            break;
        case FORM_SIGNED:
            openpmix_write_int(out, load_int(field_at(element, field), sizeof(time_t)),
                               sizeof(int64_t));
            break;
        case FORM_INT_COUNT:
            if (out->dialect.encoding == OPENPMIX_V3)
                openpmix_write_type(out, PMIX_INT32);
            write_field(out, field, element);
            break;
        }
    }
}

static void write_nested(struct openpmix_writer *out, const struct type *type, const void *elements,
                         size_t count)
{
    if (++out->depth > LIMIT_NESTING)
        openpmix_writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    write_run(out, type, elements, count);
    out->depth--;
}

static void write_array(struct openpmix_writer *out, const pmix_data_array_t *array)
{
    const struct type *type = type_for(out, array->type);

    if (!type)
        return;
    if (!type_of_list(array->type, array->size))
        openpmix_writer_fail(out, PMIX_ERR_UNKNOWN_DATA_TYPE);
    if (!openpmix_takes_array(out->dialect.encoding, type))
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    openpmix_write_type(out, array->type);
    openpmix_write_size(out, array->size);
    write_nested(out, type, array->array, array->size);
}

static void write_as_string(struct openpmix_writer *out, const char *prefix, const char *text,
                            size_t length)
{
    if (length > LIMIT_VALUE_BYTES)
        openpmix_writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    openpmix_write_type(out, PMIX_STRING);
    openpmix_write_count(out, strlen(prefix) + length + 1);
    openpmix_put_raw(out, prefix, strlen(prefix));
    openpmix_put_raw(out, text, length);
    openpmix_put_raw(out, "", 1);
}

/* A value of this type crashes OpenPMIx's servers. Whatever takes a map takes it as a string too.
 */
static void write_regex_value(struct openpmix_writer *out, const pmix_value_t *value)
{
    struct notation list = notation_of(value);

    if (list.error != PMIX_SUCCESS)
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    else if (list.folded)
        write_as_string(out, "pmix[", list.at, (size_t)(list.end - list.at) + strlen("]"));
    else
        write_as_string(out, NOTATION_RAW, list.at, (size_t)(list.end - list.at));
}

/* Our compression is not theirs. */
static void write_compressed_value(struct openpmix_writer *out, const pmix_byte_object_t *object)
{
    uint8_t *text = NULL;
    size_t size = 0;

    if (PMIx_Data_decompress((const uint8_t *)object->bytes, object->size, &text, &size))
        write_as_string(out, "", (char *)text, strnlen((char *)text, size));
    else
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    free(text);
}

static void write_plain_value(struct openpmix_writer *out, const pmix_value_t *value)
{
    static const pmix_data_array_t empty = {.type = PMIX_INFO};
    const struct type *type = type_for(out, value->type);

    if (!type)
        return;
    if (!openpmix_takes_value(out->dialect.encoding, type))
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    openpmix_write_type(out, value->type);

    const void *element = value_item(type, value);
    if (!element && value->type == PMIX_DATA_ARRAY)
        write_array(out, &empty);
    else if (!element)
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    else if (type->boxed && type_nests(type))
        write_nested(out, type, element, 1);
    else
        write_run(out, type, element, 1);
}

static void write_value(struct openpmix_writer *out, const pmix_value_t *value)
{
    if (value->type == PMIX_REGEX)
        write_regex_value(out, value);
    else if (value->type == PMIX_COMPRESSED_STRING)
        write_compressed_value(out, &value->data.bo);
    else
        write_plain_value(out, value);
}

static void write_element(struct openpmix_writer *out, const struct type *type, const void *element)
{
    switch ((enum kind)type->kind) {
    case KIND_NONE:
    case KIND_POINTER:
        break;
    case KIND_BOOL:
        openpmix_write_uint(out, load_uint(element, 1) != 0, 1);
        break;
    case KIND_INT:
    case KIND_UINT:
        write_integer(out, type, element);
        break;
    case KIND_REAL:
        openpmix_write_real(out, load_real(element, type->size));
        break;
    case KIND_PROC:
        write_proc(out, element);
        break;
    case KIND_NAME:
        write_name(out, element, type->size);
        break;
    case KIND_FLAGS:
        openpmix_write_uint(out, load_flags(element) & ~(uint32_t)PMIX_INFO_ARRAY_END, type->size);
        break;
    case KIND_STRING:
        openpmix_write_string(out, *(char *const *)element);
        break;
    case KIND_ARGV:
        write_argv(out, *(char **const *)element);
        break;
    case KIND_BYTES:
    case KIND_BUFFER:
        write_object(out, type, element);
        break;
    case KIND_CPUSET:
        write_cpuset(out, element);
        break;
    case KIND_TOPOLOGY:
        /* It goes with raw structs of the sender's hwloc, whose size the receiver must guess. */
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
        break;
    case KIND_ARRAY:
        write_array(out, element);
        break;
    case KIND_VALUE:
        write_value(out, element);
        break;
    case KIND_STRUCT:
        write_fields(out, type, element);
        break;
    }
}

static void write_run(struct openpmix_writer *out, const struct type *type, const void *elements,
                      size_t count)
{
    if (count == 0)
        return;
    if (!elements) {
        openpmix_writer_fail(out, PMIX_ERR_BAD_PARAM);
        return;
    }
    if (type->kind == KIND_POINTER) {
        openpmix_write_uint(out, 1, 1); /* stands for the whole run */
        return;
    }
    if (type_is_octet(type)) {
        openpmix_put_raw(out, elements, count);
        return;
    }
    if (openpmix_is_labelled(out->dialect.encoding, type))
        openpmix_write_type(out, type_id(openpmix_sent_as(type)));
    for (size_t i = 0; i < count && out->error == PMIX_SUCCESS; i++)
        write_element(out, type, item_at(type, elements, i));
}

static void put_item_of(struct openpmix_writer *out, pmix_data_type_t id, const void *elements,
                        size_t count)
{
    const struct type *type = type_for(out, id);

    openpmix_write_head(out, id, count);
    if (type)
        write_run(out, type, elements, count);
}

void openpmix_put_one(struct openpmix_writer *out, pmix_data_type_t id, const void *element)
{
    put_item_of(out, id, element, 1);
}

void openpmix_put_command(struct openpmix_writer *out, uint8_t command)
{
    openpmix_put_one(out, PMIX_COMMAND, &command);
}

void openpmix_put_status(struct openpmix_writer *out, pmix_status_t status)
{
    openpmix_put_one(out, PMIX_STATUS, &status);
}

void openpmix_put_rank(struct openpmix_writer *out, pmix_rank_t rank)
{
    openpmix_put_one(out, PMIX_PROC_RANK, &rank);
}

void openpmix_put_size(struct openpmix_writer *out, size_t size)
{
    openpmix_put_one(out, PMIX_SIZE, &size);
}

void openpmix_put_string(struct openpmix_writer *out, const char *text)
{
    openpmix_put_one(out, PMIX_STRING, &text);
}

void openpmix_put_list(struct openpmix_writer *out, pmix_data_type_t id, const void *elements,
                       size_t count)
{
    openpmix_put_size(out, count);
    if (count > 0)
        put_item_of(out, id, elements, count);
}

void openpmix_put_keys(struct openpmix_writer *out, char *const *keys)
{
    size_t count = (size_t)PMIx_Argv_count((char **)keys);

    openpmix_put_size(out, count);
    for (size_t i = 0; i < count; i++)
        openpmix_put_string(out, keys[i]);
}

/* Takes back what was written from `start` on, if the wire could not carry it. The writer must have
 * been sound at `start`. */
static bool take_back_unsupported(struct openpmix_writer *out, size_t start)
{
    if (out->error != PMIX_ERR_NOT_SUPPORTED)
        return false;
    out->error = PMIX_SUCCESS;
    out->buf.size = start;
    return true;
}

/* Returns how many it wrote, with no count before them. */
static size_t write_supported_infos(struct openpmix_writer *out, struct infos infos)
{
    size_t count = 0;

    for (size_t i = 0; i < infos.count && out->error == PMIX_SUCCESS; i++) {
        const pmix_info_t *info = &infos.items[i];
        size_t start = out->buf.size;

        write_run(out, &type_table[PMIX_INFO], info, 1);
        if (info->flags & PMIX_INFO_REQD || !take_back_unsupported(out, start))
            count++;
    }
    return count;
}

static void append_and_free(struct openpmix_writer *out, struct openpmix_writer *part)
{
    openpmix_writer_fail(out, part->error);
    openpmix_put_raw(out, part->buf.bytes, part->buf.size);
    buf_free(&part->buf);
}

void openpmix_put_infos(struct openpmix_writer *out, struct infos infos)
{
    struct openpmix_writer elements = openpmix_writer_of(out->dialect);
    size_t count = write_supported_infos(&elements, infos);

    openpmix_put_size(out, count);
    if (count > 0)
        openpmix_write_head(out, PMIX_INFO, count);
    append_and_free(out, &elements);
}

static void write_kval_key(struct openpmix_writer *out, const char *key)
{
    if (!openpmix_can_store_key(out->dialect.release, key))
        openpmix_writer_fail(out, PMIX_ERR_NOT_SUPPORTED);
    openpmix_write_head(out, PMIX_KVAL, 1);
    write_name(out, key, sizeof(pmix_key_t));
}

void openpmix_put_kval(struct openpmix_writer *out, const char *key, const pmix_value_t *value)
{
    write_kval_key(out, key);
    write_value(out, value);
}

void openpmix_offer_kval(struct openpmix_writer *out, const char *key, const pmix_value_t *value)
{
    size_t start = out->buf.size;

    if (out->error != PMIX_SUCCESS)
        return;
    openpmix_put_kval(out, key, value);
    /* Such as a qualified value that its array takes past the limit on nesting. */
    if (out->error == PMIX_ERR_OUT_OF_RESOURCE)
        out->error = PMIX_ERR_NOT_SUPPORTED;
    take_back_unsupported(out, start);
}

void openpmix_put_kval_infos(struct openpmix_writer *out, const char *key, struct infos infos)
{
    struct openpmix_writer elements = {.dialect = out->dialect, .depth = 1};
    size_t count = write_supported_infos(&elements, infos);

    write_kval_key(out, key);
    openpmix_write_type(out, PMIX_DATA_ARRAY);
    openpmix_write_type(out, PMIX_INFO);
    openpmix_write_size(out, count);
    append_and_free(out, &elements);
}

void openpmix_put_blob(struct openpmix_writer *out, struct openpmix_writer *blob)
{
    openpmix_write_head(out, PMIX_BYTE_OBJECT, 1);
    openpmix_write_size(out, blob->buf.size);
    append_and_free(out, blob);
}

void openpmix_put_kval_blob(struct openpmix_writer *out, const char *key,
                            struct openpmix_writer *blob)
{
    write_kval_key(out, key);
    openpmix_write_type(out, PMIX_BYTE_OBJECT);
    openpmix_write_size(out, blob->buf.size);
    append_and_free(out, blob);
}

void openpmix_put_buffer(struct openpmix_writer *out, struct openpmix_writer *buffer)
{
    openpmix_write_head(out, PMIX_BUFFER, 1);
    openpmix_write_uint(out, buffer->dialect.described ? OPENPMIX_DESCRIBED : OPENPMIX_PLAIN, 1);
    openpmix_write_size(out, buffer->buf.size);
    append_and_free(out, buffer);
}

pmix_status_t openpmix_check_value(struct openpmix_dialect dialect, const pmix_value_t *value)
{
    struct openpmix_writer trial = openpmix_writer_of(dialect);

    write_value(&trial, value);
    buf_free(&trial.buf);
    return trial.error;
}
