/* The macros of the Standard, and of older programs. Most only call a function of helpers.h, which
 * says what they do. A _CREATE stores its result in its first argument, a _FREE or _RELEASE sets
 * that to NULL, and `status` is assigned. Include <pmix_common.h> for these.
 *
 * They call nothing newer than PMIx 5.0, so a program that uses them runs on any such library. */
#ifndef UVPMIX_MACROS_H
#define UVPMIX_MACROS_H

// clang-format off

/* Initializers */

#define PMIX_APP_STATIC_INIT {NULL, NULL, NULL, NULL, 0, NULL, 0}
#define PMIX_BYTE_OBJECT_STATIC_INIT {NULL, 0}
#define PMIX_COORD_STATIC_INIT {0, NULL, 0}
#define PMIX_CPUSET_STATIC_INIT {NULL, NULL}
#define PMIX_DATA_ARRAY_STATIC_INIT {PMIX_UNDEF, 0, NULL}
#define PMIX_DATA_BUFFER_STATIC_INIT {NULL, NULL, NULL, 0, 0}
#define PMIX_DEVICE_DIST_STATIC_INIT {NULL, NULL, 0, 0, 0}
#define PMIX_DEVICE_STATIC_INIT {NULL, NULL, 0}
#define PMIX_DISK_STATS_STATIC_INIT {NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
#define PMIX_ENDPOINT_STATIC_INIT {NULL, NULL, PMIX_BYTE_OBJECT_STATIC_INIT}
#define PMIX_ENVAR_STATIC_INIT {NULL, NULL, 0}
#define PMIX_FABRIC_STATIC_INIT {NULL, 0, NULL, 0, NULL}
#define PMIX_GEOMETRY_STATIC_INIT {0, NULL, NULL, NULL, 0}
#define PMIX_INFO_STATIC_INIT {{0}, 0, PMIX_VALUE_STATIC_INIT}
#define PMIX_LOOKUP_STATIC_INIT {PMIX_PROC_STATIC_INIT, {0}, PMIX_VALUE_STATIC_INIT}
#define PMIX_NET_STATS_STATIC_INIT {NULL, 0, 0, 0, 0, 0, 0}
#define PMIX_NODE_PID_STATIC_INIT {NULL, 0, 0}
#define PMIX_NODE_STATS_STATIC_INIT \
    {NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, {0, 0}, NULL, 0, NULL, 0}
#define PMIX_PROC_INFO_STATIC_INIT {PMIX_PROC_STATIC_INIT, NULL, NULL, 0, 0, 0}
#define PMIX_PROC_STATIC_INIT {{0}, PMIX_RANK_UNDEF}
#define PMIX_PROC_STATS_STATIC_INIT \
    {NULL, PMIX_PROC_STATIC_INIT, 0, NULL, 0, {0, 0}, 0, 0, 0, 0, 0, 0, 0, 0, {0, 0}}
#define PMIX_QUERY_STATIC_INIT {NULL, NULL, 0}
#define PMIX_REGATTR_STATIC_INIT {NULL, {0}, PMIX_UNDEF, NULL}
#define PMIX_RESOURCE_UNIT_STATIC_INIT {0, 0}
#define PMIX_TOPOLOGY_STATIC_INIT {NULL, NULL}
#define PMIX_VALUE_STATIC_INIT {PMIX_UNDEF, {0}}

/* Values */

#define PMIX_VALUE_CONSTRUCT(item) PMIx_Value_construct(item)
#define PMIX_VALUE_DESTRUCT(item) PMIx_Value_destruct(item)
#define PMIX_VALUE_CREATE(items, count) ((items) = PMIx_Value_create(count))
#define PMIX_VALUE_FREE(items, count) \
    do { PMIx_Value_free(items, count); (items) = NULL; } while (0)
#define PMIX_VALUE_RELEASE(value) PMIX_VALUE_FREE(value, 1)
#define PMIX_VALUE_LOAD(value, data, type) PMIx_Value_load(value, data, type)
#define PMIX_VALUE_UNLOAD(status, value, data, size) \
    ((status) = PMIx_Value_unload(value, data, size))
