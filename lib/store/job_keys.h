/* The reserved keys that have a realm, a type or a derivation of their own. Any other key is kept
 * where the host put it, and is looked for in every realm. */
#ifndef STORE_JOB_KEYS_H
#define STORE_JOB_KEYS_H

#include "store/job_layout.h"

/* What a query comes down to. Only what the key's realm needs is filled in. */
struct job_target {
    const struct segment *job;
    const struct job_query *query;
    uint32_t node;
    uint32_t app; /* only this application's ranks count; JOB_NONE for all */
};

enum {
    KEY_OF_RANK = 1,   /* each rank has its own */
    KEY_AMBIGUOUS = 2, /* has another value in each realm */
    KEY_HERE = 4,      /* speaks of the asker's node, whichever rank is named */
    KEY_LONG = 8,      /* left out of a list of all keys */
};

struct job_rule {
    const char *key;
    enum job_realm realm;  /* REALM_DEFAULT: none of its own */
    pmix_data_type_t type; /* that an integer is converted to; or PMIX_UNDEF */
    unsigned flags;
    pmix_status_t (*derive)(const struct job_target *target, pmix_value_t *out); /* or NULL */
};

extern const struct job_rule job_rules[]; /* ends with a NULL key */

/* NULL for any other key. */
const struct job_rule *job_rule_of(const struct job_key *key);

/* The value of an attribute, or of one rank of a run. */
pmix_status_t job_value(const struct segment *job, uint32_t type, uint32_t value, uint32_t size,
                        pmix_value_t *out);
/* As job_get, for another key and with nothing derived. */
pmix_status_t job_get_given(const struct job_target *target, const char *key, pmix_value_t *out);
/* The application that the query is about, or JOB_NONE. */
uint32_t job_query_app(const struct segment *job, const struct job_query *query);

static inline const struct job_app_run *job_app_run_of(const struct segment *job, pmix_rank_t rank)
{
    return job_span_of(job, TABLE_APP_RUNS, 0, job_count(job, TABLE_APP_RUNS), rank);
}

/* The type is PMIX_UINT16 or one of 32 bits. */
static inline pmix_value_t job_number(pmix_data_type_t type, uint32_t number)
{
    pmix_value_t value = {.type = type};

    if (type == PMIX_UINT16)
        value.data.uint16 = (uint16_t)number;
    else
        value.data.uint32 = number;
    return value;
}

static inline bool job_is_number(uint32_t type)
{
    return type == PMIX_UINT32 || type == PMIX_PROC_RANK || type == PMIX_UINT16 ||
           type == PMIX_INT || type == PMIX_PID;
}

#endif
