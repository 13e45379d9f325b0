#include "table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* One long cell does not push every other row's columns out of sight. */
enum {
    WIDEST_COLUMN = 60
};

void cell_ready(struct table *table, char *text)
{
    if (table->count == table->capacity) {
        table->capacity = table->capacity * 2 + 16;
        table->cells = must(reallocarray(table->cells, table->capacity, sizeof(char *)));
    }
    table->cells[table->count++] = text;
}

void cell_value(struct table *table, const pmix_value_t *value)
{
    struct text text;

    text_open(&text);
    if (value)
        print_value(text.out, value, table->json);
    else
        fputs(table->json ? "null" : "-", text.out);
    cell_ready(table, text_close(&text));
}

void cell_text(struct table *table, const char *text)
{
    cell_value(table,
               text && *text ? &(pmix_value_t){PMIX_STRING, .data.string = (char *)text} : NULL);
}

void cell_number(struct table *table, long long number)
{
    cell_value(table, number >= 0 ? &(pmix_value_t){PMIX_INT64, .data.int64 = number} : NULL);
}

static int width_of(const char *text)
{
    int width = 0;

    for (; *text && width < WIDEST_COLUMN; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_aligned(const struct table *table, size_t columns, FILE *out)
{
    int *widths = must(calloc(columns, sizeof *widths));

    for (size_t i = 0; i < columns + table->count; i++) {
        int width = width_of(i < columns ? table->columns[i] : table->cells[i - columns]);

        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    for (size_t i = 0; i < columns + table->count; i++) {
        const char *text = i < columns ? table->columns[i] : table->cells[i - columns];

        for (const char *at = text; *at; at++)
            fputc(i >= columns ? *at : *at == '_' ? ' ' : toupper((unsigned char)*at), out);
        if (i % columns == columns - 1)
            fputc('\n', out);
        else
            fprintf(out, "%*s", widths[i % columns] - width_of(text) + 2, "");
    }
    free(widths);
}

static void print_objects(const struct table *table, size_t columns, FILE *out)
{
    fputc('[', out);
    for (size_t i = 0; i < table->count; i++)
        fprintf(out, "%s\"%s\": %s",
                i % columns ? ", "
                : i         ? "},\n  {"
                            : "\n  {",
                table->columns[i % columns], table->cells[i]);
    fputs(table->count ? "}\n]" : "]", out);
}

void table_print(struct table *table, FILE *out)
{
    size_t columns = 1;

    while (table->columns[columns])
        columns++;
    if (table->json)
        print_objects(table, columns, out);
    else if (table->count)
        print_aligned(table, columns, out);
    while (table->count)
        free(table->cells[--table->count]);
    free(table->cells);
    table->cells = NULL;
    table->capacity = 0;
}
