/* get: one key, or all keys, of a job or a rank. */
#include "commands.h"
#include "common/query.h"
#include "common/value.h"
#include "jobs.h"
#include "options.h"
#include "pmixctl.h"

enum {
    SHOWN_CHARACTERS = 200
};

static void add_key(struct table *table, const char *key, const pmix_value_t *value)
{
    cell_text(table, key);
    cell_text(table, PMIx_Data_type_string(value->type));
    cell_value(table, value);

    /* A topology alone would fill the screen. Asking for its key shows all of it. */
    char *shown = table->cells[table->count - 1];
    size_t cut = SHOWN_CHARACTERS - strlen("...");
    if (table->json || strlen(shown) <= SHOWN_CHARACTERS)
        return;
    while ((shown[cut] & 0xc0) == 0x80)
        cut--;
    memcpy(shown + cut, "...", sizeof "...");
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const pmix_info_t *)a)->key, ((const pmix_info_t *)b)->key);
}

static void show_all_keys(const pmix_value_t *value)
{
    static const char *const columns[] = {"key", "type", "value", NULL};
    struct table table = {columns, .json = options.json};
    struct attributes all = attributes_of(value);

    if (all.count > 0)
        qsort((void *)all.items, all.count, sizeof *all.items, compare_keys);
    for (size_t i = 0; i < all.count; i++)
        add_key(&table, all.items[i].key, &all.items[i].value);
    show_table(&table);
}

static _Noreturn void fail(const pmix_proc_t *proc, const char *key, pmix_status_t status)
{
    const char *hint = "";

    if (!key)
        key = "the keys";
    if (proc->rank == PMIX_RANK_WILDCARD)
        hint = " (a rank's key needs --rank)";
    quit(EXIT_FAILURE, "cannot get %s of %s: %s%s", key, proc->nspace, PMIx_Error_string(status),
         hint);
}

void run_get(void)
{
    const struct job *job = choose_one_job(true);
    pmix_proc_t proc = chosen_ranks(job);
    const char *key = options.word;
    pmix_value_t *value;

    if (key && !*key)
        quit(EXIT_USAGE, "the key is empty");
    if (key && strncmp(key, "PMIX_", strlen("PMIX_")) == 0)
        key = PMIx_Get_attribute_string(key);

    pmix_status_t status = PMIx_Get(&proc, key, NULL, 0, &value);
    if (status != PMIX_SUCCESS)
        fail(&proc, key, status);
    if (key) {
        print_value(stdout, value, options.json);
        putchar('\n');
    } else {
        show_all_keys(value);
    }
    PMIx_Value_free(value, 1);
}
