/* A header is four big-endian words: the index, the tag, the body's size, and 0. */
#include "openpmix/frame.h"

#include <endian.h>
#include <string.h>

struct openpmix_header openpmix_header_read(const char bytes[OPENPMIX_HEADER_SIZE])
{
    uint32_t words[4];

    memcpy(words, bytes, sizeof words);
    return (struct openpmix_header){be32toh(words[0]), be32toh(words[1]), be32toh(words[2])};
}

void openpmix_header_write(char bytes[OPENPMIX_HEADER_SIZE], struct openpmix_header header)
{
    uint32_t words[4] = {htobe32(header.index), htobe32(header.tag), htobe32(header.size), 0};

    memcpy(bytes, words, sizeof words);
}

struct openpmix_writer openpmix_frame_start(struct openpmix_dialect dialect)
{
    static const char blank[OPENPMIX_HEADER_SIZE];
    struct openpmix_writer out = openpmix_writer_of(dialect);

    openpmix_put_raw(&out, blank, sizeof blank);
    return out;
}

void openpmix_frame_finish(struct openpmix_writer *out, uint32_t index, uint32_t tag,
                           size_t largest)
{
    if (out->error != PMIX_SUCCESS)
        return;

    size_t size = out->buf.size - OPENPMIX_HEADER_SIZE;
    if (size > largest || size > UINT32_MAX)
        out->error = PMIX_ERR_OUT_OF_RESOURCE;
    else
        openpmix_header_write(out->buf.bytes, (struct openpmix_header){index, tag, (uint32_t)size});
}
