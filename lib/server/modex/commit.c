/* A commit goes into its rank's table, where it costs no more than its own size. The rank is then
 * *unpublished* until a fence or a Get needs its keys in the job's stack. So one new segment serves
 * all the commits since the last. */
#include "server/modex/commit.h"

#include "server/core/generations.h"
#include "server/modex/changes.h"
#include "server/modex/dmodex.h"
#include "server/modex/get.h"
#include "server/modex/journal.h"
#include "server/modules.h"

/* A segment of this size costs the server less than a round trip for each rank's first Get. */
enum {
    EAGER_BYTES = 256 << 10
};

static pmix_status_t store_entries(struct local_client *client, struct entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct kv_entry *entry = &entries.items[i];

        if (entry->scope < PMIX_LOCAL || entry->scope > PMIX_GLOBAL)
            return PMIX_ERR_BAD_PARAM;

        journal_note(client, entry);

        pmix_status_t status = changes_commit(client, entry);
        if (status != PMIX_SUCCESS)
            return status;
        client->job->unpublished_bytes += entry->size;
        gets_key_committed(client, entry->key);
    }
    return PMIX_SUCCESS;
}

static void mark_unpublished(struct local_client *client)
{
    struct job *job = client->job;

    if (!list_empty(&client->unpublished_node))
        return;
    list_append(&job->unpublished, &client->unpublished_node);
    if (client->version > 0)
        job->outdated = true;
}

static pmix_status_t on_commit(struct request *req)
{
    const struct commit_args *args = &req->args.commit;
    struct local_client *client = req->peer->client;
    pmix_status_t status = store_entries(client, args->entries);

    if (status != PMIX_SUCCESS) {
        /* Gets may be waiting for the rest of it. */
        client->mid_commit = false;
        gets_job_changed(client->job);
        if (status == PMIX_ERR_OUT_OF_RESOURCE)
            return request_refuse(req, status, "%s", shortage_reason(status));
        return status;
    }
    if (!args->last) {
        client->mid_commit = true;
        return PMIX_OPERATION_SUCCEEDED;
    }
    /* An empty commit counts only as the first: it tells Gets that the rank has nothing. */
    if (args->entries.count == 0 && client->version > 0 && !client->mid_commit)
        return PMIX_OPERATION_SUCCEEDED;

    mark_unpublished(client);
    client->version++;
    generations_advance(client->job->name);
    request_reply(req, PMIX_SUCCESS);
    gets_commit_ended(client);
    client->mid_commit = false;
    dmodex_rank_changed(client);
    return PMIX_SUCCESS;
}

static size_t record_count(const struct buf *records)
{
    return records->size / sizeof(struct kv_record);
}

/* Adds a record of each unpublished rank that amends, or of each that does not. Their bytes are
 * those of `entries`. */
static pmix_status_t add_local_records(struct job *job, bool amendments, struct buf *list,
                                       struct writer *entries)
{
    size_t first = record_count(list);

    struct list_walk walk = LIST_WALK(&job->unpublished, struct local_client, unpublished_node);
    for (struct local_client *client; (client = list_walk_next(&walk));) {
        struct kv_record record = {.rank = client->rank, .version = client->version};
        size_t start = entries->buf.size;

        if (client->amends != amendments)
            continue;
        changes_write(client, entries);
        record.size = entries->buf.size - start;
        if (!buf_append(list, &record, sizeof record))
            return PMIX_ERR_NOMEM;
    }

    /* Only now has the buffer stopped moving. */
    struct kv_record *records = (struct kv_record *)list->bytes;
    size_t offset = 0;
    for (size_t i = first; i < record_count(list); i++) {
        if (records[i].size > 0)
            records[i].bytes = entries->buf.bytes + offset;
        offset += records[i].size;
    }
    return entries->error;
}

static pmix_status_t publish_amendments(struct job *job)
{
    struct writer entries = {0};
    struct buf *list = &job->incoming_amendments;
    pmix_status_t status = add_local_records(job, true, list, &entries);

    if (status == PMIX_SUCCESS && list->size > 0)
        status = kv_stack_amend(&job->stack, (struct kv_record *)list->bytes, record_count(list));
    buf_free(&entries.buf);
    return status;
}

static pmix_status_t publish_whole_records(struct job *job)
{
    struct writer entries = {0};
    struct buf *list = &job->incoming;
    pmix_status_t status = add_local_records(job, false, list, &entries);

    if (status == PMIX_SUCCESS && list->size > 0)
        status = kv_stack_add(&job->stack, (struct kv_record *)list->bytes, record_count(list));
    buf_free(&entries.buf);
    return status;
}

pmix_status_t modex_publish(struct job *job)
{
    /* In this order, since a rank that is written whole amends from then on. */
    pmix_status_t status = publish_amendments(job);

    if (status == PMIX_SUCCESS)
        status = publish_whole_records(job);
    buf_free(&job->incoming);
    buf_free(&job->incoming_amendments);
    if (status != PMIX_SUCCESS) {
        struct list_walk walk = LIST_WALK(&job->unpublished, struct local_client, unpublished_node);

        for (struct local_client *client; (client = list_walk_next(&walk));)
            changes_forget(client);
        return status;
    }

    while (!list_empty(&job->unpublished))
        list_pop(&job->unpublished);
    job->unpublished_bytes = 0;
    job->outdated = false;
    return PMIX_SUCCESS;
}

bool modex_is_due(const struct job *job)
{
    return job->outdated || (job->unpublished_bytes > 0 && job->unpublished_bytes <= EAGER_BYTES);
}

pmix_status_t modex_publish_set(const struct procset *set)
{
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        struct job *job = jobs_find(set->procs[i].nspace);

        if (!job)
            continue;

        pmix_status_t status = modex_publish(job);
        gets_job_changed(job);
        if (status != PMIX_SUCCESS)
            return status;
    }
    return PMIX_SUCCESS;
}

const struct module commit_module = {
    .routes = ROUTES({CMD_COMMIT, on_commit}),
};
