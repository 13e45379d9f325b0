/* Reads msgpack one scalar at a time, from bytes that nobody vouches for. Containers are refused
 * before msgpack-c sees them, since it would allocate whatever their counts claim. */
#include "codec/codec.h"

#include <inttypes.h>
#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

enum {
    LAST_SMALL_NUMBER = 0x7f,
    LAST_SMALL_CONTAINER = 0x9f,
    ARRAY_16 = 0xdc,
    MAP_32 = 0xdf
};
enum {
    DESCRIBED_ITEMS = 64,
    DESCRIBED_CHARACTERS = 80
};

void reader_fail(struct reader *in, pmix_status_t error)
{
    if (in->error == PMIX_SUCCESS)
        in->error = error;
}

void *reader_alloc(struct reader *in, size_t count, size_t size)
{
    size_t bytes;

    if (in->error != PMIX_SUCCESS || count == 0 || size == 0)
        return NULL;
    if (__builtin_mul_overflow(count, size, &bytes) || !budget_charge(in->budget, bytes)) {
        in->error = PMIX_ERR_OUT_OF_RESOURCE;
        return NULL;
    }
    void *memory = calloc(count, size);
    if (!memory)
        in->error = PMIX_ERR_NOMEM;
    return memory;
}

static bool next(struct reader *in, msgpack_object *item)
{
    static msgpack_zone never_used; /* only containers take memory from the zone */

    if (in->at == in->end)
        reader_fail(in, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    if (in->error != PMIX_SUCCESS)
        return false;

    unsigned char first = (unsigned char)*in->at;
    if (first <= LAST_SMALL_NUMBER) { /* most items, and worth a short cut */
        item->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
        item->via.u64 = first;
        in->at++;
        return true;
    }

    size_t used = 0;
    msgpack_unpack_return result = MSGPACK_UNPACK_PARSE_ERROR;
    if (first > LAST_SMALL_CONTAINER && (first < ARRAY_16 || first > MAP_32))
        result = msgpack_unpack(in->at, (size_t)(in->end - in->at), &used, &never_used, item);
    if (result == MSGPACK_UNPACK_SUCCESS || result == MSGPACK_UNPACK_EXTRA_BYTES) {
        in->at += used;
        return true;
    }
    if (result == MSGPACK_UNPACK_CONTINUE)
        in->error = PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER;
    else
        in->error = PMIX_ERR_UNPACK_FAILURE;
    return false;
}

static bool expect(struct reader *in, bool holds)
{
    if (!holds)
        reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    return holds;
}

static bool next_of(struct reader *in, msgpack_object_type type, msgpack_object *item)
{
    return next(in, item) && expect(in, item->type == type);
}

uint64_t get_uint(struct reader *in)
{
    msgpack_object item;

    if (!next_of(in, MSGPACK_OBJECT_POSITIVE_INTEGER, &item))
        return 0;
    return item.via.u64;
}

uint64_t get_bounded(struct reader *in, uint64_t most)
{
    uint64_t number = get_uint(in);

    if (!expect(in, number <= most))
        return 0;
    return number;
}

size_t get_count(struct reader *in)
{
    uint64_t count = get_uint(in);

    if (!expect(in, count <= (uint64_t)(in->end - in->at)))
        return 0;
    return (size_t)count;
}

int64_t get_int(struct reader *in)
{
    msgpack_object item;

    if (!next(in, &item))
        return 0;
    bool fits = item.type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                (item.type == MSGPACK_OBJECT_POSITIVE_INTEGER && item.via.u64 <= INT64_MAX);
    if (!expect(in, fits))
        return 0;
    return item.via.i64;
}

pmix_status_t get_status(struct reader *in)
{
    int64_t status = get_int(in);

    if (!expect(in, status >= INT32_MIN && status <= INT32_MAX))
        return 0;
    return (pmix_status_t)status;
}

bool get_bool(struct reader *in)
{
    msgpack_object item;

    return next_of(in, MSGPACK_OBJECT_BOOLEAN, &item) && item.via.boolean;
}

double get_double(struct reader *in)
{
    msgpack_object item;

    if (!next_of(in, MSGPACK_OBJECT_FLOAT64, &item))
        return 0;
    return item.via.f64;
}

const char *get_str(struct reader *in)
{
    msgpack_object item;

    if (!next(in, &item) || item.type == MSGPACK_OBJECT_NIL)
        return NULL;
    bool is_text = item.type == MSGPACK_OBJECT_STR && item.via.str.size > 0 &&
                   strnlen(item.via.str.ptr, item.via.str.size) + 1 == item.via.str.size;
    if (!expect(in, is_text))
        return NULL;
    return item.via.str.ptr;
}

const char *get_name(struct reader *in, size_t longest)
{
    const char *name = get_str(in);

    if (name && (size_t)(in->at - name) - 1 <= longest)
        return name;
    reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    return "";
}

const char *get_bytes(struct reader *in, size_t *size)
{
    msgpack_object item;

    *size = 0;
    if (!next_of(in, MSGPACK_OBJECT_BIN, &item) || item.via.bin.size == 0)
        return NULL;
    *size = item.via.bin.size;
    return item.via.bin.ptr;
}

static void describe(const msgpack_object *item, struct buf *text)
{
    switch (item->type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        buf_printf(text, " %" PRIu64, item->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        buf_printf(text, " %" PRId64, item->via.i64);
        break;
    case MSGPACK_OBJECT_BOOLEAN:
        buf_printf(text, item->via.boolean ? " true" : " false");
        break;
    case MSGPACK_OBJECT_FLOAT64:
        buf_printf(text, " %g", item->via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        if (item->via.str.size > DESCRIBED_CHARACTERS)
            buf_printf(text, " \"%.*s...\"", DESCRIBED_CHARACTERS, item->via.str.ptr);
        else
            buf_printf(text, " \"%.*s\"", (int)item->via.str.size, item->via.str.ptr);
        break;
    case MSGPACK_OBJECT_BIN:
        buf_printf(text, " <%" PRIu32 " bytes>", item->via.bin.size);
        break;
    default:
        buf_printf(text, " nil");
    }
}

void reader_describe(struct reader in, struct buf *text)
{
    msgpack_object item = {0};

    for (int i = 0; i < DESCRIBED_ITEMS && reader_more(&in) && next(&in, &item); i++)
        describe(&item, text);
    if (in.at < in.end)
        buf_printf(text, " ...");
}
