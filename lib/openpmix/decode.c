/* Reads what encode.c writes, from bytes that nobody vouches for. An element starts as zeros and is
 * filled member by member, so wherever the reader fails, it can be released. */
#include "openpmix/exceptions.h"
#include "openpmix/inflate.h"
#include "openpmix/scalars.h"

/* The most that hwloc allocates for a list that PMIx_Parse_cpuset_string accepts. */
enum {
    BITMAP_BYTES = 2 * LIMIT_CPUS / 8
};

static void read_element(struct openpmix_reader *in, const struct type *type, void *element);

static const struct type *type_for(struct openpmix_reader *in, pmix_data_type_t id)
{
    return openpmix_type_of(in->dialect.encoding, id, &in->error);
}

/* What stands once before a run of elements. */
static void read_run_start(struct openpmix_reader *in, const struct type *type)
{
    if (type->kind == KIND_POINTER)
        openpmix_read_raw(in, 1);
    else if (openpmix_is_labelled(in->dialect.encoding, type))
        openpmix_expect_type(in, type_id(openpmix_sent_as(type)));
}

static void read_single(struct openpmix_reader *in, const struct type *type, void *element)
{
    read_run_start(in, type);
    read_element(in, type, element);
}

static bool has_bytes_for(struct openpmix_reader *in, size_t count)
{
    if (count > (size_t)(in->end - in->at))
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    return in->error == PMIX_SUCCESS;
}

/* Returns an array of `*count` elements. After an error that is NULL, and the count 0. */
static void *read_run(struct openpmix_reader *in, const struct type *type, size_t *count)
{
    size_t wanted = *count;
    size_t begun = 0;

    *count = 0;
    if (wanted == 0)
        return NULL;
    read_run_start(in, type);

    /* One byte could ask for any number of pointers, and none would mean a thing here. */
    if (type->kind == KIND_POINTER)
        return NULL;
    if (type->kind == KIND_NONE)
        openpmix_reader_fail(in, PMIX_ERR_UNKNOWN_DATA_TYPE);
    if (!has_bytes_for(in, wanted))
        return NULL;

    void *elements = openpmix_alloc(in, wanted, type->size);
    if (!elements)
        return NULL;
    if (type_is_octet(type)) {
        memcpy(elements, openpmix_read_raw(in, wanted), wanted);
    } else {
        while (begun < wanted && in->error == PMIX_SUCCESS)
            read_element(in, type, item_at(type, elements, begun++));
    }
    if (in->error != PMIX_SUCCESS) {
        /* Pages that a false count asked for are never touched. */
        items_free(type_id(type), elements, begun);
        return NULL;
    }
    *count = wanted;
    return elements;
}

static void read_integer(struct openpmix_reader *in, const struct type *type, void *element)
{
    const struct type *sent = openpmix_sent_as(type);
    uint64_t bits;

    if (sent->kind == KIND_INT)
        bits = (uint64_t)openpmix_read_int(in, sent->size);
    else
        bits = openpmix_read_uint(in, sent->size);
    if (type_id(type) == PMIX_STATUS)
        bits = (uint64_t)openpmix_status_from_peer(in->dialect.release, (pmix_status_t)bits);
    store_bits(element, type->size, bits);
}

static void read_name_into(struct openpmix_reader *in, char *name, size_t size)
{
    const char *text = openpmix_read_name(in, size - 1);

    memcpy(name, text, strlen(text) + 1);
}

static void read_proc(struct openpmix_reader *in, pmix_proc_t *proc)
{
    read_name_into(in, proc->nspace, sizeof proc->nspace);
    proc->rank = (pmix_rank_t)openpmix_read_uint(in, sizeof proc->rank);
}

static uint32_t read_flags(struct openpmix_reader *in)
{
    uint32_t flags = (uint32_t)openpmix_read_uint(in, sizeof flags);

    return flags & ~(uint32_t)(PMIX_INFO_PERSISTENT | PMIX_INFO_ARRAY_END);
}

static char *read_own_string(struct openpmix_reader *in)
{
    const char *text = openpmix_read_string(in);

    if (!text)
        return NULL;

    size_t size = (size_t)(in->at - text);
    if (size > LIMIT_VALUE_BYTES + 1)
        openpmix_reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    return openpmix_copy(in, text, size);
}

/* With `as_items`, each string has an item's count before it. */
static char **read_argv(struct openpmix_reader *in, size_t count, bool as_items)
{
    if (count == 0 || !has_bytes_for(in, count))
        return NULL;

    char **argv = openpmix_alloc(in, count + 1, sizeof *argv);
    for (size_t i = 0; argv && i < count; i++) {
        if (as_items)
            openpmix_read_head(in, PMIX_STRING, 1);
        argv[i] = read_own_string(in);
        if (!argv[i]) {
            openpmix_reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
            PMIx_Argv_free(argv);
            return NULL;
        }
    }
    return argv;
}

