/* Buffers that programs pack for each other. Each PMIx_Data_pack appends one record, which stands
 * alone, so buffers can be joined and split between records:
 *     format, data type, list of items (as in encode.c)
 * A buffer has no hidden state, since programs clear and free it with macros of their own. */
#include "types/table.h"

#include <sys/param.h>

enum {
    PACK_FORMAT = 1
};

pmix_byte_object_t buffer_unread(const pmix_data_buffer_t *buffer)
{
    size_t read = 0;

    /* As numbers, since a program may have set the cursor to anything. */
    if (buffer->unpack_ptr)
        read = (uintptr_t)buffer->unpack_ptr - (uintptr_t)buffer->base_ptr;
    if (!buffer->base_ptr || read > buffer->bytes_used)
        return (pmix_byte_object_t){NULL, 0};
    return (pmix_byte_object_t){buffer->base_ptr + read, buffer->bytes_used - read};
}

static void adopt(pmix_data_buffer_t *buffer, struct buf bytes, size_t unread)
{
    *buffer = (pmix_data_buffer_t){0};
    if (!bytes.bytes)
        return;
    buffer->base_ptr = bytes.bytes;
    buffer->pack_ptr = bytes.bytes + bytes.size;
    buffer->unpack_ptr = buffer->pack_ptr - unread;
    buffer->bytes_allocated = bytes.capacity;
    buffer->bytes_used = bytes.size;
}

static bool reserve(pmix_data_buffer_t *buffer, size_t extra)
{
    size_t unread = buffer_unread(buffer).size;
    struct buf bytes = {buffer->base_ptr, buffer->bytes_used, buffer->bytes_allocated};

    if (bytes.capacity < bytes.size)
        bytes.capacity = bytes.size;
    if (!buf_reserve(&bytes, extra))
        return false;
    adopt(buffer, bytes, unread);
    return true;
}

static pmix_status_t append(pmix_data_buffer_t *buffer, const char *bytes, size_t size)
{
    if (!size)
        return PMIX_SUCCESS;
    if (!reserve(buffer, size))
        return PMIX_ERR_NOMEM;
    buffer->pack_ptr = mempcpy(buffer->pack_ptr, bytes, size);
    buffer->bytes_used += size;
    return PMIX_SUCCESS;
}

/* The Standard's word for want of memory, in the calls for which it lists one. */
static pmix_status_t as_listed(pmix_status_t status)
{
    if (status == PMIX_ERR_NOMEM)
        return PMIX_ERR_OUT_OF_RESOURCE;
    return status;
}

/* Outside a value, a regex is a C string. */
static pmix_data_type_t bare_type(pmix_data_type_t id)
{
    if (id == PMIX_REGEX)
        return PMIX_STRING;
    return id;
}

pmix_status_t PMIx_Data_pack(const pmix_proc_t *target, pmix_data_buffer_t *buffer, void *src,
                             int32_t count, pmix_data_type_t type)
{
    struct writer out = {0};

    (void)target; /* every release reads this format */
    if (!buffer || !src || count < 0)
        return PMIX_ERR_BAD_PARAM;
    put_uint(&out, PACK_FORMAT);
    put_uint(&out, type);
    put_items(&out, bare_type(type), src, (size_t)count);

    pmix_status_t status = out.error;
    if (status == PMIX_SUCCESS)
        status = append(buffer, out.buf.bytes, out.buf.size);
    buf_free(&out.buf);
    return as_listed(status);
}

static bool has_no_fixed_width(uint64_t id)
{
    return id == PMIX_INT || id == PMIX_UINT || id == PMIX_SIZE || id == PMIX_PID;
}

/* An int may be unpacked as the int32_t that it is here, and so on, or the other way round. */
static bool can_unpack_as(uint64_t packed, pmix_data_type_t wanted)
{
    const struct type *from = type_of(packed);
    const struct type *to = type_of(wanted);

    if (packed == wanted)
        return true;
    if (!from || from->kind != to->kind || from->size != to->size)
        return false;
    return has_no_fixed_width(packed) || has_no_fixed_width(wanted);
}

