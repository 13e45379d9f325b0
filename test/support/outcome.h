/* Where a non-blocking call's callback leaves its result. All zeros is "not yet". */
#ifndef SUPPORT_OUTCOME_H
#define SUPPORT_OUTCOME_H

#include "support/check.h"

#include <stdatomic.h>

struct outcome {
    atomic_int calls;
    pmix_status_t status;
    const char *text; /* of a string value */
};

static inline void outcome_op(pmix_status_t status, void *outcome)
{
    ((struct outcome *)outcome)->status = status;
    CHECK_EQ(++((struct outcome *)outcome)->calls, 1);
}

static inline void outcome_value(pmix_status_t status, pmix_value_t *value, void *outcome)
{
    if (value && value->type == PMIX_STRING)
        ((struct outcome *)outcome)->text = textf("%s", value->data.string);
    outcome_op(status, outcome);
}

/* Keeps the first info's text. */
static inline void outcome_infos(pmix_status_t status, pmix_info_t *info, size_t count,
                                 void *outcome, pmix_release_cbfunc_t release, void *release_data)
{
    if (count && info->value.type == PMIX_STRING)
        ((struct outcome *)outcome)->text = textf("%s", info->value.data.string);
    if (release)
        release(release_data);
    outcome_op(status, outcome);
}

/* Handlers for a test that only needs to have one. */
static inline void pass_over_event(size_t id, pmix_status_t code, const pmix_proc_t *source,
                                   pmix_info_t info[], size_t count, pmix_info_t results[],
                                   size_t result_count, pmix_event_notification_cbfunc_fn_t done,
                                   void *context)
{
    (void)id, (void)code, (void)source, (void)info, (void)count, (void)results, (void)result_count;
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static inline void pass_over_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t *source,
                                    pmix_byte_object_t *payload, pmix_info_t info[], size_t ninfo)
{
    (void)id, (void)channel, (void)source, (void)payload, (void)info, (void)ninfo;
}

static inline pmix_status_t outcome_await(struct outcome *outcome)
{
    EVENTUALLY(outcome->calls > 0);
    return outcome->status;
}

#endif
