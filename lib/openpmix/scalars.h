/* The parts that every element is made of: integers, strings and runs of bytes, none with a count
 * before it. Only the codec's own files include this. */
#ifndef OPENPMIX_SCALARS_H
#define OPENPMIX_SCALARS_H

#include "openpmix/codec.h"

enum {
    /* In v41, a byte holds seven bits and says whether another follows. The ninth holds eight. */
    OPENPMIX_MORE_BIT = 0x80,
    OPENPMIX_SHORT_BYTES = 8,
    /* How a hello and a BUFFER name the two kinds of body. */
    OPENPMIX_PLAIN = 1,
    OPENPMIX_DESCRIBED = 2,
};

/* writer.c. A width is 1, 2, 4 or 8 bytes, and the number must fit it. */
void openpmix_write_uint(struct openpmix_writer *out, uint64_t number, size_t width);
void openpmix_write_int(struct openpmix_writer *out, int64_t number, size_t width);
void openpmix_write_type(struct openpmix_writer *out, pmix_data_type_t id);
/* An i32 that is not negative. */
void openpmix_write_count(struct openpmix_writer *out, size_t count);
/* One element of SIZE. */
void openpmix_write_size(struct openpmix_writer *out, size_t size);
void openpmix_write_string(struct openpmix_writer *out, const char *text);
void openpmix_write_real(struct openpmix_writer *out, double number);
/* One element of BYTE_OBJECT. */
void openpmix_write_bytes(struct openpmix_writer *out, const void *bytes, size_t size);
/* What stands before an item's elements. */
void openpmix_write_head(struct openpmix_writer *out, pmix_data_type_t id, size_t count);

/* reader.c. What these return points into the reader's bytes. */
const char *openpmix_read_raw(struct openpmix_reader *in, size_t size);
uint64_t openpmix_read_uint(struct openpmix_reader *in, size_t width);
int64_t openpmix_read_int(struct openpmix_reader *in, size_t width);
pmix_data_type_t openpmix_read_type(struct openpmix_reader *in);
/* Fails unless the type's number is next. */
void openpmix_expect_type(struct openpmix_reader *in, pmix_data_type_t id);
size_t openpmix_read_count(struct openpmix_reader *in);
size_t openpmix_read_size(struct openpmix_reader *in);
const char *openpmix_read_string(struct openpmix_reader *in);
/* NULL gives "", and so does more than `longest` characters, which is an error. */
const char *openpmix_read_name(struct openpmix_reader *in, size_t longest);
/* Text up to a NUL, with no length before it. "" after an error. */
const char *openpmix_read_word(struct openpmix_reader *in);
double openpmix_read_real(struct openpmix_reader *in);
const char *openpmix_read_bytes(struct openpmix_reader *in, size_t *size);
/* Fails unless the item has that count and, if it says, that type. */
void openpmix_read_head(struct openpmix_reader *in, pmix_data_type_t id, size_t count);

/* False, and an error, if the budget has no room. */
bool openpmix_charge(struct openpmix_reader *in, size_t size);
/* Zeroed memory from malloc, charged first. NULL for a count of 0, and after an error. */
void *openpmix_alloc(struct openpmix_reader *in, size_t count, size_t size);
/* A copy from malloc, charged first. NULL for NULL, for a size of 0, and after an error. */
char *openpmix_copy(struct openpmix_reader *in, const char *bytes, size_t size);

#endif
