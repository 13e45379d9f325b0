/* Reads what encode.c writes, from bytes that nobody vouches for. An item is zeroed first and
 * filled member by member, so wherever the reader fails, it can be released. */
#include "types/hardware.h"
#include "types/table.h"

static void get_any(struct reader *in, const struct type *type, void *item);

/* Not reader_alloc: zeroing what is about to be overwritten is much of the cost of a Get. */
static char *duplicate(struct reader *in, const char *bytes, size_t size, size_t limit)
{
    if (size > limit || !budget_charge(in->budget, size)) {
        reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
        return NULL;
    }
    char *copy = malloc(size);
    if (!copy) {
        reader_fail(in, PMIX_ERR_NOMEM);
        return NULL;
    }
    return memcpy(copy, bytes, size);
}

static pmix_byte_object_t get_own_bytes(struct reader *in)
{
    size_t size = 0;
    const char *bytes = get_bytes(in, &size);

    if (size == 0)
        return (pmix_byte_object_t){0};

    char *copy = duplicate(in, bytes, size, LIMIT_VALUE_BYTES);
    if (!copy)
        return (pmix_byte_object_t){0};
    return (pmix_byte_object_t){copy, size};
}

static char *get_own_str(struct reader *in)
{
    const char *text = get_str(in);

    if (!text)
        return NULL;
    return duplicate(in, text, strlen(text) + 1, LIMIT_VALUE_BYTES + 1);
}

static uint64_t get_signed(struct reader *in, size_t size)
{
    int64_t number = get_int(in);
    int64_t largest = (int64_t)(largest_uint(size) >> 1);

    if (number > largest || number < -largest - 1)
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    return (uint64_t)number;
}

static void get_proc(struct reader *in, pmix_proc_t *proc, const pmix_proc_t *previous)
{
    const char *nspace = get_str(in);

    if (!nspace && previous)
        nspace = previous->nspace;
    if (!nspace) {
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
        return;
    }

    size_t length = strlen(nspace);
    if (length > PMIX_MAX_NSLEN) {
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
        return;
    }
    memcpy(proc->nspace, nspace, length + 1);
    proc->rank = (pmix_rank_t)get_signed(in, sizeof proc->rank);
}

char **get_argv(struct reader *in)
{
    /* Each string takes a byte or more. */
    size_t slots = get_bounded(in, (size_t)(in->end - in->at));
    char **argv = reader_alloc(in, slots, sizeof *argv);

    for (size_t i = 0; argv && i + 1 < slots; i++) {
        argv[i] = get_own_str(in);
        if (!argv[i]) {
            reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
            PMIx_Argv_free(argv);
            return NULL;
        }
    }
    return argv;
}

static void *get_octets(struct reader *in, size_t count)
{
    pmix_byte_object_t run = get_own_bytes(in);

    if (run.size != count)
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    return run.bytes;
}

/* Stops at the first failure. Returns how many items it has begun to fill. */
static size_t fill_items(struct reader *in, const struct type *type, void *items, size_t count)
{
    bool are_procs = type->kind == KIND_PROC;
    const void *previous = NULL;
    size_t begun = 0;

    for (; begun < count && !in->error; begun++) {
        void *item = item_at(type, items, begun);

        if (are_procs)
            get_proc(in, item, previous);
        else
            get_any(in, type, item);
        previous = item;
    }
    return begun;
}

void *get_items(struct reader *in, pmix_data_type_t id, size_t *count)
{
    size_t wanted = get_count(in);
    size_t begun = 0;
    const struct type *type = type_of_list(id, wanted);

    *count = 0;
    if (!type) {
        reader_fail(in, PMIX_ERR_UNKNOWN_DATA_TYPE);
        return NULL;
    }
    if (wanted == 0)
        return NULL;

    void *items;
    if (type_is_octet(type)) {
        items = get_octets(in, wanted);
    } else {
        items = reader_alloc(in, wanted, type->size);
        if (items)
            begun = fill_items(in, type, items, wanted);
    }
    if (in->error) {
        /* Pages that a false count asked for are never touched. */
        items_free(id, items, begun);
        return NULL;
    }
    *count = wanted;
    return items;
}

