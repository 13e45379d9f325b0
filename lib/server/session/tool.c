#include "server/session/tool.h"

#include "base/limits.h"
#include "runtime/self.h"
#include "server/core/access.h"
#include "server/core/dispatch.h"
#include "server/core/job.h"
#include "server/modules.h"
#include "server/session/hello.h"

#include <stdio.h>
#include <uvpmix.h>

/* What the host has asked for in its init. */
static bool wants_tools;
static bool wants_other_users;

static size_t count_read_only_tools(uid_t user)
{
    struct list_walk walk = LIST_WALK(&server.peers, struct peer, node);
    size_t count = 0;

    for (const struct peer *peer; (peer = list_walk_next(&walk));) {
        if (peer->read_only && peer->uid == user)
            count++;
    }
    return count;
}

static bool has_a_job(const struct peer *peer)
{
    size_t cursor = 0;

    for (const struct job *job; (job = map_next(&server.jobs, &cursor));) {
        if (job->uid == peer->uid)
            return true;
    }
    return false;
}

static void make_up_name(struct peer *peer)
{
    peer->proc = (pmix_proc_t){.rank = 0};
    snprintf(peer->proc.nspace, sizeof peer->proc.nspace, "tool.%.200s.%d", server.hostname,
             peer->pid);
}

static pmix_status_t admit_read_only(struct request *req)
{
    struct peer *peer = req->peer;

    if (!user_sees_all(peer->uid) && !has_a_job(peer))
        return PMIX_ERR_NO_PERMISSIONS;
    if (count_read_only_tools(peer->uid) >= LIMIT_READ_ONLY_TOOLS)
        return request_refuse(req, PMIX_ERR_OUT_OF_RESOURCE,
                              "the server has its limit of read-only tools");
    peer->read_only = true;
    make_up_name(peer);
    return hello_accept(req, ROLE_TOOL);
}

static void on_named(pmix_status_t status, pmix_proc_t *proc, void *ticket)
{
    struct upcall answer = {.status = status};

    if (proc && status == PMIX_SUCCESS)
        upcall_keep(&answer, PMIX_PROC, proc, 1);
    upcall_answer(ticket, answer);
}

static pmix_status_t on_verdict(struct request *req)
{
    const pmix_proc_t *name = req->upcall.items.items;
    struct peer *peer = req->peer;

    if (req->upcall.status != PMIX_SUCCESS)
        return req->upcall.status;
    if (!peer->proc.nspace[0] && name)
        PMIx_Load_procid(&peer->proc, name->nspace, name->rank);
    if (!peer->proc.nspace[0])
        make_up_name(peer);
    return hello_accept(req, ROLE_TOOL);
}

static pmix_status_t ask_host(struct request *req, struct infos given)
{
    struct peer *peer = req->peer;
    const pmix_info_t ours[] = {
        {PMIX_PROC_PID, .value = {PMIX_PID, .data.pid = peer->pid}},
        {PMIX_NSPACE, .value = {PMIX_STRING, .data.string = peer->proc.nspace}},
        {PMIX_RANK, .value = {PMIX_PROC_RANK, .data.rank = peer->proc.rank}},
    };
    size_t count = COUNT_OF(ours);

    if (!peer->proc.nspace[0])
        count = 1; /* it has claimed no name */

    struct infos infos = arena_overlay(&req->arena, given, (struct infos){ours, count});
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    server.host.tool_connected((pmix_info_t *)infos.items, infos.count, on_named,
                               request_ticket_then(req, on_verdict));
    return PMIX_SUCCESS;
}

pmix_status_t tool_admit(struct request *req)
{
    dispatch_take_directives(req, req->args.hello.infos);

    struct infos infos = req->directives;
    if (req->arena.error != PMIX_SUCCESS)
        return req->arena.error;
    if (infos_flag(infos, UVPMIX_TOOL_READ_ONLY))
        return admit_read_only(req);
    /* A launcher may have no module yet, and the tool that started it must get in. */
    if (!wants_tools || (!server.host.tool_connected && !self.is_tool))
        return PMIX_ERR_NOT_SUPPORTED;
    /* Anyone can reach the socket, and hosts such as Open MPI's never look at a tool's uid. */
    if (!user_sees_all(req->peer->uid) && !(wants_other_users && server.host.tool_connected))
        return PMIX_ERR_NO_PERMISSIONS;

    const struct job *namesake = jobs_find(req->peer->proc.nspace);
    if (namesake && namesake->registered)
        return PMIX_ERR_EXISTS;
    if (server.host.tool_connected)
        return ask_host(req, infos);
    return on_verdict(req);
}

static pmix_status_t on_hold(struct request *req)
{
    if (req->args.hold.held)
        req->peer->held_since = req->began;
    else
        req->peer->held_since = 0;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t start(struct infos directives)
{
    bool system = infos_flag(directives, PMIX_SERVER_SYSTEM_SUPPORT);

    wants_tools = system || self.is_tool || infos_flag(directives, PMIX_SERVER_TOOL_SUPPORT) ||
                  infos_flag(directives, PMIX_SERVER_SESSION_SUPPORT);
    wants_other_users = system;
    if (infos_find(directives, PMIX_SERVER_ALLOW_FOREIGN_TOOLS))
        wants_other_users = infos_flag(directives, PMIX_SERVER_ALLOW_FOREIGN_TOOLS);
    return PMIX_SUCCESS;
}

const struct module tool_module = {
    .routes = ROUTES({CMD_HOLD, on_hold}),
    .start = start,
};
