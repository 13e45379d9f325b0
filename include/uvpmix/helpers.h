/* Functions that make, fill and free the public structs. None needs PMIx_Init. Include
 * <pmix_common.h> for these. After a failure, a struct that was to be loaded owns nothing. */
#ifndef UVPMIX_HELPERS_H
#define UVPMIX_HELPERS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Values and infos */

/** @defgroup pmix_value_t make, fill and free values
 * @header{pmix.h} @{ */
/** Makes the value empty, without reading it. */
PMIX_EXPORT void PMIx_Value_construct(pmix_value_t *value);
/** Frees what the value owns, and makes it empty. */
PMIX_EXPORT void PMIx_Value_destruct(pmix_value_t *value);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_value_t *PMIx_Value_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Value_free(pmix_value_t *items, size_t count);
/** Copies an item into the value, without freeing what it held. `data` points to the item, but for
 * PMIX_STRING, PMIX_REGEX and PMIX_POINTER it is the pointer itself. NULL gives an empty value of
 * the type, or true for PMIX_BOOL. */
PMIX_EXPORT pmix_status_t PMIx_Value_load(pmix_value_t *value, const void *data,
                                          pmix_data_type_t type);
/** Copies `src` deeply, without freeing what `dest` held. */
PMIX_EXPORT pmix_status_t PMIx_Value_xfer(pmix_value_t *dest, const pmix_value_t *src);
/** Copies the data out. A number, a timeval, a process or a namespace goes where `*data` points,
 * unless that is NULL. Otherwise `*data` is set to a copy for the caller to free: the bare text or
 * bytes for those, or else a struct. For PMIX_POINTER it is set to the pointer. A string's size
 * does not count its NUL. One query's answer needs storage: see docs/process-sets.md. */
PMIX_EXPORT pmix_status_t PMIx_Value_unload(pmix_value_t *value, void **data, size_t *size);
/** Orders numbers by size, and all else member by member. */
PMIX_EXPORT pmix_value_cmp_t PMIx_Value_compare(pmix_value_t *first, pmix_value_t *second);
/** Reads the value as a flag. PMIX_UNDEF is true, being a flag with no value. Strings are read:
 * yes, true, no, false, digits. */
PMIX_EXPORT pmix_boolean_t PMIx_Value_true(const pmix_value_t *value);
/** Converts between types of number. If the result would not be exact, returns
 * PMIX_ERR_LOST_PRECISION or PMIX_ERR_CHANGE_SIGN and leaves `dest` alone. */
PMIX_EXPORT pmix_status_t PMIx_Value_get_number(const pmix_value_t *value, void *dest,
                                                pmix_data_type_t type);
/** Gives the bytes of the struct and of all that it owns, but for hwloc's objects. */
PMIX_EXPORT pmix_status_t PMIx_Value_get_size(const pmix_value_t *value, size_t *size);
/** @} */

/** @defgroup pmix_info_t make, fill and free infos
 * @header{pmix.h} @{ */
/** Makes the info empty, without reading it. */
PMIX_EXPORT void PMIx_Info_construct(pmix_info_t *info);
/** Frees what the info owns, and makes it empty. */
PMIX_EXPORT void PMIx_Info_destruct(pmix_info_t *info);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_info_t *PMIx_Info_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Info_free(pmix_info_t *items, size_t count);
/** Sets the key, loads the value as PMIx_Value_load does, and clears the flags. A key that is too
 * long is PMIX_ERR_BAD_PARAM. */
PMIX_EXPORT pmix_status_t PMIx_Info_load(pmix_info_t *info, const char *key, const void *data,
                                         pmix_data_type_t type);
/** Copies `src` deeply, without freeing what `dest` held. The copy has the same flags, but owns its
 * value, so it is never PMIX_INFO_PERSISTENT. */
PMIX_EXPORT pmix_status_t PMIx_Info_xfer(pmix_info_t *dest, const pmix_info_t *src);
/** As PMIx_Value_true, for the info's value. */
PMIX_EXPORT pmix_boolean_t PMIx_Info_true(const pmix_info_t *info);
/** As PMIx_Value_get_size, for the whole info. */
PMIX_EXPORT pmix_status_t PMIx_Info_get_size(const pmix_info_t *info, size_t *size);
/** @} */

/** @defgroup pmix_info_directives_t set and test the flags of an info
 * @header{pmix.h} @{ */
