/* Open MPI's rank files. Each line is "rank N=HOST slot=SLOTS". SLOTS lists CPUs ("0-2,5"), or
 * packages and the CPUs within each ("1:0-2"), with "*" for all and ";" between such lists. The
 * numbers are lstopo's logical ones. */
#include "placement/rankfile.h"

#include "cli/spec.h"
#include "words.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char separators[] = " \t=,;";

/* The next word, or "" at the line's end. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, separators);

    *rest = word + strcspn(word, separators);
    if (**rest)
        *(*rest)++ = '\0';
    return word;
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && strchr(separators, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, separators);
}

static char *read_line(struct policy *policy, char *line)
{
    char *rest = trim(strsep(&line, "#"));
    uint32_t rank;

    if (!*rest)
        return NULL;
    if (strncasecmp(rest, "rank", 4) != 0)
        return text_format("expected 'rank N=HOST slot=CPUS', not '%s'", rest);
    rest += 4;

    const char *number = next_word(&rest);
    const char *host = next_word(&rest);
    const char *keyword = next_word(&rest);
    const char *slots = trim(rest);

    if (!number_parse(number, 0, MAX_RANKS - 1, &rank))
        return text_format("'%s' is not the number of a rank", number);
    if ((strcasecmp(keyword, "slot") != 0 && strcasecmp(keyword, "slots") != 0) || !*slots)
        return text_format("expected 'rank %u=HOST slot=CPUS'", rank);

    struct listed_rank *entry = policy_list_rank(policy, rank);

    if (entry->cpus)
        return text_format("rank %u is listed twice", rank);
    entry->cpus = text_copy(slots);
    entry->host = text_copy(host);
    return NULL;
}

char *rankfile_read(struct policy *policy, const char *path)
{
    struct lines lines;
    char *problem = lines_open(&lines, path);
    char *line;

    policy->list_form = LIST_RANK_FILE;
    while (!problem && (line = lines_next(&lines))) {
        problem = read_line(policy, line);
        if (problem)
            problem = lines_blame(&lines, problem);
    }
    if (!problem && policy->listed_count == 0)
        problem = text_format("%s lists no rank", path);
    lines_close(&lines);
    return problem;
}

/* Sets `numbers` to the indexes that the list picks among `count` objects. */
static char *pick(char *list, uint32_t count, const char *noun, struct numbers *numbers)
{
    char all[32];

    snprintf(all, sizeof(all), "0-%u", count - 1);
    list = trim(list);
    if (strcmp(list, "*") == 0)
        list = all;
    if (!numbers_parse(list, numbers))
        return text_format("'%s' is not a list of %ss", list, noun);
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->items[i] >= count)
            return text_format("there is no %s %u, only %s", noun, numbers->items[i], all);
    return NULL;
}

/* Consumes `available`. */
static char *add_cpus(char *list, struct parts available, hwloc_bitmap_t cpus)
{
    struct numbers numbers;
    char *problem = pick(list, available.count, "CPU", &numbers);

    for (size_t i = 0; !problem && i < numbers.count; i++)
        hwloc_bitmap_or(cpus, cpus, available.cpus[numbers.items[i]]);
    free(numbers.items);
    parts_free(&available);
    return problem;
}

static char *add_cpus_of_packages(char *package_list, char *cpu_list, enum level cpu_level,
                                  hwloc_bitmap_t cpus)
{
    struct parts packages = topology_all_parts(LEVEL_PACKAGE);
    struct numbers numbers;
    char *problem = pick(package_list, packages.count, "package", &numbers);

    for (size_t i = 0; !problem && i < numbers.count; i++) {
        hwloc_const_bitmap_t package = packages.cpus[numbers.items[i]];

        problem = add_cpus(cpu_list, topology_parts(cpu_level, package), cpus);
    }
    free(numbers.items);
    parts_free(&packages);
    return problem;
}

char *rankfile_slot_cpus(const char *slots, enum level cpu_level, hwloc_bitmap_t cpus)
{
    char *copy = text_copy(slots);
    char *rest = copy;
    char *problem = NULL;

    while (rest && !problem) {
        char *second = strsep(&rest, ";");
        char *first = strsep(&second, ":");

        if (second)
            problem = add_cpus_of_packages(first, second, cpu_level, cpus);
        else
            problem = add_cpus(first, topology_all_parts(cpu_level), cpus);
    }
    free(copy);
    return problem;
}
