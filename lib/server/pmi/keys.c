/* PMIx keeps each rank's keys apart, while PMI has one space in which the latest put wins. So a
 * rank that puts a key of another's starts its next edition, which is a key with a number. */
#include "server/pmi/keys.h"

#include "base/limits.h"
#include "server/core/access.h"
#include "server/pmi/job.h"
#include "server/pmi/job_data.h"
#include "server/pmi/text.h"

#include <assert.h>
#include <inttypes.h>
#include <pmix.h>
#include <stdio.h>
#include <string.h>

#define RING_LEFT "uvpmix.ring.left"
#define RING_RIGHT "uvpmix.ring.right"

enum {
    MOST_PAIRS = 2 /* that one PMI request commits */
};

static void note_status(struct pmi_call *call, const struct reply *reply)
{
    call->status = reply->status;
}

/* The server answers a commit before it returns. */
static pmix_status_t commit(struct pmi_call *call, const char *const pairs[][2], size_t count)
{
    struct writer values[MOST_PAIRS] = {0};
    struct kv_entry entries[MOST_PAIRS];
    pmix_status_t status = PMIX_SUCCESS;

    assert(count <= MOST_PAIRS);
    for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        entries[i] = pmi_text_entry(pairs[i][0], pairs[i][1], &values[i]);
        status = values[i].error;
    }
    call->status = status;
    if (status == PMIX_SUCCESS) {
        call->status = PMIX_ERR_LOST_CONNECTION;
        pmi_send(call, CMD_COMMIT, &(union args){.commit = {true, {entries, count}}}, note_status);
    }
    for (size_t i = 0; i < count; i++)
        buf_free(&values[i].buf);
    return call->status;
}

static bool is_own_job(const struct pmi_call *call)
{
    return !call->request->job || strcmp(call->request->job, call->channel->proc.nspace) == 0;
}

static const char *edition_of(const char *key, uint64_t number, pmix_key_t name)
{
    if (number == 0)
        return key;
    snprintf(name, sizeof(pmix_key_t), "uvpmix.edition.%" PRIu64 ".%s", number, key);
    return name;
}

static bool find_edition(const struct job *job, const char *key, uint64_t number,
                         struct kv_entry *entry)
{
    pmix_key_t name;

    return kv_stack_find(&job->stack, PMIX_RANK_UNDEF, edition_of(key, number, name), entry);
}

/* How many editions the barriers have brought, found in steps that double while they land on one.
 * `latest` is set unless there are none. */
static uint64_t count_editions(const struct job *job, const char *key, struct kv_entry *latest)
{
    struct kv_entry entry;
    uint64_t count = 0;

    for (uint64_t step = 1; step > 0;) {
        if (find_edition(job, key, count + step - 1, &entry)) {
            *latest = entry;
            count += step;
            step = count;
        } else {
            step /= 2;
        }
    }
    return count;
}

/* The edition that a put by this rank goes to: the latest if that is its own, or else the next. */
static const char *own_edition(const struct local_client *client, const char *key, uint64_t count,
                               pmix_key_t name)
{
    if (count && kv_table_find(&client->table, edition_of(key, count - 1, name)))
        count--;
    return edition_of(key, count, name);
}

void pmi_put(struct pmi_call *call)
{
    const struct local_client *client = call->channel->peer->client;
    const char *key = call->request->key;
    const char *value = call->request->value;
    struct kv_entry latest;
    pmix_key_t name;

    if (!is_own_job(call)) {
        pmi_finish_status(call, PMIX_ERR_NO_PERMISSIONS);
        return;
    }

    uint64_t edition_count = count_editions(client->job, key, &latest);
    const char *edition = own_edition(client, key, edition_count, name);
    /* PMIx ranks look for the plain key, so that goes with a later edition. */
    const char *const pairs[][2] = {{edition, value}, {key, value}};
    size_t count = COUNT_OF(pairs);

    if (edition == key)
        count = 1;
    pmi_finish_status(call, commit(call, pairs, count));
}

/* Commits even nothing, since a Get of this rank waits for its first commit. */
static void exchange(struct pmi_call *call, const char *const pairs[][2], size_t count,
                     pmi_reply_fn *on_reply)
{
    if (commit(call, pairs, count) != PMIX_SUCCESS) {
        pmi_finish_status(call, call->status);
        return;
    }
    pmi_send(call, CMD_FENCE, &(union args){.collective.infos = {&collect_data, 1}}, on_reply);
}

void pmi_fence(struct pmi_call *call)
{
    exchange(call, NULL, 0, pmi_relay_status);
}

static pmix_status_t read_offer(const struct job *job, pmix_rank_t rank, const char *key,
                                pmix_value_t *value)
{
    struct kv_entry entry;

    if (!kv_stack_find(&job->stack, rank, key, &entry))
        return PMIX_ERR_NOT_FOUND;
    return pmi_entry_text(&entry, value);
}