/** Sets PMIX_INFO_REQD: a call fails if it cannot honour the directive. */
PMIX_EXPORT void PMIx_Info_required(pmix_info_t *info);
/** Whether PMIX_INFO_REQD is set. */
PMIX_EXPORT bool PMIx_Info_is_required(const pmix_info_t *info);
/** Clears PMIX_INFO_REQD. */
PMIX_EXPORT void PMIx_Info_optional(pmix_info_t *info);
/** Whether PMIX_INFO_REQD is clear. */
PMIX_EXPORT bool PMIx_Info_is_optional(const pmix_info_t *info);
/** Sets PMIX_INFO_REQD_PROCESSED: the directive has been acted on. */
PMIX_EXPORT void PMIx_Info_processed(pmix_info_t *info);
/** Whether PMIX_INFO_REQD_PROCESSED is set. */
PMIX_EXPORT bool PMIx_Info_was_processed(const pmix_info_t *info);
/** Sets PMIX_INFO_ARRAY_END: the info is the last of its array. */
PMIX_EXPORT void PMIx_Info_set_end(pmix_info_t *info);
/** Whether PMIX_INFO_ARRAY_END is set. */
PMIX_EXPORT bool PMIx_Info_is_end(const pmix_info_t *info);
/** Sets PMIX_INFO_QUALIFIER: the info narrows the key of a Get. */
PMIX_EXPORT void PMIx_Info_qualifier(pmix_info_t *info);
/** Whether PMIX_INFO_QUALIFIER is set. */
PMIX_EXPORT bool PMIx_Info_is_qualifier(const pmix_info_t *info);
/** Sets PMIX_INFO_PERSISTENT: the value is borrowed, and destructing the info leaves it. */
PMIX_EXPORT void PMIx_Info_persistent(pmix_info_t *info);
/** Whether PMIX_INFO_PERSISTENT is set. */
PMIX_EXPORT bool PMIx_Info_is_persistent(const pmix_info_t *info);
/** @} */

/** @defgroup PMIx_Info_list_start gather infos whose number is not known beforehand
 * A list holds copies, and a failed call leaves it as it was.
 * @header{pmix.h} @{ */
/** Makes an empty list, for PMIx_Info_list_release. NULL if memory runs out. */
PMIX_EXPORT void *PMIx_Info_list_start(void);
/** Appends an info, loaded as by PMIx_Info_load. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_add(void *list, const char *key, const void *data,
                                             pmix_data_type_t type);
/** As PMIx_Info_list_add, at the front. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_prepend(void *list, const char *key, const void *data,
                                                 pmix_data_type_t type);
/** Appends a copy of the value under the key. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_value(void *list, const char *key,
                                                   const pmix_value_t *value);
/** Appends a copy of the info. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_xfer(void *list, const pmix_info_t *src);
/** The same as PMIx_Info_list_xfer: `src` stays the caller's. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_insert(void *list, pmix_info_t *src);
/** As PMIx_Info_list_add, but an info that has the key already is replaced, or else kept. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_unique(void *list, const char *key, const void *data,
                                                    pmix_data_type_t type, bool overwrite);
/** As PMIx_Info_list_add_value, but an info that has the key already is replaced, or else kept. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_add_value_unique(void *list, const char *key,
                                                          const pmix_value_t *value,
                                                          bool overwrite);
/** As PMIx_Info_list_xfer, but an info that has the key already is replaced, or else kept. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_xfer_unique(void *list, const pmix_info_t *src,
                                                     bool overwrite);
/** The number of infos. */
PMIX_EXPORT size_t PMIx_Info_list_get_size(void *list);
/** Lends the info at `position`, NULL being the first. `*next` is the position after, or NULL. */
PMIX_EXPORT pmix_info_t *PMIx_Info_list_get_info(void *list, void *position, void **next);
/** Copies the infos into an array for the caller to destruct. With none, gives PMIX_ERR_EMPTY. */
PMIX_EXPORT pmix_status_t PMIx_Info_list_convert(void *list, pmix_data_array_t *array);
/** Frees the list and its infos. NULL is harmless. */
PMIX_EXPORT void PMIx_Info_list_release(void *list);
/** @} */

/* Keys, namespaces and processes */

/** @defgroup pmix_key_t load and compare keys
 * @header{pmix.h} @{ */
