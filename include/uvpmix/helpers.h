#ifndef UVPMIX_HELPERS_H
#define UVPMIX_HELPERS_H

#ifdef __cplusplus
extern "C" {
#endif

PMIX_EXPORT void PMIx_Data_buffer_construct(pmix_data_buffer_t *);
PMIX_EXPORT pmix_data_buffer_t *PMIx_Data_buffer_create(void);
PMIX_EXPORT void PMIx_Data_buffer_destruct(pmix_data_buffer_t *);
PMIX_EXPORT void PMIx_Data_buffer_load(pmix_data_buffer_t *, char *, size_t);
PMIX_EXPORT void PMIx_Data_buffer_release(pmix_data_buffer_t *);
PMIX_EXPORT void PMIx_Data_buffer_unload(pmix_data_buffer_t *, char **, size_t *);
PMIX_EXPORT void PMIx_Coord_construct(pmix_coord_t *);
PMIX_EXPORT pmix_coord_t *PMIx_Coord_create(size_t, size_t);
PMIX_EXPORT void PMIx_Coord_destruct(pmix_coord_t *);
PMIX_EXPORT void PMIx_Coord_free(pmix_coord_t *, size_t);
PMIX_EXPORT void PMIx_Endpoint_construct(pmix_endpoint_t *);
PMIX_EXPORT pmix_endpoint_t *PMIx_Endpoint_create(size_t);
PMIX_EXPORT void PMIx_Endpoint_destruct(pmix_endpoint_t *);
PMIX_EXPORT void PMIx_Endpoint_free(pmix_endpoint_t *, size_t);
PMIX_EXPORT void PMIx_Fabric_construct(pmix_fabric_t *);
PMIX_EXPORT void PMIx_Geometry_construct(pmix_geometry_t *);
PMIX_EXPORT pmix_geometry_t *PMIx_Geometry_create(size_t);
PMIX_EXPORT void PMIx_Geometry_destruct(pmix_geometry_t *);
PMIX_EXPORT void PMIx_Geometry_free(pmix_geometry_t *, size_t);
PMIX_EXPORT void PMIx_Resource_unit_construct(pmix_resource_unit_t *);
PMIX_EXPORT pmix_resource_unit_t *PMIx_Resource_unit_create(size_t);
PMIX_EXPORT void PMIx_Resource_unit_destruct(pmix_resource_unit_t *);
PMIX_EXPORT void PMIx_Resource_unit_free(pmix_resource_unit_t *, size_t);
PMIX_EXPORT void PMIx_App_construct(pmix_app_t *);
PMIX_EXPORT pmix_app_t *PMIx_App_create(size_t);
PMIX_EXPORT void PMIx_App_destruct(pmix_app_t *);
PMIX_EXPORT void PMIx_App_free(pmix_app_t *, size_t);
PMIX_EXPORT void PMIx_App_info_create(pmix_app_t *, size_t);
PMIX_EXPORT void PMIx_App_release(pmix_app_t *);
PMIX_EXPORT void PMIx_Device_construct(pmix_device_t *);
PMIX_EXPORT pmix_device_t *PMIx_Device_create(size_t);
PMIX_EXPORT void PMIx_Device_destruct(pmix_device_t *);
PMIX_EXPORT void PMIx_Device_distance_construct(pmix_device_distance_t *);
PMIX_EXPORT pmix_device_distance_t *PMIx_Device_distance_create(size_t);
PMIX_EXPORT void PMIx_Device_distance_destruct(pmix_device_distance_t *);
PMIX_EXPORT void PMIx_Device_distance_free(pmix_device_distance_t *, size_t);
PMIX_EXPORT void PMIx_Device_free(pmix_device_t *, size_t);
PMIX_EXPORT void PMIx_Topology_construct(pmix_topology_t *);
PMIX_EXPORT pmix_topology_t *PMIx_Topology_create(size_t);
PMIX_EXPORT void PMIx_Topology_free(pmix_topology_t *, size_t);
PMIX_EXPORT void PMIx_Pdata_construct(pmix_pdata_t *);
PMIX_EXPORT pmix_pdata_t *PMIx_Pdata_create(size_t);
PMIX_EXPORT void PMIx_Pdata_destruct(pmix_pdata_t *);
PMIX_EXPORT void PMIx_Pdata_free(pmix_pdata_t *, size_t);
PMIX_EXPORT void PMIx_Pdata_load(pmix_pdata_t *, const pmix_proc_t *, const char *, const void *,
                                 pmix_data_type_t);
PMIX_EXPORT void PMIx_Pdata_xfer(pmix_pdata_t *, pmix_pdata_t *);
PMIX_EXPORT void PMIx_Query_construct(pmix_query_t *);
PMIX_EXPORT pmix_query_t *PMIx_Query_create(size_t);
PMIX_EXPORT void PMIx_Query_destruct(pmix_query_t *);
PMIX_EXPORT void PMIx_Query_free(pmix_query_t *, size_t);
PMIX_EXPORT void PMIx_Query_qualifiers_create(pmix_query_t *, size_t);
PMIX_EXPORT void PMIx_Query_release(pmix_query_t *);
PMIX_EXPORT void PMIx_Cpuset_construct(pmix_cpuset_t *);
PMIX_EXPORT pmix_cpuset_t *PMIx_Cpuset_create(size_t);
PMIX_EXPORT void PMIx_Cpuset_free(pmix_cpuset_t *, size_t);
PMIX_EXPORT void PMIx_Regattr_construct(pmix_regattr_t *);
PMIX_EXPORT pmix_regattr_t *PMIx_Regattr_create(size_t);
PMIX_EXPORT void PMIx_Regattr_destruct(pmix_regattr_t *);
PMIX_EXPORT void PMIx_Regattr_free(pmix_regattr_t *, size_t);
PMIX_EXPORT void PMIx_Regattr_load(pmix_regattr_t *, const char *, const char *, pmix_data_type_t,
                                   const char *);
PMIX_EXPORT void PMIx_Regattr_xfer(pmix_regattr_t *, const pmix_regattr_t *);
PMIX_EXPORT pmix_status_t PMIx_Argv_append_nosize(char ***, const char *);
PMIX_EXPORT pmix_status_t PMIx_Argv_append_unique_nosize(char ***, const char *);
PMIX_EXPORT char **PMIx_Argv_copy(char **);
PMIX_EXPORT int PMIx_Argv_count(char **);
PMIX_EXPORT void PMIx_Argv_free(char **);
PMIX_EXPORT char *PMIx_Argv_join(char **, int);
PMIX_EXPORT pmix_status_t PMIx_Argv_prepend_nosize(char ***, const char *);
PMIX_EXPORT char **PMIx_Argv_split(const char *, int);
PMIX_EXPORT char **PMIx_Argv_split_inter(const char *, int, bool);
PMIX_EXPORT char **PMIx_Argv_split_with_empty(const char *, int);
PMIX_EXPORT void PMIx_Byte_object_construct(pmix_byte_object_t *);
PMIX_EXPORT pmix_byte_object_t *PMIx_Byte_object_create(size_t);
PMIX_EXPORT void PMIx_Byte_object_destruct(pmix_byte_object_t *);
PMIX_EXPORT void PMIx_Byte_object_free(pmix_byte_object_t *, size_t);
PMIX_EXPORT void PMIx_Byte_object_load(pmix_byte_object_t *, char *, size_t);
PMIX_EXPORT bool PMIx_Check_key(const char *, const char *);
PMIX_EXPORT bool PMIx_Check_nspace(const char *, const char *);
PMIX_EXPORT bool PMIx_Check_procid(const pmix_proc_t *, const pmix_proc_t *);
PMIX_EXPORT bool PMIx_Check_rank(pmix_rank_t, pmix_rank_t);
PMIX_EXPORT bool PMIx_Check_reserved_key(const char *);
PMIX_EXPORT void PMIx_Data_array_construct(pmix_data_array_t *, size_t, pmix_data_type_t);
PMIX_EXPORT pmix_data_array_t *PMIx_Data_array_create(size_t, pmix_data_type_t);
PMIX_EXPORT void PMIx_Data_array_destruct(pmix_data_array_t *);
PMIX_EXPORT void PMIx_Data_array_free(pmix_data_array_t *);
PMIX_EXPORT void PMIx_Data_array_init(pmix_data_array_t *, pmix_data_type_t);
PMIX_EXPORT void PMIx_Disk_stats_construct(pmix_disk_stats_t *);
PMIX_EXPORT pmix_disk_stats_t *PMIx_Disk_stats_create(size_t);
PMIX_EXPORT void PMIx_Disk_stats_destruct(pmix_disk_stats_t *);
PMIX_EXPORT void PMIx_Disk_stats_free(pmix_disk_stats_t *, size_t);
PMIX_EXPORT void PMIx_Envar_construct(pmix_envar_t *);
PMIX_EXPORT pmix_envar_t *PMIx_Envar_create(size_t);
PMIX_EXPORT void PMIx_Envar_destruct(pmix_envar_t *);
PMIX_EXPORT void PMIx_Envar_free(pmix_envar_t *, size_t);
PMIX_EXPORT void PMIx_Envar_load(pmix_envar_t *, char *, char *, char);
PMIX_EXPORT void PMIx_Info_construct(pmix_info_t *);
PMIX_EXPORT pmix_info_t *PMIx_Info_create(size_t);
PMIX_EXPORT void PMIx_Info_destruct(pmix_info_t *);
PMIX_EXPORT void PMIx_Info_free(pmix_info_t *, size_t);
PMIX_EXPORT bool PMIx_Info_is_end(const pmix_info_t *);
PMIX_EXPORT bool PMIx_Info_is_optional(const pmix_info_t *);
PMIX_EXPORT bool PMIx_Info_is_persistent(const pmix_info_t *);
PMIX_EXPORT bool PMIx_Info_is_qualifier(const pmix_info_t *);
PMIX_EXPORT bool PMIx_Info_is_required(const pmix_info_t *);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add(void *, const char *, const void *, pmix_data_type_t);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_unique(void *, const char *, const void *,
                                                    pmix_data_type_t, bool);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_value(void *, const char *, const pmix_value_t *);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_value_unique(void *, const char *,
                                                          const pmix_value_t *, bool);
PMIX_EXPORT pmix_status_t PMIx_Info_list_convert(void *, pmix_data_array_t *);
PMIX_EXPORT pmix_info_t *PMIx_Info_list_get_info(void *, void *, void **);
PMIX_EXPORT size_t PMIx_Info_list_get_size(void *);
PMIX_EXPORT pmix_status_t PMIx_Info_list_insert(void *, pmix_info_t *);
PMIX_EXPORT pmix_status_t PMIx_Info_list_prepend(void *, const char *, const void *,
                                                 pmix_data_type_t);
PMIX_EXPORT void PMIx_Info_list_release(void *);
PMIX_EXPORT void *PMIx_Info_list_start(void);
PMIX_EXPORT pmix_status_t PMIx_Info_list_xfer(void *, const pmix_info_t *);
PMIX_EXPORT pmix_status_t PMIx_Info_list_xfer_unique(void *, const pmix_info_t *, bool);
PMIX_EXPORT pmix_status_t PMIx_Info_load(pmix_info_t *, const char *, const void *,
                                         pmix_data_type_t);
PMIX_EXPORT void PMIx_Info_optional(pmix_info_t *);
PMIX_EXPORT void PMIx_Info_persistent(pmix_info_t *);
PMIX_EXPORT void PMIx_Info_processed(pmix_info_t *);
PMIX_EXPORT void PMIx_Info_qualifier(pmix_info_t *);
PMIX_EXPORT void PMIx_Info_required(pmix_info_t *);
PMIX_EXPORT void PMIx_Info_set_end(pmix_info_t *);
PMIX_EXPORT pmix_boolean_t PMIx_Info_true(const pmix_info_t *);
PMIX_EXPORT bool PMIx_Info_was_processed(const pmix_info_t *);
PMIX_EXPORT pmix_status_t PMIx_Info_xfer(pmix_info_t *, const pmix_info_t *);
PMIX_EXPORT void PMIx_Load_key(pmix_key_t, const char *);
PMIX_EXPORT void PMIx_Load_nspace(pmix_nspace_t, const char *);
PMIX_EXPORT void PMIx_Load_procid(pmix_proc_t *, const char *, pmix_rank_t);
PMIX_EXPORT void PMIx_Multicluster_nspace_construct(pmix_nspace_t, pmix_nspace_t, pmix_nspace_t);
PMIX_EXPORT void PMIx_Multicluster_nspace_parse(pmix_nspace_t, pmix_nspace_t, pmix_nspace_t);
PMIX_EXPORT void PMIx_Net_stats_construct(pmix_net_stats_t *);
PMIX_EXPORT pmix_net_stats_t *PMIx_Net_stats_create(size_t);
PMIX_EXPORT void PMIx_Net_stats_destruct(pmix_net_stats_t *);
PMIX_EXPORT void PMIx_Net_stats_free(pmix_net_stats_t *, size_t);
PMIX_EXPORT void PMIx_Node_pid_construct(pmix_node_pid_t *);
PMIX_EXPORT pmix_node_pid_t *PMIx_Node_pid_create(size_t);
PMIX_EXPORT void PMIx_Node_pid_destruct(pmix_node_pid_t *);
PMIX_EXPORT void PMIx_Node_pid_free(pmix_node_pid_t *, size_t);
PMIX_EXPORT void PMIx_Node_stats_construct(pmix_node_stats_t *);
PMIX_EXPORT pmix_node_stats_t *PMIx_Node_stats_create(size_t);
PMIX_EXPORT void PMIx_Node_stats_destruct(pmix_node_stats_t *);
PMIX_EXPORT void PMIx_Node_stats_free(pmix_node_stats_t *, size_t);
PMIX_EXPORT bool PMIx_Nspace_invalid(const char *);
PMIX_EXPORT void PMIx_Proc_construct(pmix_proc_t *);
PMIX_EXPORT pmix_proc_t *PMIx_Proc_create(size_t);
PMIX_EXPORT void PMIx_Proc_destruct(pmix_proc_t *);
PMIX_EXPORT void PMIx_Proc_free(pmix_proc_t *, size_t);
PMIX_EXPORT void PMIx_Proc_info_construct(pmix_proc_info_t *);
PMIX_EXPORT pmix_proc_info_t *PMIx_Proc_info_create(size_t);
PMIX_EXPORT void PMIx_Proc_info_destruct(pmix_proc_info_t *);
PMIX_EXPORT void PMIx_Proc_info_free(pmix_proc_info_t *, size_t);
PMIX_EXPORT void PMIx_Proc_load(pmix_proc_t *, const char *, pmix_rank_t);
PMIX_EXPORT void PMIx_Proc_stats_construct(pmix_proc_stats_t *);
PMIX_EXPORT pmix_proc_stats_t *PMIx_Proc_stats_create(size_t);
PMIX_EXPORT void PMIx_Proc_stats_destruct(pmix_proc_stats_t *);
PMIX_EXPORT void PMIx_Proc_stats_free(pmix_proc_stats_t *, size_t);
PMIX_EXPORT bool PMIx_Procid_invalid(const pmix_proc_t *);
PMIX_EXPORT bool PMIx_Rank_valid(pmix_rank_t);
PMIX_EXPORT pmix_status_t PMIx_Setenv(const char *, const char *, bool, char ***);
PMIX_EXPORT pmix_value_cmp_t PMIx_Value_compare(pmix_value_t *, pmix_value_t *);
PMIX_EXPORT void PMIx_Value_construct(pmix_value_t *);
PMIX_EXPORT pmix_value_t *PMIx_Value_create(size_t);
PMIX_EXPORT void PMIx_Value_destruct(pmix_value_t *);
PMIX_EXPORT void PMIx_Value_free(pmix_value_t *, size_t);
PMIX_EXPORT pmix_status_t PMIx_Value_get_number(const pmix_value_t *, void *, pmix_data_type_t);
PMIX_EXPORT pmix_status_t PMIx_Value_load(pmix_value_t *, const void *, pmix_data_type_t);
PMIX_EXPORT pmix_boolean_t PMIx_Value_true(const pmix_value_t *);
PMIX_EXPORT pmix_status_t PMIx_Value_unload(pmix_value_t *, void **, size_t *);
PMIX_EXPORT pmix_status_t PMIx_Value_xfer(pmix_value_t *, const pmix_value_t *);
PMIX_EXPORT void PMIx_Xfer_procid(pmix_proc_t *, const pmix_proc_t *);
PMIX_EXPORT void PMIx_Topology_destruct(pmix_topology_t *);
PMIX_EXPORT void PMIx_Cpuset_destruct(pmix_cpuset_t *);

#ifdef __cplusplus
}
#endif

#endif
