/* Files of further options: application files, with a program on each line, and Open MPI's files of
 * parameters. Blanks part the words of a line, unless they are within quotes. "#" starts a comment,
 * and a "\" at its end continues a line. Nothing is expanded. */
#include "cli/files.h"

#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t";

/* Takes the quotes out, in place. Returns NULL at the end of the line. */
static char *next_word(struct parser *parser, char **rest)
{
    char *word = *rest + strspn(*rest, blanks);
    char *from = word;
    char *to = word;
    char quote = '\0';

    if (!*word || *word == '#')
        return NULL;
    for (; *from && (quote || !strchr(blanks, *from)); from++) {
        if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        else
            *to++ = *from;
    }
    if (quote)
        parser_check(parser, text_copy("a quote is not closed"));
    *rest = *from ? from + 1 : from;
    *to = '\0';
    return word;
}

/* Returns whether the line goes on in the next. */
static bool add_words(struct parser *parser, char *line, struct buffer *words)
{
    size_t length = strlen(line);
    char *word;

    while (length > 0 && strchr(blanks, line[length - 1]))
        length--;

    bool continues = length > 0 && line[length - 1] == '\\';

    line[continues ? length - 1 : length] = '\0';
    while ((word = next_word(parser, &line))) {
        word = parser_keep(text_copy(word));
        buffer_append(words, (void *)&word, sizeof(word));
    }
    return continues;
}

/* Open MPI 5 writes a parameter as "KEY = VALUE". Returns false for any other line. */
static bool read_assignment(struct parser *parser, char *line)
{
    line += strspn(line, blanks);
    if (*line == '-' || *line == '#' || !strchr(line, '='))
        return false;

    char *value = parser_keep(text_copy(line));
    char *before = strsep(&value, "=");
    const char *key = strsep(&before, blanks);
    const char *word = next_word(parser, &value);

    parser_apply(parser, "gmca", key, word ? word : "");
    return true;
}

static void read_file(struct parser *parser, const char *path, bool has_assignments)
{
    const char *typed = parser->typed;
    struct lines lines;
    char *line;

    if (parser->file)
        parser_fail(parser, "cannot be used within a file");
    parser_check(parser, lines_open(&lines, path));
    parser->file = &lines;
    while ((line = lines_next(&lines))) {
        struct buffer words = {0};
        char *end = NULL;

        parser->typed = typed;
        if (has_assignments && read_assignment(parser, line))
            continue;
        while (line && add_words(parser, line, &words))
            line = lines_next(&lines);
        buffer_append(&words, (void *)&end, sizeof(end));

        char **list = (char **)words.bytes;

        if (has_assignments && *list && **list != '-')
            parser_check(parser, text_format("expected --mca, -x or KEY = VALUE, not '%s'", *list));
        parser_read_words(parser, list);
        buffer_free(&words);
    }
    parser->file = NULL;
    parser->typed = typed;
    lines_close(&lines);
}

void on_app_file(struct parser *parser)
{
    const char *path = parser->values[0];
    const struct spec *spec = &parser->options.spec;

    /* A --wdir before the file is for all of its programs. */
    if (parser->app_is_open && parser_app(parser)->wdir)
        text_replace(&parser->all.wdir, parser_app(parser)->wdir);
    parser->reading_programs = true;
    read_file(parser, path, false);
    parser->reading_programs = false;
    if (parser->app_is_open || spec->app_count == 0)
        parser_check(parser, text_format("%s ends without a program", path));
}

void on_tune(struct parser *parser)
{
    char *paths = parser_keep(text_copy(parser->values[0]));

    while (paths)
        read_file(parser, strsep(&paths, ","), true);
}
