/* Every data type, described once. The order of a struct's fields is the order on the wire, so it
 * never changes. PMIX_BUFFER and PMIX_KVAL have a number but no public struct, and so no row. */
#include "types/table.h"

// clang-format off
#define FIELD(owner, member, type) {#member, type, offsetof(owner, member), 0}
#define LIST(owner, member, count, type) \
    {#member, type, offsetof(owner, member), offsetof(owner, count)}
#define END {"", 0, 0, 0}

#define HELD(c_type, kind) {sizeof(c_type), kind, false, NULL}
#define BOXED(c_type, kind) {sizeof(c_type), kind, true, NULL}
#define HELD_STRUCT(c_type, fields) {sizeof(c_type), KIND_STRUCT, false, fields}
#define BOXED_STRUCT(c_type, fields) {sizeof(c_type), KIND_STRUCT, true, fields}
// clang-format on

_Static_assert(sizeof(((struct timeval *)0)->tv_usec) == sizeof(time_t), "tv_usec is a PMIX_TIME");

static const struct field timeval[] = {
    FIELD(struct timeval, tv_sec, PMIX_TIME),
    FIELD(struct timeval, tv_usec, PMIX_TIME),
    END,
};

static const struct field envar[] = {
    FIELD(pmix_envar_t, envar, PMIX_STRING),
    FIELD(pmix_envar_t, value, PMIX_STRING),
    FIELD(pmix_envar_t, separator, PMIX_BYTE),
    END,
};

static const struct field info[] = {
    FIELD(pmix_info_t, key, TYPE_KEY),
    FIELD(pmix_info_t, flags, TYPE_FLAGS),
    FIELD(pmix_info_t, value, PMIX_VALUE),
    END,
};

static const struct field pdata[] = {
    FIELD(pmix_pdata_t, proc, PMIX_PROC),
    FIELD(pmix_pdata_t, key, TYPE_KEY),
    FIELD(pmix_pdata_t, value, PMIX_VALUE),
    END,
};

static const struct field app[] = {
    FIELD(pmix_app_t, cmd, PMIX_STRING),
    FIELD(pmix_app_t, argv, TYPE_ARGV),
    FIELD(pmix_app_t, env, TYPE_ARGV),
    FIELD(pmix_app_t, cwd, PMIX_STRING),
    FIELD(pmix_app_t, maxprocs, PMIX_INT),
    LIST(pmix_app_t, info, ninfo, PMIX_INFO),
    END,
};

static const struct field query[] = {
    FIELD(pmix_query_t, keys, TYPE_ARGV),
    LIST(pmix_query_t, qualifiers, nqual, PMIX_INFO),
    END,
};

static const struct field proc_info[] = {
    FIELD(pmix_proc_info_t, proc, PMIX_PROC),
    FIELD(pmix_proc_info_t, hostname, PMIX_STRING),
    FIELD(pmix_proc_info_t, executable_name, PMIX_STRING),
    FIELD(pmix_proc_info_t, pid, PMIX_PID),
    FIELD(pmix_proc_info_t, exit_code, PMIX_INT),
    FIELD(pmix_proc_info_t, state, PMIX_PROC_STATE),
    END,
};

static const struct field regattr[] = {
    FIELD(pmix_regattr_t, name, PMIX_STRING),
    FIELD(pmix_regattr_t, string, TYPE_KEY),
    FIELD(pmix_regattr_t, type, PMIX_DATA_TYPE),
    FIELD(pmix_regattr_t, description, TYPE_ARGV),
    END,
};

static const struct field coord[] = {
    FIELD(pmix_coord_t, view, PMIX_UINT8),
    LIST(pmix_coord_t, coord, dims, PMIX_UINT32),
    END,
};

static const struct field geometry[] = {
    FIELD(pmix_geometry_t, fabric, PMIX_SIZE),
    FIELD(pmix_geometry_t, uuid, PMIX_STRING),
    FIELD(pmix_geometry_t, osname, PMIX_STRING),
    LIST(pmix_geometry_t, coordinates, ncoords, PMIX_COORD),
    END,
};

static const struct field endpoint[] = {
    FIELD(pmix_endpoint_t, uuid, PMIX_STRING),
    FIELD(pmix_endpoint_t, osname, PMIX_STRING),
    FIELD(pmix_endpoint_t, endpt, PMIX_BYTE_OBJECT),
    END,
};

static const struct field device[] = {
    FIELD(pmix_device_t, uuid, PMIX_STRING),
    FIELD(pmix_device_t, osname, PMIX_STRING),
    FIELD(pmix_device_t, type, PMIX_DEVTYPE),
    END,
};

static const struct field device_distance[] = {
    FIELD(pmix_device_distance_t, uuid, PMIX_STRING),
    FIELD(pmix_device_distance_t, osname, PMIX_STRING),
    FIELD(pmix_device_distance_t, type, PMIX_DEVTYPE),
    FIELD(pmix_device_distance_t, mindist, PMIX_UINT16),
    FIELD(pmix_device_distance_t, maxdist, PMIX_UINT16),
    END,
};

static const struct field resource_unit[] = {
    FIELD(pmix_resource_unit_t, type, PMIX_DEVTYPE),
    FIELD(pmix_resource_unit_t, count, PMIX_SIZE),
    END,
};

static const struct field node_pid[] = {
    FIELD(pmix_node_pid_t, hostname, PMIX_STRING),
    FIELD(pmix_node_pid_t, nodeid, PMIX_UINT32),
    FIELD(pmix_node_pid_t, pid, PMIX_PID),
    END,
};

static const struct field proc_stats[] = {
    FIELD(pmix_proc_stats_t, node, PMIX_STRING),
    FIELD(pmix_proc_stats_t, proc, PMIX_PROC),
    FIELD(pmix_proc_stats_t, pid, PMIX_PID),
    FIELD(pmix_proc_stats_t, cmd, PMIX_STRING),
    FIELD(pmix_proc_stats_t, state, PMIX_BYTE),
    FIELD(pmix_proc_stats_t, time, PMIX_TIMEVAL),
    FIELD(pmix_proc_stats_t, percent_cpu, PMIX_FLOAT),
    FIELD(pmix_proc_stats_t, priority, PMIX_INT32),
    FIELD(pmix_proc_stats_t, num_threads, PMIX_UINT16),
    FIELD(pmix_proc_stats_t, pss, PMIX_FLOAT),
    FIELD(pmix_proc_stats_t, vsize, PMIX_FLOAT),
    FIELD(pmix_proc_stats_t, rss, PMIX_FLOAT),
    FIELD(pmix_proc_stats_t, peak_vsize, PMIX_FLOAT),
    FIELD(pmix_proc_stats_t, processor, PMIX_UINT16),
    FIELD(pmix_proc_stats_t, sample_time, PMIX_TIMEVAL),
    END,
};

static const struct field disk_stats[] = {
    FIELD(pmix_disk_stats_t, disk, PMIX_STRING),
    FIELD(pmix_disk_stats_t, num_reads_completed, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, num_reads_merged, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, num_sectors_read, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, milliseconds_reading, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, num_writes_completed, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, num_writes_merged, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, num_sectors_written, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, milliseconds_writing, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, num_ios_in_progress, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, milliseconds_io, PMIX_UINT64),
    FIELD(pmix_disk_stats_t, weighted_milliseconds_io, PMIX_UINT64),
    END,
};

static const struct field net_stats[] = {
    FIELD(pmix_net_stats_t, net_interface, PMIX_STRING),
    FIELD(pmix_net_stats_t, num_bytes_recvd, PMIX_UINT64),
    FIELD(pmix_net_stats_t, num_packets_recvd, PMIX_UINT64),
    FIELD(pmix_net_stats_t, num_recv_errs, PMIX_UINT64),
    FIELD(pmix_net_stats_t, num_bytes_sent, PMIX_UINT64),
    FIELD(pmix_net_stats_t, num_packets_sent, PMIX_UINT64),
    FIELD(pmix_net_stats_t, num_send_errs, PMIX_UINT64),
    END,
};

static const struct field node_stats[] = {
    FIELD(pmix_node_stats_t, node, PMIX_STRING),
    FIELD(pmix_node_stats_t, la, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, la5, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, la15, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, total_mem, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, free_mem, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, buffers, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, cached, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, swap_cached, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, swap_total, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, swap_free, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, mapped, PMIX_FLOAT),
    FIELD(pmix_node_stats_t, sample_time, PMIX_TIMEVAL),
    LIST(pmix_node_stats_t, diskstats, ndiskstats, PMIX_DISK_STATS),
    LIST(pmix_node_stats_t, netstats, nnetstats, PMIX_NET_STATS),
    END,
};

const struct type type_table[TYPE_COUNT] = {
    [PMIX_UNDEF] = {0, KIND_NONE, false, NULL},
    [PMIX_BOOL] = HELD(bool, KIND_BOOL),
    [PMIX_BYTE] = HELD(uint8_t, KIND_UINT),
    [PMIX_STRING] = HELD(char *, KIND_STRING),
    [PMIX_SIZE] = HELD(size_t, KIND_UINT),
    [PMIX_PID] = HELD(pid_t, KIND_INT),
    [PMIX_INT] = HELD(int, KIND_INT),
    [PMIX_INT8] = HELD(int8_t, KIND_INT),
    [PMIX_INT16] = HELD(int16_t, KIND_INT),
    [PMIX_INT32] = HELD(int32_t, KIND_INT),
    [PMIX_INT64] = HELD(int64_t, KIND_INT),
    [PMIX_UINT] = HELD(unsigned, KIND_UINT),
    [PMIX_UINT8] = HELD(uint8_t, KIND_UINT),
    [PMIX_UINT16] = HELD(uint16_t, KIND_UINT),
    [PMIX_UINT32] = HELD(uint32_t, KIND_UINT),
    [PMIX_UINT64] = HELD(uint64_t, KIND_UINT),
    [PMIX_FLOAT] = HELD(float, KIND_REAL),
    [PMIX_DOUBLE] = HELD(double, KIND_REAL),
    [PMIX_TIMEVAL] = HELD_STRUCT(struct timeval, timeval),
    [PMIX_TIME] = HELD(time_t, KIND_INT),
    [PMIX_STATUS] = HELD(pmix_status_t, KIND_INT),
    [PMIX_VALUE] = BOXED(pmix_value_t, KIND_VALUE),
    [PMIX_PROC] = BOXED(pmix_proc_t, KIND_PROC),
    [PMIX_APP] = BOXED_STRUCT(pmix_app_t, app),
    [PMIX_INFO] = BOXED_STRUCT(pmix_info_t, info),
    [PMIX_PDATA] = BOXED_STRUCT(pmix_pdata_t, pdata),
    [PMIX_BYTE_OBJECT] = HELD(pmix_byte_object_t, KIND_BYTES),
    [PMIX_PERSIST] = HELD(pmix_persistence_t, KIND_UINT),
    [PMIX_POINTER] = HELD(void *, KIND_POINTER),
    [PMIX_SCOPE] = HELD(pmix_scope_t, KIND_UINT),
    [PMIX_DATA_RANGE] = HELD(pmix_data_range_t, KIND_UINT),
    [PMIX_COMMAND] = HELD(uint8_t, KIND_UINT),
    [PMIX_INFO_DIRECTIVES] = HELD(pmix_info_directives_t, KIND_UINT),
    [PMIX_DATA_TYPE] = HELD(pmix_data_type_t, KIND_UINT),
    [PMIX_PROC_STATE] = HELD(pmix_proc_state_t, KIND_UINT),
    [PMIX_PROC_INFO] = BOXED_STRUCT(pmix_proc_info_t, proc_info),
    [PMIX_DATA_ARRAY] = BOXED(pmix_data_array_t, KIND_ARRAY),
    [PMIX_PROC_RANK] = HELD(pmix_rank_t, KIND_UINT),
    [PMIX_QUERY] = BOXED_STRUCT(pmix_query_t, query),
    [PMIX_COMPRESSED_STRING] = HELD(pmix_byte_object_t, KIND_BYTES),
    [PMIX_ALLOC_DIRECTIVE] = HELD(pmix_alloc_directive_t, KIND_UINT),
    [PMIX_IOF_CHANNEL] = HELD(pmix_iof_channel_t, KIND_UINT),
    [PMIX_ENVAR] = HELD_STRUCT(pmix_envar_t, envar),
    [PMIX_COORD] = BOXED_STRUCT(pmix_coord_t, coord),
    [PMIX_REGATTR] = BOXED_STRUCT(pmix_regattr_t, regattr),
    [PMIX_REGEX] = HELD(pmix_byte_object_t, KIND_BYTES),
    [PMIX_JOB_STATE] = HELD(pmix_job_state_t, KIND_UINT),
    [PMIX_LINK_STATE] = HELD(pmix_link_state_t, KIND_UINT),
    [PMIX_PROC_CPUSET] = BOXED(pmix_cpuset_t, KIND_CPUSET),
    [PMIX_GEOMETRY] = BOXED_STRUCT(pmix_geometry_t, geometry),
    [PMIX_DEVICE_DIST] = BOXED_STRUCT(pmix_device_distance_t, device_distance),
    [PMIX_ENDPOINT] = BOXED_STRUCT(pmix_endpoint_t, endpoint),
    [PMIX_TOPO] = BOXED(pmix_topology_t, KIND_TOPOLOGY),
    [PMIX_DEVTYPE] = HELD(pmix_device_type_t, KIND_UINT),
    [PMIX_LOCTYPE] = HELD(pmix_locality_t, KIND_UINT),
    [PMIX_COMPRESSED_BYTE_OBJECT] = HELD(pmix_byte_object_t, KIND_BYTES),
    [PMIX_PROC_NSPACE] = BOXED(pmix_nspace_t, KIND_NAME),
    [PMIX_PROC_STATS] = BOXED_STRUCT(pmix_proc_stats_t, proc_stats),
    [PMIX_DISK_STATS] = BOXED_STRUCT(pmix_disk_stats_t, disk_stats),
    [PMIX_NET_STATS] = BOXED_STRUCT(pmix_net_stats_t, net_stats),
    [PMIX_NODE_STATS] = BOXED_STRUCT(pmix_node_stats_t, node_stats),
    [PMIX_DATA_BUFFER] = BOXED(pmix_data_buffer_t, KIND_BUFFER),
    [PMIX_STOR_MEDIUM] = HELD(pmix_storage_medium_t, KIND_UINT),
    [PMIX_STOR_ACCESS] = HELD(pmix_storage_accessibility_t, KIND_UINT),
    [PMIX_STOR_PERSIST] = HELD(pmix_storage_persistence_t, KIND_UINT),
    [PMIX_STOR_ACCESS_TYPE] = HELD(pmix_storage_access_type_t, KIND_UINT),
    [PMIX_DEVICE] = BOXED_STRUCT(pmix_device_t, device),
    [PMIX_RESBLOCK_DIRECTIVE] = HELD(pmix_resource_block_directive_t, KIND_UINT),
    [PMIX_RESOURCE_UNIT] = BOXED_STRUCT(pmix_resource_unit_t, resource_unit),
    [PMIX_NODE_PID] = BOXED_STRUCT(pmix_node_pid_t, node_pid),
    [TYPE_KEY] = BOXED(pmix_key_t, KIND_NAME),
    [TYPE_FLAGS] = HELD(pmix_info_directives_t, KIND_FLAGS),
    [TYPE_ARGV] = HELD(char **, KIND_ARGV),
};
