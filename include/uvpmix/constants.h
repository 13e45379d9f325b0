/* The scalar types of PMIx, each followed by its constants. Include <pmix_common.h> for these. */
#ifndef UVPMIX_CONSTANTS_H
#define UVPMIX_CONSTANTS_H

#include <stdint.h>

/* The longest namespace and key, not counting the NUL. */
#define PMIX_MAX_NSLEN 255
#define PMIX_MAX_KEYLEN 511

/* In place of an application's number: all of them. */
#define PMIX_APP_WILDCARD 0xffffffff

/* A process's number within its job. */
typedef uint32_t pmix_rank_t;
#define PMIX_RANK_VALID 0xffffffcd       /* real ranks are below this */
#define PMIX_RANK_LOCAL_PEERS 0xfffffffb /* the job's ranks on this node */
#define PMIX_RANK_INVALID 0xfffffffc
#define PMIX_RANK_LOCAL_NODE 0xfffffffd /* every process on this node */
#define PMIX_RANK_WILDCARD 0xfffffffe   /* every rank, or the job as a whole */
#define PMIX_RANK_UNDEF 0xffffffff      /* any rank, or none yet */

/* What a value, a data array or a packed record holds. */
typedef uint16_t pmix_data_type_t;
#define PMIX_UNDEF 0
#define PMIX_BOOL 1
#define PMIX_BYTE 2
#define PMIX_STRING 3
#define PMIX_SIZE 4
#define PMIX_PID 5
#define PMIX_INT 6
#define PMIX_INT8 7
#define PMIX_INT16 8
#define PMIX_INT32 9
#define PMIX_INT64 10
#define PMIX_UINT 11
#define PMIX_UINT8 12
#define PMIX_UINT16 13
#define PMIX_UINT32 14
#define PMIX_UINT64 15
#define PMIX_FLOAT 16
#define PMIX_DOUBLE 17
#define PMIX_TIMEVAL 18
#define PMIX_TIME 19
#define PMIX_STATUS 20
#define PMIX_VALUE 21
#define PMIX_PROC 22
#define PMIX_APP 23
#define PMIX_INFO 24
#define PMIX_PDATA 25
#define PMIX_BUFFER 26 /* has no public struct: refused */
#define PMIX_BYTE_OBJECT 27
#define PMIX_KVAL 28 /* has no public struct: refused */
#define PMIX_PERSIST 30
#define PMIX_POINTER 31
#define PMIX_SCOPE 32
#define PMIX_DATA_RANGE 33
#define PMIX_COMMAND 34
#define PMIX_INFO_DIRECTIVES 35
#define PMIX_DATA_TYPE 36
#define PMIX_PROC_STATE 37
#define PMIX_PROC_INFO 38
#define PMIX_DATA_ARRAY 39
#define PMIX_PROC_RANK 40
#define PMIX_QUERY 41
#define PMIX_COMPRESSED_STRING 42
#define PMIX_ALLOC_DIRECTIVE 43
#define PMIX_IOF_CHANNEL 45
#define PMIX_ENVAR 46
#define PMIX_COORD 47
#define PMIX_REGATTR 48
#define PMIX_REGEX 49
#define PMIX_JOB_STATE 50
#define PMIX_LINK_STATE 51
#define PMIX_PROC_CPUSET 52
#define PMIX_GEOMETRY 53
#define PMIX_DEVICE_DIST 54
#define PMIX_ENDPOINT 55
#define PMIX_TOPO 56
#define PMIX_DEVTYPE 57
#define PMIX_LOCTYPE 58
#define PMIX_COMPRESSED_BYTE_OBJECT 59
#define PMIX_PROC_NSPACE 60
#define PMIX_PROC_STATS 61
#define PMIX_DISK_STATS 62
#define PMIX_NET_STATS 63
#define PMIX_NODE_STATS 64
#define PMIX_DATA_BUFFER 65
#define PMIX_STOR_MEDIUM 66
#define PMIX_STOR_ACCESS 67
#define PMIX_STOR_PERSIST 68
#define PMIX_STOR_ACCESS_TYPE 69
#define PMIX_DEVICE 70
#define PMIX_RESBLOCK_DIRECTIVE 71
#define PMIX_RESOURCE_UNIT 72
#define PMIX_NODE_PID 73
#define PMIX_DATA_TYPE_MAX 500 /* not a type */

