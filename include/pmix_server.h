/* What a host needs to serve PMIx to the processes that it starts. The library talks to the clients
 * on one node; the host answers its upcalls, and carries what has to cross between nodes.
 * <pmix_common.h> has the rules on memory and threads. */
#ifndef PMIX_SERVER_H
#define PMIX_SERVER_H

#include <pmix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Upcalls. They come from the library's thread, so they should not block. One that returns
 *     PMIX_SUCCESS               calls `cbfunc` once, from any thread, now or later, and its
 *                                arguments last until then;
 *     PMIX_OPERATION_SUCCEEDED   is done, and does not call back;
 *     anything else              has failed, and does not call back.
 * The first answer counts, and any later one is ignored. What the host passes to `cbfunc` need last
 * only for that call or, if it comes with a `release` function, until the library calls that.
 * `server_object` is what the host gave to PMIx_server_register_client. */

/* Used if there is no client_connected2. Only what it returns counts: an error other than
 * PMIX_ERR_NOT_SUPPORTED refuses the client. */
typedef pmix_status_t (*pmix_server_client_connected_fn_t)(const pmix_proc_t *proc,
                                                           void *server_object,
                                                           pmix_op_cbfunc_t cbfunc, void *cbdata);
/* The client's PMIx_Init waits for the answer, and an error refuses it. */
typedef pmix_status_t (*pmix_server_client_connected2_fn_t)(const pmix_proc_t *proc,
                                                            void *server_object, pmix_info_t info[],
                                                            size_t ninfo, pmix_op_cbfunc_t cbfunc,
                                                            void *cbdata);
typedef pmix_status_t (*pmix_server_client_finalized_fn_t)(const pmix_proc_t *proc,
                                                           void *server_object,
                                                           pmix_op_cbfunc_t cbfunc, void *cbdata);
/* No `procs` means the whole job of `proc`. The message may be NULL. */
typedef pmix_status_t (*pmix_server_abort_fn_t)(const pmix_proc_t *proc, void *server_object,
                                                int status, const char message[],
                                                pmix_proc_t procs[], size_t nprocs,
                                                pmix_op_cbfunc_t cbfunc, void *cbdata);

/* All local members have arrived, and others are on other nodes. The host answers with every node's
 * `data`, joined in any order. Unlike other arguments, `data` is the host's to free. */
typedef pmix_status_t (*pmix_server_fencenb_fn_t)(const pmix_proc_t procs[], size_t nprocs,
                                                  const pmix_info_t info[], size_t ninfo,
                                                  char *data, size_t size,
                                                  pmix_modex_cbfunc_t cbfunc, void *cbdata);
/* The host answers with what PMIx_server_dmodex_request gives on the node of `proc`. */
typedef pmix_status_t (*pmix_server_dmodex_req_fn_t)(const pmix_proc_t *proc,
                                                     const pmix_info_t info[], size_t ninfo,
                                                     pmix_modex_cbfunc_t cbfunc, void *cbdata);

typedef pmix_status_t (*pmix_server_publish_fn_t)(const pmix_proc_t *proc, const pmix_info_t info[],
                                                  size_t ninfo, pmix_op_cbfunc_t cbfunc,
                                                  void *cbdata);
typedef pmix_status_t (*pmix_server_lookup_fn_t)(const pmix_proc_t *proc, char **keys,
                                                 const pmix_info_t info[], size_t ninfo,
                                                 pmix_lookup_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_unpublish_fn_t)(const pmix_proc_t *proc, char **keys,
                                                    const pmix_info_t info[], size_t ninfo,
                                                    pmix_op_cbfunc_t cbfunc, void *cbdata);

