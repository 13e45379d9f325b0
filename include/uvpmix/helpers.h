/* Functions that make, fill and free the public structs. None needs PMIx_Init. Include
 * <pmix_common.h> for these.
 *
 *   _construct   makes a struct empty, without reading it
 *   _destruct    frees what a struct owns, and makes it empty
 *   _create      allocates an array of empty structs; NULL for a count of 0, or if memory runs out
 *   _free        destructs each struct, and frees the array; NULL is harmless
 *   _load, _xfer copy deeply into a struct, without reading or freeing what it held; after a
 *                failure it owns nothing
 */
#ifndef UVPMIX_HELPERS_H
#define UVPMIX_HELPERS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Values */

PMIX_EXPORT void PMIx_Value_construct(pmix_value_t *value);
PMIX_EXPORT void PMIx_Value_destruct(pmix_value_t *value);
PMIX_EXPORT pmix_value_t *PMIx_Value_create(size_t count);
PMIX_EXPORT void PMIx_Value_free(pmix_value_t *items, size_t count);
/* `data` points to the item, but for PMIX_STRING, PMIX_REGEX and PMIX_POINTER it is the pointer
 * itself. NULL gives an empty value of the type, or true for PMIX_BOOL. */
PMIX_EXPORT pmix_status_t PMIx_Value_load(pmix_value_t *value, const void *data,
                                          pmix_data_type_t type);
PMIX_EXPORT pmix_status_t PMIx_Value_xfer(pmix_value_t *dest, const pmix_value_t *src);
/* Copies the data out. A number, a timeval, a process or a namespace goes where *data points,
 * unless that is NULL. Otherwise *data is set to a copy for the caller to free: the bare text or
 * bytes for those, or else a struct. For PMIX_POINTER it is set to the pointer. A string's size
 * does not count its NUL. One query's answer needs storage: see docs/process-sets.md. */
PMIX_EXPORT pmix_status_t PMIx_Value_unload(pmix_value_t *value, void **data, size_t *size);
/* Orders numbers by size, and all else member by member. */
PMIX_EXPORT pmix_value_cmp_t PMIx_Value_compare(pmix_value_t *first, pmix_value_t *second);
/* PMIX_UNDEF is true, being a flag with no value. Strings are read: yes, true, no, false, digits.
 */
PMIX_EXPORT pmix_boolean_t PMIx_Value_true(const pmix_value_t *value);
/* Converts between types of number. If the result would not be exact, returns
 * PMIX_ERR_LOST_PRECISION or PMIX_ERR_CHANGE_SIGN and leaves `dest` alone. */
PMIX_EXPORT pmix_status_t PMIx_Value_get_number(const pmix_value_t *value, void *dest,
                                                pmix_data_type_t type);
/* The bytes of the struct and of all that it owns, but for hwloc's objects. */
PMIX_EXPORT pmix_status_t PMIx_Value_get_size(const pmix_value_t *value, size_t *size);

/* Infos */

PMIX_EXPORT void PMIx_Info_construct(pmix_info_t *info);
PMIX_EXPORT void PMIx_Info_destruct(pmix_info_t *info);
PMIX_EXPORT pmix_info_t *PMIx_Info_create(size_t count);
PMIX_EXPORT void PMIx_Info_free(pmix_info_t *items, size_t count);
/* As PMIx_Value_load, and clears the flags. A key that is too long is PMIX_ERR_BAD_PARAM. */
PMIX_EXPORT pmix_status_t PMIx_Info_load(pmix_info_t *info, const char *key, const void *data,
                                         pmix_data_type_t type);
/* The copy has the same flags, but owns its value, so it is never PMIX_INFO_PERSISTENT. */
PMIX_EXPORT pmix_status_t PMIx_Info_xfer(pmix_info_t *dest, const pmix_info_t *src);
PMIX_EXPORT pmix_boolean_t PMIx_Info_true(const pmix_info_t *info);
PMIX_EXPORT pmix_status_t PMIx_Info_get_size(const pmix_info_t *info, size_t *size);