#define PMIX_VALUE_XFER_DIRECT(status, dest, src) ((status) = PMIx_Value_xfer(dest, src))
/* Allocates `dest` if it is NULL. */
#define PMIX_VALUE_XFER(status, dest, src) \
    ((status) = (dest) || ((dest) = PMIx_Value_create(1)) ? PMIx_Value_xfer(dest, src) \
                                                          : PMIX_ERR_NOMEM)
#define PMIX_CHECK_TRUE(value) (PMIx_Value_true(value) == PMIX_BOOL_TRUE)
#define PMIX_CHECK_BOOL(value) PMIx_Value_true(value)

/* Casts a number of any type to the C type `c_type`; anything else is PMIX_ERR_BAD_PARAM. */
#define PMIX_VALUE_GET_NUMBER(result, value, number, c_type) \
    do { \
        (result) = PMIX_SUCCESS; \
        switch ((value)->type) { \
        case PMIX_SIZE: (number) = (c_type)(value)->data.size; break; \
        case PMIX_PID: (number) = (c_type)(value)->data.pid; break; \
        case PMIX_PROC_RANK: (number) = (c_type)(value)->data.rank; break; \
        case PMIX_STATUS: (number) = (c_type)(value)->data.status; break; \
        case PMIX_INT: (number) = (c_type)(value)->data.integer; break; \
        case PMIX_INT8: (number) = (c_type)(value)->data.int8; break; \
        case PMIX_INT16: (number) = (c_type)(value)->data.int16; break; \
        case PMIX_INT32: (number) = (c_type)(value)->data.int32; break; \
        case PMIX_INT64: (number) = (c_type)(value)->data.int64; break; \
        case PMIX_UINT: (number) = (c_type)(value)->data.uint; break; \
        case PMIX_UINT8: (number) = (c_type)(value)->data.uint8; break; \
        case PMIX_UINT16: (number) = (c_type)(value)->data.uint16; break; \
        case PMIX_UINT32: (number) = (c_type)(value)->data.uint32; break; \
        case PMIX_UINT64: (number) = (c_type)(value)->data.uint64; break; \
        case PMIX_FLOAT: (number) = (c_type)(value)->data.fval; break; \
        case PMIX_DOUBLE: (number) = (c_type)(value)->data.dval; break; \
        default: (result) = PMIX_ERR_BAD_PARAM; \
        } \
    } while (0)

/* Infos */

#define PMIX_INFO_CONSTRUCT(item) PMIx_Info_construct(item)
#define PMIX_INFO_DESTRUCT(item) PMIx_Info_destruct(item)
#define PMIX_INFO_CREATE(items, count) ((items) = PMIx_Info_create(count))
#define PMIX_INFO_FREE(items, count) do { PMIx_Info_free(items, count); (items) = NULL; } while (0)
#define PMIX_INFO_LOAD(info, key, data, type) PMIx_Info_load(info, key, data, type)
#define PMIX_INFO_XFER(dest, src) PMIx_Info_xfer(dest, src)
#define PMIX_INFO_TRUE(info) (PMIx_Info_true(info) == PMIX_BOOL_TRUE)
#define PMIX_INFO_REQUIRED(info) PMIx_Info_required(info)
#define PMIX_INFO_IS_REQUIRED(info) PMIx_Info_is_required(info)
#define PMIX_INFO_OPTIONAL(info) PMIx_Info_optional(info)
#define PMIX_INFO_IS_OPTIONAL(info) PMIx_Info_is_optional(info)
#define PMIX_INFO_PROCESSED(info) PMIx_Info_processed(info)
#define PMIX_INFO_WAS_PROCESSED(info) PMIx_Info_was_processed(info)
#define PMIX_INFO_SET_END(info) PMIx_Info_set_end(info)
#define PMIX_INFO_IS_END(info) PMIx_Info_is_end(info)
#define PMIX_INFO_SET_QUALIFIER(info) PMIx_Info_qualifier(info)
#define PMIX_INFO_IS_QUALIFIER(info) PMIx_Info_is_qualifier(info)
#define PMIX_INFO_SET_PERSISTENT(info) PMIx_Info_persistent(info)
#define PMIX_INFO_IS_PERSISTENT(info) PMIx_Info_is_persistent(info)

