/* The library's levels come from the table that this process's calls obey. Functions are named in
 * the query's keys, as the Standard has it, or in a level's qualifier, as a comma list or "all". */
#include "client/api/attributes.h"

#include "base/limits.h"
#include "base/list.h"
#include "types/support.h"

#include <stdlib.h>
#include <string.h>
#include <uvpmix.h>

enum api_level {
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

struct attribute_names {
    const char *const *items;
    size_t count;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Hosts and tools can make a client's calls too. */
static bool is_at_level(const char *function, enum api_level level)
{
    if (starts_with(function, "PMIx_server_"))
        return level == LEVEL_SERVER;
    return !starts_with(function, "PMIx_tool_") || level == LEVEL_TOOL;
}

/* The caller frees the list. */
static char **functions_at(enum api_level level, struct infos host, struct info_array *answers)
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
static void describe_attribute(pmix_regattr_t *row, const char *attribute)
{
    if (!attribute)
        attribute = "";

    const char *key = PMIx_Get_attribute_string(attribute);
    row->name = (char *)PMIx_Get_attribute_name(key);
    row->type = attribute_type(key);
    PMIx_Load_key(row->string, key);
}

static void add_level(struct info_array *levels, enum api_level level, struct attribute_names names)
{
    if (names.count == 0) {
        info_array_add(levels, keys[level].attributes, NULL, PMIX_UNDEF);
        return;
    }

    pmix_regattr_t *rows = calloc(names.count, sizeof *rows);
    if (!rows) {
        info_array_fail(levels, PMIX_ERR_NOMEM);
        return;
    }
    for (size_t i = 0; i < names.count; i++)
        describe_attribute(&rows[i], names.items[i]);

    pmix_data_array_t array = {PMIX_REGATTR, names.count, rows};
    info_array_add(levels, keys[level].attributes, &array, PMIX_DATA_ARRAY);
    free(rows);
}

static struct attribute_names own_attributes(const char *const *keys_until_null)
{
    struct attribute_names names = {.items = keys_until_null};

    while (names.items && names.items[names.count])
        names.count++;
    return names;
}

static struct attribute_names hosts_attributes(const pmix_value_t *value)
{
    if (!value || value->type != PMIX_DATA_ARRAY)
        return (struct attribute_names){0};

    const pmix_data_array_t *array = value->data.darray;
    if (!array || array->type != PMIX_STRING)
        return (struct attribute_names){0};
    return (struct attribute_names){array->array, array->size};
}

/* A non-blocking function has the attributes of its blocking form, unless the host lists it. */
static void name_in_tables(pmix_key_t name, const char *function, struct infos host)
{
    static const char suffix[] = "_nb";

    PMIx_Load_key(name, function);
    if (strlen(name) <= strlen(suffix) || infos_find(host, name))
        return;

    char *end = name + strlen(name) - strlen(suffix);
    if (strcmp(end, suffix) == 0)
        *end = '\0';
}

static unsigned level_bit(enum api_level level)
{
    return 1U << level;
}

static void describe(const char *function, unsigned wanted_levels, struct infos host,
                     struct info_array *answers)
{
    struct info_array levels = {0};
    pmix_key_t name;

    name_in_tables(name, function, host);

    const char *const *own = support_keys(name);
    const pmix_value_t *hosts = infos_find(host, name);
    if (!own && !hosts)
        return;
    for (enum api_level level = 0; level < LEVEL_COUNT; level++) {
        struct attribute_names names = {0};

        if (!(wanted_levels & level_bit(level)))
            continue;
        if (level == LEVEL_HOST)
            names = hosts_attributes(hosts);
        else if (is_at_level(function, level))
            names = own_attributes(own);
        add_level(&levels, level, names);
    }
    info_array_nest(answers, function, &levels);
}

static void add_function_list(enum api_level level, struct infos host, struct info_array *answers)
{
    char **names = functions_at(level, host, answers);

    if (!names) {
        info_array_add(answers, keys[level].functions, "", PMIX_STRING);
        return;
    }

    char *list = PMIx_Argv_join(names, ',');
    if (!list)
        info_array_fail(answers, PMIX_ERR_NOMEM);
    info_array_add(answers, keys[level].functions, list, PMIX_STRING);
    PMIx_Argv_free(names);
    free(list);
}

static void describe_list(const char *list, enum api_level level, struct infos host,
                          struct info_array *answers)
{
    char **names;

    if (strcmp(list, "all") == 0)
        names = functions_at(level, host, answers);
    else
        names = PMIx_Argv_split(list, ',');
    for (char **name = names; name && *name; name++)
        describe(*name, level_bit(level), host, answers);
    PMIx_Argv_free(names);
}

static bool names_a_level(struct infos qualifiers)
{
    for (enum api_level level = 0; level < LEVEL_COUNT; level++) {
        if (infos_find(qualifiers, keys[level].attributes) ||
            infos_find(qualifiers, keys[level].functions))
            return true;
    }
    return false;
}

static void describe_all_levels(char **functions, struct infos host, struct info_array *answers)
{
    if (!*functions) {
        for (enum api_level level = 0; level < LEVEL_COUNT; level++)
            add_function_list(level, host, answers);
    }
    for (; *functions; functions++)
        describe(*functions, ~0U, host, answers);
}

void attributes_describe(char **functions, struct infos qualifiers, struct infos host,
                         struct info_array *answers)
{
    unsigned wanted_levels = 0;

    if (!names_a_level(qualifiers)) {
        describe_all_levels(functions, host, answers);
        return;
    }
    for (enum api_level level = 0; level < LEVEL_COUNT; level++) {
        const char *list = infos_string(qualifiers, keys[level].attributes);

        if (infos_flag(qualifiers, keys[level].attributes))
            wanted_levels |= level_bit(level);
        if (list)
            describe_list(list, level, host, answers);
        if (infos_flag(qualifiers, keys[level].functions) ||
            infos_string(qualifiers, keys[level].functions))
            add_function_list(level, host, answers);
    }
    for (; *functions && wanted_levels; functions++)
        describe(*functions, wanted_levels, host, answers);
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
        {"read-only tools of a user", LIMIT_READ_ONLY_TOOLS},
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
