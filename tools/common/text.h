/* Showing users' text, on a terminal and as JSON. Memory that runs out ends the program. */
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
/* Whichever of those two suits. */
void print_text(FILE *out, const char *text, bool json);

#endif