typedef pmix_status_t (*pmix_server_spawn_fn_t)(const pmix_proc_t *proc,
                                                const pmix_info_t job_info[], size_t ninfo,
                                                const pmix_app_t apps[], size_t napps,
                                                pmix_spawn_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_connect_fn_t)(const pmix_proc_t procs[], size_t nprocs,
                                                  const pmix_info_t info[], size_t ninfo,
                                                  pmix_op_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_disconnect_fn_t)(const pmix_proc_t procs[], size_t nprocs,
                                                     const pmix_info_t info[], size_t ninfo,
                                                     pmix_op_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_grp_fn_t)(pmix_group_operation_t operation, char group[],
                                              const pmix_proc_t procs[], size_t nprocs,
                                              const pmix_info_t directives[], size_t ndirectives,
                                              pmix_info_cbfunc_t cbfunc, void *cbdata);

typedef pmix_status_t (*pmix_server_register_events_fn_t)(pmix_status_t *codes, size_t ncodes,
                                                          const pmix_info_t info[], size_t ninfo,
                                                          pmix_op_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_deregister_events_fn_t)(pmix_status_t *codes, size_t ncodes,
                                                            pmix_op_cbfunc_t cbfunc, void *cbdata);
/* The event's range reaches beyond this server's clients. */
typedef pmix_status_t (*pmix_server_notify_event_fn_t)(pmix_status_t code,
                                                       const pmix_proc_t *source,
                                                       pmix_data_range_t range, pmix_info_t info[],
                                                       size_t ninfo, pmix_op_cbfunc_t cbfunc,
                                                       void *cbdata);

typedef pmix_status_t (*pmix_server_query_fn_t)(pmix_proc_t *proc, pmix_query_t *queries,
                                                size_t nqueries, pmix_info_cbfunc_t cbfunc,
                                                void *cbdata);
typedef void (*pmix_server_log_fn_t)(const pmix_proc_t *proc, const pmix_info_t data[],
                                     size_t ndata, const pmix_info_t directives[],
                                     size_t ndirectives, pmix_op_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_alloc_fn_t)(const pmix_proc_t *proc,
                                                pmix_alloc_directive_t directive,
                                                const pmix_info_t info[], size_t ninfo,
                                                pmix_info_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_job_control_fn_t)(const pmix_proc_t *proc,
                                                      const pmix_proc_t targets[], size_t ntargets,
                                                      const pmix_info_t directives[],
                                                      size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                                      void *cbdata);
typedef pmix_status_t (*pmix_server_session_control_fn_t)(const pmix_proc_t *proc, uint32_t session,
                                                          const pmix_info_t directives[],
                                                          size_t ndirectives,
                                                          pmix_info_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_monitor_fn_t)(const pmix_proc_t *proc,
                                                  const pmix_info_t *monitor, pmix_status_t code,
                                                  const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                                  void *cbdata);
typedef pmix_status_t (*pmix_server_get_cred_fn_t)(const pmix_proc_t *proc,
                                                   const pmix_info_t directives[],
                                                   size_t ndirectives,
                                                   pmix_credential_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_validate_cred_fn_t)(
    const pmix_proc_t *proc, const pmix_byte_object_t *credential, const pmix_info_t directives[],
    size_t ndirectives, pmix_validation_cbfunc_t cbfunc, void *cbdata);
typedef pmix_status_t (*pmix_server_fabric_fn_t)(const pmix_proc_t *proc,
                                                 pmix_fabric_operation_t operation,
                                                 const pmix_info_t directives[], size_t ndirectives,
                                                 pmix_info_cbfunc_t cbfunc, void *cbdata);

/* The host decides whether to admit a tool, and names it. */
typedef void (*pmix_server_tool_connection_fn_t)(pmix_info_t *info, size_t ninfo,
                                                 pmix_tool_connection_cbfunc_t cbfunc,
                                                 void *cbdata);
typedef pmix_status_t (*pmix_server_iof_fn_t)(const pmix_proc_t procs[], size_t nprocs,
                                              const pmix_info_t directives[], size_t ndirectives,
                                              pmix_iof_channel_t channels, pmix_op_cbfunc_t cbfunc,
                                              void *cbdata);
typedef pmix_status_t (*pmix_server_stdin_fn_t)(const pmix_proc_t *source,
                                                const pmix_proc_t targets[], size_t ntargets,
                                                const pmix_info_t directives[], size_t ndirectives,
                                                const pmix_byte_object_t *payload,
                                                pmix_op_cbfunc_t cbfunc, void *cbdata);
