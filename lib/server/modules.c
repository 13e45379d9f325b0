/* The two tables that join the modules to the core: who handles which command, and who is told
 * when things happen. */
#include "server/handlers.h"

enum audience {
    RANKS,    /* registered clients */
    ADMITTED, /* those, the host, and tools that the host has admitted */
    EVERYONE, /* guests too */
};

static const struct {
    handler_fn *handler;
    enum audience audience;
} routes[CMD_COUNT] = {
    [CMD_HELLO] = {on_hello, EVERYONE},
    [CMD_FINALIZE] = {on_finalize, EVERYONE},
    [CMD_ABORT] = {on_abort, ADMITTED},
    [CMD_COMMIT] = {on_commit, RANKS},
    [CMD_GET] = {on_get, EVERYONE},
    [CMD_FENCE] = {on_fence, RANKS},
    [CMD_JOBS] = {on_jobs, EVERYONE},
    [CMD_PUBLISH] = {on_publish, ADMITTED},
    [CMD_LOOKUP] = {on_lookup, ADMITTED},
    [CMD_UNPUBLISH] = {on_unpublish, ADMITTED},
    [CMD_SPAWN] = {on_spawn, ADMITTED},
    [CMD_CONNECT] = {on_connect, RANKS},
    [CMD_DISCONNECT] = {on_disconnect, RANKS},
    [CMD_QUERY] = {on_query, EVERYONE},
    [CMD_GROUP_CONSTRUCT] = {on_group_construct, RANKS},
    [CMD_GROUP_DESTRUCT] = {on_group_destruct, RANKS},
    [CMD_GROUP_INVITE] = {on_group_invite, RANKS},
    [CMD_GROUP_JOIN] = {on_group_join, RANKS},
    [CMD_GROUP_LEAVE] = {on_group_leave, RANKS},
    [CMD_GROUP_QUESTION] = {on_group_verdict, RANKS},
    [CMD_NODE_ATTRIBUTE] = {on_node_attribute, RANKS},
    [CMD_EVENT_REGISTER] = {on_event_register, EVERYONE},
    [CMD_EVENT_DEREGISTER] = {on_event_deregister, EVERYONE},
    [CMD_EVENT_NOTIFY] = {on_event_notify, ADMITTED},
    [CMD_JOB_CONTROL] = {on_job_control, ADMITTED},
    [CMD_ALLOCATE] = {on_allocate, ADMITTED},
    [CMD_SESSION_CONTROL] = {on_session_control, ADMITTED},
    [CMD_LOG] = {on_log, ADMITTED},
    [CMD_FABRIC] = {on_fabric, ADMITTED},
    [CMD_MONITOR] = {on_monitor, ADMITTED},
    [CMD_GET_CREDENTIAL] = {on_get_credential, ADMITTED},
    [CMD_VALIDATE_CREDENTIAL] = {on_validate_credential, ADMITTED},
    [CMD_HOLD] = {on_hold, RANKS},
    [CMD_IOF_PULL] = {on_iof_pull, ADMITTED},
    [CMD_IOF_DEREGISTER] = {on_iof_deregister, ADMITTED},
    [CMD_IOF_PUSH] = {on_iof_push, ADMITTED},
};

/* They start in this order, and stop in the reverse. */
static const struct module *const modules[] = {
    &accept_module,     &socket_module,     &application_module, &fork_module,   &resources_module,
    &register_module,   &hello_module,      &get_module,         &dmodex_module, &collective_module,
    &quirks_module,     &connect_module,    &group_module,       &invite_module, &pset_module,
    &pmi_setup_module,  &pmi_job_module,    &listener_module,    &event_module,  &cleanup_module,
    &monitor_module,    &credential_module, &tool_module,        &iof_module,    &attributes_module,
    &rendezvous_module, &bell_module,
};

pmix_status_t route(struct request *req)
{
    enum command command = req->msg.command;

    if (command >= CMD_COUNT || !routes[command].handler)
        return request_refuse(req, PMIX_ERR_NOT_SUPPORTED,
                              "the server, uvpmix " UVPMIX_VERSION ", does not know this request");
    if (req->peer->read_only && routes[command].audience != EVERYONE)
        return PMIX_ERR_NO_PERMISSIONS;
    if (!req->peer->client && routes[command].audience == RANKS)
        return PMIX_ERR_INVALID_OPERATION;
    return routes[command].handler(req);
}

pmix_status_t modules_start(struct infos directives)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < COUNT_OF(modules) && status == PMIX_SUCCESS; i++) {
        if (modules[i]->start)
            status = modules[i]->start(directives);
    }
    return status;
}

void modules_stop(void)
{
    for (size_t i = COUNT_OF(modules); i-- > 0;) {
        if (modules[i]->stop)
            modules[i]->stop();
    }
}

pmix_status_t modules_setup_fork(const pmix_proc_t *proc, char ***env)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < COUNT_OF(modules) && status == PMIX_SUCCESS; i++) {
        if (modules[i]->setup_fork)
            status = modules[i]->setup_fork(proc, env);
    }
    return status;
}

void modules_peer_closed(struct peer *peer)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (modules[i]->peer_closed)
            modules[i]->peer_closed(peer);
    }
}

void modules_client_gone(struct local_client *client)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (modules[i]->client_gone)
            modules[i]->client_gone(client);
    }
}

void modules_job_changed(struct job *job)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (modules[i]->job_changed)
            modules[i]->job_changed(job);
    }
}

void modules_job_removed(struct job *job)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (modules[i]->job_removed)
            modules[i]->job_removed(job);
    }
}
