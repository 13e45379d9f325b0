/* The Standard's retrieval rules: which realms a query looks in, and in what order. */
#include "store/job_keys.h"

#include "base/list.h"
#include "base/map.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

struct job_search {
    struct job_target target;
    struct job_key key;
    const struct job_rule *rule;
    bool derive;
};

static bool is_rank(pmix_rank_t rank)
{
    return rank < PMIX_RANK_VALID;
}

static bool names_node(const struct job_query *query)
{
    return query->hostname || query->nodeid != JOB_NONE;
}

pmix_status_t job_value(const struct segment *job, uint32_t type, uint32_t value, uint32_t size,
                        pmix_value_t *out)
{
    if (job_is_number(type)) {
        *out = job_number((pmix_data_type_t)type, value);
        return PMIX_SUCCESS;
    }
    if ((uint64_t)value + size > job->size)
        return PMIX_ERR_UNPACK_FAILURE;

    struct reader in = reader_of(job->bytes + value, size);
    get_value(&in, out);
    if (in.error != PMIX_SUCCESS)
        PMIx_Value_destruct(out);
    return in.error;
}

uint32_t job_query_app(const struct segment *job, const struct job_query *query)
{
    if (query->app != JOB_NONE) {
        struct job_key key = job_key_of(PMIX_APPNUM, sizeof PMIX_APPNUM - 1);

        if (!job_attribute(job, REALM_APP, query->app, &key))
            return JOB_NONE;
        return query->app;
    }

    pmix_rank_t rank = query->rank;
    if (!is_rank(rank))
        rank = query->self;

    const struct job_app_run *run = job_app_run_of(job, rank);
    if (run)
        return run->app;
    if (is_rank(query->rank))
        return JOB_NONE;
    return 0; /* for an asker outside the job, the first */
}

bool job_next_app(const struct segment *job, uint32_t *cursor, uint32_t *app)
{
    const struct job_attribute *attribute;

    while ((attribute = job_item(job, TABLE_ATTRIBUTES, *cursor))) {
        ++*cursor;
        if (attribute->realm == REALM_APP &&
            strcmp(job_text(job, attribute->key), PMIX_APPNUM) == 0) {
            *app = attribute->subject;
            return true;
        }
    }
    return false;
}

static uint32_t query_node(const struct job_search *search)
{
    const struct segment *job = search->target.job;
    const struct job_query *query = search->target.query;

    if (query->hostname)
        return job_any_node_named(job, query->hostname);
    if (query->nodeid != JOB_NONE)
        return job_node_with_id(job, query->nodeid);
    if (!is_rank(query->rank) || (search->rule->flags & KEY_HERE && query->realm != REALM_NODE))
        return job_header(job)->this_node;

    uint32_t node = job_node_of(job, query->rank);
    if (node == JOB_NONE && query->rank == query->self)
        return job_header(job)->this_node;
    return node;
}

/* Also notes the node in the target, for what may be derived next. */
static uint32_t subject_in(struct job_search *search, enum job_realm realm)
{
    const struct job_query *query = search->target.query;

    switch (realm) {
    case REALM_NODE:
        search->target.node = query_node(search);
        return search->target.node;
    case REALM_APP:
        return job_query_app(search->target.job, query);
    case REALM_SESSION:
        if (query->session != JOB_NONE)
            return query->session;
        return job_header(search->target.job)->session;
    default:
        return 0;
    }
}

static pmix_status_t from_attribute(struct job_search *search, enum job_realm realm,
                                    pmix_value_t *out)
{
    const struct segment *job = search->target.job;
    const struct job_attribute *attribute =
        job_attribute(job, realm, subject_in(search, realm), &search->key);

    if (!attribute)
        return PMIX_ERR_NOT_FOUND;
    return job_value(job, attribute->type, attribute->value, attribute->size, out);
}

static pmix_status_t from_rule(const struct job_search *search, pmix_value_t *out)
{
    if (!search->derive || !search->rule->derive)
        return PMIX_ERR_NOT_FOUND;
    return search->rule->derive(&search->target, out);
}

