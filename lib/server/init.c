/* The server part of a process (runtime/life.h), and the host's link to its own server. */
#include "base/diag.h"
#include "base/limits.h"
#include "event/listen.h"
#include "runtime/life.h"
#include "runtime/self.h"
#include "server/core/flow.h"
#include "server/core/job.h"
#include "server/core/user.h"
#include "server/modules.h"
#include "server/transport/local.h"
#include "types/old_names.h"
#include "types/support.h"
#include "wire/address.h"
#include "wire/rendezvous.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>
#include <uvpmix.h>

/* From 4.0 on, every module has the slots before session_control. OpenPMIx 6 moved that one. */
enum {
    COMMON_MODULE_SIZE = offsetof(pmix_server_module_t, session_control),
    MODULE_3_SIZE = offsetof(pmix_server_module_t, group),
    MODULE_6_SIZE = 32 * sizeof(void *),
    MODULE_6_SESSION_CONTROL = 30 * sizeof(void *),
};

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

static bool module_size_stated;

/* Nothing tells the library that a host was built for 3.2, but the helpers that it calls. */
static bool module_may_be_short(void)
{
    return !module_size_stated && program_may_be_of_3();
}

void server_review_module(void)
{
    if (module_may_be_short())
        memset((char *)&server.host + MODULE_3_SIZE, 0, COMMON_MODULE_SIZE - MODULE_3_SIZE);
}

static void copy_module(const pmix_server_module_t *module, struct infos directives)
{
    int64_t size = infos_integer(directives, UVPMIX_MODULE_SIZE, 0);
    size_t readable = COMMON_MODULE_SIZE;

    server.host = (pmix_server_module_t){0};
    module_size_stated = size >= COMMON_MODULE_SIZE;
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

static pmix_status_t copy_common_module(void *module)
{
    copy_module(module, (struct infos){0});
    return PMIX_SUCCESS;
}

static pmix_status_t draw_tokens(void)
{
    unsigned long long bits[3];

    if (getrandom(bits, sizeof bits, 0) != sizeof bits ||
        getrandom(server.secret_keys, sizeof server.secret_keys, 0) != sizeof server.secret_keys) {
        diag("cannot get random bytes: %s", strerror(errno));
        return PMIX_ERROR;
    }
    server.id = bits[0];
    snprintf(server.abstract_name, sizeof server.abstract_name, "@uvpmix.%016llx%016llx", bits[1],
             bits[2]);
    return PMIX_SUCCESS;
}

static pmix_status_t choose_tmpdir(struct infos directives)
{
    const char *chosen =
        temporary_folder(infos_string(directives, PMIX_SERVER_TMPDIR), "PMIX_SERVER_TMPDIR");

    server.tmpdir = realpath(chosen, NULL); /* clients may run in another folder */
    if (server.tmpdir)
        return PMIX_SUCCESS;

    int error = errno;
    diag("cannot use the temporary folder %s: %s", chosen, strerror(error));
    return status_of_errno(error);
}

static void choose_names(struct infos directives)
{
    const char *hostname = infos_string(directives, PMIX_HOSTNAME);
    const char *nspace = infos_string(directives, PMIX_SERVER_NSPACE);

    if (hostname)
        snprintf(server.hostname, sizeof server.hostname, "%s", hostname);
    else
        gethostname(server.hostname, sizeof server.hostname - 1);
    server.pid = getpid();
    server.uid = geteuid();
    PMIx_Load_procid(&server.proc, nspace,
                     (pmix_rank_t)infos_integer(directives, PMIX_SERVER_RANK, 0));
    if (self.is_tool && self.proc.nspace[0])
        server.proc = self.proc;
    if (!server.proc.nspace[0])
        snprintf(server.proc.nspace, sizeof server.proc.nspace, "uvpmix.%.200s.%d", server.hostname,
                 server.pid);
}

static pmix_status_t start_on_thread(void *directives)
{
    server.budget = (struct budget){.limit = LIMIT_USER_BYTES};
    server.running = true;

    pmix_status_t status = open_host_link();
    return status == PMIX_SUCCESS ? modules_start(server_modules, *(struct infos *)directives)
                                  : status;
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
    pmix_status_t status = draw_tokens();

    if (status == PMIX_SUCCESS)
        status = choose_tmpdir(directives);
    if (status != PMIX_SUCCESS)
        return status;
    choose_names(directives);
    return progress_call(start_on_thread, &directives);
}

static pmix_status_t start(struct init_call *call)
{
    static struct cleanup cleanup = {.after_thread = release};
    bool is_first_part = !self_ready();

    self_add_cleanup(&cleanup);
    copy_module(call->module, call->directives);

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
