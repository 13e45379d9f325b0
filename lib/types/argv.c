/* NULL-terminated vectors of strings: arguments, keys and environments. A failed call leaves the
 * vector as it was. */
#include "types/types.h"

static size_t count_of(char *const *argv)
{
    size_t count = 0;

    while (argv && argv[count])
        count++;
    return count;
}

int PMIx_Argv_count(char **argv)
{
    return (int)count_of(argv);
}

void PMIx_Argv_free(char **argv)
{
    for (char **at = argv; at && *at; at++)
        free(*at);
    free(argv);
}

/* Takes `own`, which is NULL if memory ran out. */
static pmix_status_t insert(char ***argv, char *own, bool at_front)
{
    size_t count = count_of(*argv);
    size_t index = count;

    if (!own)
        return PMIX_ERR_NOMEM;

    char **grown = realloc(*argv, (count + 2) * sizeof *grown);
    if (!grown) {
        free(own);
        return PMIX_ERR_NOMEM;
    }
    if (at_front) {
        memmove(grown + 1, grown, count * sizeof *grown);
        index = 0;
    }
    grown[index] = own;
    grown[count + 1] = NULL;
    *argv = grown;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Argv_append_nosize(char ***argv, const char *text)
{
    if (!argv || !text)
        return PMIX_ERR_BAD_PARAM;
    return insert(argv, strdup(text), false);
}

pmix_status_t PMIx_Argv_prepend_nosize(char ***argv, const char *text)
{
    if (!argv || !text)
        return PMIX_ERR_BAD_PARAM;
    return insert(argv, strdup(text), true);
}

pmix_status_t PMIx_Argv_append_unique_nosize(char ***argv, const char *text)
{
    if (!argv || !text)
        return PMIX_ERR_BAD_PARAM;
    for (char **at = *argv; at && *at; at++) {
        if (strcmp(*at, text) == 0)
            return PMIX_SUCCESS;
    }
    return PMIx_Argv_append_nosize(argv, text);
}

char **PMIx_Argv_copy(char **argv)
{
    size_t count = count_of(argv);

    if (!argv)
        return NULL;

    char **copy = calloc(count + 1, sizeof *copy);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        copy[i] = strdup(argv[i]);
        if (!copy[i]) {
            PMIx_Argv_free(copy);
            return NULL;
        }
    }
    return copy;
}

char *PMIx_Argv_join(char **argv, int delimiter)
{
    size_t size = 1;

    for (char **at = argv; at && *at; at++)
        size += strlen(*at) + 1;

    char *joined = calloc(size, 1);
    if (!joined)
        return NULL;

    char *end = joined;
    for (char **at = argv; at && *at; at++) {
        if (at != argv)
            *end++ = (char)delimiter;
        end = stpcpy(end, *at);
    }
    return joined;
}

char **PMIx_Argv_split_inter(const char *text, int delimiter, bool keep_empty)
{
    size_t most = 1;
    size_t count = 0;

    if (!text)
        return NULL;
    for (const char *at = text; *at; at++) {
        if (*at == (char)delimiter)
            most++;
    }

    char **argv = calloc(most + 1, sizeof *argv);
    if (!argv)
        return NULL;
    while (*text) {
        const char *end = strchrnul(text, delimiter);

        if (end > text || keep_empty) {
            argv[count] = strndup(text, (size_t)(end - text));
            if (!argv[count]) {
                PMIx_Argv_free(argv);
                return NULL;
            }
            count++;
        }
        text = end;
        if (*text)
            text++;
    }
    if (count > 0)
        return argv;
    free(argv);
    return NULL;
}

char **PMIx_Argv_split(const char *text, int delimiter)
{
    return PMIx_Argv_split_inter(text, delimiter, false);
}

char **PMIx_Argv_split_with_empty(const char *text, int delimiter)
{
    return PMIx_Argv_split_inter(text, delimiter, true);
}

char **env_find(char **env, const char *name)
{
    size_t length = strlen(name);

    for (; env && *env; env++) {
        if (strncmp(*env, name, length) == 0 && (*env)[length] == '=')
            return env;
    }
    return NULL;
}

void env_unset(char **env, const char *name)
{
    char **entry = env_find(env, name);

    if (!entry)
        return;
    if (env == environ) {
        unsetenv(name);
    } else {
        free(*entry);
        memmove(entry, entry + 1, (count_of(entry + 1) + 1) * sizeof *entry);
    }
}

/* The process's own environment is libc's to allocate. */
static pmix_status_t set_own_variable(const char *name, const char *value, bool overwrite)
{
    int result;

    if (!overwrite && getenv(name))
        return PMIX_ERR_EXISTS;
    if (value)
        result = setenv(name, value, 1);
    else
        result = unsetenv(name);
    if (result != 0)
        return PMIX_ERR_NOMEM;
    return PMIX_SUCCESS;
}

pmix_status_t PMIx_Setenv(const char *name, const char *value, bool overwrite, char ***env)
{
    if (!env || !name || !*name || strchr(name, '='))
        return PMIX_ERR_BAD_PARAM;
    if (env == &environ || (*env && *env == environ)) {
        pmix_status_t status = set_own_variable(name, value, overwrite);
        *env = environ;
        return status;
    }

    char **at = env_find(*env, name);
    if (at && !overwrite)
        return PMIX_ERR_EXISTS;

    char *entry;
    if (asprintf(&entry, "%s=%s", name, value ? value : "") < 0)
        return PMIX_ERR_NOMEM;
    if (!at)
        return insert(env, entry, false);
    free(*at);
    *at = entry;
    return PMIX_SUCCESS;
}
