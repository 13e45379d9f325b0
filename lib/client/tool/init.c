/* The tool part of a process (runtime/life.h). A tool that a server has started is that server's
 * client. A launcher is a tool that has a server part too. */
#include "client/api/iof_pull.h"
#include "client/core/call.h"
#include "client/core/debugger.h"
#include "client/core/session.h"
#include "client/tool/keepalive.h"
#include "client/tool/servers.h"
#include "runtime/life.h"
#include "types/support.h"
#include "wire/environment.h"
#include "wire/rendezvous.h"

#include <pmix_tool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvpmix.h>

static pmix_status_t attach_by(const char *key, const char *text, bool primary)
{
    pmix_info_t choice = {.value = {PMIX_STRING, .data.string = (char *)text}};

    PMIx_Load_key(choice.key, key);
    return servers_attach(&(struct attach_request){.directives = {&choice, 1}}, primary);
}

/* What the tool that started this one has left in the environment. */
static pmix_status_t heed_initiator(void)
{
    char *pipe = rendezvous_take_variable(PMIX_KEEPALIVE_PIPE);
    char *uri = rendezvous_take_variable(PMIX_LAUNCHER_RNDZ_URI);
    const char *path = getenv(PMIX_LAUNCHER_RNDZ_FILE);
    char *file = NULL;
    pmix_status_t status = PMIX_SUCCESS;

    /* A file that is not there yet is one for this process's own server to write. */
    if (path && access(path, F_OK) == 0)
        file = rendezvous_take_variable(PMIX_LAUNCHER_RNDZ_FILE);
    if (pipe)
        status = keepalive_watch(pipe);
    if (status == PMIX_SUCCESS && file)
        status = attach_by(PMIX_TOOL_ATTACHMENT_FILE, file, !self_is_connected());
    if (status == PMIX_SUCCESS && uri)
        status = attach_by(PMIX_SERVER_URI, uri, !self_is_connected());
    free(pipe);
    free(uri);
    free(file);
    return status;
}

static pmix_status_t connect_first(struct infos directives)
{
    struct attach_request request = {.directives = directives,
                                     .quiet = infos_flag(directives, PMIX_TOOL_CONNECT_OPTIONAL)};

    if (infos_flag(directives, PMIX_TOOL_DO_NOT_CONNECT))
        return PMIX_SUCCESS;

    pmix_status_t status = servers_attach(&request, true);
    if (request.quiet)
        return PMIX_SUCCESS;
    return status;
}

static pmix_status_t start_serving(struct infos directives)
{
    static const char keys[][20] = {PMIX_SERVER_TMPDIR, PMIX_SYSTEM_TMPDIR, PMIX_SOCKET_MODE,
                                    PMIX_LAUNCHER_RENDEZVOUS_FILE};
    pmix_info_t infos[COUNT_OF(keys) + 1] = {
        {PMIX_SERVER_TOOL_SUPPORT, .value = {PMIX_BOOL, .data.flag = true}}};
    size_t count = 1;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const pmix_value_t *value = infos_find(directives, keys[i]);

        if (value)
            infos[count++] = *CONTAINER_OF(value, pmix_info_t, value);
    }
    return life_add_launcher_locked(&(struct init_call){.directives = {infos, count}});
}

static bool was_started_by_server(struct infos directives)
{
    struct server_contact contact;

    if (contact_import(&contact) != LAUNCHER_UVPMIX)
        return false;
    /* Each of these asks to be something else than that server's rank. */
    return !search_is_directed(directives) && !infos_flag(directives, PMIX_TOOL_DO_NOT_CONNECT) &&
           !infos_flag(directives, UVPMIX_TOOL_READ_ONLY) &&
           !infos_find(directives, PMIX_TOOL_NSPACE);
}

static pmix_status_t begin_alone(struct infos directives)
{
    const char *nspace = infos_string(directives, PMIX_TOOL_NSPACE);
    pmix_proc_t name = {.rank = PMIX_RANK_UNDEF}; /* until a server gives it one */

    if (nspace && strlen(nspace) > PMIX_MAX_NSLEN)
        return PMIX_ERR_BAD_PARAM;
    if (nspace)
        PMIx_Load_procid(&name, nspace, (pmix_rank_t)infos_integer(directives, PMIX_TOOL_RANK, 0));
    self_become_tool(&name);
    return PMIX_SUCCESS;
}

/* A server that the directives name comes before the initiator's, and any other server after. */
static pmix_status_t connect_all(struct infos directives, bool is_client)
{
    bool directed = search_is_directed(directives);
    pmix_status_t status = PMIX_SUCCESS;

    if (is_client)
        status = servers_adopt();
    else if (directed)
        status = connect_first(directives);
    if (status == PMIX_SUCCESS)
        status = heed_initiator();
    if (status == PMIX_SUCCESS && !directed && !self_is_connected())
        status = connect_first(directives);
    return status;
}

static pmix_status_t start(struct init_call *call)
{
    struct infos directives = call->directives;
    pmix_status_t status = PMIX_SUCCESS;

    /* A rank's child inherits its variables, is refused its name, and goes on as any other tool. */
    bool is_client = was_started_by_server(directives) && client_join() == PMIX_SUCCESS;
    if (!is_client)
        status = begin_alone(directives);
    if (status != PMIX_SUCCESS)
        return status;
    self.is_tool = true;
    iof_set_defaults(directives);

    status = connect_all(directives, is_client);
    if (status == PMIX_SUCCESS && infos_flag(directives, PMIX_LAUNCHER))
        status = start_serving(directives);
    if (status == PMIX_SUCCESS && is_client)
        status = hold_for_debugger();
    if (status != PMIX_SUCCESS)
        servers_leave();
    return status;
}

static pmix_status_t init_again(struct init_call *call)
{
    if (self.is_tool && !self_is_connected())
        return connect_first(call->directives);
    return PMIX_SUCCESS;
}

static pmix_status_t stop(struct infos directives)
{
    (void)directives;
    servers_leave();
    return PMIX_SUCCESS;
}

const struct part part_tool = {PART_TOOL, .start = start, .init_again = init_again, .stop = stop};

pmix_status_t PMIx_tool_init(pmix_proc_t *proc, pmix_info_t info[], size_t ninfo)
{
    struct init_call call = {.directives = {info, ninfo}, .name = proc};
    pmix_status_t status = support_check("PMIx_tool_init", call.directives);

    if (status != PMIX_SUCCESS)
        return status;
    return life_init(&part_tool, &call);
}

pmix_status_t PMIx_tool_set_server_module(pmix_server_module_t *module)
{
    pmix_info_t tools = {PMIX_SERVER_TOOL_SUPPORT, .value = {PMIX_BOOL, .data.flag = true}};

    if (!self_ready() || !self.is_tool)
        return PMIX_ERR_INIT;
    if (!module)
        return PMIX_ERR_BAD_PARAM;
    return life_add_launcher(&(struct init_call){.directives = {&tools, 1}, .module = module});
}

pmix_status_t PMIx_tool_finalize(void)
{
    return life_finalize(&part_tool, (struct infos){0});
}
