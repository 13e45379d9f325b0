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
          PMIX_SINGLETON, UVPMIX_MODULE_SIZE, UVPMIX_REDIRECT)},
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
