/* Packed buffers and compression. The bytes written out here, and test/fuzz/seeds/packed/values,
 * are what earlier releases produced: they must go on being read. */
#include "support/allocation.h"
#include "support/random_value.h"

#include <criterion/criterion.h>
#include <pmix.h>

static pmix_data_buffer_t buffer;

static void empty_the_buffer(void)
{
    PMIx_Data_buffer_destruct(&buffer);
}

TestSuite(buffer, .fini = empty_the_buffer);

static void pack(void *items, int32_t count, pmix_data_type_t type)
{
    cr_assert_eq(PMIx_Data_pack(NULL, &buffer, items, count, type), PMIX_SUCCESS);
    cr_assert_eq(buffer.pack_ptr, buffer.base_ptr + buffer.bytes_used);
}

static pmix_status_t unpack(void *items, int32_t count, pmix_data_type_t type)
{
    return PMIx_Data_unpack(NULL, &buffer, items, &count, type);
}

static void assert_holds(const char *bytes, size_t size)
{
    cr_assert_eq(buffer.bytes_used, size);
    cr_assert_arr_eq(buffer.base_ptr, bytes, size);
    empty_the_buffer();
}

#define HOLDS(bytes) assert_holds(bytes, sizeof(bytes) - 1)

Test(buffer, records_have_these_bytes)
{
    pack((int32_t[]){1, -2, 300}, 3, PMIX_INT32);
    HOLDS("\x01\x09\x03\x01\xfe\xcd\x01\x2c");
    pack((char *[]){"x", "", NULL}, 3, PMIX_STRING);
    HOLDS("\x01\x03\x03\xa2x\0\xa1\0\xc0");
    pack("xyz", 3, PMIX_BYTE);
    HOLDS("\x01\x02\x03\xc4\x03xyz");
    pack((pmix_proc_t[]){{"job", 0}, {"job", 1}, {"x", PMIX_RANK_WILDCARD}}, 3, PMIX_PROC);
    HOLDS("\x01\x16\x03\xa4job\0\x00\xc0\x01\xa2x\0\xfe");
    pack(&(pmix_info_t){"k", PMIX_INFO_REQD, {PMIX_DOUBLE, {.dval = -0.0}}}, 1, PMIX_INFO);
    HOLDS("\x01\x18\x01\xa2k\0\x01\x11\xcb\x80\0\0\0\0\0\0\0");
}

/* The file is what packing the values of these seeds gave. Between them they have every type. */
Test(buffer, every_type_is_packed_as_it_was)
{
    static char pinned[1 << 16];
    FILE *file = fopen(SOURCE_DIR "/test/fuzz/seeds/packed/values", "rb");
    bool seen[PMIX_NODE_PID + 1] = {false};

    cr_assert_not_null(file);
    size_t size = fread(pinned, 1, sizeof pinned, file);
    fclose(file);
    for (unsigned seed = 0; seed < 2000; seed++) {
        pmix_value_t value, unpacked;

        random_value(&value, seed);
        if (!seen[value.type]) {
            pack(&value, 1, PMIX_VALUE);
            cr_assert_eq(unpack(&unpacked, 1, PMIX_VALUE), PMIX_SUCCESS);
            cr_assert_eq(PMIx_Value_compare(&value, &unpacked), PMIX_EQUAL);
            PMIx_Value_destruct(&unpacked);
        }
        seen[value.type] = true;
        PMIx_Value_destruct(&value);
    }
    assert_holds(pinned, size);
}

