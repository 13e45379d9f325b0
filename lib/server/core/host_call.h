/* The host's calls that change the server, which take effect in the order made. */
#ifndef SERVER_CORE_HOST_CALL_H
#define SERVER_CORE_HOST_CALL_H

#include "server/core/server.h"

/* A PMIx_server_* call on its way to the progress thread. It heads a block from malloc. */
struct host_call {
    pmix_status_t (*run)(struct host_call *host_call);
    void (*destruct)(struct host_call *host_call); /* optional; called whether it ran or not */
    pmix_op_cbfunc_t cbfunc;
    void *cbdata;
    struct ordered_task task;
    pmix_status_t status; /* for the callback */
};

/* Consumes the host call. With a callback, returns PMIX_SUCCESS and calls it once. Without, waits,
 * and gives PMIX_OPERATION_SUCCEEDED for success, which hosts test for. */
pmix_status_t host_call_send(struct host_call *host_call);

#endif
