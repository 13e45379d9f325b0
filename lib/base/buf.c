/* A buffer doubles as it grows, so that appending takes linear time in all. */
#include "base/buf.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 128
};

bool buf_reserve(struct buf *buf, size_t extra)
{
    if (buf->bytes && extra <= buf->capacity - buf->size)
        return true;
    if (extra > SIZE_MAX / 2 - buf->size)
        return false;

    size_t capacity = buf->capacity * 2;
    if (capacity == 0)
        capacity = FIRST_CAPACITY;
    if (capacity < buf->size + extra)
        capacity = buf->size + extra;
    char *bytes = realloc(buf->bytes, capacity);
    if (!bytes)
        return false;
    buf->bytes = bytes;
    buf->capacity = capacity;
    return true;
}

bool buf_append(struct buf *buf, const void *bytes, size_t size)
{
    if (size == 0)
        return true;
    if (!buf_reserve(buf, size))
        return false;
    memcpy(buf->bytes + buf->size, bytes, size);
    buf->size += size;
    return true;
}

bool buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0 || !buf_reserve(buf, (size_t)length + 1))
        return false;
    va_start(args, format);
    vsnprintf(buf->bytes + buf->size, (size_t)length + 1, format, args);
    va_end(args);
    buf->size += (size_t)length;
    return true;
}

void buf_consume(struct buf *buf, size_t size)
{
    buf->size -= size;
    if (size && buf->size)
        memmove(buf->bytes, buf->bytes + size, buf->size);
}

void buf_free(struct buf *buf)
{
    free(buf->bytes);
    *buf = (struct buf){0};
}