PMIX_EXPORT void PMIx_Info_required(pmix_info_t *info);
PMIX_EXPORT bool PMIx_Info_is_required(const pmix_info_t *info);
PMIX_EXPORT void PMIx_Info_optional(pmix_info_t *info);
PMIX_EXPORT bool PMIx_Info_is_optional(const pmix_info_t *info);
PMIX_EXPORT void PMIx_Info_processed(pmix_info_t *info);
PMIX_EXPORT bool PMIx_Info_was_processed(const pmix_info_t *info);
PMIX_EXPORT void PMIx_Info_set_end(pmix_info_t *info);
PMIX_EXPORT bool PMIx_Info_is_end(const pmix_info_t *info);
PMIX_EXPORT void PMIx_Info_qualifier(pmix_info_t *info);
PMIX_EXPORT bool PMIx_Info_is_qualifier(const pmix_info_t *info);
PMIX_EXPORT void PMIx_Info_persistent(pmix_info_t *info);
PMIX_EXPORT bool PMIx_Info_is_persistent(const pmix_info_t *info);

/* Lists of infos, for when their number is not known beforehand. A list holds copies, and a failed
 * call leaves it as it was. */

/* NULL if memory runs out. */
PMIX_EXPORT void *PMIx_Info_list_start(void);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add(void *list, const char *key, const void *data,
                                             pmix_data_type_t type);
PMIX_EXPORT pmix_status_t PMIx_Info_list_prepend(void *list, const char *key, const void *data,
                                                 pmix_data_type_t type);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_value(void *list, const char *key,
                                                   const pmix_value_t *value);
PMIX_EXPORT pmix_status_t PMIx_Info_list_xfer(void *list, const pmix_info_t *src);
PMIX_EXPORT pmix_status_t PMIx_Info_list_insert(void *list, pmix_info_t *src);
/* If the key is in the list already, these replace that info or else keep it, and succeed. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_unique(void *list, const char *key, const void *data,
                                                    pmix_data_type_t type, bool overwrite);
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_value_unique(void *list, const char *key,
                                                          const pmix_value_t *value,
                                                          bool overwrite);
PMIX_EXPORT pmix_status_t PMIx_Info_list_xfer_unique(void *list, const pmix_info_t *src,
                                                     bool overwrite);
PMIX_EXPORT size_t PMIx_Info_list_get_size(void *list);
/* Lends the info at `position`, NULL being the first. *next is the position after, or NULL. */
PMIX_EXPORT pmix_info_t *PMIx_Info_list_get_info(void *list, void *position, void **next);
/* Copies the infos into an array for the caller to destruct. With none, gives PMIX_ERR_EMPTY. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_convert(void *list, pmix_data_array_t *array);
PMIX_EXPORT void PMIx_Info_list_release(void *list);

/* Keys, namespaces and processes. Loading cuts long text short, and takes NULL for "". */

PMIX_EXPORT void PMIx_Load_key(pmix_key_t key, const char *text);
PMIX_EXPORT bool PMIx_Check_key(const char *key, const char *other);
/* Keys that start with "pmix" are reserved. */
PMIX_EXPORT bool PMIx_Check_reserved_key(const char *key);

PMIX_EXPORT void PMIx_Load_nspace(pmix_nspace_t nspace, const char *text);
/* An invalid namespace, which is NULL or "", matches any. */
PMIX_EXPORT bool PMIx_Check_nspace(const char *nspace, const char *other);
PMIX_EXPORT bool PMIx_Nspace_invalid(const char *nspace);
/* `target` is "cluster:nspace", or "" if that does not fit. */
PMIX_EXPORT void PMIx_Multicluster_nspace_construct(pmix_nspace_t target, pmix_nspace_t cluster,
                                                    pmix_nspace_t nspace);
PMIX_EXPORT void PMIx_Multicluster_nspace_parse(pmix_nspace_t target, pmix_nspace_t cluster,
                                                pmix_nspace_t nspace);

/* PMIX_RANK_WILDCARD matches any rank. */
PMIX_EXPORT bool PMIx_Check_rank(pmix_rank_t rank, pmix_rank_t other);
PMIX_EXPORT bool PMIx_Rank_valid(pmix_rank_t rank);

