/* Lists of hosts. One reader takes the forms of all launchers, on the command line and in files:
 *
 *   a,b   a:4   a 4   a slots=4 max_slots=8   user@a   n[01-03,07]   # a comment
 */
#include "placement/hosts.h"

#include "placement/here.h"
#include "words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_HOSTS = 1 << 20,
    MAX_NAME_LENGTH = 255,
    MAX_SLOTS = 1 << 20,
};

static const char separators[] = " \t,;";

static char *add_host(struct hosts *hosts, const char *name)
{
    bool valid = *name && strlen(name) <= MAX_NAME_LENGTH;

    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("-._+:", *c))
            valid = false;
    if (!valid)
        return text_format("'%s' is not the name of a host", name);
    if (hosts->count == MAX_HOSTS)
        return text_format("a list may have %d hosts at most", MAX_HOSTS);
    if (hosts->count == hosts->capacity) {
        hosts->capacity = 2 * hosts->capacity + 4;
        hosts->items = must(reallocarray(hosts->items, hosts->capacity, sizeof(*hosts->items)));
    }
    hosts->items[hosts->count++] = (struct host){.name = text_copy(name)};
    return NULL;
}

static char *add_pattern(struct hosts *hosts, const char *pattern);

/* Adds PREFIX + NUMBER + SUFFIX for each number of a range such as "08-11". */
static char *add_range(struct hosts *hosts, const char *prefix, char *range, const char *suffix)
{
    const char *first_text = strsep(&range, "-");
    const char *last_text = range ? range : first_text;
    char *problem = NULL;
    uint32_t first;
    uint32_t last;

    if (!number_parse(first_text, 0, INT32_MAX, &first) ||
        !number_parse(last_text, first, INT32_MAX, &last))
        return text_format("the brackets after '%s' must hold ranges, such as [1-3,7]", prefix);
    for (uint32_t number = first; number <= last && !problem; number++) {
        char *name = text_format("%s%0*u%s", prefix, (int)strlen(first_text), number, suffix);

        problem = add_pattern(hosts, name);
        free(name);
    }
    return problem;
}

/* Expands the first pair of brackets, and the later ones in each name that results. */
static char *add_pattern(struct hosts *hosts, const char *pattern)
{
    const char *open = strchr(pattern, '[');

    if (!open || !strchr(open, ']') || open - pattern > MAX_NAME_LENGTH)
        return add_host(hosts, pattern);

    char *copy = text_copy(pattern);
    char *suffix = copy;
    const char *prefix = strsep(&suffix, "[");
    char *ranges = strsep(&suffix, "]");
    char *problem = NULL;

    while (ranges && !problem)
        problem = add_range(hosts, prefix, strsep(&ranges, ","), suffix);
    free(copy);
    return problem;
}

/* The next word, or NULL. A comma within brackets is part of it. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, separators);
    char *end = word;
    bool in_brackets = false;

    for (; *end && (in_brackets || !strchr(separators, *end)); end++)
        if (*end == '[' || *end == ']')
            in_brackets = *end == '[';
    *rest = end;
    if (*end)
        *(*rest)++ = '\0';
    return *word ? word : NULL;
}

enum attribute {
    ATTRIBUTE_SLOTS,
    ATTRIBUTE_MAX_SLOTS,
    ATTRIBUTE_REMOTE, /* it says how to reach another machine */
    ATTRIBUTE_BINDING,
};

static const struct attribute_name {
    const char *name;
    enum attribute attribute;
} attribute_names[] = {
    {"slots", ATTRIBUTE_SLOTS},         {"slot", ATTRIBUTE_SLOTS},
    {"cpu", ATTRIBUTE_SLOTS},           {"count", ATTRIBUTE_SLOTS},
    {"max_slots", ATTRIBUTE_MAX_SLOTS}, {"max-slots", ATTRIBUTE_MAX_SLOTS},
    {"slots_max", ATTRIBUTE_MAX_SLOTS}, {"slots-max", ATTRIBUTE_MAX_SLOTS},
    {"port", ATTRIBUTE_REMOTE},         {"user", ATTRIBUTE_REMOTE},
    {"username", ATTRIBUTE_REMOTE},     {"ifhn", ATTRIBUTE_REMOTE},
    {"binding", ATTRIBUTE_BINDING},
};

