/* list and get. */
#include "pmixctl.h"

enum {
    SHOWN_CHARACTERS = 200
};

void list(void)
{
    static const char *const columns[] = {"pid",   "server", "job",  "uid",
                                          "ranks", "here",   "left", NULL};
    struct table table = {columns, .json = options.json};

    for (size_t i = 0; i < job_count; i++) {
        const struct job *job = &jobs[i];

        cell_number(&table, job->pid);
        cell_text(&table, job->server.nspace);
        cell_text(&table, job->name);
        cell_number(&table, job->uid);
        cell_number(&table, job->size ? job->size : -1);
        cell_number(&table, job->local);
        cell_number(&table, job->left);
    }
    show(&table);
    if (job_count == 0 && !options.json)
        fputs("pmixctl: found no server of yours on this machine\n", stderr);
}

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

void get(void)
{
    static const char *const columns[] = {"key", "type", "value", NULL};
    struct table table = {columns, .json = options.json};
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
        quit(EXIT_FAILURE, "cannot get %s of %s: %s%s", key ? key : "the keys", job->name,
             PMIx_Error_string(status),
             proc.rank == PMIX_RANK_WILDCARD ? " (a rank's key needs --rank)" : "");

    struct facts all = facts_of(key ? NULL : value);
    if (all.count)
        qsort((void *)all.items, all.count, sizeof *all.items, compare_keys);
    for (size_t i = 0; i < all.count; i++)
        add_key(&table, all.items[i].key, &all.items[i].value);
    if (key) {
        print_value(stdout, value, options.json);
        putchar('\n');
    } else {
        show(&table);
    }
    PMIx_Value_free(value, 1);
}
