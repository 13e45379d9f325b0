#include "server/modex/changes.h"

/* A lighter table is as cheap to publish whole, and then a Get looks at only one block. */
enum {
    LIGHTEST_AMENDED = 8 << 10
};

void changes_forget(struct local_client *client)
{
    kv_table_free(&client->changes);
    client->displaced = 0;
    client->amends = false;
}

static bool is_worth_amending(const struct local_client *client, size_t more)
{
    size_t changed = client->changes.weight + client->displaced + more;

    if (client->job->whole_records || client->table.weight < LIGHTEST_AMENDED)
        return false;
    return changed < client->table.weight / 2;
}

pmix_status_t changes_commit(struct local_client *client, const struct kv_entry *entry)
{
    if (!client->amends)
        return kv_table_set(&client->table, entry);

    const struct kv_entry *old = kv_table_find(&client->table, entry->key);
    if (old)
        client->displaced += old->size;

    pmix_status_t status = kv_table_set(&client->table, entry);
    if (status != PMIX_SUCCESS)
        return status;

    /* Of a key with two values, this is the one that the node sees. */
    const struct kv_entry *shown = kv_table_find(&client->table, entry->key);
    if (!is_worth_amending(client, shown->size) ||
        kv_table_set(&client->changes, shown) != PMIX_SUCCESS)
        changes_forget(client);
    return PMIX_SUCCESS;
}

/* The stack may have a later one of that rank from another node, and then keeps that. */
static bool stack_will_take(const struct local_client *client)
{
    struct kv_record held;

    return !kv_stack_record(&client->job->stack, client->rank, &held) ||
           held.version < client->version;
}

void changes_write(struct local_client *client, struct writer *out)
{
    if (client->amends) {
        kv_table_write(&client->changes, KV_THIS_NODE, out);
        kv_table_free(&client->changes);
        return;
    }
    kv_table_write(&client->table, KV_THIS_NODE, out);
    client->amends = is_worth_amending(client, 0) && stack_will_take(client);
}
