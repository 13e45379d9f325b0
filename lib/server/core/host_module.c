#include "server/core/host_module.h"

#include "types/old_names.h"

#include <string.h>
#include <uvpmix.h>

/* From 4.0 on, every module has the slots before session_control. OpenPMIx 6 moved that one. */
enum {
    COMMON_MODULE_SIZE = offsetof(pmix_server_module_t, session_control),
    MODULE_3_SIZE = offsetof(pmix_server_module_t, group),
    MODULE_6_SIZE = 32 * sizeof(void *),
    MODULE_6_SESSION_CONTROL = 30 * sizeof(void *),
};

static bool size_was_stated;

/* Nothing tells the library that a host was built for 3.2, but the helpers that it calls. */
static bool module_may_be_short(void)
{
    return !size_was_stated && program_may_be_of_3();
}

void host_module_review(void)
{
    if (module_may_be_short())
        memset((char *)&server.host + MODULE_3_SIZE, 0, COMMON_MODULE_SIZE - MODULE_3_SIZE);
}

void host_module_copy(const pmix_server_module_t *module, struct infos directives)
{
    int64_t size = infos_integer(directives, UVPMIX_MODULE_SIZE, 0);
    size_t readable = COMMON_MODULE_SIZE;

    server.host = (pmix_server_module_t){0};
    size_was_stated = size >= COMMON_MODULE_SIZE;
    if (!module)
        return;

    if (size == sizeof *module)
        readable = sizeof *module;
    else if (module_may_be_short())
        readable = MODULE_3_SIZE;
    memcpy(&server.host, module, readable);
    if (size == MODULE_6_SIZE)
        memcpy(&server.host.session_control, (const char *)module + MODULE_6_SESSION_CONTROL,
               sizeof server.host.session_control);
}
