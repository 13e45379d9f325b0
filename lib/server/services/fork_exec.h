/* PMIx_Spawn in a launcher that has neither another server nor a `spawn` upcall of its own. */
#ifndef SERVER_SERVICES_FORK_EXEC_H
#define SERVER_SERVICES_FORK_EXEC_H

#include <pmix_server.h>

/* Stands in for the host's `spawn`, and answers before it returns. */
pmix_status_t fork_exec_spawn(const pmix_proc_t *parent, const pmix_info_t info[], size_t ninfo,
                              const pmix_app_t apps[], size_t napps, pmix_spawn_cbfunc_t done,
                              void *context);
/* Forgets the jobs. Their processes go on, and see their keepalive pipe close. */
void fork_exec_stop(void);

#endif