/* An empty process has the rank PMIX_RANK_UNDEF. */
PMIX_EXPORT void PMIx_Proc_construct(pmix_proc_t *proc);
PMIX_EXPORT void PMIx_Proc_destruct(pmix_proc_t *proc);
PMIX_EXPORT pmix_proc_t *PMIx_Proc_create(size_t count);
PMIX_EXPORT void PMIx_Proc_free(pmix_proc_t *items, size_t count);
PMIX_EXPORT void PMIx_Proc_load(pmix_proc_t *proc, const char *nspace, pmix_rank_t rank);
PMIX_EXPORT void PMIx_Load_procid(pmix_proc_t *proc, const char *nspace, pmix_rank_t rank);
PMIX_EXPORT void PMIx_Xfer_procid(pmix_proc_t *dest, const pmix_proc_t *src);
PMIX_EXPORT bool PMIx_Check_procid(const pmix_proc_t *proc, const pmix_proc_t *other);
PMIX_EXPORT bool PMIx_Procid_invalid(const pmix_proc_t *proc);

PMIX_EXPORT void PMIx_Proc_info_construct(pmix_proc_info_t *info);
PMIX_EXPORT void PMIx_Proc_info_destruct(pmix_proc_info_t *info);
PMIX_EXPORT pmix_proc_info_t *PMIx_Proc_info_create(size_t count);
PMIX_EXPORT void PMIx_Proc_info_free(pmix_proc_info_t *items, size_t count);

PMIX_EXPORT void PMIx_Node_pid_construct(pmix_node_pid_t *process);
PMIX_EXPORT void PMIx_Node_pid_destruct(pmix_node_pid_t *process);
PMIX_EXPORT pmix_node_pid_t *PMIx_Node_pid_create(size_t count);
PMIX_EXPORT void PMIx_Node_pid_free(pmix_node_pid_t *items, size_t count);

/* Vectors of strings that end with NULL. NULL is an empty vector, strings are copied in, and a
 * failed call changes nothing. */

PMIX_EXPORT int PMIx_Argv_count(char **argv);
PMIX_EXPORT pmix_status_t PMIx_Argv_append_nosize(char ***argv, const char *text);
PMIX_EXPORT pmix_status_t PMIx_Argv_append_unique_nosize(char ***argv, const char *text);
PMIX_EXPORT pmix_status_t PMIx_Argv_prepend_nosize(char ***argv, const char *text);
PMIX_EXPORT char **PMIx_Argv_copy(char **argv);
PMIX_EXPORT void PMIx_Argv_free(char **argv);
PMIX_EXPORT char *PMIx_Argv_join(char **argv, int delimiter);
/* NULL if there are no fields. A delimiter at the very end starts none. */
PMIX_EXPORT char **PMIx_Argv_split(const char *text, int delimiter);
PMIX_EXPORT char **PMIx_Argv_split_with_empty(const char *text, int delimiter);
PMIX_EXPORT char **PMIx_Argv_split_inter(const char *text, int delimiter, bool keep_empty);
/* Sets "name=value" in the vector; PMIX_ERR_EXISTS if that takes `overwrite`. NULL is an empty
 * value, but given &environ the call is setenv, or for NULL unsetenv. */
PMIX_EXPORT pmix_status_t PMIx_Setenv(const char *name, const char *value, bool overwrite,
                                      char ***env);

/* Containers */

PMIX_EXPORT void PMIx_Byte_object_construct(pmix_byte_object_t *object);
PMIX_EXPORT void PMIx_Byte_object_destruct(pmix_byte_object_t *object);
PMIX_EXPORT pmix_byte_object_t *PMIx_Byte_object_create(size_t count);
PMIX_EXPORT void PMIx_Byte_object_free(pmix_byte_object_t *items, size_t count);
/* Takes over the bytes, which came from malloc. */
PMIX_EXPORT void PMIx_Byte_object_load(pmix_byte_object_t *object, char *bytes, size_t size);