/* Never called: the library accepts its own connections. */
typedef pmix_status_t (*pmix_server_listener_fn_t)(int descriptor, pmix_connection_cbfunc_t cbfunc,
                                                   void *cbdata);

/* The host's upcalls. Any may be NULL. The library then does what it can on its own node, and a
 * request that needs more fails with PMIX_ERR_NOT_SUPPORTED. Older hosts' modules end before
 * session_control, so it is read only if the host passes UVPMIX_MODULE_SIZE, of <uvpmix.h>. */
typedef struct pmix_server_module_4_0_0_t {
    pmix_server_client_connected_fn_t client_connected;
    pmix_server_client_finalized_fn_t client_finalized;
    pmix_server_abort_fn_t abort;
    pmix_server_fencenb_fn_t fence_nb;
    pmix_server_dmodex_req_fn_t direct_modex;
    pmix_server_publish_fn_t publish;
    pmix_server_lookup_fn_t lookup;
    pmix_server_unpublish_fn_t unpublish;
    pmix_server_spawn_fn_t spawn;
    pmix_server_connect_fn_t connect;
    pmix_server_disconnect_fn_t disconnect;
    pmix_server_register_events_fn_t register_events;
    pmix_server_deregister_events_fn_t deregister_events;
    pmix_server_listener_fn_t listener;
    pmix_server_notify_event_fn_t notify_event;
    pmix_server_query_fn_t query;
    pmix_server_tool_connection_fn_t tool_connected;
    pmix_server_log_fn_t log;
    pmix_server_alloc_fn_t allocate;
    pmix_server_job_control_fn_t job_control;
    pmix_server_monitor_fn_t monitor;
    pmix_server_get_cred_fn_t get_credential;
    pmix_server_validate_cred_fn_t validate_credential;
    pmix_server_iof_fn_t iof_pull;
    pmix_server_stdin_fn_t push_stdin;
    pmix_server_grp_fn_t group;
    pmix_server_fabric_fn_t fabric;
    pmix_server_client_connected2_fn_t client_connected2;
    pmix_server_session_control_fn_t session_control;
} pmix_server_module_t;

/* Starting and stopping */

/** @defgroup PMIx_server_init start and end a host's server
 * @header{pmix_server.h} @{ */
/** Copies the module of upcalls, which may be NULL, and starts listening. The header describes each
 * upcall.
 *
 * Calls are counted. A later one changes nothing else, except that a tool may replace its module,
 * and is PMIX_ERR_BAD_PARAM if its directives conflict with the first's. */
PMIX_EXPORT pmix_status_t PMIx_server_init(pmix_server_module_t *module, pmix_info_t info[],
                                           size_t ninfo);
/** Undoes one PMIx_server_init. The last one fails what is pending. In an upcall or a callback it
 * returns PMIX_ERR_WOULD_BLOCK, and does nothing. */
PMIX_EXPORT pmix_status_t PMIx_server_finalize(void);
/** Says which attributes the host supports in an upcall. The names end with NULL. A second call for
 * the same one is PMIX_ERR_REPEAT_ATTR_REGISTRATION. */
PMIX_EXPORT pmix_status_t PMIx_Register_attributes(const char *function, char *attributes[]);
/** @} */

/* Jobs */

/** @defgroup PMIx_generate_regex write the maps of a job
 * @header{pmix_server.h} @{ */
/** Makes the value of PMIX_NODE_MAP from "n1,n2". It is one C string, for the caller to free. */
PMIX_EXPORT pmix_status_t PMIx_generate_regex(const char *nodes, char **regex);
/** Makes the value of PMIX_PROC_MAP from "0,1;2,3". It is one C string, for the caller to free. */
PMIX_EXPORT pmix_status_t PMIx_generate_ppn(const char *ranks, char **regex);
/** @} */