/* Which processes may get a key that was put. */
typedef uint8_t pmix_scope_t;
#define PMIX_SCOPE_UNDEF 0
#define PMIX_LOCAL 1    /* on this node */
#define PMIX_REMOTE 2   /* on other nodes */
#define PMIX_GLOBAL 3   /* on any node */
#define PMIX_INTERNAL 4 /* this process alone */

/* Who sees published data, or hears an event. */
typedef uint8_t pmix_data_range_t;
#define PMIX_RANGE_UNDEF 0
#define PMIX_RANGE_RM 1    /* the host alone */
#define PMIX_RANGE_LOCAL 2 /* this node */
#define PMIX_RANGE_NAMESPACE 3
#define PMIX_RANGE_SESSION 4
#define PMIX_RANGE_GLOBAL 5
#define PMIX_RANGE_CUSTOM 6     /* the processes that a directive lists */
#define PMIX_RANGE_PROC_LOCAL 7 /* this process alone */
#define PMIX_RANGE_INVALID 255

/* How long published data stays. */
typedef uint8_t pmix_persistence_t;
#define PMIX_PERSIST_INDEF 0
#define PMIX_PERSIST_FIRST_READ 1
#define PMIX_PERSIST_PROC 2
#define PMIX_PERSIST_APP 3
#define PMIX_PERSIST_SESSION 4
#define PMIX_PERSIST_INVALID 255

/* Bits of an info's flags. */
typedef uint32_t pmix_info_directives_t;
#define PMIX_INFO_REQD 0x1      /* the call fails if this cannot be honoured */
#define PMIX_INFO_ARRAY_END 0x2 /* set by PMIx_Info_create; counts are what is trusted */
#define PMIX_INFO_REQD_PROCESSED 0x4
#define PMIX_INFO_QUALIFIER 0x8
#define PMIX_INFO_PERSISTENT 0x10         /* the value is borrowed: destructing leaves it */
#define PMIX_INFO_DIR_RESERVED 0xffff0000 /* bits for the host's own use */

/* Where a process is in its life. */
typedef uint8_t pmix_proc_state_t;
#define PMIX_PROC_STATE_UNDEF 0
#define PMIX_PROC_STATE_PREPPED 1
#define PMIX_PROC_STATE_LAUNCH_UNDERWAY 2
#define PMIX_PROC_STATE_RESTART 3
#define PMIX_PROC_STATE_TERMINATE 4
#define PMIX_PROC_STATE_RUNNING 5
#define PMIX_PROC_STATE_CONNECTED 6
#define PMIX_PROC_STATE_UNTERMINATED 15 /* states below this are alive */
#define PMIX_PROC_STATE_TERMINATED 20
#define PMIX_PROC_STATE_ERROR 50 /* states above this are failures */
#define PMIX_PROC_STATE_KILLED_BY_CMD 51
#define PMIX_PROC_STATE_ABORTED 52
#define PMIX_PROC_STATE_FAILED_TO_START 53
#define PMIX_PROC_STATE_ABORTED_BY_SIG 54
#define PMIX_PROC_STATE_TERM_WO_SYNC 55
#define PMIX_PROC_STATE_COMM_FAILED 56
#define PMIX_PROC_STATE_SENSOR_BOUND_EXCEEDED 57
#define PMIX_PROC_STATE_CALLED_ABORT 58
#define PMIX_PROC_STATE_HEARTBEAT_FAILED 59
#define PMIX_PROC_STATE_MIGRATING 60
#define PMIX_PROC_STATE_CANNOT_RESTART 61
#define PMIX_PROC_STATE_TERM_NON_ZERO 62
#define PMIX_PROC_STATE_FAILED_TO_LAUNCH 63

