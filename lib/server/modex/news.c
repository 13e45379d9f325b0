#include "server/modex/news.h"

#include "server/modex/batch.h"
#include "server/modex/journal.h"
#include "server/modex/node_data.h"

#include <stdlib.h>

struct news {
    const struct procset *set;
    struct basis basis;
    struct buf *versions;
    struct writer sections;
};

/* Every round lists the clients in one order. If some have been registered since, others have
 * moved, and are sent whole. */
static uint64_t version_sent(const struct news *news, const struct local_client *client)
{
    size_t place = news->versions->size / sizeof(struct sent_version);

    if (place >= news->basis.count || news->basis.versions[place].client != client->serial)
        return 0;
    return news->basis.versions[place].version;
}

static void add_whole(struct batch *batch, const struct local_client *client)
{
    size_t cursor = 0;

    for (const struct kv_entry *entry; (entry = kv_table_next(&client->table, &cursor));) {
        if (entry->scope != PMIX_LOCAL)
            batch_add_entry(batch, entry);
    }
    batch_add_record(batch, client->rank, client->version, 0);
}

static void add_amendment(struct batch *batch, const struct local_client *client, uint64_t base)
{
    const struct list *cursor = NULL;

    for (const struct kv_entry *entry; (entry = journal_next(client, base, &cursor));)
        batch_add_entry(batch, entry);
    batch_add_record(batch, client->rank, client->version, base);
}

static void add_client(struct news *news, struct batch *batch, struct local_client *client)
{
    uint64_t base = version_sent(news, client);
    struct sent_version sent = {client->serial, client->version};

    if (!buf_append(news->versions, &sent, sizeof sent))
        writer_fail(&news->sections, PMIX_ERR_NOMEM);
    if (client->version == base)
        return;
    if (journal_can_amend(client, base))
        add_amendment(batch, client, base);
    else
        add_whole(batch, client);
    journal_start(client);
}

static int compare_ranks(const void *one, const void *other)
{
    pmix_rank_t left = *(const pmix_rank_t *)one;
    pmix_rank_t right = *(const pmix_rank_t *)other;

    return (left > right) - (left < right);
}

static void put_job(struct news *news, const struct job *job)
{
    pmix_rank_t *ranks = calloc(job->clients.count, sizeof *ranks);
    struct batch batch = {0};
    size_t count = 0;
    size_t cursor = 0;

    if (!ranks) {
        writer_fail(&news->sections, PMIX_ERR_NOMEM);
        return;
    }
    for (const struct local_client *client; (client = map_next(&job->clients, &cursor));) {
        if (procset_has(news->set, job->name, client->rank))
            ranks[count++] = client->rank;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < count; i++)
        add_client(news, &batch, job_client(job, ranks[i]));
    free(ranks);

    modex_begin_job(&news->sections, job);
    batch_end(&batch, &news->sections);
}

struct writer news_write(const struct procset *set, struct basis basis, struct buf *versions)
{
    struct news news = {set, basis, .versions = versions};

    buf_free(versions);
    for (size_t i = 0; i < set->count; i = procset_next_nspace(set, i)) {
        const struct job *job = jobs_find(set->procs[i].nspace);

        if (job && job->clients.count > 0)
            put_job(&news, job);
    }
    return news.sections;
}
