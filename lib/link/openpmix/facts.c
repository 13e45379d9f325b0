/* What the host has said is asked for piece by piece, and kept for good. What we would derive from
 * the whole job's placement takes the whole job: only a Get that insists pays for that. */
#include "link/openpmix/facts.h"

#include "link/openpmix/get.h"
#include "link/openpmix/job_data.h"
#include "openpmix/values.h"
#include "store/job_keys.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

/* An entry of no size is a key that the server lacks. */
struct rank_facts {
    pmix_rank_t rank;
    struct kv_table table;
};

static void rank_facts_free(void *value)
{
    struct rank_facts *facts = value;

    kv_table_free(&facts->table);
    free(facts);
}

void facts_free(struct openpmix_link *link)
{
    map_free(&link->facts, rank_facts_free);
}

static struct rank_facts *facts_of(const struct openpmix_link *link, pmix_rank_t rank)
{
    return map_get(&link->facts, &rank, sizeof rank);
}

static const struct kv_entry *find_fact(const struct openpmix_link *link, pmix_rank_t rank,
                                        const char *key)
{
    const struct rank_facts *facts = facts_of(link, rank);

    if (!facts)
        return NULL;
    return kv_table_find(&facts->table, key);
}

pmix_status_t facts_ask(struct pending_call *call, pmix_rank_t rank, const char *key,
                        reply_fn *take)
{
    /* Without the scope, a server looks among what the rank has put. */
    static const pmix_info_t internal = {PMIX_DATA_SCOPE,
                                         .value = {PMIX_SCOPE, .data.scope = PMIX_INTERNAL}};
    union args args = {.get = {.proc = call->link->self, .flags = GET_IMMEDIATE}};

    args.get.proc.rank = rank;
    if (rank == PMIX_RANK_WILDCARD)
        args.get.key = key;
    else
        args.get.infos = (struct infos){&internal, 1};
    return pending_ask(call, CMD_GET, &args, take);
}

pmix_status_t facts_read(struct openpmix_link *link, pmix_rank_t rank, struct openpmix_reader *in)
{
    struct rank_facts *facts = map_ensure(&link->facts, &rank, sizeof rank, sizeof *facts);
    pmix_status_t status = PMIX_SUCCESS;
    struct writer record = {0};
    struct kv_entry entry;

    if (!facts)
        return PMIX_ERR_NOMEM;
    if (reply_status(in) == PMIX_SUCCESS)
        get_read_record(in, link->self.nspace, rank, &record);

    struct reader entries = reader_of(record.buf.bytes, record.buf.size);
    while (status == PMIX_SUCCESS && get_entry(&entries, &entry))
        status = kv_table_set(&facts->table, &entry);
    buf_free(&record.buf);
    if (in->error != PMIX_SUCCESS)
        return in->error;
    return status;
}

uint32_t facts_job_size(const struct openpmix_link *link)
{
    const struct kv_entry *entry = find_fact(link, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    pmix_value_t value;
    uint32_t size = 0;

    if (!entry)
        return 0;

    struct reader in = reader_of(entry->value, entry->size);
    get_value(&in, &value);
    PMIx_Value_get_number(&value, &size, PMIX_UINT32);
    PMIx_Value_destruct(&value);
    return size;
}

static pmix_status_t take_ranks_facts(struct pending_call *call, struct openpmix_reader *in)
{
    pmix_status_t status = facts_read(call->link, call->args.get.proc.rank, in);

    if (status != PMIX_SUCCESS)
        return status;
    return facts_get(call, call->resume);
}

static pmix_status_t take_jobs_fact(struct pending_call *call, struct openpmix_reader *in)
{
    struct openpmix_link *link = call->link;
    struct kv_entry missing = {PMIX_GLOBAL, call->args.get.key, "", 0};
    pmix_status_t status = facts_read(link, PMIX_RANK_WILDCARD, in);

    if (status == PMIX_SUCCESS && !find_fact(link, PMIX_RANK_WILDCARD, missing.key))
        status = kv_table_set(&facts_of(link, PMIX_RANK_WILDCARD)->table, &missing);
    if (status != PMIX_SUCCESS)
        return status;
    return facts_get(call, call->resume);
}

static bool names_a_realm(struct infos directives)
{
    static const char *const keys[] = {PMIX_HOSTNAME,   PMIX_NODEID,       PMIX_APPNUM,
                                       PMIX_SESSION_ID, PMIX_SESSION_INFO, PMIX_APP_INFO,
                                       PMIX_NODE_INFO};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (infos_find(directives, keys[i]))
            return true;
    }
    return false;
}

/* Whether the server's answer for the wildcard holds for that rank too. */
static bool is_jobs_fact(const struct job_rule *rule, pmix_rank_t rank)
{
    if (!rule || rank >= PMIX_RANK_VALID)
        return true;
    if (rule->flags & KEY_HERE)
        return true;
    return rule->realm == REALM_JOB || rule->realm == REALM_SESSION;
}

/* A number gets the Standard's type, as in a segment: Slurm gives some as plain integers. */
static pmix_status_t give(struct pending_call *call, const struct kv_entry *entry,
                          const struct job_rule *rule)
{
    pmix_status_t status = get_give_entry(call, entry);
    pmix_value_t *value = (pmix_value_t *)call->reply.results.get.value;
    int64_t number;

    if (status == PMIX_SUCCESS && rule && rule->type != PMIX_UNDEF && value_integer(value, &number))
        *value = job_number(rule->type, (uint32_t)number);
    return status;
}

pmix_status_t facts_get(struct pending_call *call, step_fn *otherwise)
{
    static const pmix_value_t yes = {PMIX_BOOL, .data.flag = true};
    struct openpmix_link *link = call->link;
    const struct get_args *get = &call->args.get;
    pmix_rank_t rank = get->proc.rank;

    if (!get->key || names_a_realm(get->infos))
        return job_data_fetch(call, link->self.nspace, 0, otherwise);
    if (strcmp(get->key, KEY_HOST_LOGS) == 0) {
        call->reply.results.get.value = &yes;
        return PMIX_SUCCESS;
    }
    if (rank < PMIX_RANK_VALID && rank >= facts_job_size(link))
        return PMIX_ERR_NOT_FOUND;

    struct job_key key = job_key_of(get->key, strlen(get->key));
    const struct job_rule *rule = job_rule_of(&key);
    const struct kv_entry *entry = NULL;

    call->resume = otherwise;
    if (rank < PMIX_RANK_VALID) {
        if (!facts_of(link, rank))
            return facts_ask(call, rank, NULL, take_ranks_facts);
        entry = find_fact(link, rank, get->key);
    }
    if (!entry && is_jobs_fact(rule, rank)) {
        entry = find_fact(link, PMIX_RANK_WILDCARD, get->key);
        if (!entry)
            return facts_ask(call, PMIX_RANK_WILDCARD, get->key, take_jobs_fact);
    }
    if (entry && entry->size > 0)
        return give(call, entry, rule);
    if (rule && !(get->flags & GET_IMMEDIATE))
        return job_data_fetch(call, link->self.nspace, 0, otherwise);
    return otherwise(call);
}