/* PMIX_RANK_UNDEF takes the value of the lowest rank that has one. */
static pmix_status_t from_column(const struct job_search *search, pmix_value_t *out)
{
    const struct segment *job = search->target.job;
    pmix_rank_t rank = search->target.query->rank;
    const struct job_attribute *column = job_attribute(job, REALM_COLUMN, 0, &search->key);
    if (!column)
        return PMIX_ERR_NOT_FOUND;

    const struct job_run *run;
    if (is_rank(rank))
        run = job_span_of(job, TABLE_RUNS, column->value, column->size, rank);
    else
        run = job_item(job, TABLE_RUNS, column->value);
    if (!run)
        return PMIX_ERR_NOT_FOUND;

    uint32_t value = run->value;
    if (is_rank(rank) && job_is_number(run->type))
        value += (rank - run->ranks.first) * run->step;
    return job_value(job, run->type, value, run->step, out);
}

/* What a host lists outside any array counts for its node, its applications and its session. */
static bool job_speaks_for(struct job_search *search, enum job_realm realm)
{
    const struct job_header *header = job_header(search->target.job);
    uint32_t subject = subject_in(search, realm);

    switch (realm) {
    case REALM_APP:
        return subject != JOB_NONE;
    case REALM_NODE:
        return subject == header->this_node;
    case REALM_SESSION:
        return subject == header->session;
    default:
        return false;
    }
}

static enum job_realm asked_realm(const struct job_query *query)
{
    if (query->realm != REALM_DEFAULT)
        return query->realm;
    if (names_node(query))
        return REALM_NODE;
    if (query->app != JOB_NONE)
        return REALM_APP;
    if (query->session != JOB_NONE)
        return REALM_SESSION;
    return REALM_DEFAULT;
}

/* For a key that has no realm of its own. A rank's application is nearer to it than its job. */
static pmix_status_t from_anywhere(struct job_search *search, pmix_value_t *out)
{
    static const enum job_realm orders[2][4] = {
        {REALM_JOB, REALM_APP, REALM_NODE, REALM_SESSION},
        {REALM_APP, REALM_JOB, REALM_NODE, REALM_SESSION},
    };
    const struct job_query *query = search->target.query;
    enum job_realm realm = asked_realm(query);
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    if (realm != REALM_DEFAULT) {
        status = from_attribute(search, realm, out);
        if (status == PMIX_ERR_NOT_FOUND && job_speaks_for(search, realm))
            status = from_attribute(search, REALM_JOB, out);
        return status;
    }
    for (size_t i = 0; i < COUNT_OF(orders[0]) && status == PMIX_ERR_NOT_FOUND; i++)
        status = from_attribute(search, orders[is_rank(query->rank)][i], out);
    if (status == PMIX_ERR_NOT_FOUND && query->rank == PMIX_RANK_UNDEF)
        status = from_column(search, out);
    return status;
}

/* Whether the query asks for an ambiguous key as another realm than the key's own has it. */
static bool asks_other_realm(const struct job_rule *rule, enum job_realm asked)
{
    if (!(rule->flags & KEY_AMBIGUOUS) || asked == REALM_DEFAULT)
        return false;
    if (rule->realm == REALM_JOB)
        return asked != REALM_JOB;
    return asked == REALM_APP;
}

static pmix_status_t from_own_realm(struct job_search *search, pmix_value_t *out)
{
    enum job_realm own = search->rule->realm;
    enum job_realm realm = own;

    if (asks_other_realm(search->rule, search->target.query->realm))
        realm = search->target.query->realm;

    pmix_status_t status = from_attribute(search, realm, out);
    if (status != PMIX_ERR_NOT_FOUND)
        return status;
    if (realm == own)
        return from_rule(search, out);
    if (realm != REALM_APP)
        return PMIX_ERR_NOT_FOUND;

    /* It is derived as in its own realm, from the application's ranks alone. */
    subject_in(search, own);
    search->target.app = subject_in(search, REALM_APP);
    if (search->target.app == JOB_NONE)
        return PMIX_ERR_NOT_FOUND;
    return from_rule(search, out);
}