static void get_fields(struct reader *in, const struct type *type, void *item)
{
    for (const struct field *field = type->fields; field->name[0]; field++) {
        void *member = field_at(item, field);

        if (field->count_offset)
            *(void **)member = get_items(in, field->type, field_count(item, field));
        else
            get_any(in, &type_table[field->type], member);
    }
}

/* Goes down, and says whether to read it. The caller comes back up either way. */
static bool descend(struct reader *in, unsigned levels)
{
    in->depth += levels;
    if (in->depth > LIMIT_NESTING)
        reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    return !in->error;
}

static void get_array(struct reader *in, pmix_data_array_t *array)
{
    array->type = (pmix_data_type_t)get_bounded(in, UINT16_MAX);
    if (descend(in, 1))
        array->array = get_items(in, array->type, &array->size);
    in->depth--;
}

static void *get_box(struct reader *in, const struct type *type)
{
    unsigned levels = type_nests(type) ? 1 : 0;
    void *item = NULL;

    if (!get_bool(in))
        return NULL;
    if (descend(in, levels))
        item = reader_alloc(in, 1, type->size);
    if (item)
        get_any(in, type, item);
    in->depth -= levels;
    return item;
}

void get_value(struct reader *in, pmix_value_t *value)
{
    const char *start = in->at;
    const struct type *type = type_of(get_uint(in));

    memset(value, 0, sizeof *value);
    if (!type) {
        reader_fail(in, PMIX_ERR_UNKNOWN_DATA_TYPE);
        return;
    }
    value->type = type_id(type);
    if (type->boxed)
        value->data.ptr = get_box(in, type);
    else
        get_any(in, type, &value->data);
    if ((size_t)(in->at - start) > LONGEST_VALUE)
        reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
}

static void get_any(struct reader *in, const struct type *type, void *item)
{
    switch ((enum kind)type->kind) {
    case KIND_NONE:
        break;
    case KIND_BOOL:
        *(bool *)item = get_bool(in);
        break;
    case KIND_INT:
        store_bits(item, type->size, get_signed(in, type->size));
        break;
    case KIND_UINT:
        store_bits(item, type->size, get_bounded(in, largest_uint(type->size)));
        break;
    case KIND_REAL:
        store_real(item, type->size, get_double(in));
        break;
    case KIND_POINTER: {
        uint64_t address = get_uint(in);
        if (!in->own_pointers) /* another process's means nothing here */
            address = 0;
        store_bits(item, type->size, address);
        break;
    }
    case KIND_PROC:
        get_proc(in, item, NULL);
        break;
    case KIND_NAME: {
        const char *name = get_name(in, type->size - 1);
        memcpy(item, name, strlen(name) + 1);
        break;
    }
    case KIND_FLAGS: {
        uint32_t flags = (uint32_t)get_bounded(in, UINT32_MAX);
        *(uint32_t *)item = load_flags(&flags);
        break;
    }
    case KIND_STRING:
        *(char **)item = get_own_str(in);
        break;
    case KIND_ARGV:
        *(char ***)item = get_argv(in);
        break;
    case KIND_BYTES:
        *(pmix_byte_object_t *)item = get_own_bytes(in);
        break;
    case KIND_BUFFER: {
        pmix_byte_object_t bytes = get_own_bytes(in);
        PMIx_Data_load(item, &bytes);
        break;
    }
    case KIND_CPUSET:
        ((pmix_cpuset_t *)item)->source = get_own_str(in);
        get_bitmap_of(in, item);
        break;
    case KIND_TOPOLOGY:
        ((pmix_topology_t *)item)->source = get_own_str(in);
        get_tree_of(in, item);
        break;
    case KIND_ARRAY:
        get_array(in, item);
        break;
    case KIND_VALUE:
        get_value(in, item);
        break;
    case KIND_STRUCT:
        get_fields(in, type, item);
        break;
    }
}

void get_item(struct reader *in, pmix_data_type_t id, void *item)
{
    const struct type *type = type_of(id);

    if (!type) {
        reader_fail(in, PMIX_ERR_UNKNOWN_DATA_TYPE);
        return;
    }
    memset(item, 0, type->size);
    get_any(in, type, item);
}
