/* info: all of it is what the library says of itself and, with --pid, what that host says. */
#include "commands.h"
#include "common/query.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

static void add_limits(struct table *table)
{
    pmix_value_t limits;

    ask(UVPMIX_QUERY_LIMITS, NULL, &limits);
    for (size_t i = 0; i < attributes_of(&limits).count; i++) {
        cell_text(table, attributes_of(&limits).items[i].key);
        cell_value(table, &attributes_of(&limits).items[i].value);
    }
    PMIx_Value_destruct(&limits);
}

static void add_function(struct table *table, const pmix_info_t *function, const char *level)
{
    const pmix_value_t *value = attribute_find(attributes_of(&function->value), level);
    const char *by = "library";

    if (!value || value->type != PMIX_DATA_ARRAY || !value->data.darray)
        return;
    if (strcmp(level, PMIX_HOST_ATTRIBUTES) == 0)
        by = "host";

    const pmix_data_array_t *array = value->data.darray;
    for (size_t i = 0; array->type == PMIX_REGATTR && i < array->size; i++) {
        const pmix_regattr_t *attribute = (const pmix_regattr_t *)array->array + i;

        cell_text(table, function->key);
        cell_text(table, by);
        cell_text(table, attribute->name);
        cell_text(table, attribute->string);
        if (attribute->type == PMIX_UNDEF)
            cell_text(table, NULL);
        else
            cell_text(table, PMIx_Data_type_string(attribute->type));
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

static void print_as_json(struct table *limits, struct table *attributes)
{
    fputs("{\"version\": ", stdout);
    print_text(stdout, PMIx_Get_version(), true);
    fputs(",\n\"limits\": ", stdout);
    table_print(limits, stdout);
    fputs(",\n\"attributes\": ", stdout);
    table_print(attributes, stdout);
    puts("}");
}

static void print_as_text(struct table *limits, struct table *attributes)
{
    print_plain(stdout, PMIx_Get_version());
    fputs("\n\n", stdout);
    table_print(limits, stdout);
    putchar('\n');
    table_print(attributes, stdout);
}

void run_info(void)
{
    static const char *const limit_columns[] = {"limit", "value", NULL};
    static const char *const attribute_columns[] = {"function", "by",   "attribute",
                                                    "key",      "type", NULL};
    struct table limits = {limit_columns, .json = options.json};
    struct table attributes = {attribute_columns, .json = options.json};

    add_limits(&limits);
    add_level(&attributes, PMIX_TOOL_ATTRIBUTES, "");
    add_level(&attributes, PMIX_SERVER_ATTRIBUTES, "PMIx_server_");
    if (job_count && job_attach(jobs, true))
        add_level(&attributes, PMIX_HOST_ATTRIBUTES, "");

    if (options.json)
        print_as_json(&limits, &attributes);
    else
        print_as_text(&limits, &attributes);
}
