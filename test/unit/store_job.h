/* Builds jobs from text, and checks their answers as text. */
#ifndef UNIT_STORE_JOB_H
#define UNIT_STORE_JOB_H

#include "store_text.h"

#include <criterion/criterion.h>

#define ALL PMIX_RANK_WILDCARD
#define MISSING "PMIX_ERR_NOT_FOUND"

struct registration {
    const char *text, *hostname;
    uint32_t local_count;
    const char *shared;
    const struct segment *previous;
    bool foreign;
};

/* On success, *job is for segment_unref. */
static inline pmix_status_t try_job(struct registration given, struct segment **job)
{
    pmix_value_t infos = infos_of_text(given.text), shared = infos_of_text(given.shared);
    struct job_source source = {
        .nspace = "job",
        .hostname = given.hostname ? given.hostname : "here",
        .local_count = given.local_count,
        .infos = value_infos(&infos),
        .shared = value_infos(&shared),
        .previous = given.previous,
        .foreign = given.foreign,
    };
    struct buf bytes = {0};
    pmix_status_t status = job_build(&source, &bytes);

    PMIx_Value_destruct(&infos);
    PMIx_Value_destruct(&shared);
    *job = status == PMIX_SUCCESS ? segment_seal(&bytes) : NULL;
    cr_assert_null(bytes.bytes);
    return status;
}

static inline struct segment *job_of(struct registration given)
{
    struct segment *job = NULL;

    cr_assert_eq(try_job(given, &job), PMIX_SUCCESS, "%.300s", given.text);
    cr_assert(job && job_segment_valid(job));
    return job;
}

#define JOB(...) job_of((struct registration){.text = __VA_ARGS__})

/* Good until the next call. */
static inline const char *answer(const struct segment *job, struct job_query query)
{
    static struct buf text;
    pmix_value_t value;
    pmix_status_t status = job_get(job, &query, &value);

    if (status != PMIX_SUCCESS)
        return PMIx_Error_string(status);
    text.size = 0;
    text_of_value(&value, &text);
    PMIx_Value_destruct(&value);
    return text.bytes;
}

/* Criterion reports each check that passes to its runner, which is too slow for loops. */
static inline void expect_at(const struct segment *job, struct job_query query, const char *wanted,
                             int line)
{
    const char *got = answer(job, query);

    if (strcmp(got, wanted) != 0)
        cr_assert_fail("line %d: %s of rank %d is %s, not %s", line, query.key ? query.key : "all",
                       (int)query.rank, got, wanted);
}

#define EXPECT(job, rank, key, wanted) expect_at(job, query_of(rank, key), wanted, __LINE__)

struct qualifiers {
    enum job_realm realm;
    const char *hostname;
    const uint32_t *nodeid, *app, *session, *self;
};

#define ID(number) (&(uint32_t){number})

static inline struct job_query qualified(struct job_query query, struct qualifiers with)
{
    query.realm = with.realm;
    query.hostname = with.hostname;
    query.nodeid = with.nodeid ? *with.nodeid : JOB_NONE;
    query.app = with.app ? *with.app : JOB_NONE;
    query.session = with.session ? *with.session : JOB_NONE;
    query.self = with.self ? *with.self : PMIX_RANK_UNDEF;
    return query;
}

#define EXPECT_WITH(job, rank, key, wanted, ...)                                                   \
    expect_at(job, qualified(query_of(rank, key), (struct qualifiers){__VA_ARGS__}), wanted,       \
              __LINE__)

#endif