static pmix_status_t get(const struct segment *job, const struct job_query *query, const char *key,
                         bool derive, pmix_value_t *out)
{
    static const struct job_rule no_rule;
    struct job_search search = {
        .target = {job, query, JOB_NONE, JOB_NONE},
        .key = job_key_of(key, strlen(key)),
        .derive = derive,
    };
    const struct job_rule *rule = job_rule_of(&search.key);
    uint32_t extent = job_header(job)->extent;
    pmix_status_t status = PMIX_ERR_NOT_FOUND;

    if (!rule)
        rule = &no_rule;
    search.rule = rule;
    if (is_rank(query->rank) && query->realm == REALM_DEFAULT && !names_node(query) &&
        query->app == JOB_NONE)
        status = from_column(&search, out);
    if (status != PMIX_ERR_NOT_FOUND)
        return status;
    if (rule->realm != REALM_DEFAULT)
        return from_own_realm(&search, out);
    if (extent && is_rank(query->rank) && query->rank >= extent)
        return PMIX_ERR_NOT_FOUND;
    /* What the host says of the whole job cannot stand in for what differs from rank to rank. */
    if (rule->flags & KEY_OF_RANK)
        status = from_rule(&search, out);
    if (status == PMIX_ERR_NOT_FOUND)
        status = from_anywhere(&search, out);
    if (status == PMIX_ERR_NOT_FOUND && !(rule->flags & KEY_OF_RANK))
        status = from_rule(&search, out);
    return status;
}

pmix_status_t job_get_given(const struct job_target *target, const char *key, pmix_value_t *out)
{
    return get(target->job, target->query, key, false, out);
}

struct job_listing {
    const struct segment *job;
    const struct job_query *query;
    struct map seen;
    struct buf infos;
    pmix_status_t error;
};

static void list_key(struct job_listing *listing, const char *key)
{
    pmix_info_t info = {0};

    if (listing->error != PMIX_SUCCESS || map_get(&listing->seen, key, strlen(key)))
        return;
    if (!map_put(&listing->seen, key, strlen(key), listing) ||
        !buf_reserve(&listing->infos, sizeof info)) {
        listing->error = PMIX_ERR_NOMEM;
        return;
    }

    pmix_status_t status = get(listing->job, listing->query, key, true, &info.value);
    snprintf(info.key, sizeof info.key, "%s", key);
    if (status == PMIX_SUCCESS)
        buf_append(&listing->infos, &info, sizeof info);
    else if (status != PMIX_ERR_NOT_FOUND)
        listing->error = status;
}

/* Whether a list of all keys is of one rank's own. */
static bool lists_rank(const struct job_query *query)
{
    return is_rank(query->rank) && query->realm == REALM_DEFAULT;
}

static bool lists_rule(const struct job_query *query, const struct job_rule *rule)
{
    if (rule->flags & KEY_LONG)
        return false;
    if (lists_rank(query))
        return rule->flags & KEY_OF_RANK;
    return query->realm == REALM_DEFAULT || query->realm == rule->realm;
}

static bool lists_realm(const struct job_query *query, uint32_t realm)
{
    if (lists_rank(query))
        return realm == REALM_COLUMN;
    if (realm >= REALM_COLUMN)
        return false;
    return query->realm == REALM_DEFAULT || query->realm == realm;
}

static void list_keys(struct job_listing *listing)
{
    const struct segment *job = listing->job;
    const struct job_attribute *attribute;

    /* Of a job that the host did not describe, only what it gave is listed. */
    for (const struct job_rule *rule = job_rules; rule->key && job_size(job); rule++) {
        if (lists_rule(listing->query, rule))
            list_key(listing, rule->key);
    }
    for (uint32_t i = 0; (attribute = job_item(job, TABLE_ATTRIBUTES, i)); i++) {
        if (lists_realm(listing->query, attribute->realm))
            list_key(listing, job_text(job, attribute->key));
    }
}

static pmix_status_t get_all(const struct segment *job, const struct job_query *query,
                             pmix_value_t *out)
{
    struct job_listing listing = {.job = job, .query = query};
    pmix_data_array_t *array = malloc(sizeof *array);

    if (!array)
        return PMIX_ERR_NOMEM;
    list_keys(&listing);
    map_free(&listing.seen, NULL);
    *array = (pmix_data_array_t){PMIX_INFO, listing.infos.size / sizeof(pmix_info_t),
                                 listing.infos.bytes};
    if (listing.error == PMIX_SUCCESS && array->size > 0) {
        *out = (pmix_value_t){.type = PMIX_DATA_ARRAY, .data.darray = array};
        return PMIX_SUCCESS;
    }
    items_free(PMIX_INFO, array->array, array->size);
    free(array);
    if (listing.error != PMIX_SUCCESS)
        return listing.error;
    return PMIX_ERR_NOT_FOUND;
}

pmix_status_t job_get(const struct segment *job, const struct job_query *query, pmix_value_t *out)
{
    if (!query->key)
        return get_all(job, query, out);
    return get(job, query, query->key, true, out);
}
