/* The server part of a process (runtime/life.h), and the host's link to its own server. */
#include "base/limits.h"
#include "event/listen.h"
#include "runtime/life.h"
#include "runtime/self.h"
#include "server/core/flow.h"
#include "server/core/host_module.h"
#include "server/core/job.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/transport/local.h"
#include "types/support.h"

#include <stdlib.h>

static struct link *host_link;

/* A rank, a singleton too, and a tool that has a server go on sending their calls as before. */
static bool calls_come_home(void)
{
    if (self.is_tool)
        return !self_is_connected();
    return !self_ready();
}

static pmix_status_t open_host_link(void)
{
    pmix_status_t status = local_transport_open(&host_link);

    self.home = host_link;
    if (calls_come_home())
        link_unref(self_swap_link(link_ref(host_link)));
    return status;
}

static pmix_status_t copy_common_module(void *module)
{
    host_module_copy(module, (struct infos){0});
    return PMIX_SUCCESS;
}

static pmix_status_t start_on_thread(void *directives)
{
    server.budget = (struct budget){.limit = LIMIT_USER_BYTES};
    server.running = true;

    pmix_status_t status = progress_open_loop();
    if (status == PMIX_SUCCESS)
        status = open_host_link();
    if (status != PMIX_SUCCESS)
        return status;
    return modules_start(server_modules, *(struct infos *)directives);
}

static pmix_status_t stop_on_thread(void *unused)
{
    (void)unused;
    server.running = false;
    peers_close();
    upcalls_abandon();
    jobs_remove_all();
    modules_stop();
    flow_stop();
    return PMIX_SUCCESS;
}

static pmix_status_t stop(struct infos directives)
{
    (void)directives;
    if (progress_started())
        progress_call(stop_on_thread, NULL);
    return PMIX_SUCCESS;
}

/* At the last Finalize this follows the thread's end, since queued events still name the link. */
static void release(void)
{
    self.home = NULL;
    self.is_gateway = false;
    link_close(host_link);
    host_link = NULL;
    users_free();
    free(server.tmpdir);
    server.tmpdir = NULL;
}

/* The rank or tool goes on as it was before it had a server. */
static void detach(void)
{
    struct link *in_use = self_link();

    if (in_use == host_link)
        link_unref(self_swap_link(NULL));
    link_unref(in_use);
    self_set_server(false);
    listen_detach(host_link);
    release();
}

static pmix_status_t open_server(struct infos directives)
{
    pmix_status_t status = server_choose_identity(directives);

    if (status != PMIX_SUCCESS)
        return status;
    return progress_call(start_on_thread, &directives);
}

static void after_thread(void)
{
    release();
    modules_after_thread();
}

static pmix_status_t start(struct init_call *call)
{
    /* The server's modules are one entry in the process's list. */
    static struct cleanup cleanup = {.on_thread = modules_on_thread, .after_thread = after_thread};
    bool is_first_part = !self_ready();

    self_add_cleanup(&cleanup);
    host_module_copy(call->module, call->directives);

    pmix_status_t status = open_server(call->directives);
    /* Its handlers are to hear this server as well as the one that they hear already. */
    if (status == PMIX_SUCCESS && !is_first_part)
        status = listen_attach(host_link);
    if (status != PMIX_SUCCESS) {
        stop((struct infos){0});
        if (!is_first_part)
            detach();
        return status;
    }
    if (is_first_part || !self.proc.nspace[0])
        self.proc = server.proc;
    self.is_gateway = infos_flag(call->directives, PMIX_SERVER_GATEWAY);
    self_set_server(true);
    return PMIX_SUCCESS;
}

/* A launcher may start with no module, and give one later. */
static pmix_status_t init_again(struct init_call *call)
{
    if (self.is_tool && call->module)
        return progress_call(copy_common_module, (void *)call->module);
    return PMIX_SUCCESS;
}

const struct part part_server = {
    .id = PART_SERVER,
    .init_function = "PMIx_server_init",
    .start = start,
    .init_again = init_again,
    .stop = stop,
    .detach = detach,
};

pmix_status_t PMIx_server_init(pmix_server_module_t *module, pmix_info_t info[], size_t ninfo)
{
    struct init_call call = {.directives = {info, ninfo}, .module = module};
    pmix_status_t status = support_check("PMIx_server_init", call.directives);

    if (status != PMIX_SUCCESS)
        return status;
    return life_init(&part_server, &call);
}

pmix_status_t PMIx_server_finalize(void)
{
    return life_finalize(&part_server, (struct infos){0});
}