/* One array each, of `count` empty items. If memory runs out, construct gives a size of 0. */
PMIX_EXPORT void PMIx_Data_array_init(pmix_data_array_t *array, pmix_data_type_t type);
PMIX_EXPORT void PMIx_Data_array_construct(pmix_data_array_t *array, size_t count,
                                           pmix_data_type_t type);
PMIX_EXPORT void PMIx_Data_array_destruct(pmix_data_array_t *array);
PMIX_EXPORT pmix_data_array_t *PMIx_Data_array_create(size_t count, pmix_data_type_t type);
PMIX_EXPORT void PMIx_Data_array_free(pmix_data_array_t *array);

PMIX_EXPORT void PMIx_Data_buffer_construct(pmix_data_buffer_t *buffer);
PMIX_EXPORT void PMIx_Data_buffer_destruct(pmix_data_buffer_t *buffer);
PMIX_EXPORT pmix_data_buffer_t *PMIx_Data_buffer_create(void);
PMIX_EXPORT void PMIx_Data_buffer_release(pmix_data_buffer_t *buffer);
/* As PMIx_Data_load and PMIx_Data_unload: the bytes change hands. */
PMIX_EXPORT void PMIx_Data_buffer_load(pmix_data_buffer_t *buffer, char *bytes, size_t size);
PMIX_EXPORT void PMIx_Data_buffer_unload(pmix_data_buffer_t *buffer, char **bytes, size_t *size);

PMIX_EXPORT void PMIx_Envar_construct(pmix_envar_t *envar);
PMIX_EXPORT void PMIx_Envar_destruct(pmix_envar_t *envar);
PMIX_EXPORT pmix_envar_t *PMIx_Envar_create(size_t count);
PMIX_EXPORT void PMIx_Envar_free(pmix_envar_t *items, size_t count);
PMIX_EXPORT void PMIx_Envar_load(pmix_envar_t *envar, char *name, char *value, char separator);

/* Requests */

PMIX_EXPORT void PMIx_Pdata_construct(pmix_pdata_t *pdata);
PMIX_EXPORT void PMIx_Pdata_destruct(pmix_pdata_t *pdata);
PMIX_EXPORT pmix_pdata_t *PMIx_Pdata_create(size_t count);
PMIX_EXPORT void PMIx_Pdata_free(pmix_pdata_t *items, size_t count);
PMIX_EXPORT void PMIx_Pdata_load(pmix_pdata_t *pdata, const pmix_proc_t *proc, const char *key,
                                 const void *data, pmix_data_type_t type);
PMIX_EXPORT void PMIx_Pdata_xfer(pmix_pdata_t *dest, pmix_pdata_t *src);

PMIX_EXPORT void PMIx_App_construct(pmix_app_t *app);
PMIX_EXPORT void PMIx_App_destruct(pmix_app_t *app);
PMIX_EXPORT pmix_app_t *PMIx_App_create(size_t count);
PMIX_EXPORT void PMIx_App_free(pmix_app_t *items, size_t count);
PMIX_EXPORT void PMIx_App_release(pmix_app_t *app);
PMIX_EXPORT void PMIx_App_info_create(pmix_app_t *app, size_t count);

PMIX_EXPORT void PMIx_Query_construct(pmix_query_t *query);
PMIX_EXPORT void PMIx_Query_destruct(pmix_query_t *query);
PMIX_EXPORT pmix_query_t *PMIx_Query_create(size_t count);
PMIX_EXPORT void PMIx_Query_free(pmix_query_t *items, size_t count);
PMIX_EXPORT void PMIx_Query_release(pmix_query_t *query);
PMIX_EXPORT void PMIx_Query_qualifiers_create(pmix_query_t *query, size_t count);

PMIX_EXPORT void PMIx_Regattr_construct(pmix_regattr_t *attribute);
PMIX_EXPORT void PMIx_Regattr_destruct(pmix_regattr_t *attribute);
PMIX_EXPORT pmix_regattr_t *PMIx_Regattr_create(size_t count);
PMIX_EXPORT void PMIx_Regattr_free(pmix_regattr_t *items, size_t count);
/* Unlike other loads, adds to a constructed struct: NULL keeps a member, and each description is
 * one more line. */
