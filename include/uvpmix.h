#ifndef UVPMIX_H
#define UVPMIX_H

#include <pmix_common.h>

/* (size_t) For PMIx_server_init: sizeof the module that the host passes. */
#define UVPMIX_MODULE_SIZE "uvpmix.module.size"

/* (bool) For PMIx_server_init: true has PMIx_server_setup_fork redirect a rank's libpmix.so.2 to
 * this library, by LD_AUDIT. Without the attribute, so does UVPMIX_REDIRECT=1 in the host's
 * environment. */
#define UVPMIX_REDIRECT "uvpmix.redirect"

/* (bool) For PMIx_server_init: uvpmix_server_setup_pmi gives each rank a port on 127.0.0.1 in place
 * of a descriptor. Only the rank's user and root are served there. */
#define UVPMIX_PMI_PORT "uvpmix.pmi.port"

/* (bool) For PMIx_server_init: false opens no port on loopback, so ranks that run on OpenPMIx's own
 * library are not served. So does UVPMIX_SERVE_OPENPMIX=0 in the host's environment. */
#define UVPMIX_SERVE_OPENPMIX "uvpmix.serve.openpmix"

/* (bool) For PMIx_tool_init and PMIx_tool_attach_to_server: be admitted by the library alone, under
 * any host. Such a tool may get, query and watch events, and sees only the jobs of its own user. */
#define UVPMIX_TOOL_READ_ONLY "uvpmix.tool.readonly"

/* A key for PMIx_Query_info: the library's limits, as an array of infos that hold a uint64_t. */
#define UVPMIX_QUERY_LIMITS "uvpmix.qry.limits"

/* Keys for PMIx_Query_info that the server answers about its own node. PMIX_NSPACE narrows each to
 * one job. Each answer is an array of infos, and each of those is an array of infos again. */

/* Each job: PMIX_NSPACE, PMIX_JOB_SIZE (0 if unknown), PMIX_LOCAL_SIZE, PMIX_USERID, and: */
#define UVPMIX_QUERY_JOBS "uvpmix.qry.jobs"
#define UVPMIX_RANKS_LEFT "uvpmix.ranks.left" /* uint32_t: local ranks not known to have ended */

/* Each local rank of one job: PMIX_RANK, PMIX_PROC_PID once it has connected, and: */
#define UVPMIX_QUERY_RANKS "uvpmix.qry.ranks"
#define UVPMIX_RANK_STATE "uvpmix.rank.state" /* char *: a word that docs/pmixctl.md explains */

/* Each call that waits, as a UVPMIX_WAIT_ARRAY. A set of ranks is left out if it is empty. It is an
 * array with an info for each job: the namespace is its key, and text like "0-3,7" or "*" its
 * value.
 */
#define UVPMIX_QUERY_WAITING "uvpmix.qry.waiting"
#define UVPMIX_WAIT_ARRAY "uvpmix.wait.array"
#define UVPMIX_WAIT_CALL "uvpmix.wait.call"           /* char *: "fence", "get", "lookup"... */
#define UVPMIX_WAIT_KEY "uvpmix.wait.key"             /* char *: its key or group, if it has one */
#define UVPMIX_WAIT_SECONDS "uvpmix.wait.seconds"     /* double: since the first rank called */
#define UVPMIX_WAIT_ON_HOST "uvpmix.wait.host"        /* bool: the host has it, to take further */
#define UVPMIX_WAIT_RANKS "uvpmix.wait.ranks"         /* those that wait */
#define UVPMIX_WAIT_MISSING "uvpmix.wait.missing"     /* those that they wait for */
#define UVPMIX_WAIT_ELSEWHERE "uvpmix.wait.elsewhere" /* members of which other nodes know */

#ifdef __cplusplus
extern "C" {
#endif

/** @defgroup uvpmix_progress_fd run the library in the caller's event loop
 * @header{uvpmix.h} @{ */
/** After an Init with PMIX_EXTERNAL_PROGRESS: the descriptor that is readable whenever
 * PMIx_Progress has work to do, timers included. Poll it level-triggered, and never read or close
 * it. It is the library's, and the last Finalize closes it, so stop polling first.
 *
 * PMIX_ERR_INVALID_OPERATION: the library has its own thread. After any failure `*fd` is -1. */
PMIX_EXPORT pmix_status_t uvpmix_progress_fd(int *fd);
/** @} */

/** @defgroup uvpmix_server_setup_pmi serve PMI-1 and PMI-2 to a rank
 * @header{uvpmix.h} @{ */
/** Lets a registered client speak PMI-1 or PMI-2 in place of PMIx. Call it before the fork, once
 * the namespace and the client are registered; their callbacks need not have come.
 *
 * `env` is the rank's whole environment, as PMIx_server_setup_fork takes it, with the variables of
 * its pmix_app_t if it is spawned. It gains PMI_FD and the like. `*fd` is the caller's, and is
 * close-on-exec: clear that flag in the child, under the same number, and close it in the parent.
 * With UVPMIX_PMI_PORT, `env` gains PMI_PORT instead, and `*fd` is -1.
 *
 * PMIX_ERR_NOT_FOUND: the namespace is not registered with a size that takes in the rank. After any
 * failure `*fd` is -1, and `env` is only fit to be freed. */
PMIX_EXPORT pmix_status_t uvpmix_server_setup_pmi(const pmix_proc_t *proc, char ***env, int *fd);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
