#include "types/support.h"

#include "base/list.h"

#include <string.h>
#include <uvpmix.h>

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct support {
    const char *function;
    const char *const *keys;
} supported[] = {
    {"PMIx_Init", KEYS(PMIX_PROGRAMMING_MODEL, PMIX_MODEL_LIBRARY_NAME, PMIX_MODEL_LIBRARY_VERSION,
                       PMIX_THREADING_MODEL, PMIX_MODEL_NUM_THREADS, PMIX_MODEL_NUM_CPUS,
                       PMIX_MODEL_CPU_TYPE, PMIX_MODEL_AFFINITY_POLICY)},
    {"PMIx_Finalize", KEYS(PMIX_EMBED_BARRIER)},
    {"PMIx_Get", KEYS(PMIX_OPTIONAL, PMIX_IMMEDIATE, PMIX_TIMEOUT, PMIX_WAIT, PMIX_DATA_SCOPE,
                      PMIX_SESSION_INFO, PMIX_JOB_INFO, PMIX_APP_INFO, PMIX_NODE_INFO,
                      PMIX_SESSION_ID, PMIX_APPNUM, PMIX_NODEID, PMIX_HOSTNAME,
                      PMIX_GET_STATIC_VALUES, PMIX_GET_POINTER_VALUES, PMIX_GET_REFRESH_CACHE)},
    {"PMIx_Fence", KEYS(PMIX_COLLECT_DATA, PMIX_COLLECT_GENERATED_JOB_INFO, PMIX_TIMEOUT)},
    {"PMIx_Publish", KEYS(PMIX_TIMEOUT)},
    {"PMIx_Lookup", KEYS(PMIX_TIMEOUT)},
    {"PMIx_Unpublish", KEYS(PMIX_TIMEOUT)},
    {"PMIx_server_init",
     KEYS(PMIX_SERVER_NSPACE, PMIX_SERVER_RANK, PMIX_SERVER_TMPDIR, PMIX_HOSTNAME, PMIX_SOCKET_MODE,
          PMIX_SINGLETON, PMIX_TOPOLOGY2, PMIX_SERVER_SHARE_TOPOLOGY, PMIX_SERVER_ENABLE_MONITORING,
          UVPMIX_MODULE_SIZE, UVPMIX_REDIRECT)},
    {"PMIx_Register_event_handler",
     KEYS(PMIX_EVENT_HDLR_NAME, PMIX_EVENT_HDLR_FIRST, PMIX_EVENT_HDLR_LAST,
          PMIX_EVENT_HDLR_FIRST_IN_CATEGORY, PMIX_EVENT_HDLR_LAST_IN_CATEGORY,
          PMIX_EVENT_HDLR_BEFORE, PMIX_EVENT_HDLR_AFTER, PMIX_EVENT_HDLR_PREPEND,
          PMIX_EVENT_HDLR_APPEND, PMIX_EVENT_CUSTOM_RANGE, PMIX_RANGE, PMIX_EVENT_RETURN_OBJECT,
          PMIX_EVENT_ONESHOT, PMIX_EVENT_AFFECTED_PROC, PMIX_EVENT_AFFECTED_PROCS)},
    {"PMIx_Notify_event", KEYS(PMIX_EVENT_NON_DEFAULT, PMIX_EVENT_CUSTOM_RANGE,
                               PMIX_EVENT_DO_NOT_CACHE, PMIX_EVENT_PROXY, PMIX_EVENT_TEXT_MESSAGE,
                               PMIX_EVENT_AFFECTED_PROC, PMIX_EVENT_AFFECTED_PROCS)},
    {"PMIx_Compute_distances", KEYS(PMIX_DEVICE_TYPE, PMIX_DEVICE_ID)},
    {"PMIx_Job_control",
     KEYS(PMIX_REGISTER_CLEANUP, PMIX_REGISTER_CLEANUP_DIR, PMIX_CLEANUP_RECURSIVE,
          PMIX_CLEANUP_EMPTY, PMIX_CLEANUP_IGNORE, PMIX_CLEANUP_LEAVE_TOPDIR, PMIX_TIMEOUT)},
    {"PMIx_Allocation_request", KEYS(PMIX_TIMEOUT)},
    {"PMIx_Session_control", KEYS(PMIX_TIMEOUT)},
    {"PMIx_Process_monitor",
     KEYS(PMIX_MONITOR_ID, PMIX_MONITOR_CANCEL, PMIX_MONITOR_APP_CONTROL, PMIX_MONITOR_HEARTBEAT,
          PMIX_SEND_HEARTBEAT, PMIX_MONITOR_HEARTBEAT_TIME, PMIX_MONITOR_HEARTBEAT_DROPS,
          PMIX_MONITOR_FILE, PMIX_MONITOR_FILE_SIZE, PMIX_MONITOR_FILE_ACCESS,
          PMIX_MONITOR_FILE_MODIFY, PMIX_MONITOR_FILE_CHECK_TIME, PMIX_MONITOR_FILE_DROPS,
          PMIX_RANGE, PMIX_EVENT_CUSTOM_RANGE, PMIX_TIMEOUT)},
    {"PMIx_Log", KEYS(PMIX_LOG_STDERR, PMIX_LOG_STDOUT, PMIX_LOG_SYSLOG, PMIX_LOG_LOCAL_SYSLOG,
                      PMIX_LOG_SYSLOG_PRI, PMIX_LOG_ONCE, PMIX_LOG_AGG, PMIX_LOG_KEY, PMIX_LOG_VAL,
                      PMIX_LOG_TIMESTAMP, PMIX_LOG_GENERATE_TIMESTAMP, PMIX_LOG_TIMESTAMP_OUTPUT,
                      PMIX_LOG_TAG_OUTPUT, PMIX_LOG_XML_OUTPUT, PMIX_TIMEOUT)},
    {"PMIx_Get_credential", KEYS(PMIX_CRED_TYPE, PMIX_TIMEOUT)},
    {"PMIx_Validate_credential", KEYS(PMIX_TIMEOUT)},
    {"PMIx_Fabric_register",
     KEYS(PMIX_FABRIC_VENDOR, PMIX_FABRIC_IDENTIFIER, PMIX_FABRIC_PLANE, PMIX_TIMEOUT)},
    {"PMIx_server_setup_application",
     KEYS(PMIX_SETUP_APP_ENVARS, PMIX_SETUP_APP_NONENVARS, PMIX_SETUP_APP_ALL, PMIX_SET_ENVAR,
          PMIX_ADD_ENVAR, PMIX_UNSET_ENVAR, PMIX_PREPEND_ENVAR, PMIX_APPEND_ENVAR, PMIX_FIRST_ENVAR,
          PMIX_ALLOC_FABRIC, PMIX_ALLOC_FABRIC_ID, PMIX_ALLOC_FABRIC_SEC_KEY, PMIX_NODE_MAP,
          PMIX_PROC_MAP)},
};

static bool honours(const char *function, const char *key)
{
    for (size_t row = 0; row < COUNT_OF(supported); row++) {
        if (strcmp(supported[row].function, function) != 0)
            continue;
        for (const char *const *known = supported[row].keys; *known; known++) {
            if (PMIx_Check_key(*known, key))
                return true;
        }
    }
    return false;
}

pmix_status_t support_check(const char *function, struct infos directives)
{
    if (directives.count && !directives.items)
        return PMIX_ERR_BAD_PARAM;
    for (size_t i = 0; i < directives.count; i++) {
        const pmix_info_t *info = &directives.items[i];

        if (info->flags & PMIX_INFO_REQD && !honours(function, info->key))
            return PMIX_ERR_NOT_SUPPORTED;
    }
    return PMIX_SUCCESS;
}
