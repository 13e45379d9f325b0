/* Growable bytes from malloc. All zeros is an empty buffer. A failed call changes nothing. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include <stdbool.h>
#include <stddef.h>

struct buf {
    char *bytes;
    size_t size, capacity;
};

/* Makes room for `extra` more bytes. */
bool buf_reserve(struct buf *buf, size_t extra);
bool buf_append(struct buf *buf, const void *bytes, size_t size);
/* Appends text, and keeps a NUL after it that `size` does not count. */
bool buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Drops the first `size` bytes. */
void buf_consume(struct buf *buf, size_t size);
void buf_free(struct buf *buf);

#endif
