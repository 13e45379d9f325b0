/* A module is one feature of the server. The core calls a feature only through this table, and
 * server/modules.c lists them. */
#ifndef SERVER_CORE_MODULE_H
#define SERVER_CORE_MODULE_H

#include "server/core/request.h"

struct job;
struct local_client;

struct route {
    enum command command;
    handler_fn *handler;
};

#define ROUTES(...) ((const struct route[]){__VA_ARGS__, {.handler = NULL}})

/* Each member is optional. */
struct module {
    const struct route *routes; /* the commands that it handles */

    /* If one fails, PMIx_server_init does. Every module is then stopped, started or not. */
    pmix_status_t (*start)(struct infos directives);
    /* Peers, upcalls and jobs are gone by now. It closes its handles and resets its state. */
    void (*stop)(void);
    /* As in struct cleanup (runtime/self.h), for what outlives the server in a process that goes on
     * as a rank or a tool. They run at each last Finalize, even if the module has not been used. */
    void (*on_thread)(void);
    void (*after_thread)(void);
    /* Runs on any thread, or in a forked child: no lock, no waiting. */
    pmix_status_t (*setup_fork)(const pmix_proc_t *proc, char ***env);

    /* Replaces the names that it has given to processes, in any request's arguments. A failure goes
     * to the request's arena. Only one module may have this. */
    void (*resolve_names)(struct request *req);
    /* Whether it has connected the process with that job, whoever owns the job. */
    bool (*has_connected)(const pmix_proc_t *proc, const char *nspace);

    /* Its requests are settled. `client` is still set, unless the host has removed the job. */
    void (*peer_closed)(struct peer *peer);
    /* It was lost or deregistered. Called once, unless it connects again. */
    void (*client_gone)(struct local_client *client);
    /* The job, or one of its clients, was registered. */
    void (*job_changed)(struct job *job);
    /* It is out of server.jobs already, and is freed next. */
    void (*job_removed)(struct job *job);
};

/* They start in the list's order, and stop in the reverse. The list ends with NULL, and lasts. */
pmix_status_t modules_start(const struct module *const *list, struct infos directives);
void modules_stop(void);

/* NULL for a command that no module handles. */
handler_fn *modules_handler(enum command command);

/* Each of these calls the modules' member of its name. */
void modules_on_thread(void);
void modules_after_thread(void);
pmix_status_t modules_setup_fork(const pmix_proc_t *proc, char ***env);
void modules_resolve_names(struct request *req);
bool modules_have_connected(const pmix_proc_t *proc, const char *nspace);
void modules_peer_closed(struct peer *peer);
void modules_client_gone(struct local_client *client);
void modules_job_changed(struct job *job);
void modules_job_removed(struct job *job);

#endif