/* Where a job is in its life. */
typedef uint8_t pmix_job_state_t;
#define PMIX_JOB_STATE_UNDEF 0
#define PMIX_JOB_STATE_AWAITING_ALLOC 1
#define PMIX_JOB_STATE_PREPPED 1 /* deprecated */
#define PMIX_JOB_STATE_LAUNCH_UNDERWAY 2
#define PMIX_JOB_STATE_RUNNING 3
#define PMIX_JOB_STATE_SUSPENDED 4
#define PMIX_JOB_STATE_CONNECTED 5
#define PMIX_JOB_STATE_UNTERMINATED 15 /* states below this are alive */
#define PMIX_JOB_STATE_TERMINATED 20
#define PMIX_JOB_STATE_TERMINATED_WITH_ERROR 50

/* What an allocation request asks for. */
typedef uint8_t pmix_alloc_directive_t;
#define PMIX_ALLOC_NEW 1
#define PMIX_ALLOC_EXTEND 2
#define PMIX_ALLOC_RELEASE 3
#define PMIX_ALLOC_REAQUIRE 4
#define PMIX_ALLOC_REQ_CANCEL 5
#define PMIX_ALLOC_EXTERNAL 128

/* What to do with a named block of resources. */
typedef uint8_t pmix_resource_block_directive_t;
#define PMIX_RESOURCE_BLOCK_DEFINE 1
#define PMIX_RESOURCE_BLOCK_EXTEND 2
#define PMIX_RESOURCE_BLOCK_REMOVE 3
#define PMIX_RESOURCE_BLOCK_DELETE 4
#define PMIX_RESOURCE_BLOCK_EXTERNAL 128

/* Bits that name the streams to forward. */
typedef uint16_t pmix_iof_channel_t;
#define PMIX_FWD_NO_CHANNELS 0x0
#define PMIX_FWD_STDIN_CHANNEL 0x1
#define PMIX_FWD_STDOUT_CHANNEL 0x2
#define PMIX_FWD_STDERR_CHANNEL 0x4
#define PMIX_FWD_STDDIAG_CHANNEL 0x8
#define PMIX_FWD_ALL_CHANNELS 0xff

/* Whose binding PMIx_Get_cpuset reports. */
typedef uint8_t pmix_bind_envelope_t;
#define PMIX_CPUBIND_PROCESS 0
#define PMIX_CPUBIND_THREAD 1

/* Bits for the hardware that two processes share. */
typedef uint16_t pmix_locality_t;
#define PMIX_LOCALITY_UNKNOWN 0x0
#define PMIX_LOCALITY_SHARE_HWTHREAD 0x1
#define PMIX_LOCALITY_SHARE_CORE 0x2
#define PMIX_LOCALITY_SHARE_L1CACHE 0x4
#define PMIX_LOCALITY_SHARE_L2CACHE 0x8
#define PMIX_LOCALITY_SHARE_L3CACHE 0x10
#define PMIX_LOCALITY_SHARE_PACKAGE 0x20
#define PMIX_LOCALITY_SHARE_NUMA 0x40
#define PMIX_LOCALITY_SHARE_NODE 0x4000
#define PMIX_LOCALITY_NONLOCAL 0x8000

/* Bits for kinds of device. */
typedef uint64_t pmix_device_type_t;
#define PMIX_DEVTYPE_UNKNOWN 0x0
#define PMIX_DEVTYPE_BLOCK 0x1
#define PMIX_DEVTYPE_GPU 0x2
#define PMIX_DEVTYPE_NETWORK 0x4
#define PMIX_DEVTYPE_OPENFABRICS 0x8
#define PMIX_DEVTYPE_DMA 0x10
#define PMIX_DEVTYPE_COPROC 0x20
#define PMIX_DEVTYPE_MEMORY 0x40
#define PMIX_DEVTYPE_CORE 0x80
#define PMIX_DEVTYPE_HWT 0x100
#define PMIX_DEVTYPE_CPU 0x200
#define PMIX_DEVTYPE_NODE 0x400