/** Copies the text, cut short if it is too long. NULL makes the key empty. */
PMIX_EXPORT void PMIx_Load_key(pmix_key_t key, const char *text);
/** Whether two keys are the same. */
PMIX_EXPORT bool PMIx_Check_key(const char *key, const char *other);
/** Whether the key is reserved, which is to say that it starts with "pmix". */
PMIX_EXPORT bool PMIx_Check_reserved_key(const char *key);
/** @} */

/** @defgroup pmix_nspace_t load and compare namespaces
 * @header{pmix.h} @{ */
/** Copies the text, cut short if it is too long. NULL makes the namespace empty. */
PMIX_EXPORT void PMIx_Load_nspace(pmix_nspace_t nspace, const char *text);
/** Whether two namespaces match. An invalid one matches any. */
PMIX_EXPORT bool PMIx_Check_nspace(const char *nspace, const char *other);
/** Whether the namespace is NULL or empty. */
PMIX_EXPORT bool PMIx_Nspace_invalid(const char *nspace);
/** Sets `target` to "cluster:nspace", or makes it empty if that does not fit. */
PMIX_EXPORT void PMIx_Multicluster_nspace_construct(pmix_nspace_t target, pmix_nspace_t cluster,
                                                    pmix_nspace_t nspace);
/** Splits `target` at its first colon. If it has none, `nspace` is empty. */
PMIX_EXPORT void PMIx_Multicluster_nspace_parse(pmix_nspace_t target, pmix_nspace_t cluster,
                                                pmix_nspace_t nspace);
/** @} */

/** @defgroup pmix_proc_t make, fill and compare the names of processes
 * An empty process has the rank PMIX_RANK_UNDEF.
 * @header{pmix.h} @{ */
/** Makes the process empty, without reading it. */
PMIX_EXPORT void PMIx_Proc_construct(pmix_proc_t *proc);
/** Frees what the process owns, and makes it empty. */
PMIX_EXPORT void PMIx_Proc_destruct(pmix_proc_t *proc);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_proc_t *PMIx_Proc_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Proc_free(pmix_proc_t *items, size_t count);
/** Sets the rank, and the namespace as PMIx_Load_nspace does. */
PMIX_EXPORT void PMIx_Proc_load(pmix_proc_t *proc, const char *nspace, pmix_rank_t rank);
/** The same as PMIx_Proc_load. */
PMIX_EXPORT void PMIx_Load_procid(pmix_proc_t *proc, const char *nspace, pmix_rank_t rank);
/** Copies a name. */
PMIX_EXPORT void PMIx_Xfer_procid(pmix_proc_t *dest, const pmix_proc_t *src);
/** Whether the namespaces match, as in PMIx_Check_nspace, and the ranks too. */
PMIX_EXPORT bool PMIx_Check_procid(const pmix_proc_t *proc, const pmix_proc_t *other);
/** Whether the namespace is empty, or the rank is PMIX_RANK_INVALID. */
PMIX_EXPORT bool PMIx_Procid_invalid(const pmix_proc_t *proc);
/** Whether two ranks match. PMIX_RANK_WILDCARD matches any rank. */
PMIX_EXPORT bool PMIx_Check_rank(pmix_rank_t rank, pmix_rank_t other);
/** Whether the rank is a real one, unlike PMIX_RANK_WILDCARD and its kin. */
PMIX_EXPORT bool PMIx_Rank_valid(pmix_rank_t rank);
/** @} */

/** @defgroup pmix_proc_info_t make and free the rows of a table of processes
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Proc_info_construct(pmix_proc_info_t *info);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Proc_info_destruct(pmix_proc_info_t *info);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_proc_info_t *PMIx_Proc_info_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Proc_info_free(pmix_proc_info_t *items, size_t count);
/** @} */

/** @defgroup pmix_node_pid_t make and free the pairs of a node and a pid
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Node_pid_construct(pmix_node_pid_t *process);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Node_pid_destruct(pmix_node_pid_t *process);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_node_pid_t *PMIx_Node_pid_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Node_pid_free(pmix_node_pid_t *items, size_t count);
/** @} */

/* Containers */

/** @defgroup PMIx_Argv_count vectors of strings
 * A vector ends with NULL, and NULL is an empty one. Strings are copied in, and a failed call
 * changes nothing. The caller frees a vector with PMIx_Argv_free.
 * @header{pmix.h} @{ */
