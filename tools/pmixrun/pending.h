/* Library functions that are still to come. Weak, so that pmixrun links without them. */
#include <uvpmix.h>
#ifndef UVPMIX_REDIRECT
#define UVPMIX_REDIRECT "uvpmix.redirect"
#endif
// NOLINTNEXTLINE
pmix_status_t uvpmix_server_setup_pmi(const pmix_proc_t *proc, char ***env, int *fd);
#pragma weak PMIx_Notify_event
#pragma weak PMIx_Register_event_handler
#pragma weak PMIx_generate_ppn
#pragma weak PMIx_generate_regex
#pragma weak PMIx_server_IOF_deliver
#pragma weak PMIx_server_deregister_client
#pragma weak PMIx_server_deregister_nspace
#pragma weak PMIx_server_finalize
#pragma weak PMIx_server_generate_cpuset_string
#pragma weak PMIx_server_generate_locality_string
#pragma weak PMIx_server_init
#pragma weak PMIx_server_register_client
#pragma weak PMIx_server_register_nspace
#pragma weak PMIx_server_setup_fork
#pragma weak uvpmix_server_setup_pmi