static const struct attribute_name *attribute_named(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(attribute_names); i++)
        if (strcasecmp(word, attribute_names[i].name) == 0)
            return &attribute_names[i];
    return NULL;
}

/* Sets it for the hosts from `first` on, which the latest name has added. */
static char *set_attribute(struct hosts *hosts, size_t first, enum attribute attribute,
                           const char *value)
{
    uint32_t count = 0;

    if (attribute == ATTRIBUTE_REMOTE)
        return NULL;
    if (attribute == ATTRIBUTE_BINDING)
        return text_copy("binding= is not supported: use --bind-to");
    if (!value)
        return text_copy("a number of slots is missing");
    if (first == hosts->count)
        return text_format("the count %s follows no host", value);

    bool all_cpus = strcmp(value, "*") == 0 || strcasecmp(value, "auto") == 0;

    if (!all_cpus && !number_parse(value, 1, MAX_SLOTS, &count))
        return text_format("'%s' is not a number of slots", value);
    for (struct host *host = hosts->items + first; host < hosts->items + hosts->count; host++) {
        if (attribute == ATTRIBUTE_MAX_SLOTS) {
            host->max_slots = count;
            continue;
        }
        if (host->slots || host->all_cpus)
            return text_format("%s has two counts of slots", host->name);
        host->slots = count;
        host->all_cpus = all_cpus;
    }
    return NULL;
}

/* "name", "user@name" or "name:slots". */
static char *add_name(struct hosts *hosts, char *word, char **rest)
{
    size_t first = hosts->count;
    char *at = strchr(word, '@');

    if (at)
        word = at + 1;
    if (host_is_address(word))
        return add_host(hosts, word);

    char *slots = word;
    char *problem = add_pattern(hosts, strsep(&slots, ":"));

    if (problem || !slots)
        return problem;
    if (!*slots)
        slots = next_word(rest);
    return set_attribute(hosts, first, ATTRIBUTE_SLOTS, slots);
}

static bool is_count(const char *word)
{
    return word[strspn(word, "0123456789")] == '\0';
}

static char *add_words(struct hosts *hosts, char *rest)
{
    size_t first = hosts->count;
    char *problem = NULL;
    char *word;

    while (!problem && (word = next_word(&rest))) {
        char *value = word;
        const struct attribute_name *row = attribute_named(strsep(&value, "="));

        if (row && (value || first < hosts->count)) {
            if (!value || !*value)
                value = next_word(&rest);
            problem = set_attribute(hosts, first, row->attribute, value);
        } else if (value) {
            problem = text_format("unknown setting '%s': use slots= or max_slots=", word);
        } else if (is_count(word)) {
            problem = set_attribute(hosts, first, ATTRIBUTE_SLOTS, word);
        } else {
            first = hosts->count;
            problem = add_name(hosts, word, &rest);
        }
    }
    return problem;
}

/* Takes out the blanks before "=" and ":", so that "a :4" and "slots = 4" read as usual. */
static char *add_line(struct hosts *hosts, char *line)
{
    char *end = line;

    for (const char *c = line; *c; c++) {
        bool joins = *c == '=' || (*c == ':' && c[1] != ':');

        while (joins && end > line && isblank((unsigned char)end[-1]))
            end--;
        *end++ = *c;
    }
    *end = '\0';
    return add_words(hosts, line);
}

char *hosts_add_list(struct hosts *hosts, const char *list)
{
    size_t before = hosts->count;
    char *copy = text_copy(list);

    /* As from $(cat FILE). */
    for (char *c = copy; *c; c++)
        if (*c == '\n' || *c == '\r')
            *c = ' ';

    char *problem = add_line(hosts, copy);

    free(copy);
    if (!problem && hosts->count == before)
        return text_copy("the list names no host");
    return problem;
}

char *hosts_add_file(struct hosts *hosts, const char *path)
{
    struct lines lines;
    char *problem = lines_open(&lines, path);
    char *line;

    while (!problem && (line = lines_next(&lines))) {
        problem = add_line(hosts, strsep(&line, "#"));
        if (problem)
            problem = lines_blame(&lines, problem);
    }
    lines_close(&lines);
    return problem;
}

void hosts_free(struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->items[i].name);
    free(hosts->items);
    *hosts = (struct hosts){0};
}
