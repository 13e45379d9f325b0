#include "pmi/dialect.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void pmi_complain(char problem[PMI_PROBLEM_BYTES], const char *format, ...)
{
    va_list args;

    if (problem[0])
        return;
    va_start(args, format);
    vsnprintf(problem, PMI_PROBLEM_BYTES, format, args);
    va_end(args);
}

const struct pmi_command *pmi_command_named(const struct pmi_dialect *dialect, const char *name)
{
    for (size_t i = 0; i < dialect->command_count; i++) {
        if (strcmp(dialect->commands[i].name, name) == 0)
            return &dialect->commands[i];
    }
    return NULL;
}

const char *pmi_pairs_find(struct pmi_pairs pairs, const char *key)
{
    for (size_t i = 0; i < pairs.count; i++) {
        if (strcmp(pairs.items[i].key, key) == 0)
            return pairs.items[i].value;
    }
    return NULL;
}

bool pmi_parse_int(const char *text, int *number)
{
    char *end;

    if (!text || (*text != '-' && (*text < '0' || *text > '9')))
        return false;
    errno = 0;
    long parsed = strtol(text, &end, 10);
    if (errno || *end || parsed < INT_MIN || parsed > INT_MAX)
        return false;
    *number = (int)parsed;
    return true;
}
