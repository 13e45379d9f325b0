/* What the engine needs to know of a protocol: its framing, its syntax and its commands. */
#ifndef PMI_DIALECT_H
#define PMI_DIALECT_H

#include "pmi/pmi.h"

/* Where a field goes in a request, and what it may hold. */
enum pmi_argument {
    ARG_JOB,
    ARG_KEY,
    ARG_NAME, /* a longer `key` */
    ARG_VALUE,
    ARG_RIGHT,
    ARG_MESSAGE, /* a `value` of any length */
    ARG_NUMBER,
    ARG_FLAG,
};

/* Where a field of a reply comes from. */
enum pmi_result {
    RESULT_VALUE, /* left out if NULL */
    RESULT_RIGHT,
    RESULT_FOUND,
    RESULT_RANK,
    RESULT_SIZE,
    RESULT_APPNUM,
    RESULT_VERSION,
    RESULT_SUBVERSION,
    RESULT_JOB_MAX,
    RESULT_KEY_MAX,
    RESULT_VALUE_MAX,
    RESULT_FALSE,
};

enum {
    PMI_ARGUMENTS = 3,
    PMI_RESULTS = 6
};

/* Both lists end at their first entry without a name. */
struct pmi_command {
    const char *name;
    const char *reply; /* PMI-1 only: PMI-2 derives it */
    enum pmi_op op;
    struct pmi_parameter {
        const char *name;
        enum pmi_argument argument;
        bool optional;
    } parameters[PMI_ARGUMENTS + 1];
    struct pmi_output {
        const char *name;
        enum pmi_result result;
    } outputs[PMI_RESULTS + 1];
};

struct pmi_pair {
    const char *key, *value;
};

struct pmi_pairs {
    struct pmi_pair *items;
    size_t count;
};

/* A count, and the prefixes of the numbered fields that it counts. */
struct pmi_numbered {
    const char *count, *key, *value;
};

struct pmi_spawn_names {
    const char *opener; /* the first field of each program */
    const char *programs, *path, *ranks;
    struct pmi_numbered args, hints, preput;
    int first_arg;
};

struct pmi_dialect {
    int version;
    const struct pmi_command *commands;
    size_t command_count;
    struct pmi_spawn_names spawn;
    size_t header; /* bytes before a message's text */

    /* The size of the message that the bytes start with. 0 if it has not all come, or is faulty. */
    size_t (*frame)(struct pmi_engine *engine, const char *bytes, size_t size);
    /* Cuts the request's text into pairs, in place, the command first. There is room for one pair
     * more than the text has `=` signs. */
    void (*split)(struct pmi_request *request, struct pmi_pairs *pairs);
    bool (*can_carry)(const char *text);

    /* A reply is its opening, with `rc` and any error; its fields; and its end. */
    bool (*open)(struct buf *out, const struct pmi_request *request, const char *error);
    bool (*field)(struct buf *out, const char *name, const char *value);
    bool (*close)(struct buf *out, size_t start);
};

extern const struct pmi_dialect pmi1_dialect, pmi2_dialect;

/* Keeps the first complaint. */
void pmi_complain(char problem[PMI_PROBLEM_BYTES], const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const struct pmi_command *pmi_command_named(const struct pmi_dialect *dialect, const char *name);
/* The value of the first pair with that key, or NULL. */
const char *pmi_pairs_find(struct pmi_pairs pairs, const char *key);
/* Decimal digits with an optional minus sign, and nothing else. Takes NULL. */
bool pmi_parse_int(const char *text, int *number);

#endif
