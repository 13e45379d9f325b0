/* Sending a request down the link in use. A call builds one request for its blocking and its
 * non-blocking form, and hands it to one of these, which consume it, sent or not. */
#ifndef CLIENT_CORE_CALL_H
#define CLIENT_CORE_CALL_H

#include "runtime/self.h"

#include <pmix.h>

/* As link_wait and link_send. PMIX_ERR_INIT outside Init and Finalize. */
pmix_status_t client_wait(struct link_request *request, struct link_reply *reply);
pmix_status_t client_send(struct link_request *request, struct completion completion);

/* For a reply that is only a status. The callback may be NULL. */
pmix_status_t client_wait_op(struct link_request *request);
pmix_status_t client_send_op(struct link_request *request, pmix_op_cbfunc_t cbfunc, void *cbdata);

/* For a reply with jobs, which go into the cache. The callback may be NULL. */
pmix_status_t client_wait_jobs(struct link_request *request);
pmix_status_t client_send_jobs(struct link_request *request, pmix_op_cbfunc_t cbfunc, void *cbdata);

/* For a reply with infos, as the next two hand them out. The callback may be NULL. */
pmix_status_t client_wait_infos(struct link_request *request, pmix_info_t **results, size_t *count);
pmix_status_t client_send_infos(struct link_request *request, pmix_info_cbfunc_t cbfunc,
                                void *cbdata);

/* Gives the caller a copy, unless `results` or `count` is NULL. Returns `status`, or why the copy
 * has failed. */
pmix_status_t client_return_infos(pmix_status_t status, struct infos infos, pmix_info_t **results,
                                  size_t *count);
/* Consumes the infos, which the callback gives back through its release function. */
void client_call_infos(pmix_status_t status, pmix_info_t *infos, size_t count,
                       pmix_info_cbfunc_t cbfunc, void *cbdata);

/* For calls where a NULL list stands for none, whatever its count. */
static inline struct procs procs_or_none(const pmix_proc_t *procs, size_t count)
{
    if (!procs)
        return (struct procs){0};
    return (struct procs){procs, count};
}

#endif