/** The number of strings. */
PMIX_EXPORT int PMIx_Argv_count(char **argv);
/** Appends the text. The vector may move. */
PMIX_EXPORT pmix_status_t PMIx_Argv_append_nosize(char ***argv, const char *text);
/** Appends the text, unless it is there already. */
PMIX_EXPORT pmix_status_t PMIx_Argv_append_unique_nosize(char ***argv, const char *text);
/** Puts the text first. */
PMIX_EXPORT pmix_status_t PMIx_Argv_prepend_nosize(char ***argv, const char *text);
/** Makes a deep copy. NULL for NULL, or if memory runs out. */
PMIX_EXPORT char **PMIx_Argv_copy(char **argv);
/** Frees the strings and the vector. */
PMIX_EXPORT void PMIx_Argv_free(char **argv);
/** Joins the strings into one, for the caller to free. NULL if memory runs out. */
PMIX_EXPORT char *PMIx_Argv_join(char **argv, int delimiter);
/** Makes a vector of the fields that are not empty. NULL if there are none. */
PMIX_EXPORT char **PMIx_Argv_split(const char *text, int delimiter);
/** Keeps empty fields too. A delimiter at the very end starts none. */
PMIX_EXPORT char **PMIx_Argv_split_with_empty(const char *text, int delimiter);
/** Either of those two, as `keep_empty` says. */
PMIX_EXPORT char **PMIx_Argv_split_inter(const char *text, int delimiter, bool keep_empty);
/** Sets "name=value" in the vector; PMIX_ERR_EXISTS if that takes `overwrite`. NULL is an empty
 * value, but given `&environ` the call is setenv, or for NULL unsetenv. */
PMIX_EXPORT pmix_status_t PMIx_Setenv(const char *name, const char *value, bool overwrite,
                                      char ***env);
/** @} */

/** @defgroup pmix_byte_object_t make, fill and free blocks of bytes
 * @header{pmix.h} @{ */
/** Makes the object empty, without reading it. */
PMIX_EXPORT void PMIx_Byte_object_construct(pmix_byte_object_t *object);
/** Frees what the object owns, and makes it empty. */
PMIX_EXPORT void PMIx_Byte_object_destruct(pmix_byte_object_t *object);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_byte_object_t *PMIx_Byte_object_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Byte_object_free(pmix_byte_object_t *items, size_t count);
/** Takes over the bytes, which came from malloc. */
PMIX_EXPORT void PMIx_Byte_object_load(pmix_byte_object_t *object, char *bytes, size_t size);
/** @} */

/** @defgroup pmix_data_array_t make and free typed arrays
 * @header{pmix.h} @{ */
/** Makes the struct an array of no items, without reading it. */
PMIX_EXPORT void PMIx_Data_array_init(pmix_data_array_t *array, pmix_data_type_t type);
/** Makes the struct an array of `count` empty items, or of none if memory runs out. */
PMIX_EXPORT void PMIx_Data_array_construct(pmix_data_array_t *array, size_t count,
                                           pmix_data_type_t type);
/** Frees the items and what they own, and makes the struct empty. */
PMIX_EXPORT void PMIx_Data_array_destruct(pmix_data_array_t *array);
/** Allocates one struct of `count` empty items, for PMIx_Data_array_free. NULL if memory runs
 * out. */
PMIX_EXPORT pmix_data_array_t *PMIx_Data_array_create(size_t count, pmix_data_type_t type);
/** Destructs one struct, and frees it. NULL is harmless. */
PMIX_EXPORT void PMIx_Data_array_free(pmix_data_array_t *array);
/** @} */

/** @defgroup pmix_data_buffer_t make and free buffers for PMIx_Data_pack
 * @header{pmix.h} @{ */
/** Makes the buffer empty, without reading it. */
PMIX_EXPORT void PMIx_Data_buffer_construct(pmix_data_buffer_t *buffer);
/** Frees what the buffer owns, and makes it empty. */
PMIX_EXPORT void PMIx_Data_buffer_destruct(pmix_data_buffer_t *buffer);
/** Allocates one empty buffer, for PMIx_Data_buffer_release. NULL if memory runs out. */
PMIX_EXPORT pmix_data_buffer_t *PMIx_Data_buffer_create(void);
/** Destructs the buffer, and frees it. */
PMIX_EXPORT void PMIx_Data_buffer_release(pmix_data_buffer_t *buffer);
/** As PMIx_Data_load: the buffer takes over the bytes, which came from malloc. */
PMIX_EXPORT void PMIx_Data_buffer_load(pmix_data_buffer_t *buffer, char *bytes, size_t size);
/** As PMIx_Data_unload: the caller frees the bytes. */
PMIX_EXPORT void PMIx_Data_buffer_unload(pmix_data_buffer_t *buffer, char **bytes, size_t *size);
/** @} */