/** @defgroup PMIx_server_register_nspace tell the server of a job
 * With a pmix_op_cbfunc_t, PMIX_SUCCESS means that it will be called, once. With NULL for it, a
 * call blocks, and returns PMIX_OPERATION_SUCCEEDED for success.
 * @header{pmix_server.h} @{ */
/** Describes a job, of which `nlocal` processes will run on this node. A second call adds to the
 * first, and keeps its count if `nlocal` is negative. */
PMIX_EXPORT pmix_status_t PMIx_server_register_nspace(const pmix_nspace_t nspace, int nlocal,
                                                      pmix_info_t info[], size_t ninfo,
                                                      pmix_op_cbfunc_t cbfunc, void *cbdata);
/** Drops the job's data and connections. If the call cannot start, `cbfunc` gets the error at once,
 * on the caller's thread. */
PMIX_EXPORT void PMIx_server_deregister_nspace(const pmix_nspace_t nspace, pmix_op_cbfunc_t cbfunc,
                                               void *cbdata);
/** @} */

/** @defgroup PMIx_server_register_client tell the server of a process
 * With a pmix_op_cbfunc_t, PMIX_SUCCESS means that it will be called, once. With NULL for it, a
 * call blocks, and returns PMIX_OPERATION_SUCCEEDED for success.
 * @header{pmix_server.h} @{ */
/** Lets a process that runs as that user connect under the name `proc`. Upcalls about it get
 * `server_object`, which stays the caller's. */
PMIX_EXPORT pmix_status_t PMIx_server_register_client(const pmix_proc_t *proc, uid_t uid, gid_t gid,
                                                      void *server_object, pmix_op_cbfunc_t cbfunc,
                                                      void *cbdata);
/** Says that the process has ended, so that those who wait for it fail. If the call cannot start,
 * `cbfunc` gets the error at once, on the caller's thread. */
PMIX_EXPORT void PMIx_server_deregister_client(const pmix_proc_t *proc, pmix_op_cbfunc_t cbfunc,
                                               void *cbdata);
/** @} */

/** @defgroup PMIx_server_setup_fork prepare the environment of a process
 * @header{pmix_server.h} @{ */
/** Adds what the process needs to find this server to `env`, a vector from malloc, as PMIx_Setenv
 * does. It may be called in the child of a fork. The caller frees the vector with
 * PMIx_Argv_free. */
PMIX_EXPORT pmix_status_t PMIx_server_setup_fork(const pmix_proc_t *proc, char ***env);
/** @} */

/** @defgroup PMIx_server_setup_application prepare the nodes for a job
 * @header{pmix_server.h} @{ */
/** Called once for a job, before its launch, to gather its variables and keys. Needs a callback,
 * which borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_server_setup_application(const pmix_nspace_t nspace,
                                                        pmix_info_t info[], size_t ninfo,
                                                        pmix_setup_application_cbfunc_t cbfunc,
                                                        void *cbdata);
/** Called on each node with those results. The job must be registered first, or the status is
 * PMIX_ERR_NOT_FOUND. With a pmix_op_cbfunc_t, PMIX_SUCCESS means that it will be called, once.
 * With NULL for it, a call blocks, and returns PMIX_OPERATION_SUCCEEDED for success. */
