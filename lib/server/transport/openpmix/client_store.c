#include "server/transport/openpmix/client_store.h"

#include "openpmix/job.h"
#include "openpmix/values.h"
#include "server/core/user.h"
#include "server/transport/openpmix/encoded.h"

#include <pmix.h>
#include <string.h>

/* One reply, while it is written. */
struct store_delivery {
    struct client_store *store;
    struct openpmix_writer *out;
    const pmix_proc_t *client;
};

static bool is_own_job(const struct store_delivery *delivery, const struct job_ref *job)
{
    return strcmp(job->nspace, delivery->client->nspace) == 0;
}

static bool lacks_job_data(const struct store_delivery *delivery, const struct job_ref *job)
{
    const struct client_store *store = delivery->store;

    if (!job->data.segment || job->data.id == store->own_job)
        return false;
    for (size_t i = 0; i < REMEMBERED_JOBS; i++) {
        if (store->other_jobs[i] == job->data.id)
            return false;
    }
    return true;
}

static void put_job_data(const struct store_delivery *delivery, struct openpmix_writer *out,
                         const struct job_ref *job, bool in_get)
{
    struct client_store *store = delivery->store;

    encoded_put_job(out, job, in_get);
    if (out->error != PMIX_SUCCESS)
        return;
    if (is_own_job(delivery, job))
        store->own_job = job->data.id;
    else
        store->other_jobs[store->other_job_count++ % REMEMBERED_JOBS] = job->data.id;
}

static void put_own_job(const struct store_delivery *delivery, struct job_refs jobs)
{
    openpmix_put_string(delivery->out, delivery->client->nspace);
    if (jobs.count > 0)
        put_job_data(delivery, delivery->out, jobs.items, false);
}

static void put_connected_jobs(const struct store_delivery *delivery, struct job_refs jobs)
{
    for (size_t i = 0; i < jobs.count; i++) {
        struct openpmix_writer blob = openpmix_writer_of(delivery->out->dialect);
        const struct job_ref *job = &jobs.items[i];

        if (is_own_job(delivery, job) || !job->data.segment)
            continue;
        openpmix_put_string(&blob, job->nspace);
        put_job_data(delivery, &blob, job, false);
        openpmix_put_blob(delivery->out, &blob);
    }
}

/* A writer for the blob that the client files under that name. */
static struct openpmix_writer start_blob(const struct store_delivery *delivery, const char *nspace,
                                         pmix_rank_t rank)
{
    struct openpmix_writer blob = openpmix_writer_of(delivery->out->dialect);
    pmix_proc_t proc;

    PMIx_Load_procid(&proc, nspace, rank);
    openpmix_put_one(&blob, PMIX_PROC, &proc);
    return blob;
}

/* With a qualifier that picks a node or an application, the key is not the job's or the rank's. */
static bool names_realm(struct infos directives)
{
    static const char *const keys[] = {PMIX_HOSTNAME, PMIX_NODEID, PMIX_APPNUM, PMIX_SESSION_ID};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (infos_find(directives, keys[i]))
            return true;
    }
    return false;
}

/* Job data as it is sent lists only what the host gave each level. Our own clients also find what
 * follows from that, such as an application's key under one of its ranks. */
static void put_derived_key(const struct store_delivery *delivery, struct openpmix_writer *out,
                            const struct job_ref *job, const struct get_args *get, pmix_rank_t rank)
{
    struct job_query query = job_query_of(get->key, rank, PMIX_RANK_UNDEF);
    pmix_value_t value;

    if (!get->key || names_realm(get->infos))
        return;
    if (is_own_job(delivery, job))
        query.self = delivery->client->rank;
    if (job_get(job->data.segment, &query, &value) != PMIX_SUCCESS)
        return;
    openpmix_offer_kval(out, get->key, &value);
    PMIx_Value_destruct(&value);
}

/* All of the rank's values, since one request may stand for several Gets. But the client's own may
 * be older than what it has put since, and the undefined rank has none of its own. */
static void put_values(const struct store_delivery *delivery, struct openpmix_writer *out,
                       const struct job_ref *job, const char *key, pmix_rank_t rank)
{
    struct kv_stack stack = job_ref_stack(job);
    bool is_client = is_own_job(delivery, job) && rank == delivery->client->rank;
    struct kv_record record;
    struct kv_entry entry;

    if (is_client || rank == PMIX_RANK_UNDEF) {
        if (key && kv_stack_find(&stack, rank, key, &entry))
            openpmix_put_entry(out, &entry);
    } else if (kv_stack_record(&stack, rank, &record)) {
        openpmix_put_record(out, record.bytes, record.size);
    }
}