static pmix_byte_object_t read_object(struct openpmix_reader *in, const struct type *type)
{
    pmix_byte_object_t object = {0};

    if (type_id(type) == PMIX_REGEX) {
        object.bytes = openpmix_read_regex(in);
        if (object.bytes)
            object.size = strlen(object.bytes) + 1;
        return object;
    }

    size_t size;
    const char *bytes = openpmix_read_bytes(in, &size);
    if (size > LIMIT_VALUE_BYTES)
        openpmix_reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    object.bytes = openpmix_copy(in, bytes, size);
    if (object.bytes)
        object.size = size;
    return object;
}

static void read_data_buffer(struct openpmix_reader *in, const struct type *type,
                             pmix_data_buffer_t *buffer)
{
    pmix_byte_object_t object = read_object(in, type);

    PMIx_Data_load(buffer, &object);
}

static void read_cpuset(struct openpmix_reader *in, pmix_cpuset_t *cpuset)
{
    const char *list = openpmix_read_string(in);

    if (!list || !openpmix_charge(in, BITMAP_BYTES))
        return;

    pmix_status_t status = PMIx_Parse_cpuset_string(list, cpuset);
    if (status == PMIX_ERR_BAD_PARAM)
        status = PMIX_ERR_UNPACK_FAILURE;
    openpmix_reader_fail(in, status);
}

/* Raw structs of the sender's hwloc follow the XML, so nothing after it can be found. */
static void read_topology(struct openpmix_reader *in)
{
    if (openpmix_read_string(in))
        openpmix_reader_fail(in, PMIX_ERR_NOT_SUPPORTED);
}

static void read_field(struct openpmix_reader *in, const struct field *field, void *owner)
{
    const struct type *type = &type_table[field->type];
    void *member = field_at(owner, field);

    if (field->count_offset) {
        size_t *count = field_count(owner, field);

        *count = openpmix_read_size(in);
        *(void **)member = read_run(in, type, count);
    } else {
        read_single(in, type, member);
    }
}

static void read_fields(struct openpmix_reader *in, const struct type *type, void *element)
{
    for (const struct field *field = type->fields; field->name[0]; field++) {
        switch (openpmix_field_form(type, field)) {
        case FORM_USUAL:
            read_field(in, field, element);
            break;
        case FORM_OMITTED:
            break;
        case FORM_SIGNED:
            store_bits(field_at(element, field), sizeof(time_t),
                       (uint64_t)openpmix_read_int(in, sizeof(int64_t)));
            break;
        case FORM_INT_COUNT:
            if (in->dialect.encoding == OPENPMIX_V3)
                openpmix_expect_type(in, PMIX_INT32);
            read_field(in, field, element);
            break;
        }
    }
}

/* The caller comes back up, whether or not this fails. */
static void descend(struct openpmix_reader *in)
{
    if (++in->depth > LIMIT_NESTING)
        openpmix_reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
}

static void read_array(struct openpmix_reader *in, pmix_data_array_t *array)
{
    const struct type *type = type_for(in, openpmix_read_type(in));

    if (!type)
        return;
    array->type = type_id(type);
    array->size = openpmix_read_size(in);
    descend(in);
    array->array = read_run(in, type, &array->size);
    in->depth--;
}

static void *read_box(struct openpmix_reader *in, const struct type *type)
{
    unsigned depth = in->depth;

    if (type_nests(type))
        descend(in);

    void *element = openpmix_alloc(in, 1, type->size);
    if (element)
        read_single(in, type, element);
    in->depth = depth;
    return element;
}

static void read_value(struct openpmix_reader *in, pmix_value_t *value)
{
    const struct type *type = type_for(in, openpmix_read_type(in));

    if (!type)
        return;
    value->type = type_id(type);
    if (value->type == PMIX_COMPRESSED_STRING) {
        value->type = PMIX_STRING;
        value->data.string = openpmix_read_compressed_string(in);
    } else if (type->boxed) {
        value->data.ptr = read_box(in, type);
    } else {
        read_single(in, type, &value->data);
    }
}

