/* A table keeps each cell as the text that it will be printed as. */
#include "table.h"

#include "value.h"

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
    if (text && *text)
        cell_value(table, &(pmix_value_t){PMIX_STRING, .data.string = (char *)text});
    else
        cell_value(table, NULL);
}

void cell_number(struct table *table, long long number)
{
    if (number >= 0)
        cell_value(table, &(pmix_value_t){PMIX_INT64, .data.int64 = number});
    else
        cell_value(table, NULL);
}

/* In characters of UTF-8, up to WIDEST_COLUMN. */
static int width_of(const char *text)
{
    int width = 0;

    for (; *text && width < WIDEST_COLUMN; text++) {
        if ((*text & 0xc0) != 0x80)
            width++;
    }
    return width;
}

static void print_heading(const char *name, FILE *out)
{
    for (; *name; name++) {
        if (*name == '_')
            fputc(' ', out);
        else
            fputc(toupper((unsigned char)*name), out);
    }
}

/* Goes from the end of the text to the start of the next cell. */
static void end_cell(const char *text, int width, bool ends_row, FILE *out)
{
    if (ends_row)
        fputc('\n', out);
    else
        fprintf(out, "%*s", width - width_of(text) + 2, "");
}

static void print_aligned(const struct table *table, size_t columns, FILE *out)
{
    int *widths = must(calloc(columns, sizeof *widths));

    for (size_t column = 0; column < columns; column++)
        widths[column] = width_of(table->columns[column]);
    for (size_t i = 0; i < table->count; i++) {
        int width = width_of(table->cells[i]);

        if (width > widths[i % columns])
            widths[i % columns] = width;
    }

    for (size_t column = 0; column < columns; column++) {
        print_heading(table->columns[column], out);
        end_cell(table->columns[column], widths[column], column == columns - 1, out);
    }
    for (size_t i = 0; i < table->count; i++) {
        size_t column = i % columns;

        fputs(table->cells[i], out);
        end_cell(table->cells[i], widths[column], column == columns - 1, out);
    }
    free(widths);
}

static void print_objects(const struct table *table, size_t columns, FILE *out)
{
    fputc('[', out);
    for (size_t i = 0; i < table->count; i++) {
        size_t column = i % columns;

        if (i == 0)
            fputs("\n  {", out);
        else if (column == 0)
            fputs("},\n  {", out);
        else
            fputs(", ", out);
        fprintf(out, "\"%s\": %s", table->columns[column], table->cells[i]);
    }
    if (table->count > 0)
        fputs("}\n", out);
    fputc(']', out);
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