/** @defgroup pmix_envar_t make, fill and free settings of variables
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Envar_construct(pmix_envar_t *envar);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Envar_destruct(pmix_envar_t *envar);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_envar_t *PMIx_Envar_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Envar_free(pmix_envar_t *items, size_t count);
/** Copies the strings into the struct, without freeing what it held. */
PMIX_EXPORT void PMIx_Envar_load(pmix_envar_t *envar, char *name, char *value, char separator);
/** @} */

/* Requests */

/** @defgroup pmix_pdata_t make, fill and free the entries of PMIx_Lookup
 * @header{pmix.h} @{ */
/** Makes the entry empty, without reading it. */
PMIX_EXPORT void PMIx_Pdata_construct(pmix_pdata_t *pdata);
/** Frees what the entry owns, and makes it empty. */
PMIX_EXPORT void PMIx_Pdata_destruct(pmix_pdata_t *pdata);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_pdata_t *PMIx_Pdata_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Pdata_free(pmix_pdata_t *items, size_t count);
/** Sets the publisher and the key, and loads the value as PMIx_Value_load does. */
PMIX_EXPORT void PMIx_Pdata_load(pmix_pdata_t *pdata, const pmix_proc_t *proc, const char *key,
                                 const void *data, pmix_data_type_t type);
/** Copies `src` deeply, without freeing what `dest` held. */
PMIX_EXPORT void PMIx_Pdata_xfer(pmix_pdata_t *dest, pmix_pdata_t *src);
/** @} */

/** @defgroup pmix_app_t make and free the applications of PMIx_Spawn
 * @header{pmix.h} @{ */
/** Makes the application empty, without reading it. */
PMIX_EXPORT void PMIx_App_construct(pmix_app_t *app);
/** Frees what the application owns, and makes it empty. */
PMIX_EXPORT void PMIx_App_destruct(pmix_app_t *app);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_app_t *PMIx_App_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_App_free(pmix_app_t *items, size_t count);
/** PMIx_App_free for an array of one. */
PMIX_EXPORT void PMIx_App_release(pmix_app_t *app);
/** Gives the application `count` empty infos to own, or none if memory runs out. */
PMIX_EXPORT void PMIx_App_info_create(pmix_app_t *app, size_t count);
/** @} */

/** @defgroup pmix_query_t make and free the queries of PMIx_Query_info
 * @header{pmix.h} @{ */
/** Makes the query empty, without reading it. */
PMIX_EXPORT void PMIx_Query_construct(pmix_query_t *query);
/** Frees what the query owns, and makes it empty. */
PMIX_EXPORT void PMIx_Query_destruct(pmix_query_t *query);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_query_t *PMIx_Query_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Query_free(pmix_query_t *items, size_t count);
/** PMIx_Query_free for an array of one. */
PMIX_EXPORT void PMIx_Query_release(pmix_query_t *query);
/** Gives the query `count` empty qualifiers to own, or none if memory runs out. */
PMIX_EXPORT void PMIx_Query_qualifiers_create(pmix_query_t *query, size_t count);
/** @} */

/** @defgroup pmix_regattr_t make, fill and free descriptions of attributes
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Regattr_construct(pmix_regattr_t *attribute);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Regattr_destruct(pmix_regattr_t *attribute);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_regattr_t *PMIx_Regattr_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Regattr_free(pmix_regattr_t *items, size_t count);
/** Unlike other loads, adds to a constructed struct: NULL keeps a member, and each description is
 * one more line. */
PMIX_EXPORT void PMIx_Regattr_load(pmix_regattr_t *attribute, const char *name, const char *key,
                                   pmix_data_type_t type, const char *description);
/** Copies `src` deeply, without freeing what `dest` held. */
PMIX_EXPORT void PMIx_Regattr_xfer(pmix_regattr_t *dest, const pmix_regattr_t *src);
/** @} */

/* Hardware */

/** @defgroup pmix_cpuset_t make and free sets of CPUs
 * @header{pmix.h} @{ */