static void read_element(struct openpmix_reader *in, const struct type *type, void *element)
{
    switch ((enum kind)type->kind) {
    case KIND_NONE:
    case KIND_POINTER:
        break;
    case KIND_BOOL:
        *(bool *)element = openpmix_read_uint(in, 1) != 0;
        break;
    case KIND_INT:
    case KIND_UINT:
        read_integer(in, type, element);
        break;
    case KIND_REAL:
        store_real(element, type->size, openpmix_read_real(in));
        break;
    case KIND_PROC:
        read_proc(in, element);
        break;
    case KIND_NAME:
        read_name_into(in, element, type->size);
        break;
    case KIND_FLAGS:
        *(uint32_t *)element = read_flags(in);
        break;
    case KIND_STRING:
        *(char **)element = read_own_string(in);
        break;
    case KIND_ARGV:
        *(char ***)element = read_argv(in, openpmix_read_count(in), false);
        break;
    case KIND_BYTES:
        *(pmix_byte_object_t *)element = read_object(in, type);
        break;
    case KIND_BUFFER:
        read_data_buffer(in, type, element);
        break;
    case KIND_CPUSET:
        read_cpuset(in, element);
        break;
    case KIND_TOPOLOGY:
        read_topology(in);
        break;
    case KIND_ARRAY:
        read_array(in, element);
        break;
    case KIND_VALUE:
        read_value(in, element);
        break;
    case KIND_STRUCT:
        read_fields(in, type, element);
        break;
    }
}

void openpmix_get_one(struct openpmix_reader *in, pmix_data_type_t id, void *element)
{
    const struct type *type = type_of(id);

    if (type)
        memset(element, 0, type->size);
    openpmix_read_head(in, id, 1);
    if (type_for(in, id))
        read_single(in, type, element);
}

uint8_t openpmix_get_command(struct openpmix_reader *in)
{
    uint8_t command = 0;

    openpmix_get_one(in, PMIX_COMMAND, &command);
    return command;
}

pmix_status_t openpmix_get_status(struct openpmix_reader *in)
{
    pmix_status_t status = 0;

    openpmix_get_one(in, PMIX_STATUS, &status);
    return status;
}

pmix_rank_t openpmix_get_rank(struct openpmix_reader *in)
{
    pmix_rank_t rank = 0;

    openpmix_get_one(in, PMIX_PROC_RANK, &rank);
    return rank;
}

size_t openpmix_get_size(struct openpmix_reader *in)
{
    openpmix_read_head(in, PMIX_SIZE, 1);
    return openpmix_read_size(in);
}

const char *openpmix_get_string(struct openpmix_reader *in)
{
    openpmix_read_head(in, PMIX_STRING, 1);
    return openpmix_read_string(in);
}

const char *openpmix_get_name(struct openpmix_reader *in, size_t longest)
{
    openpmix_read_head(in, PMIX_STRING, 1);
    return openpmix_read_name(in, longest);
}

void *openpmix_get_list(struct openpmix_reader *in, pmix_data_type_t id, size_t *count)
{
    const struct type *type = type_for(in, id);

    *count = openpmix_get_size(in);
    if (!type || *count == 0)
        return NULL;
    openpmix_read_head(in, id, *count);
    return read_run(in, type, count);
}

char **openpmix_get_keys(struct openpmix_reader *in)
{
    return read_argv(in, openpmix_get_size(in), true);
}

const char *openpmix_get_kval(struct openpmix_reader *in, pmix_value_t *value)
{
    memset(value, 0, sizeof *value);
    if (!openpmix_more(in))
        return NULL;
    openpmix_read_head(in, PMIX_KVAL, 1);

    const char *key = openpmix_read_name(in, PMIX_MAX_KEYLEN);
    read_value(in, value);
    if (in->error == PMIX_SUCCESS)
        return key;
    PMIx_Value_destruct(value);
    return NULL;
}

static struct openpmix_reader open_bytes(struct openpmix_reader *in)
{
    size_t size;
    const char *bytes = openpmix_read_bytes(in, &size);
    struct openpmix_reader inner = openpmix_reader_of(in->dialect, bytes, size);

    inner.error = in->error;
    inner.budget = in->budget;
    return inner;
}

struct openpmix_reader openpmix_open_blob(struct openpmix_reader *in)
{
    openpmix_read_head(in, PMIX_BYTE_OBJECT, 1);
    return open_bytes(in);
}

struct openpmix_reader openpmix_open_buffer(struct openpmix_reader *in)
{
    openpmix_read_head(in, PMIX_BUFFER, 1);

    uint64_t kind = openpmix_read_uint(in, 1);
    if (kind != OPENPMIX_PLAIN && kind != OPENPMIX_DESCRIBED)
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_FAILURE);

    struct openpmix_reader inner = open_bytes(in);
    inner.dialect.described = kind == OPENPMIX_DESCRIBED;
    return inner;
}

void openpmix_close(struct openpmix_reader *in, const struct openpmix_reader *inner)
{
    openpmix_reader_fail(in, inner->error);
}
