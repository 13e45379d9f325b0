/* The table of data types, and the operations that walk it. Only types/ and openpmix/ include it.
 *
 * A type is of one kind, and each operation has one case for each kind. A struct is a list of
 * fields, each of which names another row. */
#ifndef TYPES_TABLE_H
#define TYPES_TABLE_H

#include "base/limits.h"
#include "types/types.h"

#include <pmix.h>

enum kind {
    /* These own no memory, and are copied as bytes. */
    KIND_NONE,
    KIND_BOOL,
    KIND_INT,
    KIND_UINT,
    KIND_REAL,
    KIND_POINTER,
    KIND_PROC,
    /* These need more care. */
    KIND_NAME,  /* text in a char array */
    KIND_FLAGS, /* an info's directives, whose PMIX_INFO_PERSISTENT no copy inherits */
    KIND_STRING,
    KIND_ARGV,
    KIND_BYTES,
    KIND_BUFFER,
    KIND_CPUSET,
    KIND_TOPOLOGY,
    KIND_ARRAY,
    KIND_VALUE,
    KIND_STRUCT,
};

struct field {
    char name[26]; /* empty after the last; not a pointer, which the loader would have to patch */
    uint16_t type, offset;
    uint16_t count_offset; /* if not 0, the field points to a list, whose length is here */
};

struct type {
    uint16_t size;
    uint8_t kind;
    bool boxed; /* a pmix_value_t holds a pointer to the item, and not the item */
    const struct field *fields;
};

/* Rows for fields only, after those of the public types. */
enum {
    TYPE_KEY = PMIX_NODE_PID + 1,
    TYPE_FLAGS,
    TYPE_ARGV,
    TYPE_COUNT
};

extern const struct type type_table[TYPE_COUNT];

/* NULL for a number that is no public type. */
static inline const struct type *type_of(uint64_t id)
{
    if (id >= TYPE_KEY || (!type_table[id].size && id != PMIX_UNDEF))
        return NULL;
    return &type_table[id];
}

/* As type_of, for the type of a list: only an empty one may be of PMIX_UNDEF. */
static inline const struct type *type_of_list(uint64_t id, size_t count)
{
    if (id == PMIX_UNDEF && count > 0)
        return NULL;
    return type_of(id);
}

static inline bool type_is_plain(const struct type *type)
{
    return type->kind <= KIND_PROC;
}

/* Lists of these are encoded as one run of bytes. */
static inline bool type_is_octet(const struct type *type)
{
    return type->size == 1 && type->kind != KIND_BOOL;
}

/* In a value, these are a level of LIMIT_NESTING. A data array is one wherever it stands. */
static inline bool type_nests(const struct type *type)
{
    return type->kind == KIND_VALUE || type->kind == KIND_STRUCT;
}

static inline pmix_data_type_t type_id(const struct type *type)
{
    return (pmix_data_type_t)(type - type_table);
}

/* As strchr does, these leave it to the caller to respect const. */
static inline void *field_at(const void *item, const struct field *field)
{
    return (char *)item + field->offset;
}

static inline size_t *field_count(const void *item, const struct field *field)
{
    return (size_t *)((char *)item + field->count_offset);
}

static inline void *item_at(const struct type *type, const void *items, size_t index)
{
    return (char *)items + index * type->size;
}

/* NULL for a boxed type that has no box. */
static inline void *value_item(const struct type *type, const pmix_value_t *value)
{
    if (type->boxed)
        return value->data.ptr;
    return (void *)&value->data;
}

static inline int64_t load_int(const void *item, size_t size)
{
    union {
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } as;

    switch (size) {
    case 1:
        return *(const int8_t *)item;
    case 2:
        memcpy(&as.i16, item, 2);
        return as.i16;
    case 4:
        memcpy(&as.i32, item, 4);
        return as.i32;
    default:
        memcpy(&as.i64, item, 8);
        return as.i64;
    }
}

static inline uint64_t largest_uint(size_t size)
{
    return UINT64_MAX >> (64 - 8 * size);
}

static inline uint64_t load_uint(const void *item, size_t size)
{
    return (uint64_t)load_int(item, size) & largest_uint(size);
}

/* Stores the low bytes of a number of either sign. */
static inline void store_bits(void *item, size_t size, uint64_t bits)
{
    switch (size) {
    case 1:
        *(uint8_t *)item = (uint8_t)bits;
        break;
    case 2:
        memcpy(item, &(uint16_t){(uint16_t)bits}, 2);
        break;
    case 4:
        memcpy(item, &(uint32_t){(uint32_t)bits}, 4);
        break;
    default:
        memcpy(item, &bits, 8);
    }
}

static inline double load_real(const void *item, size_t size)
{
    if (size == sizeof(float))
        return *(const float *)item;
    return *(const double *)item;
}

static inline void store_real(void *item, size_t size, double number)
{
    if (size == sizeof(float))
        *(float *)item = (float)number;
    else
        *(double *)item = number;
}

static inline uint32_t load_flags(const void *item)
{
    return *(const pmix_info_directives_t *)item & ~(uint32_t)PMIX_INFO_PERSISTENT;
}

/* The longest encoding of a value: the most bytes that it may hold, and their framing. */
#define LONGEST_VALUE (LIMIT_VALUE_BYTES + 32)

/* For a difference such as strcmp gives. */
static inline pmix_value_cmp_t order_of(int difference)
{
    if (difference > 0)
        return PMIX_VALUE1_GREATER;
    if (difference < 0)
        return PMIX_VALUE2_GREATER;
    return PMIX_EQUAL;
}

/* For two numbers of any type. Evaluates them twice. */
#define ORDER(a, b) order_of(((a) > (b)) - ((a) < (b)))

/* item.c */
void item_construct(const struct type *type, void *item);
/* Frees what the item owns, and leaves its members dangling. */
void item_release(const struct type *type, void *item);
/* `to` is all zeros. After a failure it holds part of the copy, and has to be released. */
pmix_status_t item_copy(const struct type *type, void *to, const void *from);
/* A copy in an array of its own. NULL for a count of 0, and after a failure. */
pmix_status_t items_copy(const struct type *type, void **to, const void *from, size_t count);
/* Constructed items. NULL for a count of 0, an unknown type, or want of memory. */
void *items_create(pmix_data_type_t id, size_t count);
/* Copies as much of the text as fits with its NUL, and zeroes the rest. NULL is "". */
void name_load(char *name, size_t size, const char *text);

/* buffer.c: what has not been unpacked yet. */
pmix_byte_object_t buffer_unread(const pmix_data_buffer_t *buffer);

/* For KIND_BYTES and KIND_BUFFER. */
static inline pmix_byte_object_t item_bytes(const struct type *type, const void *item)
{
    if (type->kind == KIND_BUFFER)
        return buffer_unread(item);
    return *(const pmix_byte_object_t *)item;
}

/* names.c: the constant of that type with that value, or NULL. */
const char *constant_name(pmix_data_type_t id, int64_t value);

#endif
