/* Reads integers, strings and runs of bytes that nobody vouches for, and charges what is allocated
 * for them. */
#include "openpmix/scalars.h"

#include <endian.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_REAL = 400, /* "%f" of the largest double has 317 characters */
};

void openpmix_reader_fail(struct openpmix_reader *in, pmix_status_t error)
{
    if (in->error == PMIX_SUCCESS)
        in->error = error;
}

static bool expect(struct openpmix_reader *in, bool holds)
{
    if (!holds)
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    return in->error == PMIX_SUCCESS;
}

const char *openpmix_read_raw(struct openpmix_reader *in, size_t size)
{
    const char *bytes = in->at;

    if (size > (size_t)(in->end - in->at))
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_READ_PAST_END_OF_BUFFER);
    if (in->error != PMIX_SUCCESS || size == 0)
        return NULL;
    in->at += size;
    return bytes;
}

static bool has_fixed_width(const struct openpmix_reader *in, size_t width)
{
    return width == 1 || in->dialect.encoding == OPENPMIX_V3;
}

static uint64_t read_fixed(struct openpmix_reader *in, size_t width)
{
    const char *bytes = openpmix_read_raw(in, width);
    uint64_t big_endian = 0;

    if (bytes)
        memcpy((char *)&big_endian + sizeof big_endian - width, bytes, width);
    return be64toh(big_endian);
}

static uint64_t read_variable(struct openpmix_reader *in, size_t width)
{
    uint64_t largest = UINT64_MAX >> (64 - 8 * width);
    uint64_t number = 0;

    for (unsigned place = 0;; place++) {
        const uint8_t *byte = (const uint8_t *)openpmix_read_raw(in, 1);

        if (!byte)
            return 0;
        if (*byte < OPENPMIX_MORE_BIT || place == OPENPMIX_SHORT_BYTES) {
            number |= (uint64_t)*byte << 7 * place;
            break;
        }
        number |= (uint64_t)(*byte - OPENPMIX_MORE_BIT) << 7 * place;
    }
    return expect(in, number <= largest) ? number : 0;
}

uint64_t openpmix_read_uint(struct openpmix_reader *in, size_t width)
{
    if (has_fixed_width(in, width))
        return read_fixed(in, width);
    return read_variable(in, width);
}

int64_t openpmix_read_int(struct openpmix_reader *in, size_t width)
{
    uint64_t bits = openpmix_read_uint(in, width);
    uint64_t sign = (uint64_t)1 << (8 * width - 1);

    if (has_fixed_width(in, width))
        return (int64_t)((bits ^ sign) - sign);
    if (bits & 1)
        return (int64_t) ~(bits >> 1);
    return (int64_t)(bits >> 1);
}

pmix_data_type_t openpmix_read_type(struct openpmix_reader *in)
{
    return (pmix_data_type_t)openpmix_read_uint(in, sizeof(pmix_data_type_t));
}

void openpmix_expect_type(struct openpmix_reader *in, pmix_data_type_t id)
{
    if (openpmix_read_type(in) != id)
        openpmix_reader_fail(in, PMIX_ERR_TYPE_MISMATCH);
}

size_t openpmix_read_count(struct openpmix_reader *in)
{
    int64_t count = openpmix_read_int(in, sizeof(int32_t));

    return expect(in, count >= 0) ? (size_t)count : 0;
}

size_t openpmix_read_size(struct openpmix_reader *in)
{
    if (in->dialect.encoding == OPENPMIX_V3)
        openpmix_expect_type(in, PMIX_UINT64);

    uint64_t size = openpmix_read_uint(in, sizeof(uint64_t));
    return expect(in, (size_t)size == size) ? (size_t)size : 0;
}

const char *openpmix_read_string(struct openpmix_reader *in)
{
    size_t size = openpmix_read_count(in);
    const char *text = openpmix_read_raw(in, size);

    if (!text || !expect(in, strnlen(text, size) + 1 == size))
        return NULL;
    return text;
}

const char *openpmix_read_name(struct openpmix_reader *in, size_t longest)
{
    const char *name = openpmix_read_string(in);

    if (!name || !expect(in, (size_t)(in->at - name) - 1 <= longest))
        return "";
    return name;
}

const char *openpmix_read_word(struct openpmix_reader *in)
{
    size_t length = openpmix_more(in) ? strnlen(in->at, (size_t)(in->end - in->at)) : 0;
    const char *word = openpmix_read_raw(in, length + 1);

    return word ? word : "";
}

double openpmix_read_real(struct openpmix_reader *in)
{
    char text[LONGEST_REAL + 1];
    char *end;
    const char *sent = openpmix_read_name(in, LONGEST_REAL);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

    if (!plain) {
        openpmix_reader_fail(in, PMIX_ERR_NOMEM);
        return 0;
    }

    /* The sender has printed it in its program's locale. */
    memcpy(text, sent, strlen(sent) + 1);
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';

    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    return expect(in, end > text && *end == '\0') ? number : 0;
}

const char *openpmix_read_bytes(struct openpmix_reader *in, size_t *size)
{
    *size = openpmix_read_size(in);

    const char *bytes = openpmix_read_raw(in, *size);
    if (!bytes)
        *size = 0;
    return bytes;
}

void openpmix_read_head(struct openpmix_reader *in, pmix_data_type_t id, size_t count)
{
    if (in->dialect.described)
        openpmix_expect_type(in, PMIX_INT32);
    expect(in, openpmix_read_count(in) == count);
    if (in->dialect.described)
        openpmix_expect_type(in, id);
}

bool openpmix_charge(struct openpmix_reader *in, size_t size)
{
    if (in->error == PMIX_SUCCESS && !budget_charge(in->budget, size))
        in->error = PMIX_ERR_OUT_OF_RESOURCE;
    return in->error == PMIX_SUCCESS;
}

void *openpmix_alloc(struct openpmix_reader *in, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        openpmix_reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);
    if (bytes == 0 || !openpmix_charge(in, bytes))
        return NULL;

    void *memory = calloc(count, size);
    if (!memory)
        in->error = PMIX_ERR_NOMEM;
    return memory;
}

char *openpmix_copy(struct openpmix_reader *in, const char *bytes, size_t size)
{
    if (!bytes || size == 0 || !openpmix_charge(in, size))
        return NULL;

    char *copy = malloc(size);
    if (!copy) {
        in->error = PMIX_ERR_NOMEM;
        return NULL;
    }
    return memcpy(copy, bytes, size);
}