static void *get_record(struct reader *in, pmix_data_type_t id, size_t *count)
{
    if (!reader_more(in))
        reader_fail(in, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    if (get_uint(in) != PACK_FORMAT)
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    if (!can_unpack_as(get_uint(in), id))
        reader_fail(in, PMIX_ERR_TYPE_MISMATCH);
    return get_items(in, bare_type(id), count);
}

pmix_status_t PMIx_Data_unpack(const pmix_proc_t *source, pmix_data_buffer_t *buffer, void *dest,
                               int32_t *count, pmix_data_type_t type)
{
    const struct type *row = type_of(bare_type(type));

    (void)source; /* each record names its format */
    if (!buffer || !dest || !count || *count < 0)
        return PMIX_ERR_BAD_PARAM;
    size_t room = (size_t)*count;
    *count = 0;
    if (!row)
        return PMIX_ERR_UNKNOWN_DATA_TYPE;

    pmix_byte_object_t unread = buffer_unread(buffer);
    struct reader in = reader_of(unread.bytes, unread.size);
    size_t found;
    void *items = get_record(&in, type, &found);
    if (in.error)
        return as_listed(in.error);

    size_t given = MIN(found, room);
    if (given)
        memcpy(dest, items, given * row->size);
    for (size_t i = given; i < found; i++)
        item_release(row, item_at(row, items, i));
    free(items);
    *count = (int32_t)given;
    if (given < found)
        return PMIX_ERR_UNPACK_INADEQUATE_SPACE;
    buffer->unpack_ptr = (char *)in.at;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Data_copy(void **dest, void *src, pmix_data_type_t type)
{
    const struct type *row = type_of_list(type, 1);

    if (!dest || !src)
        return PMIX_ERR_BAD_PARAM;
    *dest = NULL;
    if (!row)
        return PMIX_ERR_UNKNOWN_DATA_TYPE;
    if (bare_type(type) == PMIX_STRING)
        return as_listed(items_copy(&type_table[PMIX_BYTE], dest, src, strlen(src) + 1));
    return as_listed(items_copy(row, dest, src, 1));
}

pmix_status_t PMIx_Data_copy_payload(pmix_data_buffer_t *dest, pmix_data_buffer_t *src)
{
    if (!dest || !src)
        return PMIX_ERR_BAD_PARAM;
    /* Room first: making it moves the bytes of `src` too, if the two are one buffer. */
    size_t size = buffer_unread(src).size;
    if (size && !reserve(dest, size))
        return PMIX_ERR_NOMEM;
    return append(dest, buffer_unread(src).bytes, size);
}

pmix_status_t PMIx_Data_load(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload)
{
    if (!buffer || !payload || (payload->size && !payload->bytes))
        return PMIX_ERR_BAD_PARAM;
    if (buffer->base_ptr != payload->bytes)
        free(buffer->base_ptr);
    adopt(buffer, (struct buf){payload->bytes, payload->size, payload->size}, payload->size);
    *payload = (pmix_byte_object_t){NULL, 0};
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Data_embed(pmix_data_buffer_t *buffer, const pmix_byte_object_t *payload)
{
    pmix_byte_object_t copy;

    if (!buffer || !payload)
        return PMIX_ERR_BAD_PARAM;
    pmix_status_t status = item_copy(&type_table[PMIX_BYTE_OBJECT], &copy, payload);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_Data_load(buffer, &copy);
}

pmix_status_t PMIx_Data_unload(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload)
{
    if (!buffer || !payload)
        return PMIX_ERR_BAD_PARAM;

    pmix_byte_object_t unread = buffer_unread(buffer);
    *payload = (pmix_byte_object_t){NULL, unread.size};
    if (unread.size)
        payload->bytes = memmove(buffer->base_ptr, unread.bytes, unread.size);
    else
        free(buffer->base_ptr);
    *buffer = (pmix_data_buffer_t){0};
    return PMIX_SUCCESS;
}

void PMIx_Data_buffer_load(pmix_data_buffer_t *buffer, char *bytes, size_t size)
{
    PMIx_Data_load(buffer, &(pmix_byte_object_t){bytes, size});
}

void PMIx_Data_buffer_unload(pmix_data_buffer_t *buffer, char **bytes, size_t *size)
{
    pmix_byte_object_t payload = {NULL, 0};

    PMIx_Data_unload(buffer, &payload);
    *bytes = payload.bytes;
    *size = payload.size;
}
