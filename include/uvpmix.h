#ifndef UVPMIX_H
#define UVPMIX_H

#include <pmix_common.h>

/* (size_t) For PMIx_server_init: sizeof the module that the host passes. */
#define UVPMIX_MODULE_SIZE "uvpmix.module.size"

/* (bool) For PMIx_server_init: false keeps PMIx_server_setup_fork from redirecting a rank's
 * libpmix.so.2 to this library. So does UVPMIX_REDIRECT=0 in the host's environment. */
#define UVPMIX_REDIRECT "uvpmix.redirect"

#ifdef __cplusplus
extern "C" {
#endif

/* Lets a registered client speak PMI-1 or PMI-2 in place of PMIx. Call it before the fork, once the
 * namespace and the client are registered; their callbacks need not have come.
 *
 * `env` is the rank's whole environment, as PMIx_server_setup_fork takes it, with the variables of
 * its pmix_app_t if it is spawned. It gains PMI_FD and the like. `*fd` is the caller's, and is
 * close-on-exec: clear that flag in the child, under the same number, and close it in the parent.
 *
 * PMIX_ERR_NOT_FOUND: the namespace is not registered with a size that takes in the rank. After
 * any failure `*fd` is -1, and `env` is only fit to be freed. */
PMIX_EXPORT pmix_status_t uvpmix_server_setup_pmi(const pmix_proc_t *proc, char ***env, int *fd);

#ifdef __cplusplus
}
#endif

#endif
