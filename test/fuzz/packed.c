/* Any bytes as a packed buffer, as an encoded value and as compressed data. What does decode must
 * survive being copied and sent on. */
#include "fuzz.h"
#include "types/types.h"

#include <pmix.h>

static void check(pmix_value_t *value)
{
    struct writer out = {0};
    pmix_value_t copy, again;

    REQUIRE(PMIx_Value_xfer(&copy, value) == PMIX_SUCCESS);
    put_value(&out, &copy);
    struct reader in = reader_of(out.buf.bytes, out.buf.size);
    get_value(&in, &again);
    REQUIRE(!out.error && !in.error && !reader_more(&in));
    REQUIRE(PMIx_Value_compare(value, &again) == PMIX_EQUAL);

    char *text = PMIx_Value_string(&again);
    REQUIRE(text && !strchr(text, '\n'));
    free(text);
    buf_free(&out.buf);
    PMIx_Value_destruct(&copy);
    PMIx_Value_destruct(&again);
}

static void as_value(const uint8_t *data, size_t size)
{
    struct budget budget = {.limit = 1 << 20};
    struct reader in = reader_of(data, size);
    pmix_value_t value;

    in.budget = &budget;
    get_value(&in, &value);
    if (!in.error)
        check(&value);
    PMIx_Value_destruct(&value);
}

static void as_buffer(const uint8_t *data, size_t size)
{
    enum {
        ROOM = 4
    };
    pmix_data_buffer_t buffer = PMIX_DATA_BUFFER_STATIC_INIT;
    pmix_status_t status = PMIx_Data_embed(&buffer, &(pmix_byte_object_t){(char *)data, size});

    while (status == PMIX_SUCCESS && buffer.pack_ptr && buffer.pack_ptr - buffer.unpack_ptr > 1) {
        /* Ask for the type that the record claims to have. */
        pmix_data_type_t type = (uint8_t)buffer.unpack_ptr[1];
        pmix_data_array_t array;
        int32_t count = ROOM;

        PMIx_Data_array_construct(&array, ROOM, type == PMIX_REGEX ? PMIX_STRING : type);
        status = PMIx_Data_unpack(NULL, &buffer, array.array, &count, type);
        REQUIRE(count <= ROOM && buffer.unpack_ptr <= buffer.pack_ptr);
        for (int32_t i = 0; type == PMIX_VALUE && i < count; i++)
            check((pmix_value_t *)array.array + i);
        PMIx_Data_array_destruct(&array);
    }
    PMIx_Data_buffer_destruct(&buffer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *restored = NULL;
    size_t restored_size;

    as_value(data, size);
    /* hwloc's parser is not ours to fuzz, and a server never hands it a peer's text. */
    if (!memmem(data, size, "<topology", strlen("<topology")))
        as_buffer(data, size);
    if (PMIx_Data_decompress(data, size, &restored, &restored_size))
        REQUIRE(restored && restored_size);
    free(restored);
    return 0;
}
