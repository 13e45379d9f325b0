/* The library's levels come from the table that this process's calls obey. Functions are named in
 * the query's keys, as the Standard has it, or in a level's qualifier, as a comma list or "all". */
#include "client/api/attributes.h"

#include "base/limits.h"
#include "base/list.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

enum level {
    LEVEL_CLIENT,
    LEVEL_SERVER,
    LEVEL_TOOL,
    LEVEL_HOST,
    LEVEL_COUNT
};

static const struct {
    char functions[20], attributes[20];
} keys[LEVEL_COUNT] = {
    {PMIX_CLIENT_FUNCTIONS, PMIX_CLIENT_ATTRIBUTES},
    {PMIX_SERVER_FUNCTIONS, PMIX_SERVER_ATTRIBUTES},
    {PMIX_TOOL_FUNCTIONS, PMIX_TOOL_ATTRIBUTES},
    {PMIX_HOST_FUNCTIONS, PMIX_HOST_ATTRIBUTES},
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Hosts and tools can make a client's calls too. */
static bool is_at_level(const char *function, enum level level)
{
    if (starts_with(function, "PMIx_server_"))
        return level == LEVEL_SERVER;
    return !starts_with(function, "PMIx_tool_") || level == LEVEL_TOOL;
}

/* The caller frees the list. */
static char **functions_at(enum level level, struct infos host, struct info_array *answers)
{
    char **names = NULL;

    for (size_t i = 0; level == LEVEL_HOST && i < host.count; i++)
        info_array_fail(answers, PMIx_Argv_append_nosize(&names, host.items[i].key));
    for (size_t i = 0; level != LEVEL_HOST && support_function(i); i++) {
        if (is_at_level(support_function(i), level))
            info_array_fail(answers, PMIx_Argv_append_nosize(&names, support_function(i)));
    }
    return names;
}

/* Either a name or a key describes an attribute. */
static void add_level(struct info_array *levels, enum level level, const char *const *attributes,
                      size_t count)
{
    pmix_regattr_t *rows = count ? calloc(count, sizeof *rows) : NULL;

    if (count && !rows)
        info_array_fail(levels, PMIX_ERR_NOMEM);
    for (size_t i = 0; rows && i < count; i++) {
        const char *key = PMIx_Get_attribute_string(attributes[i] ? attributes[i] : "");

        rows[i].name = (char *)PMIx_Get_attribute_name(key);
        rows[i].type = attribute_type(key);
        PMIx_Load_key(rows[i].string, key);
    }
    info_array_add(levels, keys[level].attributes,
                   rows ? &(pmix_data_array_t){PMIX_REGATTR, count, rows} : NULL,
                   rows ? PMIX_DATA_ARRAY : PMIX_UNDEF);
    free(rows);
}

static void describe(const char *function, unsigned wanted, struct infos host,
                     struct info_array *answers)
{
    size_t length = strnlen(function, PMIX_MAX_KEYLEN);
    struct info_array levels = {0};
    pmix_key_t blocking;
    size_t count = 0;

    PMIx_Load_key(blocking, function);
    if (length > 3 && strcmp(blocking + length - 3, "_nb") == 0 && !infos_find(host, blocking))
        blocking[length - 3] = '\0';

    const char *const *own = support_keys(blocking);
    const pmix_value_t *value = infos_find(host, blocking);
    const pmix_data_array_t *hosts =
        value && value->type == PMIX_DATA_ARRAY ? value->data.darray : NULL;
    if (!own && !value)
        return;
    while (own && own[count])
        count++;
    for (enum level level = 0; level < LEVEL_HOST; level++) {
        if (wanted & 1U << level)
            add_level(&levels, level, own, is_at_level(function, level) ? count : 0);
    }
    if (wanted & 1U << LEVEL_HOST)
        add_level(&levels, LEVEL_HOST, hosts ? hosts->array : NULL,
                  hosts && hosts->type == PMIX_STRING ? hosts->size : 0);
    info_array_nest(answers, function, &levels);
}

static void add_function_list(enum level level, struct infos host, struct info_array *answers)
{
    char **names = functions_at(level, host, answers);
    char *list = names ? PMIx_Argv_join(names, ',') : NULL;

    if (names && !list)
        info_array_fail(answers, PMIX_ERR_NOMEM);
    info_array_add(answers, keys[level].functions, list ? list : "", PMIX_STRING);
    PMIx_Argv_free(names);
    free(list);
}

static void describe_list(const char *list, enum level level, struct infos host,
                          struct info_array *answers)
{
    char **names =
        strcmp(list, "all") == 0 ? functions_at(level, host, answers) : PMIx_Argv_split(list, ',');

    for (char **name = names; name && *name; name++)
        describe(*name, 1U << level, host, answers);
    PMIx_Argv_free(names);
}

void attributes_describe(char **functions, struct infos qualifiers, struct infos host,
                         struct info_array *answers)
{
    unsigned wanted = 0;
    bool chosen = false;

    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        const char *list = infos_string(qualifiers, keys[level].attributes);

        chosen |= infos_find(qualifiers, keys[level].attributes) ||
                  infos_find(qualifiers, keys[level].functions);
        wanted |= (unsigned)infos_flag(qualifiers, keys[level].attributes) << level;
        if (list)
            describe_list(list, level, host, answers);
        if (infos_flag(qualifiers, keys[level].functions) ||
            infos_string(qualifiers, keys[level].functions))
            add_function_list(level, host, answers);
    }
    for (enum level level = 0; !chosen && !*functions && level < LEVEL_COUNT; level++)
        add_function_list(level, host, answers);
    for (; *functions && (wanted || !chosen); functions++)
        describe(*functions, chosen ? wanted : ~0U, host, answers);
}

/* Those that a job can run into. */
void limits_describe(struct info_array *answers)
{
    static const struct {
        char name[36];
        uint64_t value;
    } limits[] = {
        {"ranks in a job", LIMIT_RANKS},
        {"nodes in a job", LIMIT_NODES},
        {"connections to a server", LIMIT_CLIENTS},
        {"read-only tools of a user", LIMIT_GUESTS},
        {"members of a group", LIMIT_GROUP_MEMBERS},
        {"characters in a namespace", PMIX_MAX_NSLEN},
        {"characters in a key", PMIX_MAX_KEYLEN},
        {"bytes in a value", LIMIT_VALUE_BYTES},
        {"depth of nested arrays", LIMIT_NESTING},
        {"bytes held for a process", LIMIT_PEER_BYTES},
        {"bytes held for a user", LIMIT_USER_BYTES},
        {"bytes queued for a process", LIMIT_QUEUED_BYTES},
        {"events kept", LIMIT_CACHED_EVENTS},
        {"bytes of output kept for a channel", LIMIT_IOF_CACHE_BYTES},
        {"characters in a PMI key", LIMIT_PMI_KEY},
        {"characters in a PMI value", LIMIT_PMI_VALUE},
    };
    struct info_array list = {0};

    for (size_t i = 0; i < COUNT_OF(limits); i++)
        info_array_add(&list, limits[i].name, &limits[i].value, PMIX_UINT64);
    info_array_nest(answers, UVPMIX_QUERY_LIMITS, &list);
}
