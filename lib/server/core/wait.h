/* A wait is what a request is doing between its handler and its reply. It is embedded in a struct
 * for its operation, which holds that operation's state, and which CONTAINER_OF gives back. A
 * request has one wait at a time, and can be settled during it: by its deadline, or when its peer
 * goes. */
#ifndef SERVER_CORE_WAIT_H
#define SERVER_CORE_WAIT_H

#include "base/list.h"

#include <pmix_common.h>

struct request;
struct wait;

/* What `pmixctl why` shows of it. It starts out with what the request itself tells. */
struct wait_description {
    const char *key;            /* or NULL */
    const pmix_proc_t *awaited; /* the process that owes the key, or NULL */
    bool on_host;
    bool in_collective; /* which is shown once, for all its calls */
};

/* Both are optional. */
struct wait_ops {
    /* The request has been replied to with that status. The wait has ended, and left its list. */
    void (*cancel)(struct wait *wait, pmix_status_t status);
    void (*describe)(const struct wait *wait, struct wait_description *description);
};

struct wait {
    const struct wait_ops *ops;
    struct request *req;
    struct list node; /* for a list of its operation's */
};

/* Ends the request's wait, if it has one, and begins this. */
void wait_begin(struct wait *wait, const struct wait_ops *ops, struct request *req);
/* Takes it off its request and its list, without `cancel`. Harmless if it has ended. */
void wait_end(struct wait *wait);
/* The request's wait if that is of this kind, or NULL. */
struct wait *wait_of(const struct request *req, const struct wait_ops *ops);
struct wait_description wait_describe(const struct request *req);

#endif
