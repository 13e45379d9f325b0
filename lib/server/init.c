/* PMIx_server_init and PMIx_server_finalize, and the host's own way in: its link, and errands. */
#include "base/diag.h"
#include "base/limits.h"
#include "event/listen.h"
#include "server/jobs.h"
#include "types/support.h"
#include "wire/address.h"
#include "wire/rendezvous.h"
#include "wire/self.h"

#include <errno.h>
#include <pmix_tool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>
#include <uvpmix.h>

/* Every release's module has the slots before session_control. OpenPMIx 6 moved that one. */
enum {
    COMMON_MODULE_SIZE = offsetof(pmix_server_module_t, session_control),
    MODULE_6_SIZE = 32 * sizeof(void *),
    MODULE_6_SESSION_CONTROL = 30 * sizeof(void *),
};

struct server server = {.folder = -1, .shared_lock = PTHREAD_MUTEX_INITIALIZER};

static struct link *host_link;

bool server_ready(void)
{
    return self.role == ROLE_HOST;
}

static void host_deliver(struct peer *peer, struct msg *msg)
{
    (void)peer;
    link_deliver(host_link, msg);
}

static void host_close(struct peer *peer)
{
    (void)peer;
    server.host_peer = NULL;
}

static void host_dispatch(struct msg *request)
{
    if (server.host_peer)
        peer_dispatch(server.host_peer, request);
    else
        msg_free(request); /* closing the link fails the call */
}

static pmix_status_t open_host_link(void)
{
    static const struct door door = {host_deliver, host_close};
    struct peer *peer = peer_create(&door, sizeof *peer);

    host_link = link_open_local(host_dispatch);
    self.home = host_link;
    if (!PMIx_tool_is_connected())
        link_unref(self_swap_link(link_ref(host_link)));
    if (!peer || !host_link)
        return PMIX_ERR_NOMEM;
    *link_server(host_link) = peer->proc = server.proc;
    peer->role = ROLE_HOST;
    peer->greeted = true;
    peer->uid = server.uid;
    peer->gid = getegid();
    peer->pid = server.pid;
    server.host_peer = peer;
    return PMIX_SUCCESS;
}

static void copy_module(const pmix_server_module_t *module, struct infos directives)
{
    int64_t size = infos_integer(directives, UVPMIX_MODULE_SIZE, COMMON_MODULE_SIZE);

    server.host = (pmix_server_module_t){0};
    if (!module)
        return;
    memcpy(&server.host, module, size == sizeof *module ? sizeof *module : COMMON_MODULE_SIZE);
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
    unsigned long long bits[5];

    if (getrandom(bits, sizeof bits, 0) != sizeof bits) {
        diag("cannot get random bytes: %s", strerror(errno));
        return PMIX_ERROR;
    }
    server.id = bits[0];
    snprintf(server.abstract_name, sizeof server.abstract_name, "@uvpmix.%016llx%016llx", bits[1],
             bits[2]);
    snprintf(server.secret, sizeof server.secret, "%016llx%016llx", bits[3], bits[4]);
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

static pmix_status_t start(void *directives)
{
    server.budget = (struct budget){.limit = LIMIT_SERVER_BYTES};
    server.running = true;

    pmix_status_t status = open_host_link();
    return status == PMIX_SUCCESS ? chapters_start(*(struct infos *)directives) : status;
}

static pmix_status_t stop(void *unused)
{
    (void)unused;
    server.running = false;
    peers_close();
    upcalls_abandon();
    jobs_remove_all();
    chapters_stop();
    return PMIX_SUCCESS;
}

/* A tool that has failed to become a server goes on as it was. */
static void end(bool remain_tool)
{
    if (progress_started())
        progress_call(stop, NULL);
    if (remain_tool && !PMIx_tool_is_connected())
        link_unref(self_swap_link(NULL));
    if (!remain_tool)
        self_end();
    self.home = NULL;
    link_unref(host_link);
    host_link = NULL;
    free(server.tmpdir);
    server.tmpdir = NULL;
}

static pmix_status_t begin(const pmix_server_module_t *module, struct infos directives)
{
    self_prepare();
    copy_module(module, directives);

    pmix_status_t status = draw_tokens();
    if (status == PMIX_SUCCESS)
        status = choose_tmpdir(directives);
    if (status == PMIX_SUCCESS) {
        choose_names(directives);
        status = progress_call(start, &directives);
    }
    if (status == PMIX_SUCCESS && self.is_tool)
        status = listen_attach(host_link);
    if (status == PMIX_SUCCESS)
        self_begin(ROLE_HOST, &server.proc);
    else
        end(self.is_tool);
    return status;
}

pmix_status_t PMIx_server_init(pmix_server_module_t *module, pmix_info_t info[], size_t ninfo)
{
    struct infos directives = {info, ninfo};
    pmix_status_t status = support_check("PMIx_server_init", directives);

    if (status == PMIX_SUCCESS)
        status = self_lock();
    if (status != PMIX_SUCCESS)
        return status;

    unsigned uses = self.uses;
    if (self.role != ROLE_HOST)
        status = self.role == ROLE_NONE || self.is_tool ? begin(module, directives) : PMIX_ERR_INIT;
    else if (self.is_tool && module)
        status = progress_call(copy_common_module, module);
    if (status == PMIX_SUCCESS)
        self.uses = uses + 1;
    self_unlock();
    return status;
}

pmix_status_t PMIx_tool_set_server_module(pmix_server_module_t *module)
{
    pmix_info_t tools = {PMIX_SERVER_TOOL_SUPPORT, .value = {PMIX_BOOL, .data.flag = true}};

    if (!self_ready() || !self.is_tool)
        return PMIX_ERR_INIT;

    pmix_status_t status = module ? PMIx_server_init(module, &tools, 1) : PMIX_ERR_BAD_PARAM;
    /* The use that was just counted: PMIx_tool_finalize ends the server too. */
    return status == PMIX_SUCCESS ? PMIx_server_finalize() : status;
}

pmix_status_t PMIx_server_finalize(void)
{
    pmix_status_t status = self_lock();

    if (status != PMIX_SUCCESS)
        return status;
    if (self.role != ROLE_HOST)
        status = PMIX_ERR_INIT;
    else if (self.uses > 1)
        self.uses--;
    else if (progress_is_current())
        status = PMIX_ERR_WOULD_BLOCK;
    else
        end(false);
    self_unlock();
    return status;
}

static pmix_status_t errand_run(void *argument)
{
    struct errand *errand = argument;

    return server.running ? errand->run(errand) : PMIX_ERR_INIT;
}

static void errand_free(struct errand *errand)
{
    if (errand->destruct)
        errand->destruct(errand);
    free(errand);
}

static void errand_task(struct task *task)
{
    struct errand *errand = CONTAINER_OF(task, struct errand, task);

    errand->cbfunc(errand_run(errand), errand->cbdata);
    errand_free(errand);
}

pmix_status_t errand_send(struct errand *errand)
{
    pmix_status_t status = PMIX_ERR_INIT;

    if (server_ready() && errand->cbfunc) {
        status = progress_post(&errand->task, errand_task);
        if (status == PMIX_SUCCESS)
            return status;
    } else if (server_ready()) {
        status = progress_call(errand_run, errand);
    }
    errand_free(errand);
    return status == PMIX_SUCCESS ? PMIX_OPERATION_SUCCEEDED : status;
}
