/* Calls between the pmixruns of one user. Each is known by the name of its session. */
#ifndef PMIXRUN_JOIN_RPC_H
#define PMIXRUN_JOIN_RPC_H

#include "util.h"

/* The numbers are sent. */
enum rpc_method {
    RPC_PORT_PUBLISH = 1,
    RPC_PORT_LOOKUP = 2,
    RPC_FIND_NAMES = 3,
    RPC_DESCRIBE_JOB = 4,
    RPC_WATCH_JOB = 5,
    RPC_DMODEX = 6,
    RPC_CONTRIBUTE = 7,
    RPC_METHOD_COUNT,
};

/* A call from another pmixrun. It lives until it is replied to, even if the caller has gone. */
struct rpc_request {
    struct infos args;
    /* Optional: called if the caller goes first. */
    void (*on_hangup)(struct rpc_request *request);
};

typedef void rpc_handler_fn(struct rpc_request *request);
/* `status` is PMIX_ERR_UNREACH if no reply has come. The results are lent. */
typedef void rpc_reply_fn(pmix_status_t status, const struct infos *results, void *context);

/* The table has RPC_METHOD_COUNT entries, and is borrowed for good. Where sockets are forbidden,
 * this pmixrun runs on alone. */
void rpc_listen(rpc_handler_fn *const *table);
/* The other sessions that listen, or NULL. The caller frees the list. */
char **rpc_sessions(void);
/* Consumes `args`. Calls back exactly once, and never before it returns. A timeout of 0 is none. */
void rpc_call(const char *peer, enum rpc_method method, struct infos *args,
              uint64_t timeout_milliseconds, rpc_reply_fn *done, void *context);
/* Consumes the request, and `results`, which may be NULL. */
void rpc_reply(struct rpc_request *request, pmix_status_t status, struct infos *results);
/* Whether every reply has been written. */
bool rpc_idle(void);

#endif
