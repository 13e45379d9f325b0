/* PMI's keys, barrier, ring and node attributes.
 *
 * A put is a commit of one string, and a barrier is a fence that collects data, so PMIx and PMI
 * ranks of one job read each other's keys. A get never waits for a put.
 *
 * PMIx keeps each rank's keys apart, while PMI has one space in which the latest put wins. So a
 * rank that puts a key of another's starts its next edition, which is a key with a number. */
#include "base/limits.h"
#include "server/core/access.h"
#include "server/modules.h"
#include "server/pmi/pmi.h"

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

/* The entry borrows the writer's bytes. */
static struct kv_entry text_entry(const char *key, const char *text, struct writer *value)
{
    put_value(value, &(pmix_value_t){PMIX_STRING, .data.string = (char *)text});
    return (struct kv_entry){PMIX_GLOBAL, key, value->buf.bytes, value->buf.size};
}

pmix_status_t pmi_table_set(struct kv_table *table, const char *key, const char *text)
{
    struct writer value = {0};
    struct kv_entry entry = text_entry(key, text, &value);
    pmix_status_t status = value.error != PMIX_SUCCESS ? value.error : kv_table_set(table, &entry);

    buf_free(&value.buf);
    return status;
}

/* The value's text, or NULL and a status. The caller destructs the value. */
static const char *entry_text(const struct kv_entry *entry, pmix_value_t *value,
                              pmix_status_t *status)
{
    struct reader in = reader_of(entry->value, entry->size);

    /* It may be anything that a PMIx rank has put, so it is decoded on a budget. */
    in.budget = &(struct budget){.limit = LIMIT_PMI_MESSAGE_BYTES};
    get_value(&in, value);
    if (value->type != PMIX_STRING || !value->data.string)
        reader_fail(&in, PMIX_ERR_TYPE_MISMATCH);
    if (in.error == PMIX_SUCCESS)
        return value->data.string;
    *status = in.error;
    return NULL;
}

/* Takes NULL for a key that was not found. */
static void finish_with_entry(struct pmi_call *call, const struct kv_entry *entry)
{
    pmix_value_t value = {0};
    pmix_status_t status = PMIX_SUCCESS;
    const char *text = entry && entry->size ? entry_text(entry, &value, &status) : NULL;

    if (status == PMIX_SUCCESS)
        pmi_finish(call, (struct pmi_reply){.value = text});
    else
        pmi_finish_status(call, status);
    PMIx_Value_destruct(&value);
}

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
        entries[i] = text_entry(pairs[i][0], pairs[i][1], &values[i]);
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

/* The edition that a put by this member goes to: the latest if that is its own, or else the next.
 */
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
    const char *key = call->request->key, *value = call->request->value;
    pmix_key_t name;
    const char *edition =
        own_edition(client, key, count_editions(client->job, key, &(struct kv_entry){0}), name);
    /* PMIx ranks look for the plain key. */
    const char *const pairs[][2] = {{edition, value}, {key, value}};

    pmi_finish_status(call, is_own_job(call) ? commit(call, pairs, edition == key ? 1 : 2)
                                             : PMIX_ERR_NO_PERMISSIONS);
}

/* Commits even nothing, since a Get of this rank waits for its first commit. */
static void exchange(struct pmi_call *call, const char *const pairs[][2], size_t count,
                     pmi_reply_fn *on_reply)
{
    static const pmix_info_t collect = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};

    if (commit(call, pairs, count) != PMIX_SUCCESS) {
        pmi_finish_status(call, call->status);
        return;
    }
    pmi_send(call, CMD_FENCE, &(union args){.collective.infos = {&collect, 1}}, on_reply);
}

void pmi_fence(struct pmi_call *call)
{
    exchange(call, NULL, 0, pmi_relay_status);
}

static const char *neighbour_text(const struct job *job, pmix_rank_t rank, const char *key,
                                  pmix_value_t *value, pmix_status_t *status)
{
    struct kv_entry entry;

    if (kv_stack_find(&job->stack, rank, key, &entry))
        return entry_text(&entry, value, status);
    *status = PMIX_ERR_NOT_FOUND;
    return NULL;
}

/* Read as the fence ends, before any rank can have offered its values for the next ring. */
static void on_ring_closed(struct pmi_call *call, const struct reply *reply)
{
    const struct job *job = call->channel->job->job;
    pmix_rank_t rank = call->channel->proc.rank, size = job_rank_count(job);
    pmix_status_t status = size ? reply->status : PMIX_ERR_NOT_FOUND;
    struct pmi_reply ring = {.rank = (int)rank};
    pmix_value_t left = {0}, right = {0};

    if (status == PMIX_SUCCESS) {
        ring.value = neighbour_text(job, (rank + size - 1) % size, RING_RIGHT, &left, &status);
        ring.right = neighbour_text(job, (rank + 1) % size, RING_LEFT, &right, &status);
    }
    if (status == PMIX_SUCCESS)
        pmi_finish(call, ring);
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

    if (reply->status == PMIX_SUCCESS &&
        !(job && job->data && peer_may_see(call->channel->peer, job)))
        pmi_finish_status(call, PMIX_ERR_NOT_FOUND);
    else
        pmi_finish_status(call, reply->status);
}