/* The client files a group's rank under the name that it asked for. */
static pmix_rank_t rank_meant(const struct get_args *get, const struct get_results *results)
{
    if (results->member.nspace[0])
        return results->member.rank;
    return get->proc.rank;
}

static void put_asked_rank(const struct store_delivery *delivery, struct openpmix_writer *blob,
                           const struct job_ref *job, const struct get_args *get, pmix_rank_t rank)
{
    if (job->data.segment) {
        if (rank < PMIX_RANK_VALID && !encoded_job_has_rank(job, rank))
            openpmix_put_rank_keys(blob, job->data.segment, rank);
        put_derived_key(delivery, blob, job, get, rank);
    }
    if (rank != PMIX_RANK_WILDCARD)
        put_values(delivery, blob, job, get->key, rank);
}

/* A fence's reply cannot carry what it has collected, so the next Get of a rank's value does. */
static void put_values_ahead(const struct store_delivery *delivery, const struct job_ref *job,
                             const struct get_args *get, pmix_rank_t asked)
{
    struct client_store *store = delivery->store;
    pmix_rank_t own = PMIX_RANK_UNDEF;

    if (!store->has_collected || asked >= PMIX_RANK_VALID)
        return;
    if (get->key && PMIx_Check_reserved_key(get->key))
        return;
    if (is_own_job(delivery, job))
        own = delivery->client->rank;
    if (store->ahead_id != job_ref_stack_id(job))
        encoded_put_values(delivery->out, job, asked, own);
    store->has_collected = false;
    store->ahead_id = job_ref_stack_id(job);
}

/* The client looks in its store again, so a reply without the key tells it that there is none. */
static void put_get(const struct store_delivery *delivery, const struct get_args *get,
                    const struct get_results *results)
{
    const struct job_ref *job = results->jobs.count > 0 ? results->jobs.items : NULL;
    pmix_rank_t rank = rank_meant(get, results);

    if (job && lacks_job_data(delivery, job)) {
        struct openpmix_writer data = start_blob(delivery, job->nspace, PMIX_RANK_WILDCARD);

        put_job_data(delivery, &data, job, true);
        openpmix_put_blob(delivery->out, &data);
    }

    struct openpmix_writer blob = start_blob(delivery, get->proc.nspace, get->proc.rank);
    if (job)
        put_asked_rank(delivery, &blob, job, get, rank);
    if (results->value && get->key)
        openpmix_offer_kval(&blob, get->key, results->value);
    shares_put(&blob, &delivery->store->shares, get);
    openpmix_put_blob(delivery->out, &blob);

    if (job)
        put_values_ahead(delivery, job, get, rank);
}

static void put_refresh(const struct store_delivery *delivery, const struct get_args *get,
                        const struct get_results *results)
{
    pmix_rank_t rank = rank_meant(get, results);

    if (results->jobs.count > 0 && rank < PMIX_RANK_VALID)
        put_values(delivery, delivery->out, results->jobs.items, NULL, rank);
}

void client_store_put(struct client_store *store, struct openpmix_writer *out,
                      const struct peer *peer, const struct openpmix_request *request,
                      const union results *results)
{
    const struct store_delivery delivery = {store, out, &peer->proc};
    const union args *args = &request->args;

    switch (request->number) {
    case OPENPMIX_JOB_DATA:
        put_own_job(&delivery, results->jobs);
        break;
    case OPENPMIX_FENCE:
        if (infos_flag(args->collective.infos, PMIX_COLLECT_DATA))
            store->has_collected = true;
        break;
    case OPENPMIX_GET:
        put_get(&delivery, &args->get, &results->get);
        break;
    case OPENPMIX_REFRESH:
        put_refresh(&delivery, &args->get, &results->get);
        break;
    case OPENPMIX_SPAWN:
        if (results->spawn.jobs.count > 0)
            put_job_data(&delivery, out, results->spawn.jobs.items, false);
        break;
    case OPENPMIX_CONNECT:
        put_connected_jobs(&delivery, results->jobs);
        break;
    case OPENPMIX_GROUP_CONSTRUCT:
        openpmix_writer_fail(out,
                             shares_add(&store->shares, &results->group, user_budget(peer->uid)));
        break;
    default:
        break;
    }
}

void client_store_free(struct client_store *store)
{
    shares_free(&store->shares);
}
