/* Writes integers, strings and runs of bytes. reader.c mirrors this file. */
#include "openpmix/scalars.h"

#include "base/limits.h"

#include <endian.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

void openpmix_writer_fail(struct openpmix_writer *out, pmix_status_t error)
{
    if (out->error == PMIX_SUCCESS)
        out->error = error;
}

void openpmix_put_raw(struct openpmix_writer *out, const void *encoded, size_t size)
{
    if (out->error == PMIX_SUCCESS && !buf_append(&out->buf, encoded, size))
        out->error = PMIX_ERR_NOMEM;
}

static bool has_fixed_width(const struct openpmix_writer *out, size_t width)
{
    return width == 1 || out->dialect.encoding == OPENPMIX_V3;
}

static void write_fixed(struct openpmix_writer *out, uint64_t bits, size_t width)
{
    uint64_t big_endian = htobe64(bits);

    openpmix_put_raw(out, (const char *)&big_endian + sizeof big_endian - width, width);
}

static void write_variable(struct openpmix_writer *out, uint64_t number)
{
    uint8_t bytes[OPENPMIX_SHORT_BYTES + 1];
    size_t size = 0;

    while (number >= OPENPMIX_MORE_BIT && size < OPENPMIX_SHORT_BYTES) {
        bytes[size++] = (uint8_t)(number | OPENPMIX_MORE_BIT);
        number >>= 7;
    }
    bytes[size++] = (uint8_t)number;
    openpmix_put_raw(out, bytes, size);
}

void openpmix_write_uint(struct openpmix_writer *out, uint64_t number, size_t width)
{
    if (has_fixed_width(out, width))
        write_fixed(out, number, width);
    else
        write_variable(out, number);
}

void openpmix_write_int(struct openpmix_writer *out, int64_t number, size_t width)
{
    uint64_t doubled = (uint64_t)number << 1;

    if (has_fixed_width(out, width))
        write_fixed(out, (uint64_t)number, width);
    else if (number < 0)
        write_variable(out, ~doubled);
    else
        write_variable(out, doubled);
}

void openpmix_write_type(struct openpmix_writer *out, pmix_data_type_t id)
{
    openpmix_write_uint(out, id, sizeof id);
}

void openpmix_write_count(struct openpmix_writer *out, size_t count)
{
    if (count > INT32_MAX)
        openpmix_writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    openpmix_write_int(out, (int64_t)count, sizeof(int32_t));
}

void openpmix_write_size(struct openpmix_writer *out, size_t size)
{
    if (out->dialect.encoding == OPENPMIX_V3)
        openpmix_write_type(out, PMIX_UINT64);
    openpmix_write_uint(out, size, sizeof(uint64_t));
}

void openpmix_write_string(struct openpmix_writer *out, const char *text)
{
    size_t size = text ? strnlen(text, LIMIT_VALUE_BYTES + 1) + 1 : 0;

    if (size > LIMIT_VALUE_BYTES + 1)
        openpmix_writer_fail(out, PMIX_ERR_OUT_OF_RESOURCE);
    openpmix_write_count(out, size);
    openpmix_put_raw(out, text, size);
}

/* As text. OpenPMIx writes six decimals, but reads as many as there are. */
void openpmix_write_real(struct openpmix_writer *out, double number)
{
    char text[sizeof "-1.2345678901234567e-308"];
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

    if (!plain) {
        openpmix_writer_fail(out, PMIX_ERR_NOMEM);
        return;
    }

    locale_t programs = uselocale(plain);
    snprintf(text, sizeof text, "%.17g", number);
    uselocale(programs);
    freelocale(plain);
    openpmix_write_string(out, text);
}

void openpmix_write_bytes(struct openpmix_writer *out, const void *bytes, size_t size)
{
    if (size > 0 && !bytes)
        openpmix_writer_fail(out, PMIX_ERR_BAD_PARAM);
    openpmix_write_size(out, size);
    openpmix_put_raw(out, bytes, size);
}

void openpmix_write_head(struct openpmix_writer *out, pmix_data_type_t id, size_t count)
{
    if (out->dialect.described)
        openpmix_write_type(out, PMIX_INT32);
    openpmix_write_count(out, count);
    if (out->dialect.described)
        openpmix_write_type(out, id);
}
