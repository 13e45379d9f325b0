/* The table of options. */
#ifndef PMIXRUN_CLI_TABLE_H
#define PMIXRUN_CLI_TABLE_H

#include "cli/parser.h"

/* A row has at most one of `handler`, `flag`, `means` and `instead`. One with none is accepted, and
 * has no effect. */
struct option_row {
    const char *names;  /* with their usual dashes, and a space between them */
    const char *values; /* a word for each, or NULL */
    /* Whose it is: "4" and "5" for Open MPI, "M" for MPICH, "I" for Intel, "S" for the MPI
     * standard. */
    const char *from;
    const char *help;

    void (*handler)(struct parser *parser);
    size_t flag;         /* the offset in struct parser of a bool to set */
    const char *means;   /* another option and its values, with %s for this one's */
    const char *instead; /* it is refused with this advice */

    bool joinable;    /* its two values may come as one, NAME=VALUE */
    bool one_for_all; /* a later program may repeat its value, but not change it */
};

struct option_group {
    const char *title;
    const struct option_row *rows;
    size_t count;
    bool in_help;
};

/* Up to one with no rows. */
extern const struct option_group option_groups[];

/* By a name without its dashes. Returns NULL if there is none. */
const struct option_row *table_find(const char *name, size_t length);
size_t table_value_count(const struct option_row *row);

#endif
