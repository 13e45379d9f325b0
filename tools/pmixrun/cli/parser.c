/* Reads the command line's words: options, a program and its arguments, and again after each ":".
 * As in other launchers a long option takes one dash or two, which getopt cannot do across several
 * programs. What each option means is in table.c. */
#include "cli/parser.h"

#include "cli/counts.h"
#include "cli/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct given {
    const struct option_row *row;
    const char *value;
    size_t programs_before;
};

char *parser_keep(char *text)
{
    static struct buffer kept;

    buffer_append(&kept, (void *)&text, sizeof(text));
    return text;
}

static _Noreturn void fail(const struct parser *parser, char *problem)
{
    if (parser->file)
        problem = lines_blame(parser->file, problem);
    die(EXIT_USAGE, "%s", problem);
}

void parser_fail(const struct parser *parser, const char *format, ...)
{
    char message[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    fail(parser, text_format("%s %s", parser->typed, message));
}

void parser_check(const struct parser *parser, char *problem)
{
    if (problem)
        fail(parser, text_format("%s: %s", parser->typed, problem));
}

uint32_t parser_number(const struct parser *parser, uint32_t least, uint32_t most)
{
    uint32_t number;

    if (!number_parse(parser->values[0], least, most, &number))
        parser_fail(parser, "takes a number from %u to %u, not '%s'", least, most,
                    parser->values[0]);
    return number;
}

struct app *parser_app(struct parser *parser)
{
    struct spec *spec = &parser->options.spec;

    if (!parser->app_is_open)
        spec_add_app(spec);
    parser->app_is_open = true;
    return &spec->apps[spec->app_count - 1];
}

bool parser_has_seen(const struct parser *parser, const char *name)
{
    const struct option_row *row = table_find(name, strlen(name));

    for (size_t i = 0; i < parser->given_count; i++)
        if (parser->given[i].row == row)
            return true;
    return false;
}

/* Returns false if a later program only repeats what holds for all. */
static bool remember(struct parser *parser, const struct option_row *row)
{
    size_t programs = parser->options.spec.app_count;
    struct given given = {row, parser->values[0], parser->app_is_open ? programs - 1 : programs};
    bool conflicts = false;

    for (size_t i = 0; i < parser->given_count; i++) {
        const struct given *earlier = &parser->given[i];

        if (earlier->row != row)
            continue;
        if (!row->one_for_all || !given.value)
            return true;
        if (earlier->programs_before == given.programs_before)
            continue;
        if (strcmp(earlier->value, given.value) == 0)
            return false;
        conflicts = true;
    }
    if (conflicts)
        parser_fail(parser, "holds for all programs: to place each apart, use --rankfile");
    parser->given = must(reallocarray(parser->given, parser->given_count + 1, sizeof(given)));
    parser->given[parser->given_count++] = given;
    return true;
}

/* `means` is such as "--map-by ppr:%s:node". */
static void apply_meaning(struct parser *parser, const char *means)
{
    char *rest = parser_keep(text_copy(means + strspn(means, "-")));
    const char *name = strsep(&rest, " ");
    const char *values[2] = {NULL, NULL};

    for (size_t i = 0; i < COUNT_OF(values) && rest; i++) {
        char *word = strsep(&rest, " ");
        char *hole = strstr(word, "%s");

        values[i] = word;
        if (hole) {
            *hole = '\0';
            values[i] = parser_keep(text_format("%s%s%s", word, parser->values[0], hole + 2));
        }
    }
    parser_apply(parser, name, values[0], values[1]);
}

static void apply_row(struct parser *parser, const struct option_row *row)
{
    if (!remember(parser, row))
        return;
    if (row->means)
        apply_meaning(parser, row->means);
    else if (row->handler)
        row->handler(parser);
    else if (row->flag)
        *(bool *)((char *)parser + row->flag) = true;
    else if (row->instead)
        parser_fail(parser, "is not supported: %s", row->instead);
}

void parser_apply(struct parser *parser, const char *name, const char *first, const char *second)
{
    parser->values[0] = first;
    parser->values[1] = second;
    apply_row(parser, table_find(name, strlen(name)));
}

/* Returns the words that are left. */
static char **read_option(struct parser *parser, char **words)
{
    const char *typed = *words++;
    const char *name = typed + (typed[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, "=");
    const struct option_row *row = table_find(name, length);
    size_t count = 0;

    if (!row)
        fail(parser, text_format("unknown option '%s'; see pmixrun --help", typed));
    parser->typed = parser_keep(must(strndup(typed, (size_t)(name - typed) + length)));
    parser->values[0] = NULL;
    parser->values[1] = NULL;
    if (row->instead)
        apply_row(parser, row);

    size_t wanted = table_value_count(row);

    if (name[length] == '=' && wanted == 0)
        parser_fail(parser, "takes no value");
    if (name[length] == '=')
        parser->values[count++] = name + length + 1;
    else if (wanted > 0 && *words)
        parser->values[count++] = *words++;
    if (count == 1 && row->joinable && strchr(parser->values[0], '=')) {
        char *value = parser_keep(text_copy(parser->values[0]));

        parser->values[0] = strsep(&value, "=");
        parser->values[count++] = value;
    }
    if (count < wanted && *words)
        parser->values[count++] = *words++;
    if (count < wanted)
        parser_fail(parser, "needs %s", row->values);
    apply_row(parser, row);
    return words;
}

/* Returns the words after the ":" that ends the arguments. */
static char **read_program(struct parser *parser, char **words)
{
    struct app *app = parser_app(parser);
    size_t count = 0;

    while (words[count] && strcmp(words[count], ":") != 0)
        count++;
    if (count == 0 || (words[count] && !words[count + 1] && !parser->file))
        fail(parser, text_copy("no program to run; see pmixrun --help"));
    app->program = text_copy(words[0]);
    app->argv = allocate(count + 1, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        app->argv[i] = text_copy(words[i]);
    if (parser->soft)
        counts_settle_soft(parser);
    parser->app_is_open = false;
    if (!parser->file)
        parser->programs_typed++;
    return words[count] ? words + count + 1 : words + count;
}

void parser_read_words(struct parser *parser, char **words)
{
    while (*words) {
        if (strcmp(*words, "--") == 0)
            words = read_program(parser, words + 1);
        else if (**words == '-')
            words = read_option(parser, words);
        else
            words = read_program(parser, words);
    }
}
