/* Text that users type: numbers, lists, keywords and small files. */
#ifndef PMIXRUN_WORDS_H
#define PMIXRUN_WORDS_H

#include "util.h"

/* Takes decimal digits alone. */
bool number_parse(const char *text, uint32_t least, uint32_t most, uint32_t *number);

struct numbers {
    uint32_t *items;
    size_t count;
};

/* Reads a list of CPUs such as "5,0-2" or "0+2", in its order. The caller frees the items, even
 * after a failure. */
bool numbers_parse(const char *text, struct numbers *numbers);

/* Finds the row whose first member, a string, is `word` or is the only one to start with it. Letter
 * case does not count. Returns NULL if there is none. */
#define KEYWORD_FIND(word, table) keyword_find(word, table, COUNT_OF(table), sizeof((table)[0]))
const void *keyword_find(const char *word, const void *rows, size_t count, size_t row_size);

/* Whether the value of a switch is anything but 0, false, no, off or disable. */
bool word_is_true(const char *word);

/* Prints a space and the word, quoted if a shell would not take it as it is. */
void word_print_quoted(FILE *out, const char *word);

/* A text file, read line by line, whichever way its lines end. */
struct lines {
    const char *path;
    unsigned number; /* of the latest line */
    char *text;
    char *rest;
};

/* Returns NULL, or a problem for the caller to free. Call lines_close in either case. */
char *lines_open(struct lines *lines, const char *path);
/* The next line, which the caller may change, or NULL. */
char *lines_next(struct lines *lines);
/* Consumes the problem, and returns it with the file's name and the line's number in front. */
char *lines_blame(const struct lines *lines, char *problem);
void lines_close(struct lines *lines);

#endif