#define PMIX_INFO_LIST_START(list) ((list) = PMIx_Info_list_start())
#define PMIX_INFO_LIST_ADD(status, list, key, data, type) \
    ((status) = PMIx_Info_list_add(list, key, data, type))
#define PMIX_INFO_LIST_PREPEND(status, list, key, data, type) \
    ((status) = PMIx_Info_list_prepend(list, key, data, type))
#define PMIX_INFO_LIST_XFER(status, list, info) ((status) = PMIx_Info_list_xfer(list, info))
#define PMIX_INFO_LIST_INSERT(status, list, info) ((status) = PMIx_Info_list_insert(list, info))
#define PMIX_INFO_LIST_CONVERT(status, list, array) ((status) = PMIx_Info_list_convert(list, array))
#define PMIX_INFO_LIST_RELEASE(list) PMIx_Info_list_release(list)

/* Keys, namespaces and processes */

/* `holder` points to an info or a pdata. */
#define PMIX_CHECK_KEY(holder, text) PMIx_Check_key((holder)->key, text)
#define PMIX_LOAD_KEY(key, text) PMIx_Load_key(key, text)
#define PMIX_CHECK_RESERVED_KEY(key) PMIx_Check_reserved_key(key)
#define PMIX_LOAD_NSPACE(nspace, text) PMIx_Load_nspace(nspace, text)
#define PMIX_CHECK_NSPACE(nspace, other) PMIx_Check_nspace(nspace, other)
#define PMIX_NSPACE_INVALID(nspace) PMIx_Nspace_invalid(nspace)
#define PMIX_MULTICLUSTER_NSPACE_CONSTRUCT(target, cluster, nspace) \
    PMIx_Multicluster_nspace_construct(target, cluster, nspace)
#define PMIX_MULTICLUSTER_NSPACE_PARSE(target, cluster, nspace) \
    PMIx_Multicluster_nspace_parse(target, cluster, nspace)
#define PMIX_CHECK_RANK(rank, other) PMIx_Check_rank(rank, other)
#define PMIX_RANK_IS_VALID(rank) ((rank) < PMIX_RANK_VALID)
#define PMIX_LOAD_PROCID(proc, nspace, rank) PMIx_Load_procid(proc, nspace, rank)
#define PMIX_XFER_PROCID(dest, src) PMIx_Xfer_procid(dest, src)
#define PMIX_PROCID_XFER(dest, src) PMIx_Xfer_procid(dest, src)
#define PMIX_CHECK_PROCID(proc, other) PMIx_Check_procid(proc, other)
#define PMIX_PROCID_INVALID(proc) PMIx_Procid_invalid(proc)

#define PMIX_PROC_CONSTRUCT(item) PMIx_Proc_construct(item)
#define PMIX_PROC_DESTRUCT(item) PMIx_Proc_destruct(item)
#define PMIX_PROC_CREATE(items, count) ((items) = PMIx_Proc_create(count))
#define PMIX_PROC_FREE(items, count) do { PMIx_Proc_free(items, count); (items) = NULL; } while (0)
#define PMIX_PROC_RELEASE(proc) PMIX_PROC_FREE(proc, 1)
#define PMIX_PROC_LOAD(proc, nspace, rank) PMIx_Proc_load(proc, nspace, rank)

#define PMIX_PROC_INFO_CONSTRUCT(item) PMIx_Proc_info_construct(item)
#define PMIX_PROC_INFO_DESTRUCT(item) PMIx_Proc_info_destruct(item)
#define PMIX_PROC_INFO_CREATE(items, count) ((items) = PMIx_Proc_info_create(count))
#define PMIX_PROC_INFO_FREE(items, count) \
    do { PMIx_Proc_info_free(items, count); (items) = NULL; } while (0)
