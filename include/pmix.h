/* The calls of a PMIx client, by chapter of the Standard. Tools and hosts may use them too.
 * <pmix_common.h> has the rules on memory and threads that hold for all of them.
 *
 * `info` and `directives` are arrays of directives, and may be NULL with a count of 0. Where a call
 * has `results` and `nresults`, the caller frees them with PMIx_Info_free, whatever the status. */
#ifndef PMIX_H
#define PMIX_H

#include <pmix_common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Initialization */

/* Connects to the server that started this process, and stores the process's name in `proc` unless
 * that is NULL. Calls are counted: each needs a PMIx_Finalize. If no server started the process,
 * the first returns PMIX_ERR_UNREACH but still counts: the process is then a job of its own, and
 * PMIx_Initialized is true. */
PMIX_EXPORT pmix_status_t PMIx_Init(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo);
/* The last one fails what is pending. In a callback it returns PMIX_ERR_WOULD_BLOCK, and does
 * nothing. */
PMIX_EXPORT pmix_status_t PMIx_Finalize(const pmix_info_t info[], size_t ninfo);
PMIX_EXPORT int PMIx_Initialized(void);
/* A constant string that starts with "uvpmix". */
PMIX_EXPORT const char *PMIx_Get_version(void);
/* With PMIX_EXTERNAL_PROGRESS, runs what is due on the caller's thread, callbacks included, and
 * does not wait. uvpmix_progress_fd tells when. Otherwise it only yields the CPU. */
PMIX_EXPORT void PMIx_Progress(void);
/* Lets the library's thread finish the work that it has. It then stands still until a call gives it
 * more. */
PMIX_EXPORT void PMIx_Progress_thread_stop(const pmix_info_t *info, size_t ninfo);

/* Sharing data */

/* Keeps a copy of the value. Those in scope can get it after PMIx_Commit. */
PMIX_EXPORT pmix_status_t PMIx_Put(pmix_scope_t scope, const char key[], pmix_value_t *value);
PMIX_EXPORT pmix_status_t PMIx_Commit(void);
/* Keeps a copy under another process's name, for this process alone to get. */
PMIX_EXPORT pmix_status_t PMIx_Store_internal(const pmix_proc_t *proc, const char key[],
                                              pmix_value_t *value);
/* A NULL `proc` is the caller, and an empty namespace its job. The caller frees *value with
 * PMIx_Value_free(*value, 1). But with PMIX_GET_STATIC_VALUES, *value points to the caller's own
 * struct, which is filled for it to destruct, and with PMIX_GET_POINTER_VALUES the value is only
 * lent, until the last PMIx_Finalize. */
PMIX_EXPORT pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[],
                                   const pmix_info_t info[], size_t ninfo, pmix_value_t **value);
/* Needs a callback, whose value is NULL after a failure. PMIX_GET_STATIC_VALUES is not
 * supported. */
PMIX_EXPORT pmix_status_t PMIx_Get_nb(const pmix_proc_t *proc, const char key[],
                                      const pmix_info_t info[], size_t ninfo,
                                      pmix_value_cbfunc_t cbfunc, void *cbdata);
/* Waits until all of `procs` have called it; NULL is the caller's job. With PMIX_COLLECT_DATA, what
 * they have committed is then at hand. */
PMIX_EXPORT pmix_status_t PMIx_Fence(const pmix_proc_t procs[], size_t nprocs,
                                     const pmix_info_t info[], size_t ninfo);
PMIX_EXPORT pmix_status_t PMIx_Fence_nb(const pmix_proc_t procs[], size_t nprocs,
                                        const pmix_info_t info[], size_t ninfo,
                                        pmix_op_cbfunc_t cbfunc, void *cbdata);

/* Publishing */

/* `info` holds both the data and the directives, such as PMIX_RANGE and PMIX_PERSISTENCE. */
PMIX_EXPORT pmix_status_t PMIx_Publish(const pmix_info_t info[], size_t ninfo);
PMIX_EXPORT pmix_status_t PMIx_Publish_nb(const pmix_info_t info[], size_t ninfo,
                                          pmix_op_cbfunc_t cbfunc, void *cbdata);
