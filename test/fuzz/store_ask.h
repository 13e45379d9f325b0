/* Asks a job's segment everything that it can be asked. */
#ifndef FUZZ_STORE_ASK_H
#define FUZZ_STORE_ASK_H

#include "../unit/store_text.h"
#include "store/job_keys.h"

/* Lists of ranks take time in proportion, so they are asked for only in jobs up to this size. */
enum {
    SMALL_JOB = 256
};

static inline bool is_small(const struct segment *job)
{
    uint64_t size = job_header(job)->extent;

    for (uint32_t node = 0; node < job_count(job, TABLE_NODES); node++)
        size += 1 + job_node_size(job, node);
    return size <= 2 * SMALL_JOB;
}

/* Returns whether every answer was a value or PMIX_ERR_NOT_FOUND. */
static inline bool ask_key(const struct segment *job, const char *key)
{
    static const struct job_query queries[] = {
        {NULL, PMIX_RANK_WILDCARD, 1, REALM_DEFAULT, NULL, JOB_NONE, JOB_NONE, JOB_NONE},
        {NULL, PMIX_RANK_UNDEF, PMIX_RANK_UNDEF, REALM_SESSION, NULL, JOB_NONE, JOB_NONE, 9},
        {NULL, 2, 0, REALM_DEFAULT, NULL, JOB_NONE, JOB_NONE, JOB_NONE},
        {NULL, 0, 0, REALM_APP, NULL, JOB_NONE, 1, JOB_NONE},
        {NULL, 0, 0, REALM_NODE, "a.lan", JOB_NONE, JOB_NONE, JOB_NONE},
        {NULL, 0, 0, REALM_NODE, NULL, 20, JOB_NONE, JOB_NONE},
    };
    bool sound = true;

    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        struct job_query query = queries[i];
        pmix_value_t value;

        query.key = key;
        pmix_status_t status = job_get(job, &query, &value);
        if (status == PMIX_SUCCESS)
            PMIx_Value_destruct(&value);
        sound &= status == PMIX_SUCCESS || status == PMIX_ERR_NOT_FOUND;
    }
    return sound;
}

static inline bool ask_everything(const struct segment *job)
{
    if (!is_small(job))
        return ask_key(job, PMIX_HOSTNAME) && ask_key(job, PMIX_LOCAL_RANK);

    bool sound = ask_key(job, NULL);
    for (const struct job_rule *rule = job_rules; rule->key; rule++)
        sound &= ask_key(job, rule->key);
    return sound;
}

#endif
