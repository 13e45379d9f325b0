/* The table of commands: for each its name, who may send it, and its fields in the order of the
 * native wire. The native codec, the copying of arguments and the trace all walk it. */
#ifndef WIRE_FIELDS_H
#define WIRE_FIELDS_H

#include "types/arena.h"
#include "wire/commands.h"
#include "wire/messages.h"

enum audience {
    AUDIENCE_NOBODY,   /* it is no request */
    AUDIENCE_RANKS,    /* registered clients */
    AUDIENCE_ADMITTED, /* those, the host, and tools that the host has admitted */
    AUDIENCE_EVERYONE, /* read-only tools too */
};

/* Each with the C type of its member. */
enum field_kind {
    FIELD_END,
    FIELD_NUMBER,   /* an unsigned integer of any width */
    FIELD_INTEGER,  /* int */
    FIELD_STATUS,   /* pmix_status_t */
    FIELD_FLAG,     /* bool */
    FIELD_TEXT,     /* a string, or NULL */
    FIELD_NAME,     /* a string that is no longer than a namespace */
    FIELD_PROC,     /* pmix_proc_t */
    FIELD_MEMBER,   /* pmix_proc_t, which is left out if it has no namespace */
    FIELD_ARGV,     /* char ** */
    FIELD_VALUE,    /* pmix_value_t * */
    FIELD_BYTES,    /* struct bytes */
    FIELD_LIST,     /* a list of the field's data type */
    FIELD_CACHED,   /* struct segment_ids */
    FIELD_ENTRIES,  /* struct entries */
    FIELD_JOBS,     /* struct job_refs */
    FIELD_JOB_DATA, /* struct job_refs without their stacks */
    FIELD_ANSWERS,  /* struct query_answers, to the end of the message */
};

enum field_trait {
    /* It may be missing at the message's end, and is left out if it is false or NULL. */
    FIELD_OPTIONAL = 1 << 0,
    /* The trace does not show it. */
    FIELD_SECRET = 1 << 1,
    /* Infos that may go to the host. The server adds who has sent them, and obeys their timeout. */
    FIELD_DIRECTIVES = 1 << 2,
    /* Processes that may be another user's, which the server otherwise refuses. */
    FIELD_ANY_USER = 1 << 3,
};

/* Without pointers, which the loader would have to patch in every process. */
struct field_spec {
    char name[12];
    uint8_t kind;
    uint8_t traits;
    uint16_t type; /* of a list's items */
    uint16_t offset, size;
};

/* Of a field that holds one. */
#define LONGEST_TIMEOUT_MS ((uint64_t)INT32_MAX * 1000)

enum {
    MOST_FIELDS = 8
};

struct command_spec {
    char name[20];
    enum audience audience;
    struct field_spec request[MOST_FIELDS + 1]; /* in union args */
    struct field_spec reply[MOST_FIELDS + 1];   /* in union results; a push counts as a reply */
};

/* A command of a later release has no fields and no audience. */
const struct command_spec *command_spec(enum command command);

/* What any of the lists in messages.h looks like. */
struct any_list {
    const void *items;
    size_t count;
};

/* As strchr does, this leaves it to the caller to respect const. */
static inline void *field_member(const struct field_spec *field, const void *message)
{
    return (char *)message + field->offset;
}

struct any_list field_list(const struct field_spec *field, const void *message);
void field_set_list(const struct field_spec *field, void *message, struct any_list list);
uint64_t field_number(const struct field_spec *field, const void *message);
/* False if the member cannot hold it. */
bool field_set_number(const struct field_spec *field, void *message, uint64_t number);
/* Whether an optional field is to be left out. */
bool field_is_absent(const struct field_spec *field, const void *message);

/* For an optional field that is to be sent although it is empty. */
struct infos infos_even_if_none(struct infos infos);

/* The request's directives, or NULL if its command has none. */
struct infos *args_directives(enum command command, const union args *args);
/* None if the command does not name any. */
struct segment_ids args_cached(enum command command, const union args *args);
/* Replaces all that the arguments borrow by copies in the arena, which takes any failure. */
void args_keep(enum command command, union args *args, struct arena *arena);

#endif
