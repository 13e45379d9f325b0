#include "server/core/module.h"

#include <assert.h>

static const struct module *const *modules;
static size_t module_count;
static handler_fn *handlers[CMD_COUNT];
static void (*resolve_names)(struct request *req); /* kept apart, as every request needs it */

static void add_routes(const struct route *routes)
{
    for (; routes && routes->handler; routes++) {
        assert(command_spec(routes->command)->audience != AUDIENCE_NOBODY);
        handlers[routes->command] = routes->handler;
    }
}

pmix_status_t modules_start(const struct module *const *list, struct infos directives)
{
    pmix_status_t status = PMIX_SUCCESS;

    modules = list;
    resolve_names = NULL;
    for (module_count = 0; modules[module_count]; module_count++) {
        const struct module *module = modules[module_count];

        add_routes(module->routes);
        assert(!(resolve_names && module->resolve_names));
        if (module->resolve_names)
            resolve_names = module->resolve_names;
    }
    for (size_t i = 0; i < module_count && status == PMIX_SUCCESS; i++) {
        if (modules[i]->start)
            status = modules[i]->start(directives);
    }
    return status;
}

void modules_stop(void)
{
    for (size_t i = module_count; i-- > 0;) {
        if (modules[i]->stop)
            modules[i]->stop();
    }
}

void modules_on_thread(void)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->on_thread)
            modules[i]->on_thread();
    }
}

void modules_after_thread(void)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->after_thread)
            modules[i]->after_thread();
    }
}

handler_fn *modules_handler(enum command command)
{
    if (command >= CMD_COUNT)
        return NULL;
    return handlers[command];
}

void modules_resolve_names(struct request *req)
{
    if (resolve_names)
        resolve_names(req);
}

bool modules_have_connected(const pmix_proc_t *proc, const char *nspace)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->has_connected && modules[i]->has_connected(proc, nspace))
            return true;
    }
    return false;
}

pmix_status_t modules_setup_fork(const pmix_proc_t *proc, char ***env)
{
    pmix_status_t status = PMIX_SUCCESS;

    for (size_t i = 0; i < module_count && status == PMIX_SUCCESS; i++) {
        if (modules[i]->setup_fork)
            status = modules[i]->setup_fork(proc, env);
    }
    return status;
}

void modules_peer_closed(struct peer *peer)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->peer_closed)
            modules[i]->peer_closed(peer);
    }
}

void modules_client_gone(struct local_client *client)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->client_gone)
            modules[i]->client_gone(client);
    }
}

void modules_job_changed(struct job *job)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->job_changed)
            modules[i]->job_changed(job);
    }
}

void modules_job_removed(struct job *job)
{
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i]->job_removed)
            modules[i]->job_removed(job);
    }
}
