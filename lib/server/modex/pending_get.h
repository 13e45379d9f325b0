/* A pending get waits until a job is worth looking at again, for a key or for the job's own data.
 */
#ifndef SERVER_MODEX_PENDING_GET_H
#define SERVER_MODEX_PENDING_GET_H

#include "server/modex/awaited.h"
#include "server/modex/get_rule.h"

struct pending_get;

/* The get has ended, and may be freed. `job` is NULL unless the status is PMIX_SUCCESS. */
typedef void pending_get_fn(struct pending_get *get, struct job *job, pmix_status_t status);

/* Embedded beside the wait of its request. All zeros is one that has ended. */
struct pending_get {
    struct request *req; /* a direct modex gets its directives */
    struct get_question question;
    pending_get_fn *done;

    /* The rest is set by pending_get_begin. */
    struct awaited_key *key; /* NULL once it has ended */
    struct list key_node, state_node;
    uint64_t first_fetch; /* the number of the first direct modex to begin after it came */
    bool brief;           /* as its last verdict had it */
    struct timer grace;
    struct timer held; /* runs while the host may be holding back its key's direct modex */
};

/* After a success `done` runs once, from a later task, unless the get is cancelled first. */
pmix_status_t pending_get_begin(struct pending_get *get, struct job *job);
/* Ends it without `done`. Harmless if it has ended. */
void pending_get_cancel(struct pending_get *get);
/* Ends it, with `done`. */
void pending_get_fail(struct pending_get *get, pmix_status_t status);
void pending_get_describe(const struct pending_get *get, struct wait_description *description);

/* Makes the key's gets due, for the rank's next review. */
void pending_gets_make_due(struct awaited_key *key);
/* Posts a review of the rank's due gets. */
void pending_gets_schedule(struct awaited_rank *rank);
/* Makes all gets of the rank due, and posts a review. Takes NULL. */
void pending_gets_wake(struct awaited_rank *rank);
/* Fails all gets of a job that is being removed. */
void pending_gets_abandon(struct job *job);

#endif