/* The caller sets each key, and later destructs each entry. One that is not found is PMIX_UNDEF,
 * and the status PMIX_ERR_PARTIAL_SUCCESS, or PMIX_ERR_NOT_FOUND if that is all of them. */
PMIX_EXPORT pmix_status_t PMIx_Lookup(pmix_pdata_t data[], size_t ndata, const pmix_info_t info[],
                                      size_t ninfo);
/* `keys` ends with NULL. Needs a callback, which gets only the entries that were found. */
PMIX_EXPORT pmix_status_t PMIx_Lookup_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                                         pmix_lookup_cbfunc_t cbfunc, void *cbdata);
/* `keys` ends with NULL. If it is NULL, all that this process has published goes. */
PMIX_EXPORT pmix_status_t PMIx_Unpublish(char **keys, const pmix_info_t info[], size_t ninfo);
PMIX_EXPORT pmix_status_t PMIx_Unpublish_nb(char **keys, const pmix_info_t info[], size_t ninfo,
                                            pmix_op_cbfunc_t cbfunc, void *cbdata);

/* Events. Without a `cbfunc`, these block. */

/* With no codes, the handler gets every event that is not marked PMIX_EVENT_NON_DEFAULT. If the
 * call blocks, a result of 0 or more is the handler's id. */
PMIX_EXPORT pmix_status_t PMIx_Register_event_handler(pmix_status_t codes[], size_t ncodes,
                                                      pmix_info_t info[], size_t ninfo,
                                                      pmix_notification_fn_t handler,
                                                      pmix_hdlr_reg_cbfunc_t cbfunc, void *cbdata);
/* An id that is not registered is PMIX_ERR_BAD_PARAM. */
PMIX_EXPORT pmix_status_t PMIx_Deregister_event_handler(size_t id, pmix_op_cbfunc_t cbfunc,
                                                        void *cbdata);
/* A NULL `source` is the caller. The call does not wait for handlers to run. */
PMIX_EXPORT pmix_status_t PMIx_Notify_event(pmix_status_t code, const pmix_proc_t *source,
                                            pmix_data_range_t range, const pmix_info_t info[],
                                            size_t ninfo, pmix_op_cbfunc_t cbfunc, void *cbdata);

/* Queries */

/* The results are each answer under its own key, and then one PMIX_QUERY_RESULTS for each query. If
 * only some keys are answered, the status is PMIX_ERR_PARTIAL_SUCCESS. */
PMIX_EXPORT pmix_status_t PMIx_Query_info(pmix_query_t queries[], size_t nqueries,
                                          pmix_info_t **results, size_t *nresults);
/* Needs a callback. */
PMIX_EXPORT pmix_status_t PMIx_Query_info_nb(pmix_query_t queries[], size_t nqueries,
                                             pmix_info_cbfunc_t cbfunc, void *cbdata);
/* A job's processes on a node, for the caller to free with PMIx_Proc_free. A NULL `node` is this
 * one, and a NULL `nspace` every job that the server knows. Finding no process is a success. */
PMIX_EXPORT pmix_status_t PMIx_Resolve_peers(const char *node, const pmix_nspace_t nspace,
                                             pmix_proc_t **procs, size_t *nprocs);
/* A job's nodes, or for NULL all jobs', joined by commas, for the caller to free. NULL if there are
 * none. */
PMIX_EXPORT pmix_status_t PMIx_Resolve_nodes(const pmix_nspace_t nspace, char **nodes);

/* Managing processes */

/* Asks the host to end `procs`, or for NULL the caller's job, with that exit status. It returns
 * once the host has answered, or else after 5 seconds with PMIX_ERR_TIMEOUT. */
PMIX_EXPORT pmix_status_t PMIx_Abort(int status, const char message[], pmix_proc_t procs[],
                                     size_t nprocs);
/* Starts a job, and stores its namespace in `nspace` unless that is NULL. */
PMIX_EXPORT pmix_status_t PMIx_Spawn(const pmix_info_t job_info[], size_t ninfo,
                                     const pmix_app_t apps[], size_t napps, pmix_nspace_t nspace);