/** Makes the cpuset empty, without reading it. */
PMIX_EXPORT void PMIx_Cpuset_construct(pmix_cpuset_t *cpuset);
/** Frees what the cpuset owns, and makes it empty. */
PMIX_EXPORT void PMIx_Cpuset_destruct(pmix_cpuset_t *cpuset);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_cpuset_t *PMIx_Cpuset_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Cpuset_free(pmix_cpuset_t *items, size_t count);
/** @} */

/** @defgroup pmix_topology_t make and free topologies
 * Destructing what PMIx_Load_topology lent only empties the struct.
 * @header{pmix.h} @{ */
/** Makes the topology empty, without reading it. */
PMIX_EXPORT void PMIx_Topology_construct(pmix_topology_t *topology);
/** Frees what the topology owns, and makes it empty. */
PMIX_EXPORT void PMIx_Topology_destruct(pmix_topology_t *topology);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_topology_t *PMIx_Topology_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Topology_free(pmix_topology_t *items, size_t count);
/** @} */

/** @defgroup pmix_device_t make and free descriptions of devices
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Device_construct(pmix_device_t *device);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Device_destruct(pmix_device_t *device);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_device_t *PMIx_Device_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Device_free(pmix_device_t *items, size_t count);
/** @} */

/** @defgroup pmix_device_distance_t make and free distances to devices
 * An empty distance is UINT16_MAX.
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Device_distance_construct(pmix_device_distance_t *distance);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Device_distance_destruct(pmix_device_distance_t *distance);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_device_distance_t *PMIx_Device_distance_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Device_distance_free(pmix_device_distance_t *items, size_t count);
/** @} */

/** @defgroup pmix_resource_unit_t make and free amounts of a resource
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Resource_unit_construct(pmix_resource_unit_t *unit);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Resource_unit_destruct(pmix_resource_unit_t *unit);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_resource_unit_t *PMIx_Resource_unit_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Resource_unit_free(pmix_resource_unit_t *items, size_t count);
/** @} */

