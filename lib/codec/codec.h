/* A checked writer and reader of msgpack. Each remembers its first error and does nothing after
 * it, so a caller lists its fields and checks once.
 *
 * Data is a flat run of scalars, never a msgpack array or map: a list is a count and then its
 * items. So no byte from outside can make msgpack-c allocate or recurse. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "base/budget.h"
#include "base/buf.h"

#include <pmix_common.h>

/* All zeros is an empty writer. Free its `buf`. */
struct writer {
    struct buf buf;
    pmix_status_t error;
    unsigned depth; /* of nested values, kept by types/ */
};

void writer_fail(struct writer *out, pmix_status_t error);
void put_uint(struct writer *out, uint64_t number);
void put_int(struct writer *out, int64_t number);
void put_bool(struct writer *out, bool flag);
void put_double(struct writer *out, double number);
/* NULL is kept apart from "". The NUL is sent too, so that a reader can use the text in place. */
void put_str(struct writer *out, const char *text);
void put_bytes(struct writer *out, const void *bytes, size_t size);
/* The start of put_bytes, for a caller that appends or sends the bytes itself. */
void put_bytes_header(struct writer *out, size_t size);
/* Appends what is encoded already. */
void put_raw(struct writer *out, const void *encoded, size_t size);

/* Borrows the bytes that it reads. After an error, each call gives 0 or NULL. */
struct reader {
    const char *at, *end;
    pmix_status_t error;
    unsigned depth;    /* of nested values, kept by types/ */
    bool own_pointers; /* this process wrote the bytes; otherwise a PMIX_POINTER reads as NULL */
    struct budget *budget; /* charged by reader_alloc, if not NULL; its owner refunds it */
};

static inline struct reader reader_of(const void *bytes, size_t size)
{
    return (struct reader){.at = bytes, .end = size ? (const char *)bytes + size : bytes};
}

static inline bool reader_more(const struct reader *in)
{
    return in->error == PMIX_SUCCESS && in->at < in->end;
}

void reader_fail(struct reader *in, pmix_status_t error);
/* Zeroed memory from malloc, charged first. NULL for a count of 0, and after an error. */
void *reader_alloc(struct reader *in, size_t count, size_t size);
uint64_t get_uint(struct reader *in);
/* Fails on a number above `most`. */
uint64_t get_bounded(struct reader *in, uint64_t most);
/* The length of a list: fails if fewer bytes than that are left. */
size_t get_count(struct reader *in);
int64_t get_int(struct reader *in);
pmix_status_t get_status(struct reader *in);
bool get_bool(struct reader *in);
double get_double(struct reader *in);
/* These two point into the reader's bytes. */
const char *get_str(struct reader *in);
const char *get_bytes(struct reader *in, size_t *size);
/* As get_str, but NULL or more than `longest` characters is an error, which gives "". */
const char *get_name(struct reader *in, size_t longest);

/* Appends the items that are left as one line of text, long ones cut short, for traces. */
void reader_describe(struct reader in, struct buf *text);

#endif
