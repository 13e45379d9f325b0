/* The calls of a PMIx client, by chapter of the Standard. Tools and hosts may use them too.
 * <pmix_common.h> has the rules on memory and threads that hold for all of them. */
#ifndef PMIX_H
#define PMIX_H

#include <pmix_common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Initialization */

/** @defgroup PMIx_Init start and end a client
 * @header{pmix.h} @{ */
/** Connects to the server that started this process, and stores the process's name in `proc` unless
 * that is NULL. Calls are counted: each needs a PMIx_Finalize. If no server started the process,
 * the first returns PMIX_ERR_UNREACH but still counts: the process is then a job of its own, and
 * PMIx_Initialized is true. A later call whose directives conflict with the first's is
 * PMIX_ERR_BAD_PARAM. */
PMIX_EXPORT pmix_status_t PMIx_Init(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo);
/** Undoes one PMIx_Init. The last one leaves the server, and fails what is pending. In a callback
 * it returns PMIX_ERR_WOULD_BLOCK, and does nothing. */
PMIX_EXPORT pmix_status_t PMIx_Finalize(const pmix_info_t info[], size_t ninfo);
/** Not 0 while the library is initialized, as a client, a host or a tool. */
PMIX_EXPORT int PMIx_Initialized(void);
/** Gives the library's version, as a constant string that starts with "uvpmix". It needs no
 * PMIx_Init. */
PMIX_EXPORT const char *PMIx_Get_version(void);
/** @} */

/** @defgroup PMIx_Progress drive or pause the library's work
 * @header{pmix.h} @{ */
/** With PMIX_EXTERNAL_PROGRESS, runs what is due on the caller's thread, callbacks included, and
 * does not wait. uvpmix_progress_fd tells when. Otherwise it only yields the CPU. */
PMIX_EXPORT void PMIx_Progress(void);
/** Lets the library's thread finish the work that it has. It then stands still until a call gives
 * it more. */
PMIX_EXPORT void PMIx_Progress_thread_stop(const pmix_info_t *info, size_t ninfo);
/** @} */

/* Sharing data */

/** @defgroup PMIx_Put offer values to other processes
 * @header{pmix.h} @{ */
/** Keeps a copy of the value under the key. Those in scope can get it after PMIx_Commit. */
PMIX_EXPORT pmix_status_t PMIx_Put(pmix_scope_t scope, const char key[], pmix_value_t *value);
/** Sends the server what has been put since the last commit. It does not wait for other processes:
 * PMIx_Fence does. */
PMIX_EXPORT pmix_status_t PMIx_Commit(void);
/** Keeps a copy of the value under another process's name, for this process alone to get. */
PMIX_EXPORT pmix_status_t PMIx_Store_internal(const pmix_proc_t *proc, const char key[],
                                              pmix_value_t *value);
/** @} */

/** @defgroup PMIx_Get read a value of a process or a job
 * @header{pmix.h} @{ */
/** Gets the value that `proc` has put under the key, or that the host has given for it. A NULL
 * `proc` is the caller, an empty namespace its job, and the rank PMIX_RANK_WILDCARD the job as a
 * whole.
 *
 * It waits for a process that has yet to commit, and otherwise up to 2 seconds for a missing key,
 * before it returns PMIX_ERR_NOT_FOUND. PMIX_TIMEOUT sets that time, and with PMIX_OPTIONAL or
 * PMIX_IMMEDIATE it does not wait.
 *
 * The caller frees `*value` with `PMIx_Value_free(*value, 1)`. But with PMIX_GET_STATIC_VALUES,
 * `*value` points to the caller's own struct, which is filled for it to destruct, and with
 * PMIX_GET_POINTER_VALUES the value is only lent, until the last PMIx_Finalize. */
PMIX_EXPORT pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[],
                                   const pmix_info_t info[], size_t ninfo, pmix_value_t **value);
/** Does not wait. Needs a callback, which borrows the value, or gets NULL after a failure.
 * PMIX_GET_STATIC_VALUES is not supported. */