#define PMIX_PROC_INFO_RELEASE(info) PMIX_PROC_INFO_FREE(info, 1)

/* Events */

#define PMIX_SYSTEM_EVENT(code) ((code) <= PMIX_EVENT_SYS_BASE && (code) >= PMIX_EVENT_SYS_OTHER)

/* Vectors of strings. `argv` is a char **, but `address` is the address of one. */

#define PMIX_ARGV_APPEND(status, argv, text) ((status) = PMIx_Argv_append_nosize(&(argv), text))
#define PMIX_ARGV_PREPEND(status, argv, text) ((status) = PMIx_Argv_prepend_nosize(&(argv), text))
#define PMIX_ARGV_APPEND_UNIQUE(status, address, text) \
    ((status) = PMIx_Argv_append_unique_nosize(address, text))
#define PMIX_ARGV_COUNT(count, argv) ((count) = PMIx_Argv_count(argv))
#define PMIX_ARGV_COPY(copy, argv) ((copy) = PMIx_Argv_copy(argv))
#define PMIX_ARGV_JOIN(text, argv, delimiter) ((text) = PMIx_Argv_join(argv, delimiter))
#define PMIX_ARGV_SPLIT(argv, text, delimiter) ((argv) = PMIx_Argv_split(text, delimiter))
#define PMIX_ARGV_FREE(argv) do { PMIx_Argv_free(argv); (argv) = NULL; } while (0)
#define PMIX_SETENV(status, name, value, address) \
    ((status) = PMIx_Setenv(name, value, true, address))

/* Containers */

#define PMIX_BYTE_OBJECT_CONSTRUCT(item) PMIx_Byte_object_construct(item)
#define PMIX_BYTE_OBJECT_DESTRUCT(item) PMIx_Byte_object_destruct(item)
#define PMIX_BYTE_OBJECT_CREATE(items, count) ((items) = PMIx_Byte_object_create(count))
#define PMIX_BYTE_OBJECT_FREE(items, count) \
    do { PMIx_Byte_object_free(items, count); (items) = NULL; } while (0)
/* Takes over the bytes, and clears the two variables that described them. */
#define PMIX_BYTE_OBJECT_LOAD(object, bytes, size) \
    do { \
        PMIx_Byte_object_load(object, (char *)(bytes), size); \
        (bytes) = NULL; \
        (size) = 0; \
    } while (0)

#define PMIX_DATA_ARRAY_INIT(array, type) PMIx_Data_array_init(array, type)
#define PMIX_DATA_ARRAY_CONSTRUCT(array, count, type) PMIx_Data_array_construct(array, count, type)
#define PMIX_DATA_ARRAY_DESTRUCT(array) PMIx_Data_array_destruct(array)
#define PMIX_DATA_ARRAY_CREATE(array, count, type) ((array) = PMIx_Data_array_create(count, type))
#define PMIX_DATA_ARRAY_FREE(array) do { PMIx_Data_array_free(array); (array) = NULL; } while (0)

#define PMIX_DATA_BUFFER_CONSTRUCT(buffer) PMIx_Data_buffer_construct(buffer)
#define PMIX_DATA_BUFFER_DESTRUCT(buffer) PMIx_Data_buffer_destruct(buffer)
#define PMIX_DATA_BUFFER_CREATE(buffer) ((buffer) = PMIx_Data_buffer_create())
#define PMIX_DATA_BUFFER_RELEASE(buffer) \
    do { PMIx_Data_buffer_release(buffer); (buffer) = NULL; } while (0)
#define PMIX_DATA_BUFFER_LOAD(buffer, bytes, size) \
    PMIx_Data_buffer_load(buffer, (char *)(bytes), size)
/* Assigns to the variables `bytes`, a pointer of any type, and `size`, an integer of any type. */
#define PMIX_DATA_BUFFER_UNLOAD(buffer, bytes, size) \
    do { \
        size_t uvpmix_size_; \
        PMIx_Data_buffer_unload(buffer, (char **)&(bytes), &uvpmix_size_); \
        (size) = uvpmix_size_; \
    } while (0)

