/* Text that users type: numbers, lists of CPUs, keywords that may be cut short, and the small files
 * that list hosts, ranks or programs. */
#include "words.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_CPU_NUMBER = 65535,
    MAX_LIST_LENGTH = 1 << 20,
    MAX_FILE_MEBIBYTES = 16,
};

bool number_parse(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
    char *end;

    if (!isdigit((unsigned char)*text))
        return false;

    /* A number that overflows comes back as the largest, which is out of range too. */
    unsigned long long value = strtoull(text, &end, 10);

    if (*end || value < least || value > most)
        return false;
    *number = (uint32_t)value;
    return true;
}

static bool add_range(struct numbers *numbers, char *range)
{
    const char *first_text = strsep(&range, "-");
    uint32_t first;

    if (!number_parse(first_text, 0, MAX_CPU_NUMBER, &first))
        return false;

    uint32_t last = first;

    if (range && !number_parse(range, first, MAX_CPU_NUMBER, &last))
        return false;

    size_t count = numbers->count + (last - first) + 1;

    if (count > MAX_LIST_LENGTH)
        return false;
    numbers->items = must(reallocarray(numbers->items, count, sizeof(*numbers->items)));
    for (uint32_t number = first; number <= last; number++)
        numbers->items[numbers->count++] = number;
    return true;
}

bool numbers_parse(const char *text, struct numbers *numbers)
{
    char *copy = text_copy(text);
    char *rest = copy;
    bool valid = true;

    *numbers = (struct numbers){0};
    while (rest && valid) {
        char *range = strsep(&rest, ",+ \t\r\n");

        if (*range)
            valid = add_range(numbers, range);
    }
    free(copy);
    return valid && numbers->count > 0;
}

const void *keyword_find(const char *word, const void *rows, size_t count, size_t row_size)
{
    const void *found = NULL;
    size_t matches = 0;

    for (size_t i = 0; i < count; i++) {
        const void *row = (const char *)rows + i * row_size;
        const char *name = *(const char *const *)row;

        if (strcasecmp(name, word) == 0)
            return row;
        if (*word && strncasecmp(name, word, strlen(word)) == 0) {
            found = row;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

bool word_is_true(const char *word)
{
    static const char *const negations[] = {"0", "false", "no", "off", "disabled"};

    return KEYWORD_FIND(word, negations) == NULL;
}

void word_print_quoted(FILE *out, const char *word)
{
    bool plain = *word != '\0';

    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("%+,-./:=@^_", *c))
            plain = false;
    if (plain) {
        fprintf(out, " %s", word);
        return;
    }
    fputs(" '", out);
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", out);
        else
            fputc(*c, out);
    }
    fputc('\'', out);
}

/* The file may be a pipe, so its size is not known beforehand. */
static char *read_all(FILE *file, const char *path, struct buffer *contents)
{
    char block[4096];
    size_t size;

    while ((size = fread(block, 1, sizeof(block), file)) > 0) {
        if (memchr(block, '\0', size))
            return text_format("%s is not plain text: save it as UTF-8", path);
        if (contents->size + size > (size_t)MAX_FILE_MEBIBYTES << 20)
            return text_format("%s is longer than %d MiB", path, MAX_FILE_MEBIBYTES);
        buffer_append(contents, block, size);
    }
    if (ferror(file))
        return text_format("cannot read %s: %s", path, strerror(errno));
    return NULL;
}

char *lines_open(struct lines *lines, const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct buffer contents = {0};
    FILE *file = fopen(path, "re");

    *lines = (struct lines){.path = path};
    if (!file)
        return text_format("cannot read %s: %s", path, strerror(errno));

    char *problem = read_all(file, path, &contents);

    fclose(file);
    buffer_append(&contents, "", 1);
    lines->text = contents.bytes;
    lines->rest = contents.bytes;
    if (strncmp(lines->text, byte_order_mark, strlen(byte_order_mark)) == 0)
        lines->rest += strlen(byte_order_mark);
    return problem;
}

char *lines_next(struct lines *lines)
{
    char *line = lines->rest;

    if (!line || !*line)
        return NULL;

    char *end = line + strcspn(line, "\r\n");

    lines->rest = end;
    if (*lines->rest == '\r')
        lines->rest++;
    if (*lines->rest == '\n')
        lines->rest++;
    *end = '\0';
    lines->number++;
    return line;
}

char *lines_blame(const struct lines *lines, char *problem)
{
    char *whole = text_format("%s, line %u: %s", lines->path, lines->number, problem);

    free(problem);
    return whole;
}

void lines_close(struct lines *lines)
{
    free(lines->text);
    *lines = (struct lines){0};
}