PMIX_EXPORT pmix_status_t PMIx_server_setup_local_support(const pmix_nspace_t nspace,
                                                          pmix_info_t info[], size_t ninfo,
                                                          pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_server_dmodex_request get data for another node's server
 * @header{pmix_server.h} @{ */
/** Gets the committed data of a local process, for another node's direct_modex, or for the wildcard
 * its job's data. Needs a callback, which borrows the data. That comes once the process has
 * committed, or with PMIX_ERR_NOT_FOUND once it never will. */
PMIX_EXPORT pmix_status_t PMIx_server_dmodex_request(const pmix_proc_t *proc,
                                                     pmix_dmodex_response_fn_t cbfunc,
                                                     void *cbdata);
/** Appends those processes' job data as one PMIX_BYTE_OBJECT, for other nodes' servers to be given
 * as PMIX_GROUP_JOB_INFO. */
PMIX_EXPORT pmix_status_t PMIx_server_collect_job_info(pmix_proc_t *procs, size_t nprocs,
                                                       pmix_data_buffer_t *buffer);
/** @} */

/** @defgroup PMIx_server_IOF_deliver pass a process's output to tools
 * With a pmix_op_cbfunc_t, PMIX_SUCCESS means that it will be called, once. With NULL for it, a
 * call blocks, and returns PMIX_OPERATION_SUCCEEDED for success.
 * @header{pmix_server.h} @{ */
/** Copies a process's output, and passes it to the tools that have asked for it. PMIX_IOF_COMPLETE
 * ends the stream. The callback comes later while a tool lags, so a host can pace itself by it. */
PMIX_EXPORT pmix_status_t PMIx_server_IOF_deliver(const pmix_proc_t *source,
                                                  pmix_iof_channel_t channel,
                                                  const pmix_byte_object_t *payload,
                                                  const pmix_info_t info[], size_t ninfo,
                                                  pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_server_define_process_set name a set of processes
 * @header{pmix_server.h} @{ */
/** Makes a set on this node, and raises PMIX_PROCESS_SET_DEFINE. The name has no comma. One that a
 * set or a job has already is PMIX_ERR_EXISTS. */
PMIX_EXPORT pmix_status_t PMIx_server_define_process_set(const pmix_proc_t *members,
                                                         size_t nmembers, const char *name);
/** Ends a set on this node, and raises PMIX_PROCESS_SET_DELETE. */
PMIX_EXPORT pmix_status_t PMIx_server_delete_process_set(const char *name);
/** @} */

/* The node */

/** @defgroup PMIx_server_register_resources give facts that belong to no one job
 * With a pmix_op_cbfunc_t, PMIX_SUCCESS means that it will be called, once. With NULL for it, a
 * call blocks, and returns PMIX_OPERATION_SUCCEEDED for success.
 * @header{pmix_server.h} @{ */
/** Copies the facts. The jobs that are registered afterwards get them. */
PMIX_EXPORT pmix_status_t PMIx_server_register_resources(pmix_info_t info[], size_t ninfo,
                                                         pmix_op_cbfunc_t cbfunc, void *cbdata);
/** Withdraws facts from later jobs. PMIX_ERR_NOT_FOUND if none of them is registered. */
PMIX_EXPORT pmix_status_t PMIx_server_deregister_resources(pmix_info_t info[], size_t ninfo,
                                                           pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_server_collect_inventory share what hardware the nodes have
 * @header{pmix_server.h} @{ */
/** Describes this node's topology and fabric devices. Needs a callback, which borrows the results
 * until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_server_collect_inventory(pmix_info_t directives[],
                                                        size_t ndirectives,
                                                        pmix_info_cbfunc_t cbfunc, void *cbdata);
/** Keeps a copy of other nodes' results, for the jobs that are registered afterwards. With a
 * pmix_op_cbfunc_t, PMIX_SUCCESS means that it will be called, once. With NULL for it, a call
 * blocks, and returns PMIX_OPERATION_SUCCEEDED for success. */
PMIX_EXPORT pmix_status_t PMIx_server_deliver_inventory(pmix_info_t info[], size_t ninfo,
                                                        pmix_info_t directives[],
                                                        size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                                        void *cbdata);
/** @} */

/** @defgroup PMIx_server_generate_cpuset convert between cpusets and text
 * @header{pmix_server.h} @{ */
/** Reads a value of PMIX_CPUSET. The caller destructs the cpuset. */
PMIX_EXPORT pmix_status_t PMIx_server_generate_cpuset(const char *text, pmix_cpuset_t *cpuset);
/** Makes the value of PMIX_CPUSET, for the caller to free. */
PMIX_EXPORT pmix_status_t PMIx_server_generate_cpuset_string(const pmix_cpuset_t *cpuset,
                                                             char **text);
/** Makes the value of PMIX_LOCALITY_STRING, for the caller to free. */
PMIX_EXPORT pmix_status_t PMIx_server_generate_locality_string(const pmix_cpuset_t *cpuset,
                                                               char **text);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
