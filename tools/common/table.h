/* Rows of cells, printed with aligned columns or as a JSON list of objects. */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include "text.h"

/* Set the first two fields. Cells are added in reading order. */
struct table {
    const char *const *columns; /* JSON's names, up to a NULL; they give the headings too */
    bool json;
    char **cells;
    size_t count, capacity;
};

/* Consumes text that is in its final form. */
void cell_ready(struct table *table, char *text);
/* NULL, "" and a negative number are shown as "-", or as null. */
void cell_text(struct table *table, const char *text);
void cell_number(struct table *table, long long number);
void cell_value(struct table *table, const pmix_value_t *value);

/* Frees the cells. JSON is not followed by a newline, so that it can be part of an object. */
void table_print(struct table *table, FILE *out);

#endif