PMIX_EXPORT pmix_status_t PMIx_Spawn_nb(const pmix_info_t job_info[], size_t ninfo,
                                        const pmix_app_t apps[], size_t napps,
                                        pmix_spawn_cbfunc_t cbfunc, void *cbdata);
/* All of `procs` call these. In between, each knows the others' jobs and hears of their failures.
 */
PMIX_EXPORT pmix_status_t PMIx_Connect(const pmix_proc_t procs[], size_t nprocs,
                                       const pmix_info_t info[], size_t ninfo);
PMIX_EXPORT pmix_status_t PMIx_Connect_nb(const pmix_proc_t procs[], size_t nprocs,
                                          const pmix_info_t info[], size_t ninfo,
                                          pmix_op_cbfunc_t cbfunc, void *cbdata);
PMIX_EXPORT pmix_status_t PMIx_Disconnect(const pmix_proc_t procs[], size_t nprocs,
                                          const pmix_info_t info[], size_t ninfo);
PMIX_EXPORT pmix_status_t PMIx_Disconnect_nb(const pmix_proc_t procs[], size_t nprocs,
                                             const pmix_info_t info[], size_t ninfo,
                                             pmix_op_cbfunc_t cbfunc, void *cbdata);

/* Locality */

/* Lends the node's topology until the library is finalized. The caller must not change it. The
 * struct must be constructed: a `source` other than hwloc is PMIX_ERR_NOT_SUPPORTED. */
PMIX_EXPORT pmix_status_t PMIx_Load_topology(pmix_topology_t *topology);
/* The caller destructs the cpusets that these two fill. */
PMIX_EXPORT pmix_status_t PMIx_Get_cpuset(pmix_cpuset_t *cpuset, pmix_bind_envelope_t envelope);
PMIX_EXPORT pmix_status_t PMIx_Parse_cpuset_string(const char *text, pmix_cpuset_t *cpuset);
/* What two processes share, from their PMIX_LOCALITY_STRING. */
PMIX_EXPORT pmix_status_t PMIx_Get_relative_locality(const char *first, const char *second,
                                                     pmix_locality_t *locality);
/* A NULL `topology` is this node's, and a NULL `cpuset` this process's. The caller frees the
 * distances with PMIx_Device_distance_free. PMIX_ERR_NOT_FOUND if no device suits. */
PMIX_EXPORT pmix_status_t PMIx_Compute_distances(pmix_topology_t *topology, pmix_cpuset_t *cpuset,
                                                 pmix_info_t info[], size_t ninfo,
                                                 pmix_device_distance_t *distances[],
                                                 size_t *ndistances);
/* Needs a callback. */
PMIX_EXPORT pmix_status_t PMIx_Compute_distances_nb(pmix_topology_t *topology,
                                                    pmix_cpuset_t *cpuset, pmix_info_t info[],
                                                    size_t ninfo, pmix_device_dist_cbfunc_t cbfunc,
                                                    void *cbdata);

/* Managing jobs */