Test(buffer, a_failed_unpack_can_be_tried_again)
{
    char *texts[3] = {NULL};
    int32_t count = 2;

    pack((char *[]){"a", "b", "c"}, 3, PMIX_STRING);
    cr_assert_eq(unpack(texts, 3, PMIX_INT), PMIX_ERR_TYPE_MISMATCH);
    cr_assert_eq(unpack(texts, 3, PMIX_KVAL), PMIX_ERR_UNKNOWN_DATA_TYPE);
    cr_assert_eq(unpack(NULL, 3, PMIX_STRING), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(unpack(texts, -1, PMIX_STRING), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Data_unpack(NULL, &buffer, texts, &count, PMIX_STRING),
                 PMIX_ERR_UNPACK_INADEQUATE_SPACE);
    cr_assert(count == 2 && strcmp(texts[1], "b") == 0 && !texts[2]);
    free(texts[0]);
    free(texts[1]);

    count = 100;
    cr_assert_eq(PMIx_Data_unpack(NULL, &buffer, texts, &count, PMIX_STRING), PMIX_SUCCESS);
    cr_assert(count == 3 && strcmp(texts[2], "c") == 0);
    for (int i = 0; i < 3; i++)
        free(texts[i]);
    cr_assert_eq(PMIx_Data_unpack(NULL, &buffer, texts, &count, PMIX_STRING),
                 PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    cr_assert_eq(count, 0);
}

Test(buffer, a_failed_pack_changes_nothing)
{
    pmix_byte_object_t objects[] = {{"x", 1}, {NULL, 1}};

    pack(&(bool){true}, 1, PMIX_BOOL);
    cr_assert_eq(PMIx_Data_pack(NULL, &buffer, objects, 2, PMIX_BYTE_OBJECT), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Data_pack(NULL, &buffer, objects, 1, 400), PMIX_ERR_UNKNOWN_DATA_TYPE);
    cr_assert_eq(PMIx_Data_pack(NULL, &buffer, NULL, 1, PMIX_INT), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Data_pack(NULL, NULL, objects, 1, PMIX_INT), PMIX_ERR_BAD_PARAM);
    HOLDS("\x01\x01\x01\xc3");
}

Test(buffer, an_int_is_an_int32_and_the_cursor_can_be_set_back)
{
    int32_t number = 0;

    pack(&(int){-7}, 1, PMIX_INT);
    cr_assert_eq(unpack(&number, 1, PMIX_UINT32), PMIX_ERR_TYPE_MISMATCH);
    cr_assert_eq(unpack(&number, 1, PMIX_INT32), PMIX_SUCCESS);
    cr_assert_eq(number, -7);
    buffer.unpack_ptr = buffer.base_ptr;
    cr_assert_eq(unpack(&number, 1, PMIX_INT), PMIX_SUCCESS);
}

Test(buffer, another_format_is_not_guessed_at)
{
    cr_assert_eq(PMIx_Data_embed(&buffer, &(pmix_byte_object_t){"\x02\x01\x01\xc3", 4}), 0);
    cr_assert_eq(unpack(&(bool){false}, 1, PMIX_BOOL), PMIX_ERR_UNPACK_FAILURE);
}

Test(buffer, a_regex_is_packed_as_text)
{
    char *regex;

    pack(&(char *){"raw:n1"}, 1, PMIX_REGEX);
    cr_assert_eq(unpack(&regex, 1, PMIX_REGEX), PMIX_SUCCESS);
    cr_assert_str_eq(regex, "raw:n1");
    free(regex);
}

Test(buffer, only_what_is_unread_moves)
{
    pmix_byte_object_t payload;
    int number;

    pack(&(int){1}, 1, PMIX_INT);
    pack(&(int){2}, 1, PMIX_INT);
    cr_assert_eq(unpack(&number, 1, PMIX_INT), PMIX_SUCCESS);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(PMIx_Data_copy_payload(&buffer, &buffer), PMIX_SUCCESS);
    cr_assert_eq(PMIx_Data_unload(&buffer, &payload), PMIX_SUCCESS);
    cr_assert(!buffer.base_ptr && !buffer.bytes_used && payload.size == 4 << 8);

    char *bytes = payload.bytes;
    pack(&(int){3}, 1, PMIX_INT);
    cr_assert_eq(PMIx_Data_load(&buffer, &payload), PMIX_SUCCESS);
    cr_assert(buffer.base_ptr == bytes && !payload.bytes && !payload.size);
    pack(&(int){4}, 1, PMIX_INT);
    for (int i = 0; i <= 256; i++)
        cr_assert(unpack(&number, 1, PMIX_INT) == PMIX_SUCCESS && number == (i < 256 ? 2 : 4));
    cr_assert_eq(PMIx_Data_unload(&buffer, &payload), PMIX_SUCCESS);
    cr_assert(!payload.bytes && !payload.size);

    cr_assert_eq(PMIx_Data_load(NULL, &payload), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Data_unload(&buffer, NULL), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Data_embed(&buffer, NULL), PMIX_ERR_BAD_PARAM);
    cr_assert_eq(PMIx_Data_copy_payload(&buffer, NULL), PMIX_ERR_BAD_PARAM);
}

Test(buffer, copy_is_deep)
{
    pmix_envar_t envar = {"PATH", "/bin", ':'};
    void *copy;

    cr_assert_eq(PMIx_Data_copy(&copy, "text", PMIX_STRING), PMIX_SUCCESS);
    cr_assert_str_eq(copy, "text");
    free(copy);
    cr_assert_eq(PMIx_Data_copy(&copy, &envar, PMIX_ENVAR), PMIX_SUCCESS);
    cr_assert_neq(((pmix_envar_t *)copy)->value, envar.value);
    cr_assert_str_eq(((pmix_envar_t *)copy)->value, "/bin");
    PMIx_Envar_free(copy, 1);
    cr_assert_eq(PMIx_Data_copy(&copy, &envar, PMIX_UNDEF), PMIX_ERR_UNKNOWN_DATA_TYPE);
    cr_assert_eq(PMIx_Data_copy(&copy, NULL, PMIX_INT), PMIX_ERR_BAD_PARAM);
}

Test(compression, shrinks_and_restores)
{
    static uint8_t text[100000];
    uint8_t *small, *restored;
    size_t small_size, size;

    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)("node001,"[i % 8]);
    cr_assert(PMIx_Data_compress(text, sizeof text, &small, &small_size));
    cr_assert_lt(small_size, sizeof text / 100);
    cr_assert(PMIx_Data_decompress(small, small_size, &restored, &size));
    cr_assert(size == sizeof text && memcmp(restored, text, size) == 0);
    free(restored);

    cr_assert_not(PMIx_Data_decompress(small, small_size - 1, &restored, &size));
    small[small_size - 1] ^= 1;
    cr_assert_not(PMIx_Data_decompress(small, small_size, &restored, &size));
    cr_assert(!restored && !size);
    free(small);

    fail_allocation(2);
    bool compressed = PMIx_Data_compress(text, sizeof text, &small, &small_size);
    cr_assert(allocation_failed() && !compressed && !small);
}

Test(compression, reads_what_was_written_before_and_no_false_size)
{
    const uint8_t pinned[] = "\x01\x40\x78\x9c\x63\x60\xa0\x0c\x00\x00\x00\x40\x00\x01";
    const uint8_t greedy[] = "\x01\xcf\x10\0\0\0\0\0\0\0\x78\x9c";
    uint8_t *output;
    size_t size;

    cr_assert(PMIx_Data_decompress(pinned, sizeof pinned - 1, &output, &size));
    cr_assert(size == 64 && memcmp(output, (char[64]){0}, size) == 0);
    free(output);
    cr_assert_not(PMIx_Data_decompress(greedy, sizeof greedy - 1, &output, &size));
    cr_assert_not(PMIx_Data_decompress(pinned + 1, 4, &output, &size));
    for (size_t length = 0; length < sizeof pinned; length++)
        cr_assert_not(PMIx_Data_compress(pinned, length, &output, &size));
}