/* Read as the fence ends, before any rank can have offered its values for the next ring. */
static void on_ring_closed(struct pmi_call *call, const struct reply *reply)
{
    const struct job *job = call->channel->job->job;
    pmix_rank_t rank = call->channel->proc.rank;
    uint32_t size = job_rank_count(job);
    pmix_value_t left = {0};
    pmix_value_t right = {0};

    if (size == 0) {
        pmi_finish_status(call, PMIX_ERR_NOT_FOUND);
        return;
    }

    pmix_status_t status = reply->status;
    if (status == PMIX_SUCCESS)
        status = read_offer(job, (rank + size - 1) % size, RING_RIGHT, &left);
    if (status == PMIX_SUCCESS)
        status = read_offer(job, (rank + 1) % size, RING_LEFT, &right);
    if (status == PMIX_SUCCESS)
        pmi_finish(call, (struct pmi_reply){
                             .rank = (int)rank,
                             .value = left.data.string,
                             .right = right.data.string,
                         });
    else
        pmi_finish_status(call, status);
    PMIx_Value_destruct(&left);
    PMIx_Value_destruct(&right);
}

void pmi_ring(struct pmi_call *call)
{
    const char *const pairs[][2] = {{RING_LEFT, call->request->value},
                                    {RING_RIGHT, call->request->right}};

    exchange(call, pairs, COUNT_OF(pairs), on_ring_closed);
}

/* Brings what another node knows of the request's job: one rank's keys, or the job's data. */
static void fetch(struct pmi_call *call, pmix_rank_t rank, pmi_reply_fn *on_reply)
{
    union args args = {.get.key = call->request->key};

    PMIx_Load_procid(&args.get.proc, call->request->job, rank);
    args.get.timeout_ms = (uint64_t)LIMIT_PMI_FETCH_SECONDS * 1000;
    pmi_send(call, CMD_GET, &args, on_reply);
}

static void on_job_fetched(struct pmi_call *call, const struct reply *reply)
{
    const struct job *job = jobs_find(call->request->job);

    if (reply->status != PMIX_SUCCESS)
        pmi_finish_status(call, reply->status);
    else if (job && job->data && peer_may_see(call->channel->peer, job))
        pmi_finish_status(call, PMIX_SUCCESS);
    else
        pmi_finish_status(call, PMIX_ERR_NOT_FOUND);
}

void pmi_connect(struct pmi_call *call)
{
    fetch(call, PMIX_RANK_WILDCARD, on_job_fetched);
}

static void on_rank_fetched(struct pmi_call *call, const struct reply *reply)
{
    if (reply->status == PMIX_SUCCESS || reply->status == PMIX_ERR_NOT_FOUND)
        pmi_resume(call, pmi_get);
    else
        pmi_finish_status(call, reply->status);
}

/* No barrier brings us the keys of a job that runs elsewhere. Its ranks are asked in turn, or just
 * the one that the request names. */
static bool fetch_next_rank(struct pmi_call *call, const struct job *job)
{
    pmix_rank_t rank = call->cursor;
    uint32_t ranks_to_ask = job_rank_count(job);

    if (job->clients.count > 0)
        return false;
    if (call->request->number >= 0) {
        rank = (pmix_rank_t)call->request->number;
        ranks_to_ask = 1;
    }
    if (call->cursor >= ranks_to_ask)
        return false;
    call->cursor++;
    fetch(call, rank, on_rank_fetched);
    return true;
}

/* NULL if there is none. The result may be `latest`, which is only room for it. */
static const struct kv_entry *find_key(const struct job *job, const struct local_client *reader,
                                       const char *key, struct kv_entry *latest)
{
    uint64_t count = count_editions(job, key, latest);

    /* A rank of the job sees its own puts without a barrier. */
    if (reader->job == job) {
        pmix_key_t name;
        const char *edition = own_edition(reader, key, count, name);
        const struct kv_entry *own = kv_table_find(&reader->table, edition);

        if (own)
            return own;
    }
    if (count > 0)
        return latest;

    struct pmi_job *pmi = pmi_job_find(job);
    if (!pmi)
        return NULL;

    const struct kv_entry *from_parent = kv_table_find(&pmi->preput, key);
    if (from_parent)
        pmi_linger_note_child(pmi);
    return from_parent;
}

static void get_from(struct pmi_call *call, const struct job *job)
{
    const struct peer *peer = call->channel->peer;
    const struct kv_entry *found = NULL;
    struct kv_entry latest;

    if (!job || !peer_may_name(peer, job->name)) {
        pmi_finish_with_entry(call, NULL);
        return;
    }
    if (peer_may_see(peer, job))
        found = find_key(job, peer->client, call->request->key, &latest);
    if (!found && fetch_next_rank(call, job))
        return;
    pmi_finish_with_entry(call, found);
}

void pmi_get(struct pmi_call *call)
{
    if (!is_own_job(call)) {
        get_from(call, jobs_find(call->request->job));
        return;
    }

    const char *attribute = pmi_job_attribute(call->channel, call->request->key);
    if (attribute)
        pmi_finish(call, (struct pmi_reply){.value = attribute});
    else
        get_from(call, call->channel->job->job);
}
