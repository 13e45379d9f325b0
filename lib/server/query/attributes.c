/* PMIx_Register_attributes: what the host says that each of its upcalls honours. Tools ask for it
 * under the names of the calls that lead to those upcalls. */
#include "server/query/attributes.h"

#include "server/modules.h"

#include <string.h>

static const struct {
    char upcall[20], call[28];
} routes[] = {
    {"client_connected", "PMIx_Init"},
    {"client_connected2", "PMIx_Init"},
    {"client_finalized", "PMIx_Finalize"},
    {"abort", "PMIx_Abort"},
    {"fence_nb", "PMIx_Fence"},
    {"direct_modex", "PMIx_Get"},
    {"publish", "PMIx_Publish"},
    {"lookup", "PMIx_Lookup"},
    {"unpublish", "PMIx_Unpublish"},
    {"spawn", "PMIx_Spawn"},
    {"connect", "PMIx_Connect"},
    {"disconnect", "PMIx_Disconnect"},
    {"register_events", "PMIx_Register_event_handler"},
    {"notify_event", "PMIx_Notify_event"},
    {"query", "PMIx_Query_info"},
    {"tool_connected", "PMIx_tool_init"},
    {"log", "PMIx_Log"},
    {"allocate", "PMIx_Allocation_request"},
    {"job_control", "PMIx_Job_control"},
    {"monitor", "PMIx_Process_monitor"},
    {"get_credential", "PMIx_Get_credential"},
    {"validate_credential", "PMIx_Validate_credential"},
    {"iof_pull", "PMIx_IOF_pull"},
    {"push_stdin", "PMIx_IOF_push"},
    {"group", "PMIx_Group_construct"},
    {"fabric", "PMIx_Fabric_register"},
    {"session_control", "PMIx_Session_control"},
};

struct attribute_registration {
    const char *call;
    char **attributes;
};

static struct info_array registered; /* for each call, an array of strings */

static pmix_status_t add(void *argument)
{
    const struct attribute_registration *registration = argument;
    pmix_data_array_t names = {PMIX_STRING, (size_t)PMIx_Argv_count(registration->attributes),
                               registration->attributes};

    if (!server.running)
        return PMIX_ERR_INIT;
    if (infos_find(info_array_view(&registered), registration->call))
        return PMIX_ERR_REPEAT_ATTR_REGISTRATION;
    info_array_add(&registered, registration->call, &names, PMIX_DATA_ARRAY);

    pmix_status_t status = registered.error;
    registered.error = PMIX_SUCCESS;
    return status;
}

/* A host may also give the name of the call itself, or of a function of its own. */
pmix_status_t PMIx_Register_attributes(const char *function, char *attributes[])
{
    struct attribute_registration registration = {function, attributes};

    if (!server_ready())
        return PMIX_ERR_INIT;
    if (!function || !*function || strlen(function) > PMIX_MAX_KEYLEN)
        return PMIX_ERR_BAD_PARAM;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(function, routes[i].upcall) == 0)
            registration.call = routes[i].call;
    }
    return progress_call(add, &registration);
}

pmix_status_t inspect_attributes(const struct question *question)
{
    struct info_array copy = {0};

    info_array_copy(&copy, info_array_view(&registered));
    info_array_nest(question->results, question->key, &copy);
    return PMIX_SUCCESS;
}

static void stop(void)
{
    info_array_free(&registered);
}

const struct module attributes_module = {.stop = stop};