#define PMIX_ENVAR_CONSTRUCT(item) PMIx_Envar_construct(item)
#define PMIX_ENVAR_DESTRUCT(item) PMIx_Envar_destruct(item)
#define PMIX_ENVAR_CREATE(items, count) ((items) = PMIx_Envar_create(count))
#define PMIX_ENVAR_FREE(items, count) \
    do { PMIx_Envar_free(items, count); (items) = NULL; } while (0)
#define PMIX_ENVAR_LOAD(envar, name, value, separator) \
    PMIx_Envar_load(envar, (char *)(name), (char *)(value), separator)

/* Requests */

#define PMIX_PDATA_CONSTRUCT(item) PMIx_Pdata_construct(item)
#define PMIX_PDATA_DESTRUCT(item) PMIx_Pdata_destruct(item)
#define PMIX_PDATA_CREATE(items, count) ((items) = PMIx_Pdata_create(count))
#define PMIX_PDATA_FREE(items, count) \
    do { PMIx_Pdata_free(items, count); (items) = NULL; } while (0)
#define PMIX_PDATA_RELEASE(pdata) PMIX_PDATA_FREE(pdata, 1)
#define PMIX_PDATA_LOAD(pdata, publisher, text, data, type) \
    (PMIx_Xfer_procid(&(pdata)->proc, publisher), PMIx_Load_key((pdata)->key, text), \
     PMIx_Value_load(&(pdata)->value, data, type))
#define PMIX_PDATA_XFER(dest, src) \
    (PMIx_Xfer_procid(&(dest)->proc, &(src)->proc), PMIx_Load_key((dest)->key, (src)->key), \
     PMIx_Value_xfer(&(dest)->value, &(src)->value))

#define PMIX_APP_CONSTRUCT(item) PMIx_App_construct(item)
#define PMIX_APP_DESTRUCT(item) PMIx_App_destruct(item)
#define PMIX_APP_CREATE(items, count) ((items) = PMIx_App_create(count))
#define PMIX_APP_FREE(items, count) do { PMIx_App_free(items, count); (items) = NULL; } while (0)
#define PMIX_APP_RELEASE(app) PMIX_APP_FREE(app, 1)
#define PMIX_APP_INFO_CREATE(app, count) PMIx_App_info_create(app, count)

#define PMIX_QUERY_CONSTRUCT(item) PMIx_Query_construct(item)
#define PMIX_QUERY_DESTRUCT(item) PMIx_Query_destruct(item)
#define PMIX_QUERY_CREATE(items, count) ((items) = PMIx_Query_create(count))
#define PMIX_QUERY_FREE(items, count) \
    do { PMIx_Query_free(items, count); (items) = NULL; } while (0)
#define PMIX_QUERY_RELEASE(query) PMIX_QUERY_FREE(query, 1)
#define PMIX_QUERY_QUALIFIERS_CREATE(query, count) PMIx_Query_qualifiers_create(query, count)

#define PMIX_REGATTR_CONSTRUCT(item) PMIx_Regattr_construct(item)
#define PMIX_REGATTR_DESTRUCT(item) PMIx_Regattr_destruct(item)
#define PMIX_REGATTR_CREATE(items, count) ((items) = PMIx_Regattr_create(count))
#define PMIX_REGATTR_FREE(items, count) \
    do { PMIx_Regattr_free(items, count); (items) = NULL; } while (0)
#define PMIX_REGATTR_LOAD(attribute, name, key, type, description) \
    PMIx_Regattr_load(attribute, name, key, type, description)
#define PMIX_REGATTR_XFER(dest, src) PMIx_Regattr_xfer(dest, src)

/* Hardware */

#define PMIX_CPUSET_CONSTRUCT(item) PMIx_Cpuset_construct(item)
#define PMIX_CPUSET_DESTRUCT(item) PMIx_Cpuset_destruct(item)
#define PMIX_CPUSET_CREATE(items, count) ((items) = PMIx_Cpuset_create(count))
#define PMIX_CPUSET_FREE(items, count) \
    do { PMIx_Cpuset_free(items, count); (items) = NULL; } while (0)

