/* A checked writer and reader of the bodies on OpenPMIx's wire (docs/formats-openpmix.md). Each
 * remembers its first error and does nothing after it, so a caller lists its fields and checks
 * once.
 *
 * A body is a run of items. An item is a count, and that many elements of a type that only the
 * command's layout says. Layouts are made of these shapes:
 *
 *   T       one element                              put_one, get_one, and their short forms
 *   [T]     a size and, unless it is 0, an item      put_list, get_list, put_infos
 *   KVAL    a key and a value                        put_kval, get_kval
 *   {...}   a byte object that holds further items   put_blob, open_blob
 *   T...    items until the body or the blob ends    a loop on openpmix_more
 *
 * An element in memory is one of a pmix_data_array_t of its type. Past LIMIT_VALUE_BYTES,
 * LIMIT_NESTING or the reader's budget, either side fails with PMIX_ERR_OUT_OF_RESOURCE. What the
 * wire or the peer's release cannot carry, such as a topology, gives PMIX_ERR_NOT_SUPPORTED. */
#ifndef OPENPMIX_CODEC_H
#define OPENPMIX_CODEC_H

#include "openpmix/dialect.h"
#include "types/types.h"

/* Free its `buf`. */
struct openpmix_writer {
    struct buf buf;
    pmix_status_t error;
    struct openpmix_dialect dialect;
    unsigned depth; /* of nested values */
};

static inline struct openpmix_writer openpmix_writer_of(struct openpmix_dialect dialect)
{
    return (struct openpmix_writer){.dialect = dialect};
}

void openpmix_writer_fail(struct openpmix_writer *out, pmix_status_t error);
/* Appends what is encoded already, in the same dialect. */
void openpmix_put_raw(struct openpmix_writer *out, const void *encoded, size_t size);

void openpmix_put_one(struct openpmix_writer *out, pmix_data_type_t id, const void *element);
void openpmix_put_command(struct openpmix_writer *out, uint8_t command);
void openpmix_put_status(struct openpmix_writer *out, pmix_status_t status);
void openpmix_put_rank(struct openpmix_writer *out, pmix_rank_t rank);
void openpmix_put_size(struct openpmix_writer *out, size_t size);
/* NULL is kept apart from "". */
void openpmix_put_string(struct openpmix_writer *out, const char *text);

void openpmix_put_list(struct openpmix_writer *out, pmix_data_type_t id, const void *elements,
                       size_t count);
/* [INFO], less those that the peer cannot be sent, unless they are marked as required. */
void openpmix_put_infos(struct openpmix_writer *out, struct infos infos);
/* A size, and a STRING item for each key, as Lookup and Unpublish have them. NULL is none. */
void openpmix_put_keys(struct openpmix_writer *out, char *const *keys);

void openpmix_put_kval(struct openpmix_writer *out, const char *key, const pmix_value_t *value);
/* As openpmix_put_kval, but writes nothing if the peer cannot be sent the key or the value. */
void openpmix_offer_kval(struct openpmix_writer *out, const char *key, const pmix_value_t *value);
/* A KVAL whose value is a data array of infos, less those that the peer cannot be sent. */
void openpmix_put_kval_infos(struct openpmix_writer *out, const char *key, struct infos infos);

/* These take what a second writer has written, and its error, and free it: as {...}, as a KVAL
 * whose value is such a byte object, and as the BUFFER of a commit. */
void openpmix_put_blob(struct openpmix_writer *out, struct openpmix_writer *blob);
void openpmix_put_kval_blob(struct openpmix_writer *out, const char *key,
                            struct openpmix_writer *blob);
void openpmix_put_buffer(struct openpmix_writer *out, struct openpmix_writer *buffer);

/* The status that sending the value would give, so that a Put can refuse it before the Commit. */
pmix_status_t openpmix_check_value(struct openpmix_dialect dialect, const pmix_value_t *value);

/* Borrows the bytes that it reads. After an error, each call gives 0 or NULL. */
struct openpmix_reader {
    const char *at, *end;
    pmix_status_t error;
    struct openpmix_dialect dialect;
    unsigned depth; /* of nested values */
    struct budget
        *budget; /* charged for all that is allocated, if not NULL; its owner refunds it */
};

static inline struct openpmix_reader openpmix_reader_of(struct openpmix_dialect dialect,
                                                        const void *bytes, size_t size)
{
    struct openpmix_reader in = {.at = bytes, .end = bytes, .dialect = dialect};

    if (size > 0)
        in.end += size;
    return in;
}

static inline bool openpmix_more(const struct openpmix_reader *in)
{
    return in->error == PMIX_SUCCESS && in->at < in->end;
}

void openpmix_reader_fail(struct openpmix_reader *in, pmix_status_t error);

/* What the element owns is the caller's, from malloc, and safe to free even after an error. A
 * compressed string arrives as a plain one, and a pointer as NULL. */
void openpmix_get_one(struct openpmix_reader *in, pmix_data_type_t id, void *element);
uint8_t openpmix_get_command(struct openpmix_reader *in);
pmix_status_t openpmix_get_status(struct openpmix_reader *in);
pmix_rank_t openpmix_get_rank(struct openpmix_reader *in);
size_t openpmix_get_size(struct openpmix_reader *in);
/* Points into the reader's bytes. May be NULL. */
const char *openpmix_get_string(struct openpmix_reader *in);
/* The same, but NULL gives "", and more than `longest` characters is an error. */
const char *openpmix_get_name(struct openpmix_reader *in, size_t longest);

/* For items_free. NULL and a count of 0 for an empty list, and after an error. */
void *openpmix_get_list(struct openpmix_reader *in, pmix_data_type_t id, size_t *count);
/* For PMIx_Argv_free. NULL for no keys, and after an error. */
char **openpmix_get_keys(struct openpmix_reader *in);

/* Returns the key, which points into the reader's bytes; the caller destructs the value. At the end
 * and after an error it returns NULL, and the value holds nothing. */
const char *openpmix_get_kval(struct openpmix_reader *in, pmix_value_t *value);

/* A reader of the items inside a {...}, or inside the BUFFER of a commit. It shares the outer one's
 * bytes and budget. Closing it hands its error to the outer one. */
struct openpmix_reader openpmix_open_blob(struct openpmix_reader *in);
struct openpmix_reader openpmix_open_buffer(struct openpmix_reader *in);
void openpmix_close(struct openpmix_reader *in, const struct openpmix_reader *inner);

#endif
