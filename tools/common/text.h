/* Showing users' text and values, on a terminal and as JSON. Memory that runs out ends the program.
 */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <pmix.h>
#include <stdio.h>

/* Text that is written to `out`, in memory. */
struct text {
    FILE *out;
    char *bytes;
    size_t size;
};

FILE *text_open(struct text *text);
/* The caller frees the result. */
char *text_close(struct text *text);
/* Returns what it is given, unless that is NULL. */
void *must(void *allocated);

/* Control characters and bytes that are not UTF-8 become \xNN. */
void print_plain(FILE *out, const char *text);
/* With its quotes. Bytes that are not UTF-8 become U+FFFD. */
void print_json(FILE *out, const char *bytes, size_t size);
/* Arrays of infos become lists of objects, since their keys may repeat. */
void print_value(FILE *out, const pmix_value_t *value, bool json);

/* A borrowed array of infos. */
struct facts {
    const pmix_info_t *items;
    size_t count;
};

/* Empty for NULL, and for a value that is no array of infos. */
struct facts facts_of(const pmix_value_t *value);
/* NULL, "" and -1 stand for a fact that is missing. */
const pmix_value_t *fact(struct facts facts, const char *key);
const char *fact_text(struct facts facts, const char *key);
long long fact_number(struct facts facts, const char *key);

/* Asks one key, with at most one qualifier. The caller destructs the answer. */
pmix_status_t ask(const char *key, const pmix_info_t *qualifier, pmix_value_t *answer);
/* The same about one job, or about all for NULL. */
pmix_status_t ask_about(const char *key, const char *nspace, pmix_value_t *answer);

#endif