PMIX_EXPORT pmix_status_t PMIx_Allocation_request(pmix_alloc_directive_t directive,
                                                  pmix_info_t *info, size_t ninfo,
                                                  pmix_info_t **results, size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Allocation_request_nb(pmix_alloc_directive_t directive,
                                                     pmix_info_t *info, size_t ninfo,
                                                     pmix_info_cbfunc_t cbfunc, void *cbdata);
/* Signals, pauses or checkpoints the targets, or registers files to remove when they end. */
PMIX_EXPORT pmix_status_t PMIx_Job_control(const pmix_proc_t targets[], size_t ntargets,
                                           const pmix_info_t directives[], size_t ndirectives,
                                           pmix_info_t **results, size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Job_control_nb(const pmix_proc_t targets[], size_t ntargets,
                                              const pmix_info_t directives[], size_t ndirectives,
                                              pmix_info_cbfunc_t cbfunc, void *cbdata);
/* Without a `cbfunc`, this blocks and drops the results. */
PMIX_EXPORT pmix_status_t PMIx_Session_control(uint32_t session, const pmix_info_t directives[],
                                               size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                               void *cbdata);
/* Has the event `code` raised when what `monitor` describes stops happening. */
PMIX_EXPORT pmix_status_t PMIx_Process_monitor(const pmix_info_t *monitor, pmix_status_t code,
                                               const pmix_info_t directives[], size_t ndirectives,
                                               pmix_info_t **results, size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Process_monitor_nb(const pmix_info_t *monitor, pmix_status_t code,
                                                  const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                                  void *cbdata);
/* One beat for each of this process's PMIX_MONITOR_HEARTBEAT monitors. It does not wait for an
 * answer. */
PMIX_EXPORT void PMIx_Heartbeat(void);
/* Each key of `data` names a channel, such as PMIX_LOG_STDERR, and its value is the message. If the
 * host does not log, the process writes what it can itself, and a part is
 * PMIX_ERR_PARTIAL_SUCCESS. */
PMIX_EXPORT pmix_status_t PMIx_Log(const pmix_info_t data[], size_t ndata,
                                   const pmix_info_t directives[], size_t ndirectives);
PMIX_EXPORT pmix_status_t PMIx_Log_nb(const pmix_info_t data[], size_t ndata,
                                      const pmix_info_t directives[], size_t ndirectives,
                                      pmix_op_cbfunc_t cbfunc, void *cbdata);

/* Groups. A name is no longer than a namespace. A call that makes a group has PMIX_GROUP_MEMBERSHIP
 * among its results, even with PMIX_ERR_PARTIAL_SUCCESS. One that makes none has no results. */

/* All of `procs` call this. Afterwards the group's name can stand for them, as a namespace does. */
PMIX_EXPORT pmix_status_t PMIx_Group_construct(const char group[], const pmix_proc_t procs[],
                                               size_t nprocs, const pmix_info_t directives[],
                                               size_t ndirectives, pmix_info_t **results,
                                               size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Group_construct_nb(const char group[], const pmix_proc_t procs[],
                                                  size_t nprocs, const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                                  void *cbdata);
/* Only the leader calls this. The others get PMIX_GROUP_INVITED, and answer by joining. */
PMIX_EXPORT pmix_status_t PMIx_Group_invite(const char group[], const pmix_proc_t procs[],
                                            size_t nprocs, const pmix_info_t directives[],
                                            size_t ndirectives, pmix_info_t **results,
                                            size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Group_invite_nb(const char group[], const pmix_proc_t procs[],
                                               size_t nprocs, const pmix_info_t directives[],
                                               size_t ndirectives, pmix_info_cbfunc_t cbfunc,
                                               void *cbdata);
PMIX_EXPORT pmix_status_t PMIx_Group_join(const char group[], const pmix_proc_t *leader,
                                          pmix_group_opt_t answer, const pmix_info_t directives[],
                                          size_t ndirectives, pmix_info_t **results,
                                          size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Group_join_nb(const char group[], const pmix_proc_t *leader,
                                             pmix_group_opt_t answer,
                                             const pmix_info_t directives[], size_t ndirectives,
                                             pmix_info_cbfunc_t cbfunc, void *cbdata);
PMIX_EXPORT pmix_status_t PMIx_Group_leave(const char group[], const pmix_info_t directives[],
                                           size_t ndirectives);
PMIX_EXPORT pmix_status_t PMIx_Group_leave_nb(const char group[], const pmix_info_t directives[],
                                              size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                              void *cbdata);
/* All members call this. */
PMIX_EXPORT pmix_status_t PMIx_Group_destruct(const char group[], const pmix_info_t directives[],
                                              size_t ndirectives);
PMIX_EXPORT pmix_status_t PMIx_Group_destruct_nb(const char group[], const pmix_info_t directives[],
                                                 size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                                 void *cbdata);

/* Fabrics. Registering fills a constructed struct, and deregistering frees what it holds. With _nb,
 * registering and updating need a callback, and the struct must last until then. */

PMIX_EXPORT pmix_status_t PMIx_Fabric_register(pmix_fabric_t *fabric,
                                               const pmix_info_t directives[], size_t ndirectives);
PMIX_EXPORT pmix_status_t PMIx_Fabric_register_nb(pmix_fabric_t *fabric,
                                                  const pmix_info_t directives[],
                                                  size_t ndirectives, pmix_op_cbfunc_t cbfunc,
                                                  void *cbdata);
PMIX_EXPORT pmix_status_t PMIx_Fabric_update(pmix_fabric_t *fabric);
PMIX_EXPORT pmix_status_t PMIx_Fabric_update_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc,
                                                void *cbdata);
PMIX_EXPORT pmix_status_t PMIx_Fabric_deregister(pmix_fabric_t *fabric);
PMIX_EXPORT pmix_status_t PMIx_Fabric_deregister_nb(pmix_fabric_t *fabric, pmix_op_cbfunc_t cbfunc,
                                                    void *cbdata);

/* Credentials. The server makes and checks its own if the host does not. The _nb calls need a
 * callback. */

/* The caller destructs the credential. */
PMIX_EXPORT pmix_status_t PMIx_Get_credential(const pmix_info_t info[], size_t ninfo,
                                              pmix_byte_object_t *credential);
PMIX_EXPORT pmix_status_t PMIx_Get_credential_nb(const pmix_info_t info[], size_t ninfo,
                                                 pmix_credential_cbfunc_t cbfunc, void *cbdata);
PMIX_EXPORT pmix_status_t PMIx_Validate_credential(const pmix_byte_object_t *credential,
                                                   const pmix_info_t info[], size_t ninfo,
                                                   pmix_info_t **results, size_t *nresults);
PMIX_EXPORT pmix_status_t PMIx_Validate_credential_nb(const pmix_byte_object_t *credential,
                                                      const pmix_info_t info[], size_t ninfo,
                                                      pmix_validation_cbfunc_t cbfunc,
                                                      void *cbdata);

/* Packing. None of this needs PMIx_Init, and only uvpmix can unpack what uvpmix has packed. */

/* Appends `count` items as one record; for strings and regexes, `src` is a char **. After a failure
 * the buffer is as it was. `target` may be NULL. */
PMIX_EXPORT pmix_status_t PMIx_Data_pack(const pmix_proc_t *target, pmix_data_buffer_t *buffer,
                                         void *src, int32_t count, pmix_data_type_t type);
/* Reads the next record into `dest`, which has room for *count items, and sets *count to the number
 * stored. The caller destructs each. A pointer reads as NULL. After a failure the record is still
 * unread and nothing is stored, except that PMIX_ERR_UNPACK_INADEQUATE_SPACE stores what fits. */
PMIX_EXPORT pmix_status_t PMIx_Data_unpack(const pmix_proc_t *source, pmix_data_buffer_t *buffer,
                                           void *dest, int32_t *count, pmix_data_type_t type);
/* Allocates a deep copy of one item. For a string or a regex, `src` is the text itself. */
PMIX_EXPORT pmix_status_t PMIx_Data_copy(void **dest, void *src, pmix_data_type_t type);
/* One line for the caller to free. `src` is as for PMIx_Value_load. */
PMIX_EXPORT pmix_status_t PMIx_Data_print(char **output, const char *prefix, void *src,
                                          pmix_data_type_t type);
/* Appends a copy of what is unread in `src`. */
PMIX_EXPORT pmix_status_t PMIx_Data_copy_payload(pmix_data_buffer_t *dest, pmix_data_buffer_t *src);
/* Frees what the buffer held. It takes over the payload's bytes, and the payload is left empty. */
PMIX_EXPORT pmix_status_t PMIx_Data_load(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload);
/* As PMIx_Data_load, with a copy of the bytes. */
PMIX_EXPORT pmix_status_t PMIx_Data_embed(pmix_data_buffer_t *buffer,
                                          const pmix_byte_object_t *payload);
/* Hands over what is unread, for the caller to free, and leaves the buffer empty. */
PMIX_EXPORT pmix_status_t PMIx_Data_unload(pmix_data_buffer_t *buffer, pmix_byte_object_t *payload);
/* The caller frees the output. False, with none, if the input does not shrink. */
PMIX_EXPORT bool PMIx_Data_compress(const uint8_t *input, size_t size, uint8_t **output,
                                    size_t *output_size);
/* The caller frees the output. False, with none, if the input is not from PMIx_Data_compress. */
PMIX_EXPORT bool PMIx_Data_decompress(const uint8_t *input, size_t size, uint8_t **output,
                                      size_t *output_size);

#ifdef __cplusplus
}
#endif

#endif
