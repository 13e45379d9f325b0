/* Sending a request to this process's server. A call builds one message for its blocking and its
 * non-blocking form, and hands it to one of these, which consume it, sent or not. */
#ifndef CLIENT_CORE_CALL_H
#define CLIENT_CORE_CALL_H

#include "runtime/self.h"

#include <pmix.h>

/* As link_wait and link_send, on the link in use. PMIX_ERR_INIT outside Init and Finalize. */
pmix_status_t client_wait(struct msg *request, struct msg *reply);
pmix_status_t client_send(struct msg *request, struct completion completion);

/* For a reply that is only a status. The callback may be NULL. */
pmix_status_t client_wait_op(struct msg *request);
pmix_status_t client_send_op(struct msg *request, pmix_op_cbfunc_t cbfunc, void *cbdata);

/* For a reply with a list of jobs, which goes into the cache. */
pmix_status_t client_wait_jobs(struct msg *request);
pmix_status_t client_send_jobs(struct msg *request, pmix_op_cbfunc_t cbfunc, void *cbdata);

/* For a reply with a list of infos, or nothing. They become the caller's, unless `results` is NULL.
 * The callback may be NULL; it must call the release function that it is given. */
pmix_status_t client_wait_infos(struct msg *request, pmix_info_t **results, size_t *count);
pmix_status_t client_send_infos(struct msg *request, pmix_info_cbfunc_t cbfunc, void *cbdata);

/* The parts of those two, for replies that have more. Each reads a list of infos, if one is left.
 */
pmix_status_t reply_take_infos(struct reader *in, pmix_status_t status, pmix_info_t **results,
                               size_t *count);
void reply_call_infos(struct reader *in, pmix_status_t status, pmix_info_cbfunc_t cbfunc,
                      void *cbdata);
/* Consumes the infos, which the callback gives back through its release function. */
void client_call_infos(pmix_status_t status, pmix_info_t *infos, size_t count,
                       pmix_info_cbfunc_t cbfunc, void *cbdata);

/* Calls back from the progress thread, for a non-blocking call that needed no server. */
pmix_status_t client_defer_op(pmix_status_t status, pmix_op_cbfunc_t cbfunc, void *cbdata);

/* A key of a client's own job, if that is at hand, for PMIx_Value_free. Otherwise NULL. */
pmix_value_t *client_own_value(pmix_rank_t rank, const char *key);

/* A singleton is a client with no server. */
bool client_is_singleton(void);

/* PMIx_Init's first steps, for a tool that a server has started. */
pmix_status_t client_join(void);
/* If the job's data says so, waits for a debugger's release. */
pmix_status_t hold_for_debugger(void);

/* Who is saying hello, and to whom. */
struct handshake {
    enum role role;
    pmix_proc_t proc;   /* the name asked for; becomes the one given */
    const char *secret; /* by which a server of another uid proves itself, or NULL */
    struct infos infos;
    uid_t server_uid; /* one to trust beside root and the caller's own */
    uint64_t deadline_ms;
};

/* Connects to an address and is admitted; the link is the caller's. If the server refuses, its
 * reason has been printed. If it cannot be reached, `*error` is the errno, and otherwise 0. */
pmix_status_t client_connect(const char *address, struct handshake *handshake, struct link **link,
                             int *error);
/* Tells the server that we are leaving. */
pmix_status_t client_disconnect(struct link *link);

#endif
