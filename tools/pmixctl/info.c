/* info: all of it is what the library says of itself and, with --pid, what that host says. */
#include "pmixctl.h"

static void add_limits(struct table *table)
{
    pmix_value_t limits;

    ask(UVPMIX_QUERY_LIMITS, NULL, &limits);
    for (size_t i = 0; i < facts_of(&limits).count; i++) {
        cell_text(table, facts_of(&limits).items[i].key);
        cell_value(table, &facts_of(&limits).items[i].value);
    }
    PMIx_Value_destruct(&limits);
}

static void add_function(struct table *table, const pmix_info_t *function, const char *level)
{
    const pmix_value_t *value = fact(facts_of(&function->value), level);
    const pmix_data_array_t *array =
        value && value->type == PMIX_DATA_ARRAY ? value->data.darray : NULL;

    for (size_t i = 0; array && array->type == PMIX_REGATTR && i < array->size; i++) {
        const pmix_regattr_t *attribute = (const pmix_regattr_t *)array->array + i;

        cell_text(table, function->key);
        cell_text(table, strcmp(level, PMIX_HOST_ATTRIBUTES) == 0 ? "host" : "library");
        cell_text(table, attribute->name);
        cell_text(table, attribute->string);
        cell_text(table, attribute->type ? PMIx_Data_type_string(attribute->type) : NULL);
    }
}

/* Only functions whose names start with `prefix`. */
static void add_level(struct table *table, const char *level, const char *prefix)
{
    pmix_info_t all = {.value = {PMIX_STRING, .data.string = (char[]){"all"}}};
    pmix_query_t query = {(char *[]){(char[]){PMIX_QUERY_ATTRIBUTE_SUPPORT}, NULL}, &all, 1};
    pmix_info_t *results;
    size_t count;

    PMIx_Load_key(all.key, level);
    PMIx_Query_info(&query, 1, &results, &count);
    for (size_t i = 0; i < count; i++) {
        if (strncmp(results[i].key, prefix, strlen(prefix)) == 0)
            add_function(table, &results[i], level);
    }
    PMIx_Info_free(results, count);
}

void info(void)
{
    static const char *const limit_columns[] = {"limit", "value", NULL};
    static const char *const attribute_columns[] = {"function", "by",   "attribute",
                                                    "key",      "type", NULL};
    struct table limits = {limit_columns, .json = options.json};
    struct table attributes = {attribute_columns, .json = options.json};
    const char *version = PMIx_Get_version();

    add_limits(&limits);
    add_level(&attributes, PMIX_TOOL_ATTRIBUTES, "");
    add_level(&attributes, PMIX_SERVER_ATTRIBUTES, "PMIx_server_");
    if (job_count && visit(jobs, true))
        add_level(&attributes, PMIX_HOST_ATTRIBUTES, "");

    fputs(options.json ? "{\"version\": " : "", stdout);
    print_value(stdout, &(pmix_value_t){PMIX_STRING, .data.string = (char *)version}, options.json);
    fputs(options.json ? ",\n\"limits\": " : "\n\n", stdout);
    table_print(&limits, stdout);
    fputs(options.json ? ",\n\"attributes\": " : "\n", stdout);
    table_print(&attributes, stdout);
    fputs(options.json ? "}\n" : "", stdout);
}
