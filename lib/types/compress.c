/* Lossless compression for programs' own use. The result is a format and the original size, in
 * msgpack, and then a zlib stream. */
#include "codec/codec.h"

#include <pmix.h>
#include <zlib.h>

enum {
    COMPRESS_FORMAT = 1,
    BEST_RATIO = 1032, /* that deflate can reach: a larger claim is false */
};

/* With no more room than would be a gain, zlib fails on what does not shrink. */
static bool append_if_smaller(struct buf *result, const uint8_t *input, size_t size)
{
    if (size <= result->size + 1)
        return false;

    uLongf room = size - result->size - 1;
    if (!buf_reserve(result, room))
        return false;
    if (compress((Bytef *)result->bytes + result->size, &room, input, size) != Z_OK)
        return false;
    result->size += room;
    return true;
}

bool PMIx_Data_compress(const uint8_t *input, size_t size, uint8_t **output, size_t *output_size)
{
    struct writer out = {0};

    if (!input || !output || !output_size)
        return false;
    *output = NULL;
    *output_size = 0;
    put_uint(&out, COMPRESS_FORMAT);
    put_uint(&out, size);
    if (out.error || !append_if_smaller(&out.buf, input, size)) {
        buf_free(&out.buf);
        return false;
    }
    *output_size = out.buf.size;
    *output = realloc(out.buf.bytes, out.buf.size);
    if (!*output) /* it only keeps its spare room */
        *output = (uint8_t *)out.buf.bytes;
    return true;
}

bool PMIx_Data_decompress(const uint8_t *input, size_t size, uint8_t **output, size_t *output_size)
{
    if (!input || !output || !output_size)
        return false;
    *output = NULL;
    *output_size = 0;

    struct reader in = reader_of(input, size);
    if (get_uint(&in) != COMPRESS_FORMAT)
        return false;
    uint64_t claimed = get_uint(&in);
    if (!claimed || claimed / BEST_RATIO > size)
        return false;

    uLongf found = claimed;
    uint8_t *bytes = malloc(claimed);
    if (!bytes)
        return false;

    int result = uncompress(bytes, &found, (const Bytef *)in.at, (uLong)(in.end - in.at));
    if (result != Z_OK || found != claimed) {
        free(bytes);
        return false;
    }
    *output = bytes;
    *output_size = found;
    return true;
}
