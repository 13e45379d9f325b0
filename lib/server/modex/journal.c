#include "server/modex/journal.h"

#include <stdlib.h>
#include <string.h>

/* A key's latest change. */
struct journal_line {
    struct list node;
    uint64_t version;
    char key[];
};

void journal_start(struct local_client *client)
{
    struct journal *journal = &client->journal;

    if (journal->since > 0 || client->version == 0)
        return;
    journal->since = client->version;
    if (client->mid_commit)
        journal->since++; /* it has missed the first parts of the next one */
}

/* The rank is next sent whole. */
static void stop(struct journal *journal)
{
    map_free(&journal->by_key, free);
    *journal = (struct journal){0};
}

/* NULL if memory is short. */
static struct journal_line *obtain_line(struct journal *journal, const char *key)
{
    size_t key_size = strlen(key);
    struct journal_line *line = map_get(&journal->by_key, key, key_size);

    if (line)
        return line;
    line = calloc(1, sizeof *line + key_size + 1);
    if (!line)
        return NULL;
    memcpy(line->key, key, key_size + 1);
    if (!map_put(&journal->by_key, line->key, key_size, line)) {
        free(line);
        return NULL;
    }
    return line;
}

void journal_note(struct local_client *client, const struct kv_entry *entry)
{
    struct journal *journal = &client->journal;

    if (journal->since == 0)
        return;
    if (entry->scope == PMIX_LOCAL) {
        const struct kv_entry *old = kv_table_find(&client->table, entry->key);

        if (old && old->scope == PMIX_GLOBAL)
            stop(journal); /* an amendment cannot take a key away */
        return;
    }

    struct journal_line *line = obtain_line(journal, entry->key);
    if (!line) {
        stop(journal);
        return;
    }
    line->version = client->version + 1;
    list_remove(&line->node);
    list_append(&journal->by_age, &line->node);
}

/* From the newest line back. NULL at the first that is no later than the version. */
static const struct journal_line *next_line(const struct journal *journal, uint64_t version,
                                            const struct list **cursor)
{
    if (list_empty(&journal->by_age))
        return NULL;
    if (!*cursor)
        *cursor = &journal->by_age;
    *cursor = (*cursor)->prev;
    if (*cursor == &journal->by_age)
        return NULL;

    const struct journal_line *line = CONTAINER_OF(*cursor, struct journal_line, node);
    if (line->version <= version)
        return NULL;
    return line;
}

bool journal_can_amend(const struct local_client *client, uint64_t version)
{
    const struct journal *journal = &client->journal;
    const struct list *cursor = NULL;
    size_t changed = 0;

    if (journal->since == 0 || version < journal->since)
        return false;
    while (next_line(journal, version, &cursor))
        changed++;
    return changed < kv_table_count(&client->table);
}

const struct kv_entry *journal_next(const struct local_client *client, uint64_t version,
                                    const struct list **cursor)
{
    for (const struct journal_line *line; (line = next_line(&client->journal, version, cursor));) {
        const struct kv_entry *entry = kv_table_find_remote(&client->table, line->key);

        if (entry) /* else the table has refused it */
            return entry;
    }
    return NULL;
}