PMIX_EXPORT void PMIx_Regattr_load(pmix_regattr_t *attribute, const char *name, const char *key,
                                   pmix_data_type_t type, const char *description);
PMIX_EXPORT void PMIx_Regattr_xfer(pmix_regattr_t *dest, const pmix_regattr_t *src);

/* Hardware */

PMIX_EXPORT void PMIx_Cpuset_construct(pmix_cpuset_t *cpuset);
PMIX_EXPORT void PMIx_Cpuset_destruct(pmix_cpuset_t *cpuset);
PMIX_EXPORT pmix_cpuset_t *PMIx_Cpuset_create(size_t count);
PMIX_EXPORT void PMIx_Cpuset_free(pmix_cpuset_t *items, size_t count);

/* Destructing what PMIx_Load_topology lent only empties the struct. */
PMIX_EXPORT void PMIx_Topology_construct(pmix_topology_t *topology);
PMIX_EXPORT void PMIx_Topology_destruct(pmix_topology_t *topology);
PMIX_EXPORT pmix_topology_t *PMIx_Topology_create(size_t count);
PMIX_EXPORT void PMIx_Topology_free(pmix_topology_t *items, size_t count);

PMIX_EXPORT void PMIx_Device_construct(pmix_device_t *device);
PMIX_EXPORT void PMIx_Device_destruct(pmix_device_t *device);
PMIX_EXPORT pmix_device_t *PMIx_Device_create(size_t count);
PMIX_EXPORT void PMIx_Device_free(pmix_device_t *items, size_t count);

/* An empty distance is UINT16_MAX. */
PMIX_EXPORT void PMIx_Device_distance_construct(pmix_device_distance_t *distance);
PMIX_EXPORT void PMIx_Device_distance_destruct(pmix_device_distance_t *distance);
PMIX_EXPORT pmix_device_distance_t *PMIx_Device_distance_create(size_t count);
PMIX_EXPORT void PMIx_Device_distance_free(pmix_device_distance_t *items, size_t count);

PMIX_EXPORT void PMIx_Resource_unit_construct(pmix_resource_unit_t *unit);
PMIX_EXPORT void PMIx_Resource_unit_destruct(pmix_resource_unit_t *unit);
PMIX_EXPORT pmix_resource_unit_t *PMIx_Resource_unit_create(size_t count);
PMIX_EXPORT void PMIx_Resource_unit_free(pmix_resource_unit_t *items, size_t count);

PMIX_EXPORT void PMIx_Coord_construct(pmix_coord_t *coord);
PMIX_EXPORT void PMIx_Coord_destruct(pmix_coord_t *coord);
/* Each has `dims` zeros. */
PMIX_EXPORT pmix_coord_t *PMIx_Coord_create(size_t dims, size_t count);
PMIX_EXPORT void PMIx_Coord_free(pmix_coord_t *items, size_t count);

PMIX_EXPORT void PMIx_Geometry_construct(pmix_geometry_t *geometry);
PMIX_EXPORT void PMIx_Geometry_destruct(pmix_geometry_t *geometry);
PMIX_EXPORT pmix_geometry_t *PMIx_Geometry_create(size_t count);
PMIX_EXPORT void PMIx_Geometry_free(pmix_geometry_t *items, size_t count);

PMIX_EXPORT void PMIx_Endpoint_construct(pmix_endpoint_t *endpoint);
PMIX_EXPORT void PMIx_Endpoint_destruct(pmix_endpoint_t *endpoint);
PMIX_EXPORT pmix_endpoint_t *PMIx_Endpoint_create(size_t count);
PMIX_EXPORT void PMIx_Endpoint_free(pmix_endpoint_t *items, size_t count);

PMIX_EXPORT void PMIx_Fabric_construct(pmix_fabric_t *fabric);

/* Statistics */

