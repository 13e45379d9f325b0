/* A fence over a whole step of Slurm's that uses nothing but the direct modex. */
#ifndef SERVER_HOSTS_SLURM_RELAY_H
#define SERVER_HOSTS_SLURM_RELAY_H

#include "server/core/job.h"

/* Enters this node's blob, which it copies. Unless it fails, it answers the ticket through
 * upcall_modex, with all nodes' blobs. One fence runs at a time. */
pmix_status_t slurm_relay_fence(const char *nspace, const char *blob, size_t size, void *ticket);

/* The direct_modex and the take_dmodex_request of struct quirks. */
pmix_status_t slurm_relay_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                       size_t ninfo, pmix_modex_cbfunc_t cbfunc, void *cbdata);
bool slurm_relay_take_request(const pmix_proc_t *proc, pmix_dmodex_response_fn_t cbfunc,
                              void *cbdata);

/* For the server's end. */
void slurm_relay_stop(void);

#endif
