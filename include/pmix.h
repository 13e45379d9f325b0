#ifndef PMIX_H
#define PMIX_H

#include <pmix_common.h>

#ifdef __cplusplus
extern "C" {
#endif

PMIX_EXPORT bool PMIx_Data_compress(const uint8_t *, size_t, uint8_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Data_copy(void **, void *, pmix_data_type_t);
PMIX_EXPORT pmix_status_t PMIx_Data_copy_payload(pmix_data_buffer_t *, pmix_data_buffer_t *);
PMIX_EXPORT bool PMIx_Data_decompress(const uint8_t *, size_t, uint8_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Data_embed(pmix_data_buffer_t *, const pmix_byte_object_t *);
PMIX_EXPORT pmix_status_t PMIx_Data_load(pmix_data_buffer_t *, pmix_byte_object_t *);
PMIX_EXPORT pmix_status_t PMIx_Data_pack(const pmix_proc_t *, pmix_data_buffer_t *, void *, int32_t,
                                         pmix_data_type_t);
PMIX_EXPORT pmix_status_t PMIx_Data_print(char **, const char *, void *, pmix_data_type_t);
PMIX_EXPORT pmix_status_t PMIx_Data_unload(pmix_data_buffer_t *, pmix_byte_object_t *);
PMIX_EXPORT pmix_status_t PMIx_Data_unpack(const pmix_proc_t *, pmix_data_buffer_t *, void *,
                                           int32_t *, pmix_data_type_t);
PMIX_EXPORT pmix_status_t PMIx_Commit(void);
PMIX_EXPORT pmix_status_t PMIx_Get(const pmix_proc_t *, const char[], const pmix_info_t[], size_t,
                                   pmix_value_t **);
PMIX_EXPORT pmix_status_t PMIx_Get_nb(const pmix_proc_t *, const char[], const pmix_info_t[],
                                      size_t, pmix_value_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Put(pmix_scope_t, const char[], pmix_value_t *);
PMIX_EXPORT pmix_status_t PMIx_Store_internal(const pmix_proc_t *, const char[], pmix_value_t *);
PMIX_EXPORT pmix_status_t PMIx_Deregister_event_handler(size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Notify_event(pmix_status_t, const pmix_proc_t *, pmix_data_range_t,
                                            const pmix_info_t[], size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Register_event_handler(pmix_status_t[], size_t, pmix_info_t[],
                                                      size_t, pmix_notification_fn_t,
                                                      pmix_hdlr_reg_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Fabric_deregister(pmix_fabric_t *);
PMIX_EXPORT pmix_status_t PMIx_Fabric_deregister_nb(pmix_fabric_t *, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Fabric_register(pmix_fabric_t *, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Fabric_register_nb(pmix_fabric_t *, const pmix_info_t[], size_t,
                                                  pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Fabric_update(pmix_fabric_t *);
PMIX_EXPORT pmix_status_t PMIx_Fabric_update_nb(pmix_fabric_t *, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Group_construct(const char[], const pmix_proc_t[], size_t,
                                               const pmix_info_t[], size_t, pmix_info_t **,
                                               size_t *);
PMIX_EXPORT pmix_status_t PMIx_Group_construct_nb(const char[], const pmix_proc_t[], size_t,
                                                  const pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                                  void *);
PMIX_EXPORT pmix_status_t PMIx_Group_destruct(const char[], const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Group_destruct_nb(const char[], const pmix_info_t[], size_t,
                                                 pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Group_invite(const char[], const pmix_proc_t[], size_t,
                                            const pmix_info_t[], size_t, pmix_info_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Group_invite_nb(const char[], const pmix_proc_t[], size_t,
                                               const pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                               void *);
PMIX_EXPORT pmix_status_t PMIx_Group_join(const char[], const pmix_proc_t *, pmix_group_opt_t,
                                          const pmix_info_t[], size_t, pmix_info_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Group_join_nb(const char[], const pmix_proc_t *, pmix_group_opt_t,
                                             const pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                             void *);
PMIX_EXPORT pmix_status_t PMIx_Group_leave(const char[], const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Group_leave_nb(const char[], const pmix_info_t[], size_t,
                                              pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Finalize(const pmix_info_t[], size_t);
PMIX_EXPORT const char *PMIx_Get_version(void);
PMIX_EXPORT pmix_status_t PMIx_Init(pmix_proc_t *, pmix_info_t[], size_t);
PMIX_EXPORT int PMIx_Initialized(void);
PMIX_EXPORT void PMIx_Progress(void);
PMIX_EXPORT void PMIx_Progress_thread_stop(const pmix_info_t *, size_t);
PMIX_EXPORT pmix_status_t PMIx_Allocation_request(pmix_alloc_directive_t, pmix_info_t *, size_t,
                                                  pmix_info_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Allocation_request_nb(pmix_alloc_directive_t, pmix_info_t *, size_t,
                                                     pmix_info_cbfunc_t, void *);
PMIX_EXPORT void PMIx_Heartbeat(void);
PMIX_EXPORT pmix_status_t PMIx_Job_control(const pmix_proc_t[], size_t, const pmix_info_t[], size_t,
                                           pmix_info_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Job_control_nb(const pmix_proc_t[], size_t, const pmix_info_t[],
                                              size_t, pmix_info_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Log(const pmix_info_t[], size_t, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Log_nb(const pmix_info_t[], size_t, const pmix_info_t[], size_t,
                                      pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Process_monitor(const pmix_info_t *, pmix_status_t,
                                               const pmix_info_t[], size_t, pmix_info_t **,
                                               size_t *);
PMIX_EXPORT pmix_status_t PMIx_Process_monitor_nb(const pmix_info_t *, pmix_status_t,
                                                  const pmix_info_t[], size_t, pmix_info_cbfunc_t,
                                                  void *);
PMIX_EXPORT pmix_status_t PMIx_Session_control(uint32_t, const pmix_info_t[], size_t,
                                               pmix_info_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Abort(int, const char[], pmix_proc_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Compute_distances(pmix_topology_t *, pmix_cpuset_t *, pmix_info_t[],
                                                 size_t, pmix_device_distance_t *[], size_t *);
PMIX_EXPORT pmix_status_t PMIx_Compute_distances_nb(pmix_topology_t *, pmix_cpuset_t *,
                                                    pmix_info_t[], size_t,
                                                    pmix_device_dist_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Connect(const pmix_proc_t[], size_t, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Connect_nb(const pmix_proc_t[], size_t, const pmix_info_t[], size_t,
                                          pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Disconnect(const pmix_proc_t[], size_t, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Disconnect_nb(const pmix_proc_t[], size_t, const pmix_info_t[],
                                             size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Get_cpuset(pmix_cpuset_t *, pmix_bind_envelope_t);
PMIX_EXPORT pmix_status_t PMIx_Get_relative_locality(const char *, const char *, pmix_locality_t *);
PMIX_EXPORT pmix_status_t PMIx_Load_topology(pmix_topology_t *);
PMIX_EXPORT pmix_status_t PMIx_Parse_cpuset_string(const char *, pmix_cpuset_t *);
PMIX_EXPORT pmix_status_t PMIx_Spawn(const pmix_info_t[], size_t, const pmix_app_t[], size_t,
                                     pmix_nspace_t);
PMIX_EXPORT pmix_status_t PMIx_Spawn_nb(const pmix_info_t[], size_t, const pmix_app_t[], size_t,
                                        pmix_spawn_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Lookup(pmix_pdata_t[], size_t, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Lookup_nb(char **, const pmix_info_t[], size_t, pmix_lookup_cbfunc_t,
                                         void *);
PMIX_EXPORT pmix_status_t PMIx_Publish(const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Publish_nb(const pmix_info_t[], size_t, pmix_op_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Unpublish(char **, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Unpublish_nb(char **, const pmix_info_t[], size_t, pmix_op_cbfunc_t,
                                            void *);
PMIX_EXPORT pmix_status_t PMIx_Query_info(pmix_query_t[], size_t, pmix_info_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Query_info_nb(pmix_query_t[], size_t, pmix_info_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Resolve_nodes(const pmix_nspace_t, char **);
PMIX_EXPORT pmix_status_t PMIx_Resolve_peers(const char *, const pmix_nspace_t, pmix_proc_t **,
                                             size_t *);
PMIX_EXPORT pmix_status_t PMIx_Get_credential(const pmix_info_t[], size_t, pmix_byte_object_t *);
PMIX_EXPORT pmix_status_t PMIx_Get_credential_nb(const pmix_info_t[], size_t,
                                                 pmix_credential_cbfunc_t, void *);
PMIX_EXPORT pmix_status_t PMIx_Validate_credential(const pmix_byte_object_t *, const pmix_info_t[],
                                                   size_t, pmix_info_t **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Validate_credential_nb(const pmix_byte_object_t *,
                                                      const pmix_info_t[], size_t,
                                                      pmix_validation_cbfunc_t, void *);
PMIX_EXPORT const char *PMIx_Alloc_directive_string(pmix_alloc_directive_t);
PMIX_EXPORT char *PMIx_App_string(const pmix_app_t *);
PMIX_EXPORT const char *PMIx_Data_range_string(pmix_data_range_t);
PMIX_EXPORT const char *PMIx_Data_type_string(pmix_data_type_t);
PMIX_EXPORT const char *PMIx_Device_type_string(pmix_device_type_t);
PMIX_EXPORT pmix_status_t PMIx_Error_code(const char *);
PMIX_EXPORT const char *PMIx_Error_string(pmix_status_t);
PMIX_EXPORT const char *PMIx_Get_attribute_name(const char *);
PMIX_EXPORT const char *PMIx_Get_attribute_string(const char *);
PMIX_EXPORT const char *PMIx_Group_operation_string(pmix_group_operation_t);
PMIX_EXPORT const char *PMIx_IOF_channel_string(pmix_iof_channel_t);
PMIX_EXPORT char *PMIx_Info_directives_string(pmix_info_directives_t);
PMIX_EXPORT pmix_status_t PMIx_Info_get_size(const pmix_info_t *, size_t *);
PMIX_EXPORT char *PMIx_Info_string(const pmix_info_t *);
PMIX_EXPORT const char *PMIx_Job_state_string(pmix_job_state_t);
PMIX_EXPORT const char *PMIx_Link_state_string(pmix_link_state_t);
PMIX_EXPORT const char *PMIx_Persistence_string(pmix_persistence_t);
PMIX_EXPORT const char *PMIx_Proc_state_string(pmix_proc_state_t);
PMIX_EXPORT char *PMIx_Proc_string(const pmix_proc_t *);
PMIX_EXPORT const char *PMIx_Resource_block_directive_string(pmix_resource_block_directive_t);
PMIX_EXPORT char *PMIx_Resource_unit_string(const pmix_resource_unit_t *);
PMIX_EXPORT const char *PMIx_Scope_string(pmix_scope_t);
PMIX_EXPORT const char *PMIx_Value_comparison_string(pmix_value_cmp_t);
PMIX_EXPORT pmix_status_t PMIx_Value_get_size(const pmix_value_t *, size_t *);
PMIX_EXPORT char *PMIx_Value_string(const pmix_value_t *);
PMIX_EXPORT pmix_status_t PMIx_Fence(const pmix_proc_t[], size_t, const pmix_info_t[], size_t);
PMIX_EXPORT pmix_status_t PMIx_Fence_nb(const pmix_proc_t[], size_t, const pmix_info_t[], size_t,
                                        pmix_op_cbfunc_t, void *);

#ifdef __cplusplus
}
#endif

#endif
