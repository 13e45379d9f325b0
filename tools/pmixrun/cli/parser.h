/* The state of the command line's parser, and what options' handlers use of it. A mistake ends
 * pmixrun with one line. */
#ifndef PMIXRUN_CLI_PARSER_H
#define PMIXRUN_CLI_PARSER_H

#include "cli/options.h"
#include "placement/intel.h"
#include "words.h"

struct parser {
    const char *typed;     /* the option or variable at hand, as the user wrote it */
    const char *values[2]; /* its values, which last as long as pmixrun */
    struct lines *file;    /* that is being read, or NULL */
    bool reading_programs; /* that is an application file */

    struct options options;
    bool app_is_open;      /* the last application still lacks its program */
    size_t programs_typed; /* on the command line itself */
    struct app all;        /* what holds for each application */
    struct edit *edits;    /* of variables */
    size_t edit_count;
    struct given *given; /* the options so far */
    size_t given_count;
    const char *default_hostfile;
    const char *soft; /* of the open application, or NULL */
    bool ignore_allocation;
    struct intel_pinning pinning;
};

/* The application that options describe now. */
struct app *parser_app(struct parser *parser);
/* Acts as if the option, named without dashes, had been given with these values. */
void parser_apply(struct parser *parser, const char *name, const char *first, const char *second);
/* Whether an option has been given, in any of its spellings. */
bool parser_has_seen(const struct parser *parser, const char *name);
/* Reads options and programs. The words must last as long as pmixrun. */
void parser_read_words(struct parser *parser, char **words);

/* The option's first value, as a number. */
uint32_t parser_number(const struct parser *parser, uint32_t least, uint32_t most);
/* Takes over the text, and keeps it for as long as pmixrun runs. */
char *parser_keep(char *text);
/* Ends pmixrun with the option's name, a space and the message. */
_Noreturn void parser_fail(const struct parser *parser, const char *format, ...) PRINTF_LIKE(2);
/* The same with a problem, unless that is NULL. */
void parser_check(const struct parser *parser, char *problem);

#endif