/* Unlike PMIx_Connect this is no collective: one rank makes sure that it can read a job's keys. */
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
    bool named = call->request->number >= 0;

    if (!job || job->clients.count || call->cursor >= (named ? 1 : job_rank_count(job)))
        return false;

    pmix_rank_t rank = named ? (pmix_rank_t)call->request->number : call->cursor;
    call->cursor++;
    fetch(call, rank, on_rank_fetched);
    return true;
}

/* A reader that is a member of the job sees its own puts without a barrier. */
static const struct kv_entry *find_key(const struct job *job, const struct local_client *reader,
                                       const char *key, struct kv_entry *entry)
{
    uint64_t count = count_editions(job, key, entry);
    pmix_key_t name;
    const struct kv_entry *own =
        reader->job == job ? kv_table_find(&reader->table, own_edition(reader, key, count, name))
                           : NULL;

    if (own || count)
        return own ? own : entry;

    const struct pmi_job *pmi = pmi_job_find(job);
    return pmi ? kv_table_find(&pmi->preput, key) : NULL;
}

void pmi_get(struct pmi_call *call)
{
    const struct pmi_channel *channel = call->channel;
    const char *key = call->request->key;
    const char *attribute = is_own_job(call) ? pmi_job_attribute(channel, key) : NULL;

    if (attribute) {
        pmi_finish(call, (struct pmi_reply){.value = attribute});
        return;
    }

    const struct job *job = is_own_job(call) ? channel->job->job : jobs_find(call->request->job);
    struct kv_entry entry;
    const struct kv_entry *found = NULL;

    if (job && !peer_may_name(channel->peer, job->name))
        job = NULL;
    if (job && peer_may_see(channel->peer, job))
        found = find_key(job, channel->peer->client, key, &entry);
    if (found || !fetch_next_rank(call, job))
        finish_with_entry(call, found);
}

static bool others_could_put(const struct job *job, const struct request *req)
{
    /* Another of its threads may. */
    return req->flags || job_has_other(job, req->peer->client);
}

void pmi_review_waits(struct pmi_job *job)
{
    for (struct list *node = list_first(&job->waiting), *next; node; node = next) {
        struct request *req = CONTAINER_OF(node, struct request, waiting);

        next = list_next(&job->waiting, node);
        if (kv_table_find(&job->attributes, req->key))
            request_reply(req, PMIX_SUCCESS);
        else if (!others_could_put(job->job, req))
            request_reply(req, request_refuse(req, PMIX_ERR_NOT_FOUND,
                                              "no rank is left to put \"%s\"", req->key));
    }
}

/* The wait is a request like any other, so that it ends with its peer and tools can see it. */
static pmix_status_t on_node_attribute(struct request *req)
{
    struct pmi_job *job = pmi_job_find(req->peer->client->job);

    req->key = req->args.node_attribute.key;
    req->flags = req->args.node_attribute.threaded;
    if (strlen(req->key) > LIMIT_PMI_KEY)
        return PMIX_ERR_UNPACK_FAILURE;
    if (!job)
        return PMIX_ERR_NOT_FOUND;
    if (!others_could_put(job->job, req))
        return request_refuse(req, PMIX_ERR_NOT_FOUND, "no rank is left to put \"%s\"", req->key);
    list_append(&job->waiting, &req->waiting);
    return PMIX_SUCCESS;
}

void pmi_put_node(struct pmi_call *call)
{
    struct pmi_job *job = call->channel->job;
    const struct pmi_request *request = call->request;

    pmi_finish_status(call, pmi_table_set(&job->attributes, request->key, request->value));
    pmi_review_waits(job);
}

static void on_attribute_put(struct pmi_call *call, const struct reply *reply)
{
    if (reply->status == PMIX_SUCCESS)
        finish_with_entry(call, kv_table_find(&call->channel->job->attributes, call->request->key));
    else
        pmi_finish_status(call, reply->status);
}

void pmi_get_node(struct pmi_call *call)
{
    const struct pmi_request *request = call->request;
    const struct kv_entry *entry = kv_table_find(&call->channel->job->attributes, request->key);
    union args args = {.node_attribute = {request->key, request->thread != NULL}};

    if (entry || !request->flag) {
        finish_with_entry(call, entry);
        return;
    }
    pmi_send(call, CMD_NODE_ATTRIBUTE, &args, on_attribute_put);
}

const struct module pmi_keys_module = {
    .routes = ROUTES({CMD_NODE_ATTRIBUTE, on_node_attribute}),
};
