/* The rule for a Get of a key that is missing. */
#ifndef SERVER_MODEX_GET_RULE_H
#define SERVER_MODEX_GET_RULE_H

#include "server/core/job.h"

/* What a Get asks, and how far it has come. */
struct get_question {
    pmix_proc_t proc;         /* the wildcard stands for the job's data */
    const char *key;          /* or NULL, for all keys */
    unsigned flags;           /* GET_* */
    uint64_t timeout_ms;      /* 0 for none */
    const struct peer *asker; /* always valid, but it may be closed */

    bool fetched;            /* a direct modex that began after it came has been answered */
    bool grace_over;         /* it has waited long enough for a later commit */
    pmix_rank_t first_owing; /* with PMIX_RANK_UNDEF: no rank below this is waited for */
};

/* With nothing set, the Get waits until something changes. */
struct get_verdict {
    bool answer; /* reply now, whether or not the key is there */
    bool fetch;  /* only a direct modex can bring the key */
    bool brief;  /* the host must not hold that back for longer than a grace */
    bool grace;  /* only a later commit can, which is waited for LIMIT_LATER_COMMIT_SECONDS */
};

/* Puts a new question in the form that the rule takes, and finds or adds its job. After a success
 * the caller owes the job a job_tidy. */
pmix_status_t get_open_job(struct get_question *get, struct job **job);
/* It changes nothing but `first_owing`, and what the job has published. */
struct get_verdict get_judge(struct get_question *get, struct job *job);

/* False if the asker only looks whether the rank has the key, so that no host may wait for it. */
bool get_requires_key(const struct get_question *get);

#endif