PMIX_EXPORT void PMIx_Proc_stats_construct(pmix_proc_stats_t *stats);
PMIX_EXPORT void PMIx_Proc_stats_destruct(pmix_proc_stats_t *stats);
PMIX_EXPORT pmix_proc_stats_t *PMIx_Proc_stats_create(size_t count);
PMIX_EXPORT void PMIx_Proc_stats_free(pmix_proc_stats_t *items, size_t count);

PMIX_EXPORT void PMIx_Disk_stats_construct(pmix_disk_stats_t *stats);
PMIX_EXPORT void PMIx_Disk_stats_destruct(pmix_disk_stats_t *stats);
PMIX_EXPORT pmix_disk_stats_t *PMIx_Disk_stats_create(size_t count);
PMIX_EXPORT void PMIx_Disk_stats_free(pmix_disk_stats_t *items, size_t count);

PMIX_EXPORT void PMIx_Net_stats_construct(pmix_net_stats_t *stats);
PMIX_EXPORT void PMIx_Net_stats_destruct(pmix_net_stats_t *stats);
PMIX_EXPORT pmix_net_stats_t *PMIx_Net_stats_create(size_t count);
PMIX_EXPORT void PMIx_Net_stats_free(pmix_net_stats_t *items, size_t count);

PMIX_EXPORT void PMIx_Node_stats_construct(pmix_node_stats_t *stats);
PMIX_EXPORT void PMIx_Node_stats_destruct(pmix_node_stats_t *stats);
PMIX_EXPORT pmix_node_stats_t *PMIx_Node_stats_create(size_t count);
PMIX_EXPORT void PMIx_Node_stats_free(pmix_node_stats_t *items, size_t count);

/* Names. These are constant strings, spelled as in the headers, or "UNKNOWN". */

PMIX_EXPORT const char *PMIx_Error_string(pmix_status_t status);
PMIX_EXPORT const char *PMIx_Data_type_string(pmix_data_type_t value);
PMIX_EXPORT const char *PMIx_Proc_state_string(pmix_proc_state_t value);
PMIX_EXPORT const char *PMIx_Job_state_string(pmix_job_state_t value);
PMIX_EXPORT const char *PMIx_Scope_string(pmix_scope_t value);
PMIX_EXPORT const char *PMIx_Data_range_string(pmix_data_range_t value);
PMIX_EXPORT const char *PMIx_Persistence_string(pmix_persistence_t value);
PMIX_EXPORT const char *PMIx_Alloc_directive_string(pmix_alloc_directive_t value);
PMIX_EXPORT const char *PMIx_Resource_block_directive_string(pmix_resource_block_directive_t value);
PMIX_EXPORT const char *PMIx_Link_state_string(pmix_link_state_t value);
PMIX_EXPORT const char *PMIx_Device_type_string(pmix_device_type_t value);
PMIX_EXPORT const char *PMIx_Value_comparison_string(pmix_value_cmp_t value);
PMIX_EXPORT const char *PMIx_Group_operation_string(pmix_group_operation_t value);
/* Such as "STDOUT|STDERR", or "NONE". */
PMIX_EXPORT const char *PMIx_IOF_channel_string(pmix_iof_channel_t channels);
/* The status of that name, in any case, or INT32_MIN. */
PMIX_EXPORT pmix_status_t PMIx_Error_code(const char *name);
/* From "PMIX_RANK" to "pmix.rank", and back. What is not known is returned as it was given. */
PMIX_EXPORT const char *PMIx_Get_attribute_string(const char *name);
PMIX_EXPORT const char *PMIx_Get_attribute_name(const char *key);

/* One line for people to read, which the caller frees. NULL if memory runs out. */

PMIX_EXPORT char *PMIx_Value_string(const pmix_value_t *value);
PMIX_EXPORT char *PMIx_Info_string(const pmix_info_t *info);
PMIX_EXPORT char *PMIx_Info_directives_string(pmix_info_directives_t directives);
PMIX_EXPORT char *PMIx_Proc_string(const pmix_proc_t *proc);
PMIX_EXPORT char *PMIx_App_string(const pmix_app_t *app);
PMIX_EXPORT char *PMIx_Resource_unit_string(const pmix_resource_unit_t *unit);

#ifdef __cplusplus
}
#endif

#endif