/* Whether a fabric coordinate is logical or physical. */
typedef uint8_t pmix_coord_view_t;
#define PMIX_COORD_VIEW_UNDEF 0
#define PMIX_COORD_LOGICAL_VIEW 1
#define PMIX_COORD_PHYSICAL_VIEW 2

/* Whether a fabric device's link is up. */
typedef uint8_t pmix_link_state_t;
#define PMIX_LINK_STATE_UNKNOWN 0
#define PMIX_LINK_DOWN 1
#define PMIX_LINK_UP 2

/* Bits for what a storage system is made of. */
typedef uint64_t pmix_storage_medium_t;
#define PMIX_STORAGE_MEDIUM_UNKNOWN 0x1
#define PMIX_STORAGE_MEDIUM_TAPE 0x2
#define PMIX_STORAGE_MEDIUM_HDD 0x4
#define PMIX_STORAGE_MEDIUM_SSD 0x8
#define PMIX_STORAGE_MEDIUM_NVME 0x10
#define PMIX_STORAGE_MEDIUM_PMEM 0x20
#define PMIX_STORAGE_MEDIUM_RAM 0x40

/* Bits for where a storage system can be reached from. */
typedef uint64_t pmix_storage_accessibility_t;
#define PMIX_STORAGE_ACCESSIBILITY_NODE 0x1
#define PMIX_STORAGE_ACCESSIBILITY_SESSION 0x2
#define PMIX_STORAGE_ACCESSIBILITY_JOB 0x4
#define PMIX_STORAGE_ACCESSIBILITY_RACK 0x8
#define PMIX_STORAGE_ACCESSIBILITY_CLUSTER 0x10
#define PMIX_STORAGE_ACCESSIBILITY_REMOTE 0x20

/* Bits for how long a storage system keeps data. */
typedef uint64_t pmix_storage_persistence_t;
#define PMIX_STORAGE_PERSISTENCE_TEMPORARY 0x1
#define PMIX_STORAGE_PERSISTENCE_NODE 0x2
#define PMIX_STORAGE_PERSISTENCE_SESSION 0x4
#define PMIX_STORAGE_PERSISTENCE_JOB 0x8
#define PMIX_STORAGE_PERSISTENCE_SCRATCH 0x10
#define PMIX_STORAGE_PERSISTENCE_PROJECT 0x20
#define PMIX_STORAGE_PERSISTENCE_ARCHIVE 0x40

/* Bits for reading and writing. */
typedef uint16_t pmix_storage_access_type_t;
#define PMIX_STORAGE_ACCESS_RD 0x1
#define PMIX_STORAGE_ACCESS_WR 0x2
#define PMIX_STORAGE_ACCESS_RDWR 0x3

/* The result of PMIx_Value_compare. */
typedef enum {
    PMIX_EQUAL = 0,
    PMIX_VALUE1_GREATER = 1,
    PMIX_VALUE2_GREATER = 2,
    PMIX_VALUE_TYPE_DIFFERENT = 3,
    PMIX_VALUE_INCOMPATIBLE_OBJECTS = 4,
    PMIX_VALUE_COMPARISON_NOT_AVAIL = 5
} pmix_value_cmp_t;

/* The result of PMIx_Value_true. Beware: true is 0. */
typedef enum {
    PMIX_BOOL_TRUE = 0,
    PMIX_BOOL_FALSE = 1,
    PMIX_NON_BOOL = 2
} pmix_boolean_t;

/* An answer to an invitation. */
typedef enum {
    PMIX_GROUP_DECLINE = 0,
    PMIX_GROUP_ACCEPT = 1
} pmix_group_opt_t;

/* What the group upcall asks of the host. */
typedef enum {
    PMIX_GROUP_CONSTRUCT = 0,
    PMIX_GROUP_DESTRUCT = 1,
    PMIX_GROUP_NONE = 2
} pmix_group_operation_t;

/* What the fabric upcall asks of the host. */
typedef enum {
    PMIX_FABRIC_REQUEST_INFO = 0,
    PMIX_FABRIC_UPDATE_INFO = 1
} pmix_fabric_operation_t;

#endif
