/* Compressed text is its length, as 4 bytes in the machine's order, and then a zlib stream. */
#include "openpmix/inflate.h"

#include "base/limits.h"
#include "openpmix/scalars.h"
#include "store/notation.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    BEST_RATIO = 1032, /* that deflate can reach: a larger claim is false */
};

static char *inflate_after(struct openpmix_reader *in, const char *prefix, const char *bytes,
                           size_t size)
{
    uint32_t claimed = 0;

    if (!bytes || size < sizeof claimed) {
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
        return NULL;
    }
    memcpy(&claimed, bytes, sizeof claimed);
    if (claimed / BEST_RATIO > size)
        openpmix_reader_fail(in, PMIX_ERR_UNPACK_FAILURE);
    if (claimed > LIMIT_VALUE_BYTES)
        openpmix_reader_fail(in, PMIX_ERR_OUT_OF_RESOURCE);

    char *text = openpmix_alloc(in, strlen(prefix) + claimed + 1, 1);
    if (!text)
        return NULL;

    uLongf found = claimed;
    int result = uncompress((Bytef *)stpcpy(text, prefix), &found,
                            (const Bytef *)bytes + sizeof claimed, size - sizeof claimed);
    if (result == Z_OK && found == claimed)
        return text;
    openpmix_reader_fail(in, result == Z_MEM_ERROR ? PMIX_ERR_NOMEM : PMIX_ERR_UNPACK_FAILURE);
    free(text);
    return NULL;
}

char *openpmix_read_compressed_string(struct openpmix_reader *in)
{
    size_t size;
    const char *bytes = openpmix_read_bytes(in, &size);

    return inflate_after(in, "", bytes, size);
}

/* The words "component=zlib:" and "size=N:", and then N bytes. */
static char *read_compressed_regex(struct openpmix_reader *in)
{
    const char *component = openpmix_read_word(in);
    const char *size_word = openpmix_read_word(in);
    size_t size = 0;

    if (strcmp(component, "component=zlib:") != 0)
        openpmix_reader_fail(in, PMIX_ERR_NOT_SUPPORTED);
    if (strncmp(size_word, "size=", strlen("size=")) == 0)
        size = strtoul(size_word + strlen("size="), NULL, 10);
    return inflate_after(in, NOTATION_RAW, openpmix_read_raw(in, size), size);
}

char *openpmix_read_regex(struct openpmix_reader *in)
{
    const char *text = openpmix_read_word(in);

    if (strcmp(text, "blob:") == 0)
        return read_compressed_regex(in);
    return openpmix_copy(in, text, strlen(text) + 1);
}