PMIX_EXPORT pmix_status_t PMIx_Get_nb(const pmix_proc_t *proc, const char key[],
                                      const pmix_info_t info[], size_t ninfo,
                                      pmix_value_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_Fence wait for other processes, and exchange data
 * @header{pmix.h} @{ */
/** Waits until all of `procs` have called it; NULL is the caller's job. With PMIX_COLLECT_DATA,
 * what they have committed is then at hand. If one of them has died, the status is
 * PMIX_ERR_PROC_TERM_WO_SYNC. */
PMIX_EXPORT pmix_status_t PMIx_Fence(const pmix_proc_t procs[], size_t nprocs,
                                     const pmix_info_t info[], size_t ninfo);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Fence_nb(const pmix_proc_t procs[], size_t nprocs,
                                        const pmix_info_t info[], size_t ninfo,
                                        pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/* Publishing */

/** @defgroup PMIx_Publish make values known by name, to other jobs too
 * @header{pmix.h} @{ */
/** Has the host keep values for PMIx_Lookup. `info` holds both the data and the directives, such as
 * PMIX_RANGE and PMIX_PERSISTENCE. */
PMIX_EXPORT pmix_status_t PMIx_Publish(const pmix_info_t info[], size_t ninfo);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Publish_nb(const pmix_info_t info[], size_t ninfo,
                                          pmix_op_cbfunc_t cbfunc, void *cbdata);
/** Withdraws published values. `keys` ends with NULL. If it is NULL, all that this process has
 * published goes. */
PMIX_EXPORT pmix_status_t PMIx_Unpublish(char **keys, const pmix_info_t info[], size_t ninfo);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Unpublish_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                                            pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_Lookup find published values
 * @header{pmix.h} @{ */
/** Fills each entry with the value and its publisher. The caller sets each key, and later destructs
 * each entry. One that is not found is PMIX_UNDEF, and the status PMIX_ERR_PARTIAL_SUCCESS, or
 * PMIX_ERR_NOT_FOUND if that is all of them. */
PMIX_EXPORT pmix_status_t PMIx_Lookup(pmix_pdata_t data[], size_t ndata, const pmix_info_t info[],
                                      size_t ninfo);
/** Does not wait. `keys` ends with NULL. Needs a callback, which borrows only the entries that were
 * found. */
PMIX_EXPORT pmix_status_t PMIx_Lookup_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                                         pmix_lookup_cbfunc_t cbfunc, void *cbdata);
/** @} */

/* Events */

/** @defgroup PMIx_Register_event_handler listen for events
 * Without a `cbfunc`, these block.
 * @header{pmix.h} @{ */
/** Has `handler` called for events with those codes. With no codes, the handler gets every event
 * that is not marked PMIX_EVENT_NON_DEFAULT. If the call blocks, a result of 0 or more is the
 * handler's id.
 *
 * A handler must call the function that it is given once, and only then does the next handler
 * run. */
PMIX_EXPORT pmix_status_t PMIx_Register_event_handler(pmix_status_t codes[], size_t ncodes,
                                                      pmix_info_t info[], size_t ninfo,
                                                      pmix_notification_fn_t handler,
                                                      pmix_hdlr_reg_cbfunc_t cbfunc, void *cbdata);
/** Removes a handler. An id that is not registered is PMIX_ERR_BAD_PARAM. */
PMIX_EXPORT pmix_status_t PMIx_Deregister_event_handler(size_t id, pmix_op_cbfunc_t cbfunc,
                                                        void *cbdata);
/** @} */

/** @defgroup PMIx_Notify_event raise an event
 * @header{pmix.h} @{ */
/** Sends the event and a copy of `info` to the processes in the range. A NULL `source` is the
 * caller. The call does not wait for handlers to run. Without a `cbfunc`, it blocks until the event
 * is on its way. */
PMIX_EXPORT pmix_status_t PMIx_Notify_event(pmix_status_t code, const pmix_proc_t *source,
                                            pmix_data_range_t range, const pmix_info_t info[],
                                            size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/* Queries */

/** @defgroup PMIx_Query_info ask about the system
 * @header{pmix.h} @{ */
/** Asks for the keys of each query. The results are one info for each answer, in the order of the
 * keys, and the caller frees them with PMIx_Info_free. If only some keys are answered, the status
 * is PMIX_ERR_PARTIAL_SUCCESS. */
PMIX_EXPORT pmix_status_t PMIx_Query_info(pmix_query_t queries[], size_t nqueries,
                                          pmix_info_t **results, size_t *nresults);
/** Does not wait. Needs a callback, which borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Query_info_nb(pmix_query_t queries[], size_t nqueries,
                                             pmix_info_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_Resolve_peers find where a job runs
 * @header{pmix.h} @{ */
/** Gives a job's processes on a node, for the caller to free with PMIx_Proc_free. A NULL `node` is
 * this one, and a NULL `nspace` every job that the server knows. Finding no process is a
 * success. */
PMIX_EXPORT pmix_status_t PMIx_Resolve_peers(const char *node, const pmix_nspace_t nspace,
                                             pmix_proc_t **procs, size_t *nprocs);
/** Gives a job's nodes, or for NULL all jobs', joined by commas, for the caller to free. NULL if
 * there are none. */
PMIX_EXPORT pmix_status_t PMIx_Resolve_nodes(const pmix_nspace_t nspace, char **nodes);
/** @} */

/* Managing processes */

/** @defgroup PMIx_Abort end a job
 * @header{pmix.h} @{ */
/** Asks the host to end `procs`, or for NULL the caller's job, with that exit status. It returns
 * once the host has answered, or else after 5 seconds with PMIX_ERR_TIMEOUT. */
PMIX_EXPORT pmix_status_t PMIx_Abort(int status, const char message[], pmix_proc_t procs[],
                                     size_t nprocs);
/** @} */

/** @defgroup PMIx_Spawn start a job
 * @header{pmix.h} @{ */
/** Asks the host to start a job of those applications, and stores its namespace in `nspace` unless
 * that is NULL. The caller is then connected to it. */
PMIX_EXPORT pmix_status_t PMIx_Spawn(const pmix_info_t job_info[], size_t ninfo,
                                     const pmix_app_t apps[], size_t napps, pmix_nspace_t nspace);
/** Does not wait. The callback borrows the namespace. */
PMIX_EXPORT pmix_status_t PMIx_Spawn_nb(const pmix_info_t job_info[], size_t ninfo,
                                        const pmix_app_t apps[], size_t napps,
                                        pmix_spawn_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_Connect join processes of several jobs
 * @header{pmix.h} @{ */
/** All of `procs` call this. Until they disconnect, each knows the others' jobs and hears of their
 * failures. */
PMIX_EXPORT pmix_status_t PMIx_Connect(const pmix_proc_t procs[], size_t nprocs,
                                       const pmix_info_t info[], size_t ninfo);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Connect_nb(const pmix_proc_t procs[], size_t nprocs,
                                          const pmix_info_t info[], size_t ninfo,
                                          pmix_op_cbfunc_t cbfunc, void *cbdata);
/** All of `procs` call this to undo PMIx_Connect. A set that is not connected is
 * PMIX_ERR_INVALID_OPERATION. */
PMIX_EXPORT pmix_status_t PMIx_Disconnect(const pmix_proc_t procs[], size_t nprocs,
                                          const pmix_info_t info[], size_t ninfo);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Disconnect_nb(const pmix_proc_t procs[], size_t nprocs,
                                             const pmix_info_t info[], size_t ninfo,
                                             pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/* Locality */

/** @defgroup PMIx_Load_topology get the node's hwloc topology
 * @header{pmix.h} @{ */
/** Lends the node's topology until the library is finalized. The caller must not change it. The
 * struct must be constructed: a `source` other than hwloc is PMIX_ERR_NOT_SUPPORTED. */
PMIX_EXPORT pmix_status_t PMIx_Load_topology(pmix_topology_t *topology);
/** @} */

/** @defgroup PMIx_Get_cpuset find where processes are bound
 * @header{pmix.h} @{ */
/** Gives the CPUs to which this process or thread is bound. The caller destructs the cpuset. */
PMIX_EXPORT pmix_status_t PMIx_Get_cpuset(pmix_cpuset_t *cpuset, pmix_bind_envelope_t envelope);
/** Reads a value of PMIX_CPUSET. The caller destructs the cpuset. */
PMIX_EXPORT pmix_status_t PMIx_Parse_cpuset_string(const char *text, pmix_cpuset_t *cpuset);
/** Tells what two processes share, from their PMIX_LOCALITY_STRING. */
PMIX_EXPORT pmix_status_t PMIx_Get_relative_locality(const char *first, const char *second,
                                                     pmix_locality_t *locality);
/** @} */

/** @defgroup PMIx_Compute_distances find the devices near some CPUs
 * @header{pmix.h} @{ */
/** Gives the distance from the CPUs to each device. A NULL `topology` is this node's, and a NULL
 * `cpuset` this process's. The caller frees the distances with PMIx_Device_distance_free.
 * PMIX_ERR_NOT_FOUND if no device suits. */
PMIX_EXPORT pmix_status_t PMIx_Compute_distances(pmix_topology_t *topology, pmix_cpuset_t *cpuset,
                                                 pmix_info_t info[], size_t ninfo,
                                                 pmix_device_distance_t *distances[],
                                                 size_t *ndistances);
/** Does not wait. Needs a callback, which borrows the distances until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Compute_distances_nb(pmix_topology_t *topology,
                                                    pmix_cpuset_t *cpuset, pmix_info_t info[],
                                                    size_t ninfo, pmix_device_dist_cbfunc_t cbfunc,
                                                    void *cbdata);
/** @} */

/* Managing jobs */

/** @defgroup PMIx_Allocation_request ask for resources, or give them back
 * @header{pmix.h} @{ */
/** Passes the request to the host's scheduler. The caller frees the results with PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Allocation_request(pmix_alloc_directive_t directive,
                                                  pmix_info_t *info, size_t ninfo,
                                                  pmix_info_t **results, size_t *nresults);
/** Does not wait. The callback borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Allocation_request_nb(pmix_alloc_directive_t directive,
                                                     pmix_info_t *info, size_t ninfo,
                                                     pmix_info_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_Job_control act on running processes
 * @header{pmix.h} @{ */
/** Signals, pauses or checkpoints the targets, or registers files to remove when they end. The
 * caller frees the results with PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Job_control(const pmix_proc_t targets[], size_t ntargets,
                                           const pmix_info_t directives[], size_t ndirectives,
                                           pmix_info_t **results, size_t *nresults);
/** Does not wait. The callback borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Job_control_nb(const pmix_proc_t targets[], size_t ntargets,
                                              const pmix_info_t directives[], size_t ndirectives,
                                              pmix_info_cbfunc_t cbfunc, void *cbdata);
/** @} */

/** @defgroup PMIx_Session_control act on an allocation
 * @header{pmix.h} @{ */
/** Passes the directives for that session to the host. The callback borrows the results until it
 * calls `release`. Without a `cbfunc`, this blocks and drops the results. */
PMIX_EXPORT pmix_status_t PMIx_Session_control(uint32_t session, const pmix_info_t directives[],
                                               size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                               void *cbdata);
/** @} */

/** @defgroup PMIx_Process_monitor watch for signs of life
 * @header{pmix.h} @{ */
/** Has the event `code` raised when what `monitor` describes stops happening. The caller frees the
 * results with PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Process_monitor(const pmix_info_t *monitor, pmix_status_t code,
                                               const pmix_info_t directives[], size_t ndirectives,
                                               pmix_info_t **results, size_t *nresults);
/** Does not wait. The callback borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Process_monitor_nb(const pmix_info_t *monitor, pmix_status_t code,
                                                  const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                                  void *cbdata);
/** Sends one beat to each of this process's PMIX_MONITOR_HEARTBEAT monitors. It does not wait for
 * an answer. */
PMIX_EXPORT void PMIx_Heartbeat(void);
/** @} */

/** @defgroup PMIx_Log write to the host's logs
 * @header{pmix.h} @{ */
/** Each key of `data` names a channel, such as PMIX_LOG_STDERR, and its value is the message. If
 * the host does not log, the process writes what it can itself, and a part is
 * PMIX_ERR_PARTIAL_SUCCESS. */
PMIX_EXPORT pmix_status_t PMIx_Log(const pmix_info_t data[], size_t ndata,
                                   const pmix_info_t directives[], size_t ndirectives);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Log_nb(const pmix_info_t data[], size_t ndata,
                                      const pmix_info_t directives[], size_t ndirectives,
                                      pmix_op_cbfunc_t cbfunc, void *cbdata);
/** @} */

/* Groups */

/** @defgroup PMIx_Group_construct make and end a named group of processes
 * A group's name is no longer than a namespace.
 * @header{pmix.h} @{ */
/** All of `procs` call this. Afterwards the group's name can stand for them, as a namespace does.
 * The results have PMIX_GROUP_MEMBERSHIP, even with PMIX_ERR_PARTIAL_SUCCESS, and there are none if
 * no group was made. The caller frees the results with PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Group_construct(const char group[], const pmix_proc_t procs[],
                                               size_t nprocs, const pmix_info_t directives[],
                                               size_t ndirectives, pmix_info_t **results,
                                               size_t *nresults);
/** Does not wait. The callback borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Group_construct_nb(const char group[], const pmix_proc_t procs[],
                                                  size_t nprocs, const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                                  void *cbdata);
/** Takes the caller out of the group. The others get PMIX_GROUP_LEFT. */
PMIX_EXPORT pmix_status_t PMIx_Group_leave(const char group[], const pmix_info_t directives[],
                                           size_t ndirectives);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Group_leave_nb(const char group[], const pmix_info_t directives[],
                                              size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                              void *cbdata);
/** Ends the group. All members call this. */
PMIX_EXPORT pmix_status_t PMIx_Group_destruct(const char group[], const pmix_info_t directives[],
                                              size_t ndirectives);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Group_destruct_nb(const char group[], const pmix_info_t directives[],
                                                 size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                                 void *cbdata);
/** @} */

/** @defgroup PMIx_Group_invite make a group by invitation
 * The results are those of PMIx_Group_construct.
 * @header{pmix.h} @{ */
/** Only the leader calls this. The others get PMIX_GROUP_INVITED, and answer by joining. The caller
 * frees the results with PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Group_invite(const char group[], const pmix_proc_t procs[],
                                            size_t nprocs, const pmix_info_t directives[],
                                            size_t ndirectives, pmix_info_t **results,
                                            size_t *nresults);
/** Does not wait. The callback borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Group_invite_nb(const char group[], const pmix_proc_t procs[],
                                               size_t nprocs, const pmix_info_t directives[],
                                               size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                               void *cbdata);
/** Accepts or declines an invitation, whose event had `leader` as its source. PMIX_ERR_NOT_FOUND if
 * none is open. The caller frees the results with PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Group_join(const char group[], const pmix_proc_t *leader,
                                          pmix_group_opt_t answer, const pmix_info_t directives[],
                                          size_t ndirectives, pmix_info_t **results,
                                          size_t *nresults);
/** Does not wait. The callback borrows the results until it calls `release`. */
PMIX_EXPORT pmix_status_t PMIx_Group_join_nb(const char group[], const pmix_proc_t *leader,
                                             pmix_group_opt_t answer,
                                             const pmix_info_t directives[], size_t ndirectives,
                                             pmix_info_cbfunc_t cbfunc, void *cbdata);
/** @} */

/* Fabrics */

/** @defgroup PMIx_Fabric_register learn about a network
 * With the calls that do not wait, the struct must last until the callback.
 * @header{pmix.h} @{ */
/** Fills a constructed struct with the facts of the fabric that the directives choose, or of the
 * default one. PMIx_Fabric_deregister frees them. */
PMIX_EXPORT pmix_status_t PMIx_Fabric_register(pmix_fabric_t *fabric,
                                               const pmix_info_t directives[], size_t ndirectives);
/** Does not wait. Needs a callback. */
PMIX_EXPORT pmix_status_t PMIx_Fabric_register_nb(pmix_fabric_t *fabric,
                                                  const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                                  void *cbdata);
/** Replaces the facts of a registered fabric with those of now. */
PMIX_EXPORT pmix_status_t PMIx_Fabric_update(pmix_fabric_t *fabric);
/** Does not wait. Needs a callback. */
PMIX_EXPORT pmix_status_t PMIx_Fabric_update_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc,
                                                void *cbdata);
/** Frees what the struct holds. */
PMIX_EXPORT pmix_status_t PMIx_Fabric_deregister(pmix_fabric_t *fabric);
/** Does not wait. The callback gets the status. */
PMIX_EXPORT pmix_status_t PMIx_Fabric_deregister_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc,
                                                    void *cbdata);
/** @} */

/* Credentials */

/** @defgroup PMIx_Get_credential prove who a process is
 * The server makes and checks credentials of its own if the host does not.
 * @header{pmix.h} @{ */
/** Gets a credential for this process. The caller destructs it. */
PMIX_EXPORT pmix_status_t PMIx_Get_credential(const pmix_info_t info[], size_t ninfo,
                                              pmix_byte_object_t *credential);
/** Does not wait. Needs a callback, which borrows the credential. */
PMIX_EXPORT pmix_status_t PMIx_Get_credential_nb(const pmix_info_t info[], size_t ninfo,
                                                 pmix_credential_cbfunc_t cbfunc, void *cbdata);
/** Checks a credential. The results say whose it is. The caller frees the results with
 * PMIx_Info_free. */
PMIX_EXPORT pmix_status_t PMIx_Validate_credential(const pmix_byte_object_t *credential,
                                                   const pmix_info_t info[], size_t ninfo,
                                                   pmix_info_t **results, size_t *nresults);
/** Does not wait. Needs a callback, which borrows the results. */
PMIX_EXPORT pmix_status_t PMIx_Validate_credential_nb(const pmix_byte_object_t *credential,
                                                      const pmix_info_t info[], size_t ninfo,
                                                      pmix_validation_cbfunc_t cbfunc,
                                                      void *cbdata);
/** @} */

/* Packing */

/** @defgroup PMIx_Data_pack turn data into bytes, and back
 * These need no PMIx_Init. Only uvpmix can unpack what uvpmix has packed.
 * @header{pmix.h} @{ */
/** Appends `count` items as one record; for strings and regexes, `src` is a `char **`. After a
 * failure the buffer is as it was. `target` may be NULL. */
PMIX_EXPORT pmix_status_t PMIx_Data_pack(const pmix_proc_t *target, pmix_data_buffer_t *buffer,
                                         void *src, int32_t count, pmix_data_type_t type);
/** Reads the next record into `dest`, which has room for `*count` items, and sets `*count` to the
 * number stored. The caller destructs each. A pointer reads as NULL. After a failure the record is
 * still unread and nothing is stored, except that PMIX_ERR_UNPACK_INADEQUATE_SPACE stores what
 * fits. */
PMIX_EXPORT pmix_status_t PMIx_Data_unpack(const pmix_proc_t *source, pmix_data_buffer_t *buffer,
                                           void *dest, int32_t *count, pmix_data_type_t type);
/** @} */

/** @defgroup PMIx_Data_copy copy or print an item of any type
 * These need no PMIx_Init.
 * @header{pmix.h} @{ */
/** Allocates a deep copy of one item, for the caller to destruct and free. For a string or a regex,
 * `src` is the text itself. */
PMIX_EXPORT pmix_status_t PMIx_Data_copy(void **dest, void *src, pmix_data_type_t type);
/** Describes an item in one line, for the caller to free. `src` is as for PMIx_Value_load. */
PMIX_EXPORT pmix_status_t PMIx_Data_print(char **output, const char *prefix, void *src,
                                          pmix_data_type_t type);
/** @} */

/** @defgroup PMIx_Data_load move bytes into and out of a buffer
 * These need no PMIx_Init.
 * @header{pmix.h} @{ */
/** Frees what the buffer held. It takes over the payload's bytes, and the payload is left empty. */
PMIX_EXPORT pmix_status_t PMIx_Data_load(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload);
/** As PMIx_Data_load, with a copy of the bytes. */
PMIX_EXPORT pmix_status_t PMIx_Data_embed(pmix_data_buffer_t *buffer,
                                          const pmix_byte_object_t *payload);
/** Hands over what is unread, for the caller to free, and leaves the buffer empty. */
PMIX_EXPORT pmix_status_t PMIx_Data_unload(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload);
/** Appends a copy of what is unread in `src`. */
PMIX_EXPORT pmix_status_t PMIx_Data_copy_payload(pmix_data_buffer_t *dest, pmix_data_buffer_t *src);
/** @} */

/** @defgroup PMIx_Data_compress compress bytes, and restore them
 * These need no PMIx_Init.
 * @header{pmix.h} @{ */
/** Compresses without loss. The caller frees the output. False, with none, if the input does not
 * shrink. */
PMIX_EXPORT bool PMIx_Data_compress(const uint8_t *input, size_t size, uint8_t **output,
                                    size_t *output_size);
/** Restores the bytes. The caller frees the output. False, with none, if the input is not from
 * PMIx_Data_compress. */
PMIX_EXPORT bool PMIx_Data_decompress(const uint8_t *input, size_t size, uint8_t **output,
                                      size_t *output_size);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