#define PMIX_TOPOLOGY_CONSTRUCT(item) PMIx_Topology_construct(item)
#define PMIX_TOPOLOGY_DESTRUCT(item) PMIx_Topology_destruct(item)
#define PMIX_TOPOLOGY_CREATE(items, count) ((items) = PMIx_Topology_create(count))
#define PMIX_TOPOLOGY_FREE(items, count) \
    do { PMIx_Topology_free(items, count); (items) = NULL; } while (0)

#define PMIX_DEVICE_DIST_CONSTRUCT(item) PMIx_Device_distance_construct(item)
#define PMIX_DEVICE_DIST_DESTRUCT(item) PMIx_Device_distance_destruct(item)
#define PMIX_DEVICE_DIST_CREATE(items, count) ((items) = PMIx_Device_distance_create(count))
#define PMIX_DEVICE_DIST_FREE(items, count) \
    do { PMIx_Device_distance_free(items, count); (items) = NULL; } while (0)

#define PMIX_COORD_CONSTRUCT(item) PMIx_Coord_construct(item)
#define PMIX_COORD_DESTRUCT(item) PMIx_Coord_destruct(item)
#define PMIX_COORD_CREATE(items, count, dims) ((items) = PMIx_Coord_create(dims, count))
#define PMIX_COORD_FREE(items, count) \
    do { PMIx_Coord_free(items, count); (items) = NULL; } while (0)

#define PMIX_GEOMETRY_CONSTRUCT(item) PMIx_Geometry_construct(item)
#define PMIX_GEOMETRY_DESTRUCT(item) PMIx_Geometry_destruct(item)
#define PMIX_GEOMETRY_CREATE(items, count) ((items) = PMIx_Geometry_create(count))
#define PMIX_GEOMETRY_FREE(items, count) \
    do { PMIx_Geometry_free(items, count); (items) = NULL; } while (0)

#define PMIX_ENDPOINT_CONSTRUCT(item) PMIx_Endpoint_construct(item)
#define PMIX_ENDPOINT_DESTRUCT(item) PMIx_Endpoint_destruct(item)
#define PMIX_ENDPOINT_CREATE(items, count) ((items) = PMIx_Endpoint_create(count))
#define PMIX_ENDPOINT_FREE(items, count) \
    do { PMIx_Endpoint_free(items, count); (items) = NULL; } while (0)

#define PMIX_FABRIC_CONSTRUCT(fabric) memset(fabric, 0, sizeof(pmix_fabric_t))

/* Statistics */

#define PMIX_PROC_STATS_CONSTRUCT(item) PMIx_Proc_stats_construct(item)
#define PMIX_PROC_STATS_DESTRUCT(item) PMIx_Proc_stats_destruct(item)
#define PMIX_PROC_STATS_CREATE(items, count) ((items) = PMIx_Proc_stats_create(count))
#define PMIX_PROC_STATS_FREE(items, count) \
    do { PMIx_Proc_stats_free(items, count); (items) = NULL; } while (0)
#define PMIX_PROC_STATS_RELEASE(stats) PMIX_PROC_STATS_FREE(stats, 1)

#define PMIX_DISK_STATS_CONSTRUCT(item) PMIx_Disk_stats_construct(item)
#define PMIX_DISK_STATS_DESTRUCT(item) PMIx_Disk_stats_destruct(item)
#define PMIX_DISK_STATS_CREATE(items, count) ((items) = PMIx_Disk_stats_create(count))
#define PMIX_DISK_STATS_FREE(items, count) \
    do { PMIx_Disk_stats_free(items, count); (items) = NULL; } while (0)
#define PMIX_DISK_STATS_RELEASE(stats) PMIX_DISK_STATS_FREE(stats, 1)

#define PMIX_NET_STATS_CONSTRUCT(item) PMIx_Net_stats_construct(item)
#define PMIX_NET_STATS_DESTRUCT(item) PMIx_Net_stats_destruct(item)
#define PMIX_NET_STATS_CREATE(items, count) ((items) = PMIx_Net_stats_create(count))
#define PMIX_NET_STATS_FREE(items, count) \
    do { PMIx_Net_stats_free(items, count); (items) = NULL; } while (0)