/** @defgroup pmix_coord_t make and free coordinates in a fabric
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Coord_construct(pmix_coord_t *coord);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Coord_destruct(pmix_coord_t *coord);
/** Allocates `count` items of `dims` zeros, for PMIx_Coord_free. NULL for 0, or without memory. */
PMIX_EXPORT pmix_coord_t *PMIx_Coord_create(size_t dims, size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Coord_free(pmix_coord_t *items, size_t count);
/** @} */

/** @defgroup pmix_geometry_t make and free the positions of fabric devices
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Geometry_construct(pmix_geometry_t *geometry);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Geometry_destruct(pmix_geometry_t *geometry);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_geometry_t *PMIx_Geometry_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Geometry_free(pmix_geometry_t *items, size_t count);
/** @} */

/** @defgroup pmix_endpoint_t make and free the addresses of fabric devices
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Endpoint_construct(pmix_endpoint_t *endpoint);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Endpoint_destruct(pmix_endpoint_t *endpoint);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_endpoint_t *PMIx_Endpoint_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Endpoint_free(pmix_endpoint_t *items, size_t count);
/** @} */

/** @defgroup pmix_fabric_t make the struct of PMIx_Fabric_register
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Fabric_construct(pmix_fabric_t *fabric);
/** @} */

/* Statistics */

/** @defgroup pmix_proc_stats_t make and free the statistics of processes
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Proc_stats_construct(pmix_proc_stats_t *stats);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Proc_stats_destruct(pmix_proc_stats_t *stats);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_proc_stats_t *PMIx_Proc_stats_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Proc_stats_free(pmix_proc_stats_t *items, size_t count);
/** @} */

/** @defgroup pmix_disk_stats_t make and free the statistics of disks
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Disk_stats_construct(pmix_disk_stats_t *stats);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Disk_stats_destruct(pmix_disk_stats_t *stats);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_disk_stats_t *PMIx_Disk_stats_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Disk_stats_free(pmix_disk_stats_t *items, size_t count);
/** @} */

/** @defgroup pmix_net_stats_t make and free the statistics of network interfaces
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Net_stats_construct(pmix_net_stats_t *stats);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Net_stats_destruct(pmix_net_stats_t *stats);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_net_stats_t *PMIx_Net_stats_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Net_stats_free(pmix_net_stats_t *items, size_t count);
/** @} */

/** @defgroup pmix_node_stats_t make and free the statistics of nodes
 * @header{pmix.h} @{ */
/** Makes the struct empty, without reading it. */
PMIX_EXPORT void PMIx_Node_stats_construct(pmix_node_stats_t *stats);
/** Frees what the struct owns, and makes it empty. */
PMIX_EXPORT void PMIx_Node_stats_destruct(pmix_node_stats_t *stats);
/** Allocates `count` empty items for the caller to free. NULL for 0, or if memory runs out. */
PMIX_EXPORT pmix_node_stats_t *PMIx_Node_stats_create(size_t count);
/** Destructs each item, and frees the array. NULL is harmless. */
PMIX_EXPORT void PMIx_Node_stats_free(pmix_node_stats_t *items, size_t count);
/** @} */

/* Text */

/** @defgroup PMIx_Error_string name a status or another constant
 * A name is a constant string, spelled as in the headers, or "UNKNOWN".
 * @header{pmix.h} @{ */
/** Names a status or an event's code. */
PMIX_EXPORT const char *PMIx_Error_string(pmix_status_t status);
/** Gives the status of that name, in any case, or INT32_MIN. */
PMIX_EXPORT pmix_status_t PMIx_Error_code(const char *name);
/** Names a type of data. */
PMIX_EXPORT const char *PMIx_Data_type_string(pmix_data_type_t value);
/** Names the state of a process. */
PMIX_EXPORT const char *PMIx_Proc_state_string(pmix_proc_state_t value);
/** Names the state of a job. */
PMIX_EXPORT const char *PMIx_Job_state_string(pmix_job_state_t value);
/** Names a scope of PMIx_Put. */
PMIX_EXPORT const char *PMIx_Scope_string(pmix_scope_t value);
/** Names the range of an event or a published value. */
PMIX_EXPORT const char *PMIx_Data_range_string(pmix_data_range_t value);
/** Names how long a published value lasts. */
PMIX_EXPORT const char *PMIx_Persistence_string(pmix_persistence_t value);
/** Names a directive of PMIx_Allocation_request. */
PMIX_EXPORT const char *PMIx_Alloc_directive_string(pmix_alloc_directive_t value);
/** Names an operation on a block of resources. */
PMIX_EXPORT const char *PMIx_Resource_block_directive_string(pmix_resource_block_directive_t value);
/** Names the state of a fabric's link. */
PMIX_EXPORT const char *PMIx_Link_state_string(pmix_link_state_t value);
/** Names a type of device. */
PMIX_EXPORT const char *PMIx_Device_type_string(pmix_device_type_t value);
/** Names a result of PMIx_Value_compare. */
PMIX_EXPORT const char *PMIx_Value_comparison_string(pmix_value_cmp_t value);
/** Names an operation of the group upcall. */
PMIX_EXPORT const char *PMIx_Group_operation_string(pmix_group_operation_t value);
/** Names a set of channels, such as "STDOUT|STDERR", or "NONE". */
PMIX_EXPORT const char *PMIx_IOF_channel_string(pmix_iof_channel_t channels);
/** @} */

/** @defgroup PMIx_Get_attribute_string convert between an attribute's name and its key
 * The caller frees nothing. What is not known is returned as it was given.
 * @header{pmix.h} @{ */
/** From "PMIX_RANK" to "pmix.rank". */
PMIX_EXPORT const char *PMIx_Get_attribute_string(const char *name);
/** From "pmix.rank" to "PMIX_RANK". */
PMIX_EXPORT const char *PMIx_Get_attribute_name(const char *key);
/** @} */

/** @defgroup PMIx_Value_string describe a struct to people
 * Each gives one line, which the caller frees, or NULL if memory runs out.
 * @header{pmix.h} @{ */
/** Describes a value. */
PMIX_EXPORT char *PMIx_Value_string(const pmix_value_t *value);
/** Describes an info. */
PMIX_EXPORT char *PMIx_Info_string(const pmix_info_t *info);
/** Describes the flags of an info. */
PMIX_EXPORT char *PMIx_Info_directives_string(pmix_info_directives_t directives);
/** Describes the name of a process. */
PMIX_EXPORT char *PMIx_Proc_string(const pmix_proc_t *proc);
/** Describes an application. */
PMIX_EXPORT char *PMIx_App_string(const pmix_app_t *app);
/** Describes an amount of a resource. */
PMIX_EXPORT char *PMIx_Resource_unit_string(const pmix_resource_unit_t *unit);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