#define PMIX_NET_STATS_RELEASE(stats) PMIX_NET_STATS_FREE(stats, 1)

#define PMIX_NODE_STATS_CONSTRUCT(item) PMIx_Node_stats_construct(item)
#define PMIX_NODE_STATS_DESTRUCT(item) PMIx_Node_stats_destruct(item)
#define PMIX_NODE_STATS_CREATE(items, count) ((items) = PMIx_Node_stats_create(count))
#define PMIX_NODE_STATS_FREE(items, count) \
    do { PMIx_Node_stats_free(items, count); (items) = NULL; } while (0)
#define PMIX_NODE_STATS_RELEASE(stats) PMIX_NODE_STATS_FREE(stats, 1)

/* The exceptions: these structs, and their functions, are from PMIx 6. */

#define PMIX_DEVICE_CONSTRUCT(item) PMIx_Device_construct(item)
#define PMIX_DEVICE_DESTRUCT(item) PMIx_Device_destruct(item)
#define PMIX_DEVICE_CREATE(items, count) ((items) = PMIx_Device_create(count))
#define PMIX_DEVICE_FREE(items, count) \
    do { PMIx_Device_free(items, count); (items) = NULL; } while (0)

#define PMIX_RESOURCE_UNIT_CONSTRUCT(item) PMIx_Resource_unit_construct(item)
#define PMIX_RESOURCE_UNIT_DESTRUCT(item) PMIx_Resource_unit_destruct(item)
#define PMIX_RESOURCE_UNIT_CREATE(items, count) ((items) = PMIx_Resource_unit_create(count))
#define PMIX_RESOURCE_UNIT_FREE(items, count) \
    do { PMIx_Resource_unit_free(items, count); (items) = NULL; } while (0)

/* Older names */

#define pmix_argv_append_nosize(address, text) PMIx_Argv_append_nosize(address, text)
#define pmix_argv_append_unique_nosize(address, text) PMIx_Argv_append_unique_nosize(address, text)
#define pmix_argv_prepend_nosize(address, text) PMIx_Argv_prepend_nosize(address, text)
#define pmix_argv_copy(argv) PMIx_Argv_copy(argv)
#define pmix_argv_count(argv) PMIx_Argv_count(argv)
#define pmix_argv_free(argv) PMIx_Argv_free(argv)
#define pmix_argv_join(argv, delimiter) PMIx_Argv_join(argv, delimiter)
#define pmix_argv_split(text, delimiter) PMIx_Argv_split(text, delimiter)
#define pmix_argv_split_with_empty(text, delimiter) PMIx_Argv_split_with_empty(text, delimiter)
#define pmix_setenv(name, value, overwrite, address) PMIx_Setenv(name, value, overwrite, address)

// clang-format on

static inline void *pmix_malloc(size_t size)
{
    return malloc(size);
}

static inline void *pmix_calloc(size_t count, size_t size)
{
    return calloc(count, size);
}

static inline void pmix_free(void *memory)
{
    free(memory);
}

/* As strnlen, which C99 lacks, and 0 for NULL. */
static inline size_t uvpmix_length(const char *text, size_t longest)
{
    size_t length = 0;

    while (text && length < longest && text[length])
        length++;
    return length;
}

/* One more than the limit means that the text is too long. */
static inline size_t pmix_keylen(const char *key)
{
    return uvpmix_length(key, PMIX_MAX_KEYLEN + 1);
}

static inline size_t pmix_nslen(const char *nspace)
{
    return uvpmix_length(nspace, PMIX_MAX_NSLEN + 1);
}

/* Copies up to `longest` characters and a NUL, so `dest` needs room for one more. */
static inline void pmix_strncpy(char *dest, const char *src, size_t longest)
{
    size_t length = uvpmix_length(src, longest);

    if (length)
        memcpy(dest, src, length);
    dest[length] = '\0';
}

#endif
